// A search's answer: thumbnails, paths over the picture, and a timeline.

import { get, post } from "../../core/api.js";
import { DAY_MS, HOUR_MS, clock, counted, day, moment } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { cameraName } from "../../core/site.js";
import { classes, html, useRef, useState } from "../../core/ui.js";
import { Older } from "../../parts/buttons.js";
import { Chart, gappedBuckets } from "../../parts/chart.js";
import { Dialog } from "../../parts/dialogs.js";
import { Evidence, factsOf, objectOf } from "../../parts/evidence.js";
import { Card, Facts } from "../../parts/layout.js";
import { Empty, Gaps, Loaded } from "../../parts/notices.js";
import { TrackShape, storedTrack } from "../../parts/overlays.js";
import { showBetween } from "../../parts/period.js";
import { Thumbnail } from "../../parts/picture.js";

const SETTLE_MS = 120;
const HITS_A_PAGE = 36;
const PATHS_SHOWN = 12;
const BUCKET_MS = { minute: 60_000, hour: HOUR_MS, day: DAY_MS };

/** The hits so far. `older` asks for one more page, and only that page is fetched. */
export function useHits(question) {
  const key = JSON.stringify(question);
  const [wanted, setWanted] = useState({});
  const before = wanted.key === key ? wanted.before : null;
  async function load(options) {
    const page = await post("search", { ...question, limit: HITS_A_PAGE, after: before?.next }, options);
    return { ...page, items: [...(before?.items ?? []), ...page.items], more: page.next !== null };
  }
  const hits = useLoad(question && load, [key, before?.next], { keep: true, delayMs: SETTLE_MS });
  return { ...hits, older: () => hits.stale || setWanted({ key, before: hits.data }) };
}

/** The newest hits' paths, and that of the hit under the pointer. */
export function Paths({ hits = [], pointed, size }) {
  const known = useRef(new Map()).current;
  const newest = [...new Set(hits.map((hit) => hit.track).filter(Boolean))].slice(0, PATHS_SHOWN);
  const wanted = pointed?.track ? [pointed.track] : newest;
  const fetchOne = async (id, options) => known.has(id) || known.set(id, await get(`tracks/${id}`, {}, options));
  useLoad((options) => Promise.allSettled(wanted.map((id) => fetchOne(id, options))), wanted);
  const shape = (id, timeMs, tone) =>
    known.get(id)?.points.length > 0 &&
    html`
      <${TrackShape} track=${storedTrack(known.get(id), timeMs)} size=${size} tone=${tone} />
    `;
  return html`
    <g>
      ${newest.map((id) => shape(id, null, pointed && "faint"))}
      ${pointed && shape(pointed.track, Date.parse(pointed.time))}
    </g>
  `;
}

export function Timeline({ question }) {
  const span = (question.end ? Date.parse(question.end) : Date.now()) - Date.parse(question.start);
  const interval = span <= 2 * HOUR_MS ? "minute" : span <= 8 * DAY_MS ? "hour" : "day";
  const load = question.start && ((options) => post("counts", { ...question, interval }, options));
  const { data: counts, stale, error } = useLoad(load, question, { keep: true, delayMs: SETTLE_MS });
  // The results beside it ask the same question, and say why it failed.
  if (!counts || error) return null;
  const zoom = (index) =>
    showBetween(
      counts.starts[index],
      counts.starts[index + 1] ?? Date.parse(counts.starts[index]) + BUCKET_MS[interval],
    );
  return html`
    <${Card} kind=${stale && "stale"}>
      <${Chart}
        label="Timeline"
        height=${120}
        starts=${counts.starts}
        incomplete=${gappedBuckets(counts)}
        onPick=${zoom}
        bars=${[{ name: `Results by ${interval}. Click one to zoom in`, tone: "first", values: counts.counts }]}
      />
    <//>
  `;
}

const HitDialog = ({ hit, rule, onClose }) => html`
  <${Dialog} wide title=${`${cameraName(hit.camera)} · ${moment(hit.time)}`} onClose=${onClose}>
    <div class="stack">
      <${Evidence} event=${hit} rule=${rule} />
      <div class="row unbroken found">
        <${Thumbnail} sources=${[hit.thumbnail]} icon=${hit.class} />
        <${Facts} facts=${factsOf(hit)} />
      </div>
    </div>
  <//>
`;

/** `named` adds each hit's camera. */
export function Hits({ hits, rule, named, onPoint }) {
  const [opened, setOpened] = useState(null);
  const card = (hit) => html`
    <button
      key=${hit.track + hit.time}
      class="hit"
      onClick=${() => setOpened(hit)}
      aria-label=${`${objectOf(hit) ?? "Result"}, ${moment(hit.time)}`}
      onPointerEnter=${() => onPoint(hit)}
      onPointerLeave=${() => onPoint(null)}
      onFocus=${() => onPoint(hit)}
      onBlur=${() => onPoint(null)}
    >
      <${Thumbnail} sources=${[hit.thumbnail]} icon=${hit.class} />
      <b>${clock(hit.time)}</b>
      <small class="clipped">${day(hit.time)}</small>
      ${
        named &&
        html`
          <small class="clipped">${cameraName(hit.camera)}</small>
        `
      }
    </button>
  `;
  const answer = (data) => html`
    <header class="row">
      <h2 class="grow" role="status">${counted(data.total, "result")}</h2>
      <${Gaps} answer=${data} />
    </header>
    ${
      data.total
        ? html`
            <div class=${classes("hits", hits.stale && "stale")}>${data.items.map(card)}</div>
          `
        : html`
            <${Empty} icon="search" title="Nothing found" text="Try a longer time, a larger shape or fewer filters." />
          `
    }
    <${Older} list=${hits} />
  `;
  return html`
    <${Loaded} from=${hits}>${answer}<//>
    ${
      opened &&
      html`
        <${HitDialog} hit=${opened} rule=${rule} onClose=${() => setOpened(null)} />
      `
    }
  `;
}
