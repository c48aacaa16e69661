// What a page says when it has nothing to show, is waiting, or has failed.

import { clock, duration, sentence } from "../core/format.js";
import { lostSince } from "../core/pulse.js";
import { classes, html, shared, useEffect } from "../core/ui.js";
import { Icon } from "./icons.js";

const TOAST_MS = { good: 4000, bad: 9000 };
/** A camera takes a moment to start, and the newest second is still on its way to the database. */
const NEGLIGIBLE_GAP_SECONDS = 5;

export const Empty = ({ icon, title, text, children }) => html`
  <div class="empty">
    <${Icon} name=${icon} />
    <h2>${title}</h2>
    ${
      text &&
      html`
        <p>${text}</p>
      `
    }
    ${
      children &&
      html`
        <div class="row centre">${children}</div>
      `
    }
  </div>
`;

export const Notice = ({ tone = "info", children }) => html`
  <div class=${classes("notice", tone)} role=${tone === "bad" ? "alert" : "status"}>
    <${Icon} name=${{ info: "info", good: "check" }[tone] ?? "warning"} />
    <div>${children}</div>
  </div>
`;

export const Failure = ({ error }) =>
  error &&
  html`
    <${Notice} tone="bad">${sentence(error.message)}<//>
  `;
export const Badge = ({ tone, title, children }) => html`
  <span class=${classes("badge", tone)} title=${title}>${children}</span>
`;
export const Spinner = () => html`
  <div class="spinner" role="progressbar" aria-label="Loading"></div>
`;

/** Shows `children(data)` once a `useLoad` has its answer. It tries again when a lost server is back. */
export function Loaded({ from, children }) {
  const lost = lostSince.use();
  useEffect(() => {
    if (from.error && !lost) from.reload();
  }, [lost]);
  if (from.error) {
    return html`
      <${Notice} tone="bad">
        ${`${sentence(from.error.message)} `}
        <button type="button" class="link" onClick=${from.reload}>Try again</button>
      <//>
    `;
  }
  return from.data === undefined
    ? html`
        <${Spinner} />
      `
    : children(from.data);
}

/** For any answer about the past, so that "nobody looked" is never read as "nobody came". */
export const Gaps = ({ answer }) =>
  answer.gap_seconds > NEGLIGIBLE_GAP_SECONDS &&
  html`
    <${Badge} tone="warn" title="A camera was not analysed for part of this time, so there may have been more.">
      ${`Incomplete: ${duration(answer.gap_seconds)} not watched`}
    <//>
  `;

export function LostBanner() {
  const since = lostSince.use();
  return (
    since &&
    html`
      <div class="lost" role="alert">
        <${Icon} name="warning" />
        <span>
          <b>No connection to the server</b>
          ${` since ${clock(since)}. Nothing here is live. Trying again…`}
        </span>
      </div>
    `
  );
}

const latestToast = shared(null);
let toastTimer;

export function toast(text, tone = "good") {
  latestToast.set({ text, tone });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => latestToast.set(null), TOAST_MS[tone]);
}

export const toastProblem = (error) => toast(sentence(error.message), "bad");

export function Toasts() {
  const shown = latestToast.use();
  return html`
    <div class="toasts" aria-live="polite">
      ${
        shown &&
        html`
          <${Notice} tone=${shown.tone}>${shown.text}<//>
        `
      }
    </div>
  `;
}
