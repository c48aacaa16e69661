// A rule's fields. What most rules leave alone is folded away.

import { words } from "../../core/format.js";
import { session } from "../../core/site.js";
import { html, replaced, without } from "../../core/ui.js";
import { Button, Segments } from "../../parts/buttons.js";
import { Chips, Input, NumberInput, Select } from "../../parts/forms.js";
import { ClassField, ColourField, TypeFields } from "../../parts/rule-fields.js";
import { PRIORITY_CHOICES, RULE_TYPES, partsOf } from "../../parts/rule-types.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const NIGHTS = { days: DAYS, start: "19:00", end: "06:00" };

function Schedule({ value, onChange }) {
  const periods = value ?? [];
  const row = (period, index) => {
    const set = (name) => (part) => onChange(replaced(periods, index, { ...period, [name]: part }));
    // A time input cannot hold the 24:00 with which the API ends a day.
    const end = period.end === "24:00" ? "00:00" : period.end;
    return html`
      <div class="stack tight inset">
        <${Chips}
          label="Days"
          choices=${DAYS.map((name) => [name, words(name).slice(0, 2)])}
          value=${period.days}
          onChange=${set("days")}
        />
        <div class="row unbroken bottom">
          <${Input} label="From" type="time" required value=${period.start} onChange=${set("start")} />
          <${Input}
            label="Until"
            type="time"
            required
            value=${end}
            onChange=${(time) => set("end")(time === "00:00" ? "24:00" : time)}
          />
          <${Button}
            kind="quiet"
            icon="remove"
            label="Remove these hours"
            onClick=${() => onChange(without(periods, index))}
          />
        </div>
      </div>
    `;
  };
  return html`
    ${periods.map(row)}
    <div class="row">
      <${Button} kind="small" icon="add" onClick=${() => onChange([...periods, NIGHTS])}>Only in certain hours<//>
      ${
        periods.length > 0 &&
        html`
          <small>In the site’s time zone, ${session.get().time_zone}.</small>
        `
      }
    </div>
  `;
}

function SideNames({ form: { values: rule, change } }) {
  const side = (name) => html`
    <${Input}
      label=${`Name for “${name}”`}
      placeholder=${name === "left" ? "in" : "out"}
      maxlength="40"
      value=${rule.sides?.[name]}
      onChange=${(text) => change({ sides: { ...rule.sides, [name]: text || null } })}
    />
  `;
  return html`
    <div class="pair">${side("left")}${side("right")}</div>
  `;
}

export function RuleForm({ form, camera }) {
  const { values: rule, field } = form;
  const ofTracks = !RULE_TYPES[rule.type].needsPictures;
  return html`
    <${Input} label="Name" required maxlength="200" ...${field("name")} />
    <${TypeFields} form=${form} />
    ${
      ofTracks &&
      html`
        <${ClassField} form=${form} camera=${camera} />
      `
    }
    <${Segments}
      label="What it does"
      choices=${[
        [true, "Raise an alarm"],
        [false, "Only count"],
      ]}
      ...${field("alarm")}
    />
    <details>
      <summary>Priority, hours and more</summary>
      <div class="stack">
        <div class="pair">
          <${Select} label="Priority" choices=${PRIORITY_CHOICES} ...${field("priority")} />
          <${NumberInput} label="Quiet time (seconds)" min="0" placeholder="0" ...${field("cooldown_seconds")} />
        </div>
        ${
          partsOf(rule)[0].kind === "line" &&
          html`
            <${SideNames} form=${form} />
          `
        }
        ${
          ofTracks &&
          html`
            <${ColourField} form=${form} />
          `
        }
        <${Schedule} ...${field("schedule")} />
      </div>
    </details>
  `;
}
