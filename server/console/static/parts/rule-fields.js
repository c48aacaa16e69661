// The parts of a rule's form that Draw and Search share.

import { capital } from "../core/format.js";
import { html, useState } from "../core/ui.js";
import { Segments } from "./buttons.js";
import { Editor, EditorHelp } from "./editor.js";
import { Chips, NumberInput, Select } from "./forms.js";
import { RuleShape } from "./overlays.js";
import { COLOUR_CHOICES, RULE_TYPES, classChoices, isWholePicture, partsOf } from "./rule-types.js";

const WHEN = [
  ["enter", "Enters"],
  ["leave", "Leaves"],
  ["any", "Enters or leaves"],
];

/** For the rule in `form`: its `drawing(size)` on the picture, and the `help` that goes under the picture. */
export function useRuleDrawing({ values: rule, change }) {
  const [field, setField] = useState(null);
  const parts = partsOf(rule);
  const part = parts.find((one) => one.field === field) ?? parts[0];
  const given = rule[part.field] ?? [];
  const points = part.optional && isWholePicture(given) ? [] : given;
  const onChange = (next) => change({ [part.field]: next });
  return {
    drawing: (size) => html`
      <${RuleShape} rule=${rule} size=${size} tone="chosen" />
      <${Editor} key=${rule.type + part.field} kind=${part.kind} points=${points} size=${size} onChange=${onChange} />
    `,
    help: html`
      <${EditorHelp} part=${part} points=${points} onChange=${onChange}>
        ${
          parts.length > 1 &&
          html`
            <${Segments}
              label="What to draw"
              value=${part.field}
              onChange=${setField}
              choices=${parts.map((one) => [one.field, capital(one.name)])}
            />
          `
        }
      <//>
    `,
  };
}

export function TypeFields({ form: { values: rule, field } }) {
  const type = RULE_TYPES[rule.type];
  const towards = (side) => [side, `Towards “${rule.sides?.[side] || side}”`];
  return html`
    ${
      type.parts[0].kind === "line" &&
      html`
        <${Select}
          label="Direction"
          ...${field("direction")}
          value=${rule.direction ?? "any"}
          choices=${[["any", "Both ways"], towards("left"), towards("right")]}
        />
      `
    }
    ${
      rule.type === "zone" &&
      html`
        <${Select} label="When something" ...${field("when")} value=${rule.when ?? "enter"} choices=${WHEN} />
      `
    }
    ${
      type.fields.length > 0 &&
      html`
        <div class="pair">
          ${type.fields.map(
            ({ name, label, required }) => html`
              <${NumberInput} key=${name} label=${label} min="0" required=${required} ...${field(name)} />
            `,
          )}
        </div>
      `
    }
  `;
}

export const ClassField = ({ form, camera }) => html`
  <${Chips} label="What" every="Anything" choices=${classChoices(camera)} ...${form.field("classes")} />
`;

export const ColourField = ({ form }) => html`
  <${Chips} label="Colour" every="Any" swatches choices=${COLOUR_CHOICES} ...${form.field("colours")} />
`;
