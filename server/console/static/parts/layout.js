// Headings, cards, tables and lists of facts.

import { link } from "../core/router.js";
import { may } from "../core/site.js";
import { classes, html } from "../core/ui.js";
import { Button } from "./buttons.js";
import { Empty } from "./notices.js";

export const Heading = ({ title, back, beside, children }) => html`
  <div class="heading">
    ${
      back &&
      html`
        <${Button} kind="quiet" icon="back" label="Back" href=${back} />
      `
    }
    <h1>${title}</h1>
    ${beside}
    <div class="row end">${children}</div>
  </div>
`;

export const Card = ({ title, text, actions, kind, children }) => html`
  <section class=${classes("card stack", kind)}>
    ${
      title &&
      html`
        <header class="row">
          <div class="grow">
            <h2>${title}</h2>
            ${
              text &&
              html`
                <p class="soft">${text}</p>
              `
            }
          </div>
          ${actions}
        </header>
      `
    }
    ${children}
  </section>
`;

/** `columns` are pairs of a title and a function from a row to its cell. On a phone each row becomes a block. */
export const Table = ({ columns, rows }) => html`
  <table>
    <thead>
      <tr>
        ${columns.map(
          ([title]) => html`
            <th>
              ${
                title ||
                html`
                  <span class="unseen">Actions</span>
                `
              }
            </th>
          `,
        )}
      </tr>
    </thead>
    <tbody>
      ${rows.map(
        (row) => html`
          <tr key=${row.id}>
            ${columns.map(
              ([title, cell]) => html`
                <td data-title=${title}>${cell(row)}</td>
              `,
            )}
          </tr>
        `,
      )}
    </tbody>
  </table>
`;

/** `facts` are pairs of a name and a value. Those without a value are left out. */
export const Facts = ({ facts }) => html`
  <dl class="facts">
    ${facts.map(
      ([name, value]) =>
        (value || value === 0) &&
        html`
          <div>
            <dt>${name}</dt>
            <dd>${value}</dd>
          </div>
        `,
    )}
  </dl>
`;

export const NoCameras = () =>
  may("admin")
    ? html`
        <${Empty}
          icon="cameras"
          title="No cameras yet"
          text="Add one by its address. Then draw a line on its picture, and whoever crosses it raises an alarm."
        >
          <${Button} kind="primary" icon="add" href=${link("cameras/add")}>Add a camera<//>
        <//>
      `
    : html`
        <${Empty} icon="cameras" title="No cameras yet" text="An admin can add cameras, or give you access." />
      `;

export const NoSuchCamera = () => html`
  <${Empty} icon="cameras" title="No such camera" text="It was removed, or you have no access to it.">
    <${Button} href=${link("cameras")}>All cameras<//>
  <//>
`;
