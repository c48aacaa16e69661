// Polling, and noticing that the server is lost.
//
// Alarms are polled, not streamed: a browser has six connections to a host for all its tabs, and a stream that has
// gone dead looks like a quiet night.

import { shared, useEffect, useState } from "./ui.js";

const PATIENCE_MS = 5000;
const LOST_AFTER_MS = 6000;

const asIs = { createScriptURL: (address) => address };
const policy = globalThis.trustedTypes?.createPolicy("ticker", asIs) ?? asIs;
const ticker = new Worker(policy.createScriptURL(new URL("ticker.js", import.meta.url).href));

/** When the server last answered, while it is lost. */
export const lostSince = shared(null);
let lastAnswer = Date.now();

/** Calls `work` every so many seconds, until the function that it returns is called. */
export function every(seconds, work) {
  let ticks = 0;
  const tick = () => ++ticks % seconds === 0 && work();
  ticker.addEventListener("message", tick);
  return () => ticker.removeEventListener("message", tick);
}

/** A number that rises every so many seconds. */
export function useEvery(seconds) {
  const [count, setCount] = useState(0);
  useEffect(() => every(seconds, () => setCount((before) => before + 1)), [seconds]);
  return count;
}

/** Calls `ask({signal})` now and every so many seconds. Each page runs one, and its failures raise the warning. */
export function heartbeat(seconds, ask) {
  let waiting = false;
  async function beat() {
    if (waiting) return;
    waiting = true;
    try {
      await ask({ signal: AbortSignal.timeout(PATIENCE_MS) });
      lastAnswer = Date.now();
      lostSince.set(null);
    } catch {
      // One miss means little. The check below decides.
    }
    waiting = false;
  }
  beat();
  return every(seconds, beat);
}

every(1, () => Date.now() - lastAnswer > LOST_AFTER_MS && lostSince.set(lastAnswer));
