// An alarm as a row of a list, and the grouping of its repeats.

import { clock, day, words } from "../../core/format.js";
import { classes, html } from "../../core/ui.js";
import { directionOf, objectOf } from "../../parts/evidence.js";
import { Badge } from "../../parts/notices.js";
import { Thumbnail } from "../../parts/picture.js";

const REPEAT_WITHIN_MS = 5 * 60_000;
const CAMERA_FAULTS = {
  offline: "Camera offline",
  covered: "Camera covered",
  moved: "Camera moved",
  defocused: "Camera out of focus",
  too_dark: "Picture too dark",
};

export const VERDICTS = [
  ["real", "Real"],
  ["authorised", "Authorised"],
  ["test", "Test"],
  ["nothing_there", "Nothing there"],
];

export const isNew = (event) => event.status === "open" && !event.acknowledged;

export function titleOf(event) {
  if (event.area_name) return `${event.area_name} over capacity`;
  return event.rule ?? CAMERA_FAULTS[event.type] ?? words(event.type);
}

/** Events, newest first, in groups: one rule's, in one state, on one day, each soon after the one before. */
export function grouped(events) {
  const groups = [];
  const latest = new Map();
  for (const event of events) {
    const key = String([
      event.camera,
      event.rule_id,
      event.type,
      event.area,
      event.status,
      isNew(event),
      day(event.time),
    ]);
    const group = latest.get(key);
    if (group && Math.abs(Date.parse(group.at(-1).time) - Date.parse(event.time)) <= REPEAT_WITHIN_MS) {
      group.push(event);
    } else {
      groups.push([event]);
      latest.set(key, groups.at(-1));
    }
  }
  return groups;
}

export function State({ event }) {
  if (isNew(event))
    return html`
      <${Badge} tone="bad">New<//>
    `;
  if (event.status === "open")
    return html`
      <${Badge} tone="warn">Acknowledged<//>
    `;
  return html`
    <${Badge}>${event.status ? words(event.status) : "No alarm"}<//>
  `;
}

export const Priority = ({ event }) =>
  ["high", "critical"].includes(event.priority) &&
  html`
    <${Badge} tone="outline">${words(event.priority)}<//>
  `;

export function AlarmRow({ group, href, current, dated }) {
  const [event] = group;
  const when = dated && day(event.time) !== "Today" ? day(event.time) : clock(event.time);
  return html`
    <a class=${classes("alarm", isNew(event) && "new")} href=${href} aria-current=${current ? "true" : null}>
      <${Thumbnail}
        sources=${[event.thumbnail, event.snapshot]}
        icon=${event.class ?? (event.area ? "crowd" : "cameras")}
      />
      <span class="row unbroken">
        <b class="clipped">${titleOf(event)}</b>
        ${
          group.length > 1 &&
          html`
            <${Badge} title="Repeats">×${group.length}<//>
          `
        }
        <${Priority} event=${event} />
        <time class="end" datetime=${event.time}>${when}</time>
      </span>
      <span class="row unbroken">
        <small class="clipped grow">
          ${[event.camera_name, objectOf(event), directionOf(event)].filter(Boolean).join(" · ")}
        </small>
        <${State} event=${event} />
      </span>
    </a>
  `;
}
