// Live pictures. All cameras share one connection, and a hidden tab gives it up, so the server then does no work.

import { url } from "./api.js";
import { every } from "./pulse.js";
import { useEffect, useLayoutEffect, useState } from "./ui.js";

const WIDTHS_PX = [320, 480, 640, 960, 1280, 1920];
const STALE_AFTER_MS = 10_000;
const arrivals = new EventTarget();

/** Holds the stream open. Pictures then reach `useLivePicture`. */
export function useLiveStream(cameras, shownWidthPx) {
  const width = WIDTHS_PX.find((step) => step >= shownWidthPx) ?? WIDTHS_PX.at(-1);
  const address = cameras.length && shownWidthPx > 0 && url("live", { camera: cameras, width_px: width });
  useEffect(() => {
    if (!address) return;
    let source;
    function attend() {
      if (document.hidden) source?.close();
      else if (!source || source.readyState === EventSource.CLOSED) {
        source = new EventSource(address);
        source.onmessage = ({ data }) => {
          const detail = JSON.parse(data);
          arrivals.dispatchEvent(new CustomEvent(detail.camera, { detail }));
        };
      }
    }
    attend();
    // EventSource gives up for good when a proxy answers with an error.
    const stop = every(3, attend);
    document.addEventListener("visibilitychange", attend);
    return () => {
      stop();
      document.removeEventListener("visibilitychange", attend);
      source?.close();
    };
  }, [address]);
}

/** The camera's latest `src` and `tracks`, or null. It is `stale` once no other has followed for a while. */
export function useLivePicture(camera) {
  const [picture, setPicture] = useState(null);
  useLayoutEffect(() => {
    let timer;
    function show({ detail: { jpeg, ...rest } }) {
      setPicture({ ...rest, src: `data:image/jpeg;base64,${jpeg}`, stale: false });
      clearTimeout(timer);
      timer = setTimeout(() => setPicture((last) => ({ ...last, tracks: [], stale: true })), STALE_AFTER_MS);
    }
    arrivals.addEventListener(camera, show);
    return () => {
      arrivals.removeEventListener(camera, show);
      clearTimeout(timer);
    };
  }, [camera]);
  return picture?.camera === camera ? picture : null;
}
