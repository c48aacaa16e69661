// Choosing a span of time. The choice lives in the address, as `when`, and `from` and `to`.

import { DAY_MS, HOUR_MS, iso, localInput, midnight } from "../core/format.js";
import { refine } from "../core/router.js";
import { html } from "../core/ui.js";
import { Input, Select } from "./forms.js";

const PERIODS = {
  any: ["Any time", () => []],
  hour: ["Last hour", () => [Date.now() - HOUR_MS]],
  day: ["Last 24 hours", () => [Date.now() - DAY_MS]],
  today: ["Today", () => [midnight()]],
  yesterday: ["Yesterday", () => [midnight(-1), midnight()]],
  week: ["Last 7 days", () => [midnight(-6)]],
  month: ["Last 30 days", () => [midnight(-29)]],
  between: ["Between…", (query) => [query.from, query.to]],
};

const chosen = (query, usual) => (Object.hasOwn(PERIODS, query.when) ? query.when : usual);

/** The API's `start` and `end`. The start of "last hour" moves once a minute, not with each redraw. */
export function rangeOf(query, usual) {
  const times = PERIODS[chosen(query, usual)][1](query).map((time) => new Date(time ?? NaN).setSeconds(0, 0));
  const [start, end] = times.map((time) => (Number.isNaN(time) ? undefined : iso(time)));
  return { start, end };
}

export const showBetween = (from, to) => refine({ when: "between", from: localInput(from), to: localInput(to) });

/** With "any" as the `usual` choice, the span may be unbounded. */
export function Period({ query, usual, bare }) {
  const when = chosen(query, usual);
  const names = Object.keys(PERIODS).filter((name) => name !== "any" || usual === "any");
  function choose(name) {
    const { start, end } = rangeOf(query, usual);
    if (name === "between") showBetween(start ?? midnight(-1), end ?? midnight(1));
    else refine({ when: name, from: null, to: null });
  }
  const bound = (name, label) => html`
    <${Input}
      type="datetime-local"
      label=${label}
      bare=${bare}
      value=${query[name]}
      onChange=${(value) => refine({ [name]: value })}
    />
  `;
  return html`
    <${Select}
      label="When"
      bare=${bare}
      value=${when}
      onChange=${choose}
      choices=${names.map((name) => [name, PERIODS[name][0]])}
    />
    ${
      when === "between" &&
      html`
        ${bound("from", "From")}${bound("to", "To")}
      `
    }
  `;
}
