// Modal dialogs. The browser's own element keeps the focus inside, and closes on Escape.

import { html, useId, useLayoutEffect, useRef, useState } from "../core/ui.js";
import { Button } from "./buttons.js";
import { Form } from "./forms.js";
import { Notice } from "./notices.js";

export function Dialog({ title, wide, onClose, children }) {
  const ref = useRef();
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    const opener = document.activeElement;
    dialog.showModal();
    dialog.querySelector("input, select")?.focus();
    return () => setTimeout(() => document.activeElement === document.body && opener.focus());
  }, []);
  return html`
    <dialog ref=${ref} class=${wide && "wide"} aria-labelledby=${id} onClose=${onClose}>
      <header class="row unbroken">
        <h2 id=${id} class="grow">${title}</h2>
        <${Button} kind="quiet" icon="close" label="Close" onClick=${onClose} />
      </header>
      ${children}
    </dialog>
  `;
}

/** It closes once `onSubmit` has succeeded. */
export function FormDialog({ title, onClose, onSubmit, children, ...form }) {
  async function submit() {
    await onSubmit();
    onClose();
  }
  return html`
    <${Dialog} title=${title} onClose=${onClose}>
      <${Form}
        submit="Save"
        ...${form}
        onSubmit=${submit}
        actions=${html`
          <${Button} onClick=${onClose}>Cancel<//>
        `}
      >
        ${children}
      <//>
    <//>
  `;
}

/** A button that opens `dialog(close)`. */
export function Opener({ dialog, children, ...button }) {
  const [open, setOpen] = useState(false);
  return html`
    <${Button} ...${button} onClick=${() => setOpen(true)}>${children}<//>
    ${open && dialog(() => setOpen(false))}
  `;
}

/** Asks first, and says what will be lost. Keep it outside any form, since its dialog is one. */
export const Remover = ({ name, consequence, onRemove, children }) => html`
  <${Opener}
    kind=${children ? "danger" : "quiet"}
    icon="remove"
    label=${children ? null : `Remove ${name}`}
    children=${children}
    dialog=${(close) => html`
      <${FormDialog}
        title=${`Remove “${name}”?`}
        submit="Remove"
        layout="destructive"
        onSubmit=${onRemove}
        onClose=${close}
      >
        <p>${consequence}</p>
      <//>
    `}
  />
`;

/** For what the server shows only once. */
export function SecretDialog({ title, text, secret, onClose, children }) {
  const input = useRef();
  const [copied, setCopied] = useState(false);
  function copy() {
    input.current.select();
    // The newer clipboard interface is missing on plain HTTP, which many sites use.
    setCopied(document.execCommand("copy"));
  }
  return html`
    <${Dialog} title=${title} onClose=${onClose}>
      <div class="stack">
        <p>${text}</p>
        <div class="row unbroken">
          <input ref=${input} class="grow code" aria-label=${title} readonly value=${secret} />
          <${Button} icon=${copied && "check"} onClick=${copy}>${copied ? "Copied" : "Copy"}<//>
        </div>
        <${Notice} tone="warn">It is shown only this once.<//>
        <div class="row">
          <${Button} kind="primary" onClick=${onClose}>Done<//>
          ${children}
        </div>
      </div>
    <//>
  `;
}
