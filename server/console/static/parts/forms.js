// Labelled inputs. Each takes `value` and `onChange`, which `useFields` supplies.

import { useAction } from "../core/requests.js";
import { classes, html, useId, useState } from "../core/ui.js";
import { Button } from "./buttons.js";
import { Failure } from "./notices.js";

/** `field(name)` gives the props that tie an input to one of `values`. */
export function useFields(initial) {
  const [values, setValues] = useState(initial);
  const change = (changes) => setValues((before) => ({ ...before, ...changes }));
  const field = (name) => ({ value: values[name], onChange: (value) => change({ [name]: value }) });
  return { values, change, field, reset: setValues };
}

/** `bare` hides the label from the eye, for a row of filters. */
function Labelled({ label, hint, bare, children }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id} class=${bare && "unseen"}>${label}</label>
      ${children({ id, "aria-describedby": hint && `${id}-hint` })}
      ${
        hint &&
        html`
          <small id=${`${id}-hint`}>${hint}</small>
        `
      }
    </div>
  `;
}

export const Input = ({ label, hint, bare, value, onChange, ...rest }) => html`
  <${Labelled} label=${label} hint=${hint} bare=${bare}>
    ${(ids) => html`
      <input
        autocomplete="off"
        autocapitalize="off"
        spellcheck=${false}
        ...${ids}
        ...${rest}
        value=${value ?? ""}
        onInput=${(event) => onChange(event.target.value)}
      />
    `}
  <//>
`;

/** A password that is not the user's own, so the browser must not fill in theirs. */
export const Password = (props) => html`
  <${Input} type="password" autocomplete="new-password" ...${props} />
`;

/** Empty is null. */
export function NumberInput({ value, onChange, ...rest }) {
  const parse = (text) => (text === "" ? null : Number(text));
  // What was typed stays while it means the value. Otherwise "1.0" could never become "1.05".
  const [typed, setTyped] = useState("");
  function change(text) {
    setTyped(text);
    onChange(parse(text));
  }
  return html`
    <${Input} type="number" step="any" ...${rest} value=${parse(typed) === value ? typed : value} onChange=${change} />
  `;
}

/** `choices` are pairs of any value and its text. */
export function Select({ label, hint, bare, choices, value, onChange }) {
  const asText = (choice) => String(choice ?? "");
  const choose = (event) => onChange(choices[event.target.selectedIndex][0]);
  return html`
    <${Labelled} label=${label} hint=${hint} bare=${bare}>
      ${(ids) => html`
        <select ...${ids} value=${asText(value)} onChange=${choose}>
          ${choices.map(
            ([choice, text]) => html`
              <option value=${asText(choice)}>${text}</option>
            `,
          )}
        </select>
      `}
    <//>
  `;
}

export const Check = ({ label, hint, value, onChange }) => html`
  <label class="check">
    <input type="checkbox" checked=${Boolean(value)} onChange=${(event) => onChange(event.target.checked)} />
    <span>
      ${label}${
        hint &&
        html`
          <small>${hint}</small>
        `
      }
    </span>
  </label>
`;

/** Any number of `choices`. With `every`, the text of a chip for "no limit", choosing none gives null. */
export function Chips({ label, hint, choices, every, swatches, value, onChange }) {
  const chosen = value ?? [];
  function toggle(choice) {
    const next = chosen.includes(choice) ? chosen.filter((other) => other !== choice) : [...chosen, choice];
    onChange(every && !next.length ? null : next);
  }
  return html`
    <fieldset class="field">
      <legend>${label}</legend>
      <div class="chips">
        ${
          every &&
          html`
            <button type="button" aria-pressed=${!value} onClick=${() => onChange(null)}>${every}</button>
          `
        }
        ${choices.map(
          ([choice, text]) => html`
            <button
              type="button"
              class=${swatches && `swatch ${choice}`}
              title=${text}
              aria-pressed=${chosen.includes(choice)}
              onClick=${() => toggle(choice)}
            >
              <span class=${swatches ? "unseen" : "clipped"}>${text}</span>
            </button>
          `,
        )}
      </div>
      ${
        hint &&
        html`
          <small>${hint}</small>
        `
      }
    </fieldset>
  `;
}

/** Runs `onSubmit`, and shows why it failed. `actions` stand beside the button named `submit`. */
export function Form({ onSubmit, submit, ready = true, actions, refusal, layout, children }) {
  const action = useAction();
  function send(event) {
    event.preventDefault();
    if (!action.busy) action.run(onSubmit);
  }
  return html`
    <form class=${classes("stack", layout)} onSubmit=${send}>
      ${children}
      <${Failure} error=${action.error ?? refusal} />
      <div class="row actions">
        <${Button} type="submit" kind="primary" busy=${action.busy} disabled=${!ready}>${submit}<//>
        ${actions}
      </div>
    </form>
  `;
}
