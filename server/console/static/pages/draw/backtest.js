// What the rule that is being drawn would have raised over the last day.

import { post } from "../../core/api.js";
import { DAY_MS, TIME_ZONE, counted, duration, iso } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { classes, html } from "../../core/ui.js";
import { Chart, gappedBuckets } from "../../parts/chart.js";
import { Card } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";
import { Dots } from "../../parts/overlays.js";
import { RULE_TYPES, definitionOf, isComplete } from "../../parts/rule-types.js";

const SETTLE_MS = 200;
const MOST_PLACES = 300;

export function useBacktest(camera, rule) {
  // These cannot change the answer, so typing a name asks nothing.
  const { name, sides, alarm, priority, ...asked } = definitionOf(rule);
  async function load(options) {
    const question = { camera: camera.id, rule: asked, start: iso(Date.now() - DAY_MS), time_zone: TIME_ZONE };
    const [counts, hits] = await Promise.all([
      post("counts", question, options),
      post("search", { ...question, limit: MOST_PLACES }, options),
    ]);
    return { counts, places: hits.items.map((hit) => hit.position).filter(Boolean) };
  }
  const askable = isComplete(rule) && !RULE_TYPES[rule.type].needsPictures;
  return useLoad(askable && load, asked, { keep: true, delayMs: SETTLE_MS });
}

export const BacktestPlaces = ({ backtest: { data, stale }, size }) => html`
  <g class="places many">
    ${
      data &&
      !stale &&
      html`
        <${Dots} points=${data.places} size=${size} />
      `
    }
  </g>
`;

function Outcome({ counts, noun, stale }) {
  const watched = DAY_MS / 1000 - counts.gap_seconds;
  if (watched < 1)
    return html`
      <p class="soft">This camera has no past yet to try the rule on.</p>
    `;
  return html`
    <div class=${classes("stack tight", stale && "stale")}>
      <p role="status">
        ${"It would have raised "}
        <b>${counted(counts.total, noun)}</b>
        ${counts.gap_seconds > 60 ? `, in the ${duration(watched)} that the camera was watching.` : "."}
      </p>
      <${Chart}
        label="By hour"
        height=${100}
        starts=${counts.starts}
        incomplete=${gappedBuckets(counts)}
        bars=${[{ name: "By hour", tone: "first", values: counts.counts }]}
      />
    </div>
  `;
}

export function Backtest({ backtest, rule }) {
  let content = html`
    <${Loaded} from=${backtest}>
      ${({ counts }) => html`
        <${Outcome} counts=${counts} noun=${rule.alarm ? "alarm" : "count"} stale=${backtest.stale} />
      `}
    <//>
  `;
  if (!isComplete(rule))
    content = html`
      <p class="soft">Draw the rule to see what it would have raised.</p>
    `;
  if (RULE_TYPES[rule.type].needsPictures) {
    content = html`
      <p class="soft">This kind of rule needs the pictures, so it cannot be tried on the past.</p>
    `;
  }
  return html`
    <${Card} title="Over the last 24 hours">${content}<//>
  `;
}
