// A camera's live picture with its boxes and trails. Whenever it is not live, it says so.

import { useLivePicture } from "../core/live.js";
import { clock, sentence } from "../core/format.js";
import { lostSince } from "../core/pulse.js";
import { html } from "../core/ui.js";
import { stateOf } from "./health.js";
import { TrackShape } from "./overlays.js";
import { Picture, stillOf } from "./picture.js";

/** Something around it must hold the stream open. `forDrawing` keeps the picture clear, even an old one. */
export function LivePicture({ camera, boxed, forDrawing, tracks = true, children }) {
  const picture = useLivePicture(camera.id);
  const lost = lostSince.use();
  const { state, reason } = camera.health;
  const down = state === "offline" || state === "disabled";
  let cover = null;
  if (down)
    cover = html`
      <b>${stateOf(camera)[1]}</b>
      ${
        reason &&
        html`
          <span>${sentence(reason)}</span>
        `
      }
    `;
  else if (picture && (lost || picture.stale))
    cover = html`
      <b>Not live</b>
      <span>Picture of ${clock(picture.time)}</span>
    `;
  return html`
    <${Picture}
      src=${picture?.src ?? (down ? stillOf(camera) : null)}
      alt=${`Picture of ${camera.name}`}
      boxed=${boxed}
      missing=${down ? "No picture yet" : "Connecting…"}
      cover=${!forDrawing && cover}
      dimmed=${!forDrawing && cover}
    >
      ${(size) => html`
        <g>
          ${
            tracks &&
            !cover &&
            picture?.tracks.map(
              (track) => html`
                <${TrackShape} track=${track} size=${size} />
              `,
            )
          }
        </g>
        ${children(size)}
      `}
    <//>
  `;
}
