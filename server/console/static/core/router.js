// The address after the #, as in #/alarms?when=yesterday. Filters live in it, so a view can be bookmarked.

import { queryString } from "./api.js";
import { shared } from "./ui.js";

function read() {
  const [path, query] = location.hash.slice(1).split("?");
  // Sign-in and display links carry their secret here, because a browser never sends this part.
  if (!path.startsWith("/")) return { path: [], query: Object.fromEntries(new URLSearchParams(path)) };
  return { path: path.split("/").filter(Boolean), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = shared(read());
addEventListener("hashchange", () => route.set(read()));

export const link = (path, query) => `#/${path}${queryString(query)}`;

export function go(path, query, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(path, query));
  route.set(read());
}

/** Changes some of this page's filters, without a step in the history. */
export function refine(changes) {
  const { path, query } = route.get();
  go(path.join("/"), { ...query, ...changes }, { replace: true });
}
