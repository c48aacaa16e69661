// Rules, boxes and paths, as SVG over a picture. Points come as shares of the picture, and `size` is in pixels.

import { className } from "../core/format.js";
import { clamp, classes, html, sum } from "../core/ui.js";
import { isWholePicture, partsOf } from "./rule-types.js";

/** Below this, names would hide the scene. */
const LABELS_FROM_PX = 300;
const ARROW_PX = 26;
const LONGEST_LABEL = 28;
const LETTER_PX = 6.5;

export const toPixels = ([x, y], size) => [x * size.width, y * size.height];
export const midpoint = (from, to) => [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
const listed = (points, size) => points.map((point) => toPixels(point, size)).join(" ");

/** Centred on `at`, but kept inside the picture. */
export function Label({ at: [x, y], text, size }) {
  if (!text || size.width < LABELS_FROM_PX) return null;
  const shown = text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;
  const margin = (shown.length * LETTER_PX) / 2 + 4;
  return html`
    <text x=${clamp(x, margin, size.width - margin)} y=${clamp(y, 10, size.height - 8)}>${shown}</text>
  `;
}

function Arrow({ from, to }) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const barb = (turn) => [to[0] - 8 * Math.cos(angle + turn), to[1] - 8 * Math.sin(angle + turn)];
  return html`
    <path class="stroke" d=${`M${from}L${to}M${barb(0.5)}L${to}L${barb(-0.5)}`} />
  `;
}

/** An arrow to each side that counts. Left is the left of someone who walks along the line from its first point. */
function Sides({ rule, size, named }) {
  const index = Math.floor((rule.points.length - 1) / 2);
  const [from, to] = rule.points.slice(index, index + 2).map((point) => toPixels(point, size));
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]) || 1;
  const centre = midpoint(from, to);
  const leftward = [(to[1] - from[1]) / length, (from[0] - to[0]) / length];
  const away = (pixels) => centre.map((value, axis) => value + leftward[axis] * pixels);
  const reach = Math.min(ARROW_PX, size.width / 24);
  const sides = ["left", "right"].filter((side) => [side, "any"].includes(rule.direction ?? "any"));
  return sides.map((side) => {
    const sign = side === "left" ? 1 : -1;
    const text = rule.sides?.[side] || (named && side);
    const room = text ? 9 + (Math.abs(leftward[0]) * text.length * LETTER_PX) / 2 : 0;
    return html`
      <${Arrow} from=${centre} to=${away(sign * reach)} />
      <${Label} at=${away(sign * (reach + room))} text=${text} size=${size} />
    `;
  });
}

export function Shape({ kind, points, size }) {
  if (kind === "polygon")
    return html`
      <polygon class="stroke filled" points=${listed(points, size)} />
    `;
  const [from, to] = points.slice(-2).map((point) => toPixels(point, size));
  return html`
    <polyline class="stroke" points=${listed(points, size)} />
    ${
      kind !== "line" &&
      to &&
      html`
        <${Arrow} from=${from} to=${to} />
      `
    }
  `;
}

function namePlace(kind, points, size) {
  const highest = points.reduce((top, point) => (point[1] < top[1] ? point : top));
  const [x, y] = toPixels(highest, size);
  if (kind !== "polygon") return [x, y - 10];
  // A little towards the middle, so that it lies inside.
  const middle = toPixels(
    [0, 1].map((axis) => sum(points.map((point) => point[axis])) / points.length),
    size,
  );
  return [x + (middle[0] - x) * 0.2, y + 13];
}

/** The `tone` is `faint`, or `chosen` for the rule that is being drawn. */
export function RuleShape({ rule, size, tone }) {
  const parts = partsOf(rule).filter(({ field }) => rule[field]?.length && !isWholePicture(rule[field]));
  const [first] = parts;
  return html`
    <g class=${classes("rule", rule.alarm === false && "counting", tone)}>
      ${parts.map(
        ({ field, kind }) => html`
          <${Shape} kind=${kind} points=${rule[field]} size=${size} />
        `,
      )}
      ${
        first?.kind === "line" &&
        rule.points.length > 1 &&
        html`
          <${Sides} rule=${rule} size=${size} named=${tone === "chosen"} />
        `
      }
      ${
        first &&
        tone !== "chosen" &&
        html`
          <${Label} at=${namePlace(first.kind, rule[first.field], size)} text=${rule.name} size=${size} />
        `
      }
    </g>
  `;
}

export const Polygons = ({ polygons, tone, numbered, size }) => html`
  <g class=${tone}>
    ${polygons.map(
      (points, index) => html`
        <${Shape} kind="polygon" points=${points} size=${size} />
        ${
          numbered &&
          html`
            <${Label} at=${namePlace("polygon", points, size)} text=${String(index + 1)} size=${size} />
          `
        }
      `,
    )}
  </g>
`;

/** An object's `trail`, and its `box` if it has one. */
export function TrackShape({ track, size, tone }) {
  const [left, top, width, height] = track.box ?? [];
  const [x, y] = toPixels([left, top], size);
  const end = track.trail.at(-1);
  return html`
    <g class=${classes("track", ["person", "vehicle"].includes(track.class) && track.class, tone)}>
      <polyline class="trail" points=${listed(track.trail, size)} />
      ${
        track.box
          ? html`
              <rect x=${x} y=${y} width=${width * size.width} height=${height * size.height} rx="2" />
              ${
                size.width > 2 * LABELS_FROM_PX &&
                html`
                  <${Label} at=${[x + (width * size.width) / 2, y - 8]} text=${className(track.class)} size=${size} />
                `
              }
            `
          : end &&
            html`
              <${Dots} points=${[end]} size=${size} />
            `
      }
    </g>
  `;
}

export const Dots = ({ points, size }) =>
  points.map(
    ([x, y]) => html`
      <circle class="dot" cx=${x * size.width} cy=${y * size.height} r="3" />
    `,
  );

/** A stored track as `TrackShape` takes it, with its box at `timeMs` if it was in view then. */
export function storedTrack(track, timeMs) {
  const distance = (point) => Math.abs(Date.parse(point.time) - timeMs);
  const nearest = timeMs && track.points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  return {
    class: track.class,
    trail: track.points.map((point) => point.position),
    box: nearest && distance(nearest) < 500 ? nearest.box : null,
  };
}
