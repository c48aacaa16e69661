// The rule types in an operator's words: what is drawn for each, and which fields it has.

import { className, words } from "../core/format.js";

export const WHOLE_PICTURE = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];
export const isWholePicture = (points) => String(points) === String(WHOLE_PICTURE);

const LINE = { field: "points", kind: "line", name: "line" };
const ZONE = { field: "points", kind: "polygon", name: "zone" };
const ANY_ZONE = { ...ZONE, optional: true };

const seconds = (label, initial) => ({ name: "seconds", label, initial, required: true });
const FOR = "For (seconds)";

/** A type that `needsPictures` runs only live. Numeric `fields` start at their `initial` value. */
export const RULE_TYPES = {
  line: { title: "Line", text: "Something crosses a line.", parts: [LINE], fields: [] },
  zone: { title: "Zone", text: "Something enters or leaves a zone.", parts: [ZONE], fields: [] },
  loitering: { title: "Loitering", text: "Something stays in a zone.", parts: [ZONE], fields: [seconds(FOR, 30)] },
  occupancy: {
    title: "Too many or too few",
    text: "The number in a zone passes a limit.",
    parts: [ANY_ZONE],
    fields: [
      { name: "above", label: "More than", initial: 5 },
      { name: "below", label: "Fewer than" },
      seconds(FOR, 10),
    ],
  },
  wrong_way: {
    title: "Wrong way",
    text: "Something moves against an arrow.",
    parts: [{ field: "arrow", kind: "arrow", name: "allowed direction" }, ANY_ZONE],
    fields: [],
  },
  speed: {
    title: "Speed",
    text: "Something is too fast or too slow. The camera needs a calibration.",
    parts: [ANY_ZONE],
    fields: [
      { name: "min_speed_kmh", label: "Faster than (km/h)", initial: 20 },
      { name: "max_speed_kmh", label: "Slower than (km/h)" },
    ],
  },
  stopped: { title: "Stopped", text: "Something stands still.", parts: [ANY_ZONE], fields: [seconds(FOR, 30)] },
  route: {
    title: "From zone to zone",
    text: "Something that was in one zone enters another.",
    parts: [
      { ...ZONE, name: "first zone" },
      { ...ZONE, field: "to_points", name: "second zone" },
    ],
    fields: [seconds("Within (seconds)", 60)],
  },
  tailgating: {
    title: "Tailgating",
    text: "Something crosses a line close behind another.",
    parts: [LINE],
    fields: [seconds("Closer than (seconds)", 2)],
  },
  path: {
    title: "Path",
    text: "Something follows a path that you sketch.",
    parts: [{ field: "points", kind: "path", name: "path" }],
    fields: [{ name: "tolerance", label: "Leeway (share of the picture)", initial: 0.08, required: true }],
  },
  object_left: {
    title: "Object left",
    text: "Something is put down and stays.",
    parts: [ANY_ZONE],
    fields: [seconds(FOR, 30)],
    needsPictures: true,
  },
  object_removed: {
    title: "Object removed",
    text: "Something that belongs in the scene is gone.",
    parts: [ANY_ZONE],
    fields: [seconds(FOR, 30)],
    needsPictures: true,
  },
};

const FEWEST_POINTS = { line: 2, arrow: 2, path: 2, polygon: 3 };
const COLOURS = ["black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown"];

export const COLOUR_CHOICES = COLOURS.map((name) => [name, words(name)]);
export const PRIORITY_CHOICES = ["low", "normal", "high", "critical"].map((name) => [name, words(name)]);
export const SHIPPED_CLASSES = ["person", "vehicle", "unknown"];

export const classChoices = (camera) =>
  (camera?.analysis.classes ?? SHIPPED_CLASSES).map((name) => [name, className(name)]);
export const partsOf = (rule) => RULE_TYPES[rule.type].parts;
export const isDrawn = (kind, points) => (points?.length ?? 0) >= FEWEST_POINTS[kind];
export const canSpare = (kind, points) => points.length > FEWEST_POINTS[kind];

export const isComplete = (rule) =>
  partsOf(rule).every(({ field, kind, optional }) => isDrawn(kind, rule[field]) || (optional && !rule[field]?.length));

export function newRule(type) {
  return { type, ...Object.fromEntries(RULE_TYPES[type].fields.map(({ name, initial }) => [name, initial])) };
}

/** A rule as the API takes it: without what the server adds, and without what was left empty. */
export function definitionOf({ id, version, camera, ...fields }) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value.length !== 0));
}
