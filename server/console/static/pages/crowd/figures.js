// An area's figures, for the dashboard and the wall display. One that rests on a dead camera says so, and is never 0.

import { number } from "../../core/format.js";
import { classes, html, sum } from "../../core/ui.js";
import { Chart } from "../../parts/chart.js";
import { Badge } from "../../parts/notices.js";

const NEARLY_FULL = 0.85;
const WHY_INCOMPLETE = "A camera was not watching for part of the time, so people may have passed uncounted.";

/** For each bucket of a history. One that has no value yet, such as tonight's, lacks nothing. */
export const incompleteIn = (history) =>
  history.complete.map((whole, index) => !whole && history.peaks[index] !== null);

const marked = (value, incomplete, mark, digits) => {
  if (!incomplete) return number(value, digits);
  return value ? `${mark} ${number(value, digits)}` : "?";
};

export function Occupancy({ area }) {
  const { count, capacity, complete } = area;
  const share = capacity ? count / capacity : 0;
  const tone = area.over_capacity ? "bad" : !complete || share >= NEARLY_FULL ? "warn" : "good";
  return html`
    <div class="occupancy">
      <div class="row">
        <h2 class="clipped grow">${area.name}</h2>
        ${
          area.over_capacity &&
          html`
            <${Badge} tone="bad">Over capacity<//>
          `
        }
        ${
          !complete &&
          html`
            <${Badge} tone="warn" title=${WHY_INCOMPLETE}>Incomplete<//>
          `
        }
      </div>
      <p class="count">
        <b>${marked(count, !complete, "≈")}</b>
        <span>${capacity === null ? "inside" : `of ${number(capacity)}`}</span>
        ${
          area.per_m2 !== null &&
          (complete || count > 0) &&
          html`
            <span class="end">${marked(area.per_m2, !complete, "≈", 2)} per m²</span>
          `
        }
      </p>
      ${
        capacity !== null &&
        html`
          <div class=${classes("meter", tone, !complete && "unsure")}>
            <i style=${{ width: `${complete || count ? Math.min(100, share * 100) : 100}%` }}></i>
          </div>
        `
      }
    </div>
  `;
}

/** Both weeks are compared over the hours that have ended in this one, and that the area existed in both. */
function changeSince(lastWeek, history) {
  const ended = (index) => Date.parse(history.starts[index]) + 3_600_000 <= Date.now();
  const counted = (index) => history.entered[index] != null && lastWeek.entered[index] != null;
  const hours = history.starts
    .map((_, index) => index)
    .filter(ended)
    .filter(counted);
  if (!hours.length) return "–";
  if (hours.some((index) => !history.complete[index] || !lastWeek.complete[index])) return "Incomplete";
  const [now, then] = [history, lastWeek].map(({ entered }) => sum(hours.map((index) => entered[index])));
  return then ? (now / then - 1).toLocaleString(undefined, { style: "percent", signDisplay: "exceptZero" }) : "–";
}

export function DayTotals({ history, lastWeek }) {
  const incomplete = incompleteIn(history).includes(true);
  const known = history.peaks.some((peak) => peak !== null);
  const total = (value, mark) => (known ? marked(value, incomplete, mark) : "–");
  const totals = [
    ["In", total(sum(history.entered), "≥")],
    ["Out", total(sum(history.left), "≥")],
    ["Most inside", total(Math.max(...history.peaks), "≈")],
    ...(lastWeek ? [["In, against last week", changeSince(lastWeek, history)]] : []),
  ];
  return html`
    <dl class="totals" title=${incomplete ? WHY_INCOMPLETE : null}>
      ${totals.map(
        ([name, text]) => html`
          <div>
            <dt>${name}</dt>
            <dd>${text}</dd>
          </div>
        `,
      )}
    </dl>
  `;
}

export const lastWeekLine = (lastWeek, name, field) =>
  lastWeek?.[field].some((value) => value !== null)
    ? [{ name, tone: "past", values: lastWeek[field], incomplete: incompleteIn(lastWeek) }]
    : [];

export const OccupancyChart = ({ area, history, lastWeek, height }) => html`
  <${Chart}
    label="Most inside, by hour"
    starts=${history.starts}
    incomplete=${incompleteIn(history)}
    height=${height}
    limit=${area.capacity}
    bars=${[{ name: "Most inside", tone: "first", values: history.peaks }]}
    lines=${lastWeekLine(lastWeek, "A week before", "peaks")}
  />
`;
