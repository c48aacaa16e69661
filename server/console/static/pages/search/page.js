// Asking the past: draw a shape, choose a time, a class and a colour. The answer follows each change.

import { download, post } from "../../core/api.js";
import { TIME_ZONE } from "../../core/format.js";
import { go, refine } from "../../core/router.js";
import { cameraById, cameras, choicesOf, may, refreshRules } from "../../core/site.js";
import { html, useState } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { FormDialog, Opener } from "../../parts/dialogs.js";
import { Check, Input, Select, useFields } from "../../parts/forms.js";
import { Card, Heading, NoCameras } from "../../parts/layout.js";
import { Empty, toast } from "../../parts/notices.js";
import { Period, rangeOf } from "../../parts/period.js";
import { Picture, stillOf } from "../../parts/picture.js";
import { ClassField, ColourField, TypeFields, useRuleDrawing } from "../../parts/rule-fields.js";
import { RULE_TYPES, WHOLE_PICTURE, definitionOf, isComplete, newRule } from "../../parts/rule-types.js";
import { Hits, Paths, Timeline, useHits } from "./results.js";

const ANYWHERE = { type: "zone", points: WHOLE_PICTURE };
const SHAPES = [
  [null, "Anywhere in the picture"],
  ...Object.entries(RULE_TYPES)
    .filter(([, type]) => !type.needsPictures)
    .map(([name, { title }]) => [name, title]),
];

function SaveAsRule({ camera, rule, onClose }) {
  const { values, field } = useFields({ name: "", alarm: true });
  async function save() {
    await post("rules", { ...rule, ...values, camera: camera.id });
    await refreshRules();
    toast(`“${values.name}” is watching`);
    go(`draw/${camera.id}`);
  }
  return html`
    <${FormDialog} title="Save as a live rule" onSubmit=${save} onClose=${onClose}>
      <p>From now on, “${camera.name}” reports whatever this search would find.</p>
      <${Input} label="Name" required maxlength="200" ...${field("name")} />
      <${Check} label="Raise an alarm" hint="Otherwise it only counts." ...${field("alarm")} />
    <//>
  `;
}

function Question({ camera, query }) {
  const [shape, setShape] = useState(null);
  const [pointed, setPointed] = useState(null);
  const filters = useFields({});
  const form = useFields(ANYWHERE);
  const { drawing, help } = useRuleDrawing(form);
  const drawn = camera && shape;
  const rule = definitionOf({ ...(drawn ? form.values : ANYWHERE), ...filters.values });
  const question = isComplete(rule) && { camera: camera?.id, rule, ...rangeOf(query, "day"), time_zone: TIME_ZONE };
  const hits = useHits(question);

  function chooseShape(type) {
    setShape(type);
    form.reset(type ? newRule(type) : ANYWHERE);
  }
  return html`
    <${Heading} title="Search">
      ${
        may("operator") &&
        html`
          <${Button}
            icon="download"
            disabled=${!hits.data?.total}
            onClick=${() => download("export/search", question, "watchline-search.csv")}
          >
            Export
          <//>
          <${Opener}
            icon="alarms"
            disabled=${!question || !camera}
            dialog=${(close) => html`
              <${SaveAsRule} camera=${camera} rule=${rule} onClose=${close} />
            `}
          >
            Save as a live rule
          <//>
        `
      }
    <//>
    <div class="search">
      <${Card} kind="question">
        <${Select}
          label="Camera"
          choices=${[...choicesOf(cameras.get()), ["all", "All cameras"]]}
          value=${camera?.id ?? "all"}
          onChange=${(id) => refine({ camera: id })}
        />
        <${Period} query=${query} usual="day" />
        ${
          camera &&
          html`
            <${Select}
              label="Where"
              choices=${SHAPES}
              value=${shape}
              onChange=${chooseShape}
              hint=${shape ? RULE_TYPES[shape].text : "Or draw a line, a zone or a path."}
            />
          `
        }
        ${
          drawn &&
          html`
            <${TypeFields} form=${form} />
          `
        }
        <${ClassField} form=${filters} camera=${camera} />
        <${ColourField} form=${filters} />
      <//>
      <div class="stack">
        ${
          camera &&
          html`
            <div class="stack tight">
              ${drawn && help}
              <${Picture} key=${camera.id} src=${stillOf(camera)} alt=${`Picture of ${camera.name}`}>
                ${(size) => html`
                  <${Paths} hits=${hits.data?.items} pointed=${pointed} size=${size} />
                  ${drawn && drawing(size)}
                `}
              <//>
            </div>
          `
        }
        ${
          question &&
          html`
            <${Timeline} question=${question} />
          `
        }
      </div>
      <${Card} kind="results">
        ${
          question
            ? html`
                <${Hits} hits=${hits} rule=${rule} named=${!camera} onPoint=${setPointed} />
              `
            : html`
                <${Empty} icon="draw" title="Draw on the picture" text="The results follow as you draw." />
              `
        }
      <//>
    </div>
  `;
}

export function Search({ query }) {
  if (!cameras.get().length)
    return html`
      <${NoCameras} />
    `;
  const camera = query.camera === "all" ? null : (cameraById(query.camera) ?? cameras.get()[0]);
  return html`
    <${Question} camera=${camera} query=${query} />
  `;
}
