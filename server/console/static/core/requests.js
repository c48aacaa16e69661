// The state of a request, for components: what they load, and what users ask them to do.

import { pages } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./ui.js";

/** While the server is away an answer stays, and with it any form that a user is filling in. The banner says so. */
const merged = (before, next) => (next.error?.status === 0 && before.key === next.key && before.data ? before : next);

/**
 * Runs `load({signal})` whenever `inputs` change, and unless `load` is false.
 *
 * An answer to other inputs is dropped, unless `keep` asks to show it (as `stale`) while the new one loads.
 * A change of `refresh` asks the same question again, after any request that is under way.
 */
export function useLoad(load, inputs, { refresh, keep = false, delayMs = 0 } = {}) {
  const key = JSON.stringify([Boolean(load), inputs]);
  const [answer, setAnswer] = useState({});
  const latest = useRef();
  const task = useRef();
  latest.current = load;

  useLayoutEffect(() => {
    const controller = new AbortController();
    let running = null;
    let wanted = false;
    async function work() {
      while (wanted && latest.current && !controller.signal.aborted) {
        wanted = false;
        const outcome = await latest.current({ signal: controller.signal }).then(
          (data) => ({ data }),
          (error) => ({ error }),
        );
        if (!controller.signal.aborted) setAnswer((before) => merged(before, { key, ...outcome }));
      }
    }
    task.current = () => {
      wanted = true;
      return (running ??= work().finally(() => (running = null)));
    };
    const timer = setTimeout(task.current, answer.key ? delayMs : 0);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key]);

  const seen = useRef(JSON.stringify(refresh));
  useLayoutEffect(() => {
    if (seen.current !== JSON.stringify(refresh)) task.current();
    seen.current = JSON.stringify(refresh);
  }, [JSON.stringify(refresh)]);

  const stale = answer.key !== key;
  return {
    data: load && (keep || !stale) ? answer.data : undefined,
    error: stale ? undefined : answer.error,
    stale,
    reload: () => task.current(),
  };
}

/** A list, newest first, that grows by a page each time that `older` is called. */
export function useNewest(path, query, refresh) {
  const key = JSON.stringify([path, query]);
  const [wanted, setWanted] = useState({});
  const count = wanted.key === key ? wanted.count : 1;
  const load = (options) => pages(path, { order: "newest", ...query }, count, options);
  return { ...useLoad(load, key, { refresh: [refresh, count] }), older: () => setWanted({ key, count: count + 1 }) };
}

/** `run(work)` waits for the work, and keeps its failure for the user to read. */
export function useAction() {
  const [state, setState] = useState({ busy: false, error: null });
  async function run(work) {
    setState({ busy: true, error: null });
    try {
      await work();
      setState({ busy: false, error: null });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run };
}
