// Buttons, and links that look like them.

import { classes, html, useState } from "../core/ui.js";
import { Icon } from "./icons.js";
import { toastProblem } from "./notices.js";

/** With `href` it is a link. One that has only an icon needs a `label`. A click that fails later is reported. */
export function Button({ kind, icon, label, href, onClick, busy, disabled, children, ...rest }) {
  const [working, setWorking] = useState(false);
  const shared = {
    class: classes("button", kind, !children && "square"),
    "aria-label": label,
    title: label,
    ...rest,
  };
  const content = html`
    ${
      icon &&
      html`
        <${Icon} name=${icon} />
      `
    }${children}
  `;
  if (href)
    return html`
      <a href=${href} ...${shared}>${content}</a>
    `;

  async function click(event) {
    if (busy || working) return event.preventDefault();
    const result = onClick?.(event);
    if (!(result instanceof Promise)) return;
    setWorking(true);
    await result.catch(toastProblem);
    setWorking(false);
  }
  // A busy button is not disabled, because that would take the keyboard's focus from it.
  return html`
    <button type="button" disabled=${disabled} aria-busy=${busy || working || null} onClick=${click} ...${shared}>
      ${content}
    </button>
  `;
}

/** One of a few, side by side. `choices` are pairs of a value and its text. */
export const Segments = ({ label, choices, value, onChange }) => html`
  <div class="segments" role="group" aria-label=${label}>
    ${choices.map(
      ([choice, text]) => html`
        <button type="button" aria-pressed=${choice === value} onClick=${() => onChange(choice)}>${text}</button>
      `,
    )}
  </div>
`;

/** Links to the parts of a page. `tabs` are pairs of a name and its text. */
export const Tabs = ({ label, tabs, current, to }) => html`
  <nav class="tabs" aria-label=${label}>
    ${tabs.map(
      ([name, text]) => html`
        <a href=${to(name)} aria-current=${name === current ? "page" : null}>${text}</a>
      `,
    )}
  </nav>
`;

export const Older = ({ list }) =>
  list.data?.more &&
  html`
    <div class="row centre padded"><${Button} onClick=${list.older}>Show older<//></div>
  `;
