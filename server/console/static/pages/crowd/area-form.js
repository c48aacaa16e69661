// Making, changing, correcting and removing an area.

import { patch, post, remove } from "../../core/api.js";
import { link, refine } from "../../core/router.js";
import { cameraName, rules, session } from "../../core/site.js";
import { html, useState } from "../../core/ui.js";
import { FormDialog, Remover } from "../../parts/dialogs.js";
import { Input, NumberInput, Select, useFields } from "../../parts/forms.js";
import { Notice } from "../../parts/notices.js";

const NEW_AREA = { name: "", lines: [], capacity: null, size_m2: null, resets: ["03:00"] };

/** A line with a schedule or a cool-down would miss people. */
const countsEveryone = (rule) => rule.type === "line" && !rule.schedule && !rule.cooldown_seconds;

function Lines({ value: lines, onChange }) {
  const usable = rules.get().filter(countsEveryone);
  if (!usable.length) {
    return html`
      <${Notice}>
        ${"An area needs a line across each way in. "}
        <a href=${link("draw")}>Draw one first</a>
        .
      <//>
    `;
  }
  const row = (rule) => {
    const others = lines.filter((line) => line.rule !== rule.id);
    const side = (name) => [name, `“${rule.sides?.[name] ?? name}” leads in`];
    return html`
      <${Select}
        key=${rule.id}
        label=${`${cameraName(rule.camera)}: ${rule.name}`}
        choices=${[[null, "Not a way in"], side("left"), side("right")]}
        value=${lines.find((line) => line.rule === rule.id)?.inward}
        onChange=${(inward) => onChange(inward ? [...others, { rule: rule.id, inward }] : others)}
      />
    `;
  };
  return html`
    <fieldset class="field">
      <legend>Ways in</legend>
      <div class="pair inset">${usable.map(row)}</div>
    </fieldset>
  `;
}

export function AreaDialog({ area, onSaved, onClose }) {
  const { values, field, change } = useFields(
    Object.fromEntries(Object.keys(NEW_AREA).map((name) => [name, (area ?? NEW_AREA)[name]])),
  );
  async function save() {
    // The level at which the alarm ends was chosen for the old capacity.
    const clearing = area && values.capacity !== area.capacity && { clear_at: null };
    const saved = await (area ? patch(`areas/${area.id}`, { ...values, ...clearing }) : post("areas", values));
    await onSaved();
    refine({ area: saved.id });
  }
  return html`
    <${FormDialog}
      title=${area ? "Edit the area" : "Add an area"}
      ready=${values.lines.length > 0}
      onSubmit=${save}
      onClose=${onClose}
    >
      <${Input} label="Name" required maxlength="200" ...${field("name")} />
      <${Lines} ...${field("lines")} />
      <div class="pair">
        <${NumberInput}
          label="Capacity"
          hint="More than this raises an alarm."
          min="0"
          step="1"
          ...${field("capacity")}
        />
        <${NumberInput} label="Floor (m²)" hint="Gives the density." min="0.1" ...${field("size_m2")} />
      </div>
      <${Input}
        label="Empty every day at"
        type="time"
        value=${values.resets[0]}
        hint=${`The count starts again from zero, so that small errors do not add up. In ${session.get().time_zone}.`}
        onChange=${(time) => change({ resets: [time, ...values.resets.slice(1)].filter(Boolean) })}
      />
    <//>
  `;
}

export function CorrectionDialog({ area, onSaved, onClose }) {
  const [count, setCount] = useState(area.count);
  return html`
    <${FormDialog}
      title="Correct the count"
      onClose=${onClose}
      onSubmit=${() => post(`areas/${area.id}/corrections`, { count }).then(onSaved)}
    >
      <${NumberInput}
        label="People inside now"
        hint="Counting goes on from this number."
        required
        min="0"
        step="1"
        value=${count}
        onChange=${setCount}
      />
    <//>
  `;
}

export const AreaRemover = ({ area, onRemoved }) => html`
  <${Remover}
    name=${area.name}
    consequence="Its history goes with it. Its lines and alarms stay."
    onRemove=${() => remove(`areas/${area.id}`).then(onRemoved)}
  />
`;
