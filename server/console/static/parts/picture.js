// A camera's picture with a drawing over it, and small pictures that may be missing.

import { url } from "../core/api.js";
import { classes, html, useSize, useState } from "../core/ui.js";
import { Icon } from "./icons.js";

const USUAL_RATIO = 16 / 9;

export const stillOf = (camera) =>
  camera.has_still ? url(`cameras/${camera.id}/still`, { width_px: 1280, fallback: true }) : null;

/**
 * The picture (`src`, or a `video` element's props) is fitted into the stage. `children(size)` draws SVG over it, in
 * pixels, so that strokes and labels are alike at any size. A `boxed` stage is 16:9 whatever the picture is.
 */
export function Picture({ src, video, alt, boxed, dimmed, cover, missing = "No picture", onError, children }) {
  const [stage, room] = useSize();
  const [ratio, setRatio] = useState(USUAL_RATIO);
  const [broken, setBroken] = useState(null);
  const width = Math.min(room.width, room.height * ratio);
  const size = { width, height: width / ratio };
  const shown = video || (src && src !== broken);
  function fail() {
    setBroken(src);
    onError?.();
  }
  return html`
    <div
      ref=${stage}
      class=${classes("stage", dimmed && "dimmed")}
      style=${{ aspectRatio: boxed ? USUAL_RATIO : ratio }}
    >
      <div class="fitted" style=${{ width: `${size.width}px`, height: `${size.height}px` }}>
        ${
          video
            ? html`
                <video
                  ...${video}
                  aria-label=${alt}
                  onLoadedMetadata=${({ target }) => setRatio(target.videoWidth / target.videoHeight)}
                />
              `
            : shown &&
              html`
                <img
                  src=${src}
                  alt=${alt}
                  draggable=${false}
                  fetchpriority="high"
                  onError=${fail}
                  onLoad=${({ target }) => target.naturalHeight && setRatio(target.naturalWidth / target.naturalHeight)}
                />
              `
        }
        ${
          !shown &&
          !cover &&
          html`
            <div class="cover">${missing}</div>
          `
        }
        ${
          width > 0 &&
          html`
            <svg class="drawing" width=${size.width} height=${size.height}>${children?.(size)}</svg>
          `
        }
      </div>
      ${
        cover &&
        html`
          <div class="cover">${cover}</div>
        `
      }
    </div>
  `;
}

/** Shows the first of `sources` that exists. Old pictures are deleted, so none may. */
export function Thumbnail({ sources, icon }) {
  const [broken, setBroken] = useState([]);
  const src = sources.find((source) => source && !broken.includes(source));
  return html`
    <span class="thumbnail">
      ${
        src
          ? html`
              <img src=${src} alt="" loading="lazy" fetchpriority="low" onError=${() => setBroken([...broken, src])} />
            `
          : html`
              <${Icon} name=${icon} />
            `
      }
    </span>
  `;
}
