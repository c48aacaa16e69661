// Groups of cameras, which are armed, disarmed and snoozed together.

import { patch, post, remove } from "../../core/api.js";
import { counted, shortClock } from "../../core/format.js";
import { link } from "../../core/router.js";
import { cameras, choicesOf, groups, may, refreshGroups } from "../../core/site.js";
import { html } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { FormDialog, Opener, Remover } from "../../parts/dialogs.js";
import { Chips, Input, Select, useFields } from "../../parts/forms.js";
import { Card, Table } from "../../parts/layout.js";
import { Badge } from "../../parts/notices.js";

const SNOOZES = [
  [900, "15 minutes"],
  [3600, "1 hour"],
  [14_400, "4 hours"],
  [43_200, "12 hours"],
];

const command = (group, name, body) => post(`groups/${group.id}/${name}`, body).then(() => refreshGroups());

function SnoozeDialog({ group, onClose }) {
  const { values, field } = useFields({ seconds: 900 });
  return html`
    <${FormDialog}
      title=${`Snooze “${group.name}”`}
      submit="Snooze"
      onSubmit=${() => command(group, "snooze", values)}
      onClose=${onClose}
    >
      <${Select}
        label="No alarms for"
        hint="Then it arms itself. Tracks and counts are still recorded."
        choices=${SNOOZES}
        ...${field("seconds")}
      />
    <//>
  `;
}

export function Arming({ group }) {
  const armed = group.state === "armed";
  const text = { armed: "Armed", disarmed: "Disarmed" }[group.state] ?? `Snoozed until ${shortClock(group.until)}`;
  return html`
    <div class="row">
      <${Badge} tone=${armed ? "good" : "warn"}>${text}<//>
      ${
        may("operator") &&
        html`
          <${Button} kind="small" onClick=${() => command(group, armed ? "disarm" : "arm")}>
            ${armed ? "Disarm" : "Arm"}
          <//>
          ${
            armed &&
            html`
              <${Opener}
                kind="small"
                dialog=${(close) => html`
                  <${SnoozeDialog} group=${group} onClose=${close} />
                `}
              >
                Snooze
              <//>
            `
          }
        `
      }
    </div>
  `;
}

function GroupDialog({ group, onClose }) {
  const { values, field } = useFields({ name: group?.name ?? "", cameras: group?.cameras ?? [] });
  const save = () => (group ? patch(`groups/${group.id}`, values) : post("groups", values)).then(() => refreshGroups());
  return html`
    <${FormDialog} title=${group ? "Edit the group" : "Add a group"} onSubmit=${save} onClose=${onClose}>
      <${Input} label="Name" required maxlength="200" ...${field("name")} />
      <${Chips} label="Cameras" choices=${choicesOf(cameras.get())} ...${field("cameras")} />
    <//>
  `;
}

const dialogFor = (group) => (close) => html`
  <${GroupDialog} group=${group} onClose=${close} />
`;

const COLUMNS = [
  [
    "Group",
    (group) => html`
      <a href=${link("live", { group: group.id })}><b>${group.name}</b></a>
    `,
  ],
  ["Cameras", (group) => counted(group.cameras.length, "camera")],
  [
    "Alarms",
    (group) => html`
      <${Arming} group=${group} />
    `,
  ],
  [
    "",
    (group) =>
      may("admin") &&
      html`
        <${Opener} kind="quiet" icon="draw" label=${`Edit ${group.name}`} dialog=${dialogFor(group)} />
        <${Remover}
          name=${group.name}
          consequence="Its cameras stay, and are armed unless another group says otherwise."
          onRemove=${() => remove(`groups/${group.id}`).then(() => refreshGroups())}
        />
      `,
  ],
];

export const Groups = () => html`
  <${Card}
    title="Groups"
    kind="flush"
    text="The cameras of a group are armed, disarmed and snoozed together."
    actions=${
      may("admin") &&
      html`
        <${Opener} icon="add" dialog=${dialogFor(null)}>Add a group<//>
      `
    }
  >
    ${
      groups.get().length > 0 &&
      html`
        <${Table} columns=${COLUMNS} rows=${groups.get()} />
      `
    }
  <//>
`;
