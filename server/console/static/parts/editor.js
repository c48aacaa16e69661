// Drawing one shape on a picture, by pointer or keyboard. The caller shows the shape; this adds the handles.

import { clamp, html, replaced, useRef, useState, without } from "../core/ui.js";
import { Button } from "./buttons.js";
import { midpoint, toPixels } from "./overlays.js";
import { canSpare, isDrawn } from "./rule-types.js";

const DRAG_FROM_PX = 8;
const EDGE_PX = 8;
const MOST_POINTS = 100;
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STARTERS = {
  line: [
    [0.5, 0.3],
    [0.5, 0.9],
  ],
  arrow: [
    [0.35, 0.6],
    [0.65, 0.6],
  ],
  path: [
    [0.2, 0.7],
    [0.5, 0.6],
    [0.8, 0.7],
  ],
  polygon: [
    [0.3, 0.4],
    [0.7, 0.4],
    [0.7, 0.85],
    [0.3, 0.85],
  ],
};

const share = (value) => Math.round(clamp(value, 0, 1) * 1000) / 1000;
const rectangle = ([left, top], [right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** Near an edge is on the edge, so that nobody slips past the end of a line. */
function placeOf(event) {
  const box = event.currentTarget.ownerSVGElement.getBoundingClientRect();
  const along = (pixels, length) => (pixels < EDGE_PX ? 0 : pixels > length - EDGE_PX ? 1 : share(pixels / length));
  return [along(event.clientX - box.left, box.width), along(event.clientY - box.top, box.height)];
}

/** `kind` is `line`, `arrow`, `path`, `polygon`, or `marks` for points that are not joined. */
export function Editor({ kind, points, size, onChange }) {
  const drag = useRef(null);
  // A polygon or path grows with each click until the user turns to its handles.
  const [growing, setGrowing] = useState(false);
  const joined = kind !== "marks";
  const adding = points.length < MOST_POINTS && (!joined || !isDrawn(kind, points) || growing);
  const following = (index) => points[(index + 1) % points.length];
  const split = (index) => points.toSpliced(index + 1, 0, midpoint(points[index], following(index)).map(share));
  const drop = (index) => (!joined || canSpare(kind, points)) && onChange(without(points, index));

  function begin(event, move, click) {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, y: event.clientY, move, click, moved: false };
  }
  function onPointerMove(event) {
    const held = drag.current;
    if (!held?.move) return;
    held.moved ||= Math.hypot(event.clientX - held.x, event.clientY - held.y) > DRAG_FROM_PX;
    if (held.moved) held.move(placeOf(event));
  }
  function onPointerUp() {
    if (drag.current && !drag.current.moved) drag.current.click?.();
    drag.current = null;
  }
  function pressPicture(event) {
    const start = placeOf(event);
    const stretch = (end) => onChange(kind === "polygon" ? rectangle(start, end) : [start, end]);
    begin(event, joined && !points.length && stretch, () => {
      setGrowing(kind === "polygon" || kind === "path");
      onChange([...points, start]);
    });
  }
  function pressHandle(event, shape, index, click) {
    if (joined && isDrawn(kind, points)) setGrowing(false);
    begin(event, (place) => onChange(replaced(shape, index, place)), click);
  }
  function onKeyDown(event, index) {
    const step = event.shiftKey ? 0.05 : 0.005;
    const nudge = NUDGES[event.key];
    if (nudge)
      onChange(
        replaced(
          points,
          index,
          points[index].map((value, axis) => share(value + nudge[axis] * step)),
        ),
      );
    else if (event.key === "Delete" || event.key === "Backspace") drop(index);
    else if (event.key === "+" && index < edges.length) onChange(split(index));
    else return;
    event.preventDefault();
  }

  const bends = joined && kind !== "arrow" && !adding && points.length < MOST_POINTS;
  const edges = bends ? points.slice(0, kind === "polygon" ? undefined : -1) : [];
  const at = (point) => `translate(${toPixels(point, size)})`;
  // The outer group takes the pointer's moves, because the handle that was pressed may be replaced meanwhile.
  return html`
    <g
      class="editor"
      onPointerMove=${onPointerMove}
      onPointerUp=${onPointerUp}
      onPointerCancel=${() => (drag.current = null)}
    >
      <rect
        class=${adding ? "canvas adding" : "canvas"}
        width=${size.width}
        height=${size.height}
        onPointerDown=${(event) => adding && pressPicture(event)}
      />
      ${edges.map(
        (point, index) => html`
          <g
            class="handle middle"
            transform=${at(midpoint(point, following(index)))}
            onPointerDown=${(event) => pressHandle(event, split(index), index + 1)}
          >
            <circle class="reach" r="12" />
            <circle r="3.5" />
          </g>
        `,
      )}
      ${points.map(
        (point, index) => html`
          <g
            class="handle"
            transform=${at(point)}
            tabindex="0"
            role="button"
            aria-label=${`Point ${index + 1}, at ${Math.round(point[0] * 100)}% across and ${Math.round(point[1] * 100)}% down. Arrow keys move it.`}
            onPointerDown=${(event) => pressHandle(event, points, index)}
            onContextMenu=${(event) => {
              event.preventDefault();
              drop(index);
            }}
            onKeyDown=${(event) => onKeyDown(event, index)}
          >
            <circle class="reach" r="16" />
            <circle r=${joined ? 6 : 10} />
            ${
              !joined &&
              html`
                <text>${index + 1}</text>
              `
            }
          </g>
        `,
      )}
    </g>
  `;
}

function advice({ kind, name, optional }, points) {
  if (isDrawn(kind, points)) return "Drag a point to move it, or a small one to add a corner. Right-click removes one.";
  if (kind === "line") return "Click the two ends of the line, on the ground where feet will cross it.";
  if (kind === "arrow") return `Click the tail and then the tip of the ${name}.`;
  if (kind === "path") return "Click along the path, from where it starts.";
  return `Click the corners of the ${name}, or drag a box.${optional ? " Without one, the whole picture counts." : ""}`;
}

/** Says what to do next, and lets a keyboard do without the clicks. */
export const EditorHelp = ({ part, points, onChange, children }) => html`
  <div class="row editor-help">
    ${children}
    <p class="grow" role="status">${advice(part, points)}</p>
    <${Button} kind="small" onClick=${() => onChange(points.length ? [] : STARTERS[part.kind])}>
      ${points.length ? "Start again" : "Place it for me"}
    <//>
  </div>
`;
