// Calls to the public API.

export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** A list repeats its name, and what is unset or empty is left out. */
export function queryString(query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

export const url = (path, query) => `/api/v1/${path}${queryString(query)}`;

async function send(method, path, { body, query, signal, headers } = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  let reply;
  try {
    reply = await fetch(url(path, query), {
      method,
      signal,
      body: isJson ? JSON.stringify(body) : body,
      // Another site cannot make a browser send this header, so the server knows that the console is calling.
      headers: { "X-Watchline": "1", ...(isJson && { "Content-Type": "application/json" }), ...headers },
    });
  } catch {
    throw new Problem("the server cannot be reached");
  }
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Problem(problem.detail ?? `the server answered with status ${reply.status}`, reply.status);
}

async function call(method, path, options) {
  const reply = await send(method, path, options);
  return reply.status === 204 ? null : reply.json();
}

export const get = (path, query, options) => call("GET", path, { query, ...options });
export const post = (path, body, options) => call("POST", path, { body, ...options });
export const put = (path, body) => call("PUT", path, { body });
export const patch = (path, body) => call("PATCH", path, { body });
export const remove = (path) => call("DELETE", path);

/** The items of up to `most` pages, and whether more follow. */
export async function pages(path, query, most, options) {
  const items = [];
  let after = null;
  do {
    const page = await get(path, { ...query, after }, options);
    items.push(...page.items);
    after = page.next;
  } while (after && --most > 0);
  return { items, more: after !== null };
}

export const all = async (path, options) => (await pages(path, { limit: 1000 }, Infinity, options)).items;

/** Saves the reply to a POST, which a link cannot do. */
export async function download(path, body, name) {
  const file = await (await send("POST", path, { body })).blob();
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
