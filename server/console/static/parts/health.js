// How a camera is doing, in a word and in full.

import { counted, moment, number, sentence, shortClock, words } from "../core/format.js";
import { groups } from "../core/site.js";
import { html } from "../core/ui.js";
import { Facts } from "./layout.js";
import { Badge } from "./notices.js";

const STATES = {
  online: ["good", "Online"],
  starting: ["", "Connecting"],
  offline: ["bad", "Offline"],
  disabled: ["", "Paused"],
};

export const stateOf = ({ health }) => STATES[health.state];

/** What the operator should know beside the state: pairs of a tone and a few words. */
export function warningsOf({ id, health, learning }) {
  const faults = new Set([...health.faults, ...(learning.moved ? ["moved"] : [])]);
  const silencing = groups.get().find((group) => group.state !== "armed" && group.cameras.includes(id));
  return [
    ...[...faults].map((fault) => ["bad", words(fault)]),
    silencing && ["warn", silencing.until ? `Snoozed until ${shortClock(silencing.until)}` : "Disarmed"],
    health.reports_waiting > 10 && ["warn", "Results not stored"],
  ].filter(Boolean);
}

export function learningOf({ learning, health }) {
  if (learning.state === "frozen") return "Learning frozen";
  if (learning.state === "learning") return "Learning now";
  const sampled = learning.lights[health.light ?? "day"].sampled;
  if (learning.state === "sampling" && learning.profile === null) return `Learning ${number(sampled * 100)}%`;
  return learning.profile === null ? "General models" : "Adapted";
}

export const Badges = ({ pairs }) =>
  pairs.map(
    ([tone, text]) => html`
      <${Badge} tone=${tone}>${text}<//>
    `,
  );
export const HealthBadges = ({ camera }) => html`
  <${Badges} pairs=${[stateOf(camera), ...warningsOf(camera)]} />
`;

export function HealthFacts({ camera }) {
  const { health } = camera;
  const online = health.state === "online";
  const facts = [
    ["Why", health.reason && sentence(health.reason)],
    ["Last picture", !online && health.last_frame && moment(health.last_frame)],
    ["Picture", health.size_px?.join(" × ")],
    ["Analysed", online && `${number(health.analysed_fps, 1)} pictures a second`],
    ["Light", health.light && words(health.light)],
    ["Learning", learningOf(camera)],
    ["Skipped", health.frames_dropped > 0 && `${counted(health.frames_dropped, "picture")}, as the server was busy`],
    ["Damaged", health.frames_damaged > 0 && counted(health.frames_damaged, "picture")],
    ["Clips and snapshots lost", health.evidence_lost > 0 && number(health.evidence_lost)],
    ["Main stream", health.main_stream_fault && sentence(health.main_stream_fault)],
  ];
  return html`
    <${Facts} facts=${facts} />
  `;
}
