// A chart over time: bars, lines to compare them with, a limit, and hatching where a camera was not watching.

import { HOUR_MS, day, number, shortClock, shortDate } from "../core/format.js";
import { clamp, classes, html, useId, useSize, useState } from "../core/ui.js";

const MARGIN = { left: 38, right: 6, top: 8, bottom: 20 };
const LABEL_ROOM_PX = 62;
const LABEL_STEPS = [1, 2, 3, 4, 6, 10, 12, 15, 24, 30, 48, 60, 120];

/** A round number at or above `most`, whose half is whole too. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= most && top % 2 === 0);
}

/** For each bucket, whether one of an answer's gaps takes more than a moment of it. */
export function gappedBuckets({ starts, gaps }) {
  const spans = gaps.map((gap) => [Date.parse(gap.start), Date.parse(gap.end)]);
  return starts.map((start, index) => {
    const [from, to] = [Date.parse(start), index + 1 < starts.length ? Date.parse(starts[index + 1]) : Infinity];
    return spans.some(([first, last]) => Math.min(to, last) - Math.max(from, first) > 5000);
  });
}

/** An incomplete zero is no figure at all. */
export function figure(value, incomplete) {
  if (value == null) return "–";
  return incomplete ? (value ? `${number(value)} (incomplete)` : "not known") : number(value);
}

/**
 * Each of `bars` and `lines` has a `name`, a `tone` and `values`, with null for "no value". A line's own `incomplete`
 * breaks it. `onPick(index)` is called for a click or Enter.
 */
export function Chart({ label, starts, bars, lines = [], incomplete = [], limit, height = 170, onPick }) {
  const [ref, { width }] = useSize();
  const [pointed, setPointed] = useState(null);
  const hatch = useId();
  const series = [...bars, ...lines];
  const top = ceiling(Math.max(limit ?? 0, ...series.flatMap(({ values }) => values)));
  const step = Math.max(0, width - MARGIN.left - MARGIN.right) / starts.length;
  const floor = height - MARGIN.bottom;
  const x = (index) => MARGIN.left + index * step;
  const y = (value) => floor - (value / top) * (floor - MARGIN.top);
  const barWidth = (step * 0.76) / bars.length;

  const daily = Date.parse(starts[1]) - Date.parse(starts[0]) > 2 * HOUR_MS;
  const labelEvery = LABEL_STEPS.find((count) => count * step >= LABEL_ROOM_PX) ?? starts.length;
  const firstLabel = daily
    ? 0
    : Math.max(
        0,
        starts.findIndex((start) => shortClock(start) === "00:00"),
      ) % labelEvery;
  const tick = (start) =>
    (daily || (starts.length > 25 && shortClock(start) === "00:00") ? shortDate : shortClock)(start);
  const title = (start) => (daily ? day(start) : `${day(start)}, ${shortClock(start)}`);

  const indexAt = (event) =>
    clamp(
      Math.floor((event.clientX - ref.current.getBoundingClientRect().left - MARGIN.left) / step),
      0,
      starts.length - 1,
    );
  function onKeyDown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) setPointed(clamp((pointed ?? -1) + move, 0, starts.length - 1));
    else if (event.key === "Enter" && pointed !== null) onPick?.(pointed);
  }
  function trace({ values, incomplete: broken = [] }) {
    const known = (index) => values[index] != null && !broken[index];
    const move = (value, index) => `${known(index - 1) ? "L" : "M"}${x(index + 0.5)} ${y(value)}h0`;
    return values.map((value, index) => (known(index) ? move(value, index) : "")).join("");
  }
  const shown = pointed !== null && pointed < starts.length;
  const column = (index) => ({ x: x(index), y: MARGIN.top, width: step, height: floor - MARGIN.top });

  return html`
    <figure ref=${ref} class="chart">
      <svg
        width=${width}
        height=${height}
        role="img"
        aria-label=${`${label}. Arrow keys read its values.`}
        tabindex="0"
        class=${onPick && "pickable"}
        onKeyDown=${onKeyDown}
        onBlur=${() => setPointed(null)}
        onPointerMove=${(event) => setPointed(indexAt(event))}
        onPointerLeave=${() => setPointed(null)}
        onClick=${(event) => onPick?.(indexAt(event))}
      >
        <pattern id=${hatch} width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
          <rect class="hatch" width="2" height="6" />
        </pattern>
        ${
          width > 0 &&
          html`
            ${incomplete.map(
              (gap, index) =>
                gap &&
                html`
                  <rect class="gap" fill=${`url(#${hatch})`} ...${column(index)} />
                `,
            )}
            ${
              shown &&
              html`
                <rect class="pointed" ...${column(pointed)} />
              `
            }
            ${[0, top / 2, top].map(
              (value) => html`
                <path class="grid" d=${`M${MARGIN.left} ${Math.round(y(value)) + 0.5}H${x(starts.length)}`} />
                <text class="value" x=${MARGIN.left - 6} y=${y(value) + 4}>
                  ${value.toLocaleString("en", { notation: "compact" })}
                </text>
              `,
            )}
            ${bars.map(({ values, tone }, place) =>
              values.map(
                (value, index) =>
                  value > 0 &&
                  html`
                    <rect
                      class=${classes("column", tone)}
                      x=${x(index + 0.12) + place * barWidth}
                      width=${barWidth}
                      y=${Math.min(y(value), floor - 1)}
                      height=${Math.max(floor - y(value), 1)}
                      rx="1.5"
                    />
                  `,
              ),
            )}
            ${lines.map(
              (line) => html`
                <path class=${classes("trace", line.tone)} d=${trace(line)} />
              `,
            )}
            ${
              limit != null &&
              html`
                <path class="limit" d=${`M${MARGIN.left} ${y(limit)}H${x(starts.length)}`} />
              `
            }
            ${starts.map(
              (start, index) =>
                index % labelEvery === firstLabel &&
                x(index) < width - 24 &&
                html`
                  <text class="time" x=${x(index + 0.5)} y=${height - 5}>${tick(start)}</text>
                `,
            )}
          `
        }
      </svg>
      <figcaption aria-live="polite">
        ${
          shown &&
          html`
            <b>${title(starts[pointed])}</b>
          `
        }
        ${series.map(
          (one) => html`
            <span class=${classes("key", one.tone, lines.includes(one) && "thin")}>
              ${one.name}${shown && `: ${figure(one.values[pointed], (one.incomplete ?? incomplete)[pointed])}`}
            </span>
          `,
        )}
        ${
          limit != null &&
          html`
            <span class="key over thin">Capacity</span>
          `
        }
        ${
          incomplete.includes(true) &&
          html`
            <span class="key hatched">Incomplete</span>
          `
        }
      </figcaption>
    </figure>
  `;
}
