// Preact and its templates, and values that several components share. A template never parses its values as HTML.

import htm from "../vendor/htm.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

export { useEffect, useErrorBoundary, useId, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
export { render } from "../vendor/preact.js";
export const html = htm.bind(h);

export const classes = (...names) => names.filter(Boolean).join(" ");
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const sum = (values) => values.reduce((total, value) => total + (value ?? 0), 0);
export const replaced = (list, index, item) => list.map((old, at) => (at === index ? item : old));
export const without = (list, index) => list.filter((_, at) => at !== index);

/** A JSON value. A component that calls `use()` is drawn again when it changes. */
export function shared(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      if (JSON.stringify(next) === JSON.stringify(value)) return;
      value = next;
      for (const listener of listeners) listener({});
    },
    use() {
      const [, redraw] = useState();
      useLayoutEffect(() => {
        listeners.add(redraw);
        return () => listeners.delete(redraw);
      }, []);
      return value;
    },
  };
}

/** A shared value that this browser remembers. */
export function remembered(name, initial) {
  const key = `watchline.${name}`;
  const value = shared(JSON.parse(localStorage.getItem(key)) ?? initial);
  return {
    ...value,
    set(next) {
      localStorage.setItem(key, JSON.stringify(next));
      value.set(next);
    },
  };
}

/** A ref for an element, and that element's size in pixels. */
export function useSize() {
  const ref = useRef();
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, size];
}
