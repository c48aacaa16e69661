// Times, numbers and the API's words, for people. Times are in the browser's zone.

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

function formatter(options) {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (time) => format.format(new Date(time));
}

export const clock = formatter({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
export const shortClock = formatter({ hour: "2-digit", minute: "2-digit" });
export const shortDate = formatter({ day: "numeric", month: "short" });
export const date = formatter({ day: "numeric", month: "short", year: "numeric" });
const weekday = formatter({ weekday: "short", day: "numeric", month: "short" });

/** The start of a day, counted by the calendar, so that a change of the clocks does not shift it. */
export function midnight(days = 0, from = Date.now()) {
  const time = new Date(from);
  return new Date(time.getFullYear(), time.getMonth(), time.getDate() + days);
}

export function day(time) {
  const start = midnight(0, time);
  if (+start === +midnight()) return "Today";
  if (+start === +midnight(-1)) return "Yesterday";
  return start.getFullYear() === midnight().getFullYear() ? weekday(time) : date(time);
}

export const moment = (time) => `${day(time)}, ${clock(time)}`;
export const iso = (time) => new Date(time).toISOString();

/** As a `datetime-local` input holds it. */
export const localInput = (time) => iso(new Date(time) - new Date(time).getTimezoneOffset() * 60_000).slice(0, 16);

export const number = (value, digits = 0) => value.toLocaleString(undefined, { maximumFractionDigits: digits });
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export function duration(seconds) {
  if (seconds < 90) return `${number(seconds)} s`;
  if (seconds < 5400) return `${number(seconds / 60)} min`;
  return seconds < 172_800 ? `${number(seconds / 3600, 1)} h` : `${number(seconds / 86_400, 1)} days`;
}

export const bytes = (size) => (size < 1e9 ? `${number(size / 1e6)} MB` : `${number(size / 1e9, 1)} GB`);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name) => capital(name.replaceAll("_", " "));
export const sentence = (text) => capital(text).replace(/(?<![.?!])$/, ".");
export const className = (name) => (name === "unknown" ? "Moving object" : words(name));
