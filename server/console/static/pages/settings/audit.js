// The log of sign-ins, changes and exports.

import { moment, words } from "../../core/format.js";
import { useNewest } from "../../core/requests.js";
import { html } from "../../core/ui.js";
import { Older } from "../../parts/buttons.js";
import { Card, Table } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";

const COLUMNS = [
  [
    "When",
    ({ time }) => html`
      <time>${moment(time)}</time>
    `,
  ],
  [
    "Who",
    ({ actor }) => html`
      <b>${actor}</b>
    `,
  ],
  ["Did", ({ action }) => words(action)],
  [
    "To",
    ({ target }) => html`
      <span class="code">${target}</span>
    `,
  ],
  ["From", ({ address }) => address],
];

export function Audit() {
  const list = useNewest("audit", { limit: 50 });
  return html`
    <${Card} title="Audit log" text="Sign-ins, changes and exports." kind="flush">
      <${Loaded} from=${list}>
        ${({ items }) => html`
          <${Table} columns=${COLUMNS} rows=${items} />
        `}
      <//>
      <${Older} list=${list} />
    <//>
  `;
}
