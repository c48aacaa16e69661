// An alarm or a search hit on its picture: the snapshot or clip, with the rule and the object's track over it.

import { get } from "../core/api.js";
import { className, duration, number } from "../core/format.js";
import { useEvery } from "../core/pulse.js";
import { useLoad } from "../core/requests.js";
import { cameraById } from "../core/site.js";
import { html, useEffect, useRef, useState } from "../core/ui.js";
import { Button, Segments } from "./buttons.js";
import { Dots, RuleShape, TrackShape, storedTrack } from "./overlays.js";
import { Picture, stillOf } from "./picture.js";

/** After its last picture, a clip still has to be cut and written. */
const CLIP_MARGIN_MS = 3000;

export const objectOf = (event) => event.class && className(event.class);
export const directionOf = (event) =>
  event.direction_name ?? { enter: "entered", leave: "left the zone" }[event.direction];

/** As `Facts` takes them. */
export const factsOf = (event) => [
  ["Object", objectOf(event)],
  ["Colours", event.colours?.filter((name) => name !== "none").join(" above ")],
  ["Direction", directionOf(event) ?? event.direction],
  ["Speed", event.speed_kmh != null && `${number(event.speed_kmh)} km/h`],
  ["Duration", event.seconds != null && duration(event.seconds)],
  ["Count", event.count],
  ["Capacity", event.capacity],
  ["Why", event.reason],
];

/** The time in the video, for each frame that it shows. */
function useVideoSeconds(video, playing) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    if (!playing) return;
    let request = requestAnimationFrame(function step() {
      setSeconds(video.current?.currentTime ?? 0);
      request = requestAnimationFrame(step);
    });
    return () => cancelAnimationFrame(request);
  }, [playing]);
  return seconds;
}

export function Evidence({ event, rule }) {
  const camera = cameraById(event.camera);
  const [view, setView] = useState("snapshot");
  const [missing, setMissing] = useState({});
  const video = useRef();
  const ticks = useEvery(2);

  const open = useRef(0);
  const { data: track } = useLoad(
    event.track && ((options) => get(`tracks/${event.track}`, {}, options)),
    event.track,
    {
      refresh: open.current,
    },
  );
  if (track?.open) open.current = ticks;

  const recording = Date.now() < Date.parse(event.time) + (camera?.evidence.after_seconds ?? 0) * 1000 + CLIP_MARGIN_MS;
  const playing = view === "clip" && !recording && !missing.clip;
  const seconds = useVideoSeconds(video, playing);
  const snapshot = !missing.snapshot && event.snapshot;
  const lose = (what) => () => setMissing((before) => ({ ...before, [what]: true }));
  // A snapshot is taken a little after the event, so a box at the event's time would stand beside its object.
  const shownMs = playing ? Date.parse(event.clip_start) + seconds * 1000 : !snapshot && Date.parse(event.time);
  const player = {
    ref: video,
    src: event.clip,
    controls: true,
    autoplay: true,
    loop: true,
    muted: true,
    playsInline: true,
  };

  function choose(name) {
    setMissing({ ...missing, clip: false });
    setView(name);
  }
  let remark = !snapshot && "No snapshot of this moment. The background is the camera’s latest picture.";
  if (view === "clip") {
    remark = recording ? "The clip is still being recorded." : missing.clip && "The clip is not ready, or was deleted.";
  }
  return html`
    <div class="stack tight">
      <${Picture}
        src=${snapshot || (camera && stillOf(camera))}
        dimmed=${!snapshot && !playing}
        video=${playing && { ...player, onError: lose("clip") }}
        alt=${playing ? "Clip" : "Snapshot"}
        onError=${lose("snapshot")}
      >
        ${(size) => html`
          ${
            rule &&
            html`
              <${RuleShape} rule=${rule} size=${size} />
            `
          }
          ${
            track?.points.length > 0 &&
            html`
              <${TrackShape} track=${storedTrack(track, shownMs)} size=${size} />
            `
          }
          ${
            event.position &&
            html`
              <g class="places"><${Dots} points=${[event.position]} size=${size} /></g>
            `
          }
        `}
      <//>
      <div class="row">
        ${
          event.clip &&
          html`
            <${Segments}
              label="Show"
              choices=${[
                ["snapshot", "Snapshot"],
                ["clip", "Clip"],
              ]}
              value=${view}
              onChange=${choose}
            />
          `
        }
        <small class="grow">${remark}</small>
        ${
          (playing || snapshot) &&
          html`
            <${Button}
              kind="quiet"
              icon="download"
              label=${playing ? "Save the clip" : "Save the snapshot"}
              href=${playing ? event.clip : snapshot}
              download=""
            />
          `
        }
        ${
          event.playback &&
          html`
            <${Button} icon="play" href=${event.playback} target="_blank" rel="noreferrer">Open in the recorder<//>
          `
        }
      </div>
    </div>
  `;
}
