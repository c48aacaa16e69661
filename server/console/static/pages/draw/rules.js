// A camera's rules, and the drawing of one.

import { post, put, remove } from "../../core/api.js";
import { link } from "../../core/router.js";
import { refreshRules, rulesOf } from "../../core/site.js";
import { html, useState } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { Remover } from "../../parts/dialogs.js";
import { Form, Select, useFields } from "../../parts/forms.js";
import { Icon } from "../../parts/icons.js";
import { Card } from "../../parts/layout.js";
import { LivePicture } from "../../parts/live-picture.js";
import { Notice, toast } from "../../parts/notices.js";
import { Polygons, RuleShape } from "../../parts/overlays.js";
import { useRuleDrawing } from "../../parts/rule-fields.js";
import { RULE_TYPES, definitionOf, isComplete, newRule, partsOf } from "../../parts/rule-types.js";
import { Backtest, BacktestPlaces, useBacktest } from "./backtest.js";
import { RuleForm } from "./rule-form.js";

const OTHER_TYPES = Object.entries(RULE_TYPES)
  .slice(2)
  .map(([name, { title }]) => [name, title]);

function freshRule(type, camera) {
  const taken = rulesOf(camera).map((rule) => rule.name);
  let count = 1;
  while (taken.includes(`${RULE_TYPES[type].title} ${count}`)) count++;
  return { ...newRule(type), name: `${RULE_TYPES[type].title} ${count}`, alarm: true, priority: "normal" };
}

function Drawing({ camera, initial, onDone }) {
  const form = useFields(initial);
  const rule = form.values;
  const { drawing, help } = useRuleDrawing(form);
  const backtest = useBacktest(camera, rule);
  async function save() {
    const fields = { ...definitionOf(rule), camera: camera.id };
    const saved = await (rule.id ? put(`rules/${rule.id}`, fields) : post("rules", fields));
    await refreshRules();
    toast(`“${saved.name}” is watching`);
    onDone(saved);
  }
  const others = rulesOf(camera).filter((other) => other.id !== rule.id);
  return html`
    <div class="split">
      <div class="stack tight">
        ${help}
        <${LivePicture} camera=${camera} forDrawing>
          ${(size) => html`
            <g>
              ${others.map(
                (other) => html`
                  <${RuleShape} rule=${other} size=${size} tone="faint" />
                `,
              )}
            </g>
            <${BacktestPlaces} backtest=${backtest} size=${size} />
            ${drawing(size)}
          `}
        <//>
      </div>
      <aside class="stack">
        <${Card} title=${RULE_TYPES[rule.type].title} text=${RULE_TYPES[rule.type].text}>
          <${Form}
            submit="Save rule"
            ready=${isComplete(rule)}
            onSubmit=${save}
            actions=${html`
              <${Button} onClick=${() => onDone()}>Cancel<//>
            `}
          >
            <${RuleForm} form=${form} camera=${camera} />
          <//>
        <//>
        <${Backtest} backtest=${backtest} rule=${rule} />
      </aside>
    </div>
  `;
}

const RuleRow = ({ rule, onEdit, onPoint }) => html`
  <div class="row unbroken item" onPointerEnter=${() => onPoint(rule.id)} onPointerLeave=${() => onPoint(null)}>
    <button class="row unbroken grow plain" onClick=${onEdit} aria-label=${`Edit ${rule.name}`}>
      <${Icon} name=${partsOf(rule)[0].kind === "polygon" ? "zone" : "line"} />
      <span class="grow">
        <b class="clipped">${rule.name}</b>
        <small>
          ${RULE_TYPES[rule.type].title} · ${rule.alarm ? "alarm" : "only counts"}${rule.schedule && " · scheduled"}
        </small>
      </span>
    </button>
    <${Remover}
      name=${rule.name}
      consequence="It stops watching. Its alarms stay in the list."
      onRemove=${() => remove(`rules/${rule.id}`).then(() => refreshRules())}
    />
  </div>
`;

export function Rules({ camera }) {
  const [editing, setEditing] = useState(null);
  const [saved, setSaved] = useState(null);
  const [pointed, setPointed] = useState(null);
  function done(rule) {
    setEditing(null);
    setPointed(null);
    setSaved(rule);
  }
  if (editing)
    return html`
      <${Drawing} camera=${camera} initial=${editing} onDone=${done} />
    `;

  const rules = rulesOf(camera);
  const begin = (type) => setEditing(freshRule(type, camera));
  return html`
    <div class="split">
      <div class="stack tight">
        <div class="row editor-help">
          <${Button} kind="primary" icon="line" onClick=${() => begin("line")}>Draw a line<//>
          <${Button} icon="zone" onClick=${() => begin("zone")}>Draw a zone<//>
          <${Select}
            bare
            label="Another kind of rule"
            choices=${[[null, "Another kind…"], ...OTHER_TYPES]}
            onChange=${begin}
          />
        </div>
        <${LivePicture} camera=${camera} forDrawing>
          ${(size) => html`
            <${Polygons} polygons=${camera.ignore_areas} tone="ignored" size=${size} />
            ${rules.map(
              (rule) => html`
                <${RuleShape} rule=${rule} size=${size} tone=${pointed && pointed !== rule.id && "faint"} />
              `,
            )}
          `}
        <//>
      </div>
      <aside class="stack">
        ${
          saved?.alarm &&
          html`
            <${Notice} tone="good">
              ${"Saved. What it raises appears under "}
              <a href=${link("alarms")}>Alarms</a>
              .
            <//>
          `
        }
        <${Card} title="Rules" kind="flush">
          <div>
            ${rules.map(
              (rule) => html`
                <${RuleRow} key=${rule.id} rule=${rule} onEdit=${() => setEditing(rule)} onPoint=${setPointed} />
              `,
            )}
            ${
              !rules.length &&
              html`
                <p class="soft padded">None yet. Draw a line across a path, and whoever crosses it raises an alarm.</p>
              `
            }
          </div>
        <//>
      </aside>
    </div>
  `;
}
