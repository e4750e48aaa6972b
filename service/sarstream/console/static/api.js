// The HTTP API. URLs are relative to the page, so that a proxy may serve it under any prefix.

import { keyFor, withAnotherKey } from "./keys.js";
import { Problem } from "./problems.js";

const SECONDS = 90;
const UPLOAD_SECONDS = 600;
const IDS_AT_ONCE = 500; // More would pass a proxy's limit on the length of a URL.

const purposeOf = (method, path) => (method === "GET" || path === "classify" ? "look" : "change");

/** Make one request, and return { data, headers }. Any failure throws a Problem. */
export async function send(method, path, options = {}) {
  const { query = {}, json, body, priority, key = keyFor(purposeOf(method, path)) } = options;
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const headers = json ? { "Content-Type": "application/json" } : {};
  if (key)
    headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  const signal = AbortSignal.timeout(1000 * (options.seconds ?? (body ? UPLOAD_SECONDS : SECONDS)));
  const url = given.length ? `${path}?${new URLSearchParams(given)}` : path;
  let answer, data;
  try {
    answer = await fetch(url, {
      method,
      headers,
      body: json ? JSON.stringify(json) : body,
      signal,
      priority,
    });
    data = await (answer.headers.get("Content-Type")?.includes("json")
      ? answer.json()
      : answer.blob());
  } catch {
    throw new Problem(0, { detail: "The service does not answer." });
  }
  if (answer.ok) return { data, headers: answer.headers };
  const fromProxy = `The request failed with HTTP status ${answer.status}.`;
  throw new Problem(answer.status, { detail: fromProxy, ...data });
}

/** Make a request. If another key would be let in, ask the user for it. */
export const request = (method, path, options) =>
  send(method, path, options).catch((problem) => {
    if (!problem.keys?.length) throw problem;
    const attempt = (key) => send(method, path, { ...options, key });
    return withAnotherKey(purposeOf(method, path), problem, attempt);
  });

export const get = async (path, query) => (await request("GET", path, { query })).data;

/** Map these ids to their samples as they are now. Those that fail `conditions` are left out. */
export async function samplesById(ids, conditions = { role: "any" }) {
  const [wanted, found] = [[...new Set(ids)], new Map()];
  for (let start = 0; start < wanted.length; start += IDS_AT_ONCE) {
    const query = { ...conditions, ids: wanted.slice(start, start + IDS_AT_ONCE).join() };
    const { samples } = await get("samples", { ...query, limit: IDS_AT_ONCE });
    for (const sample of samples) found.set(sample.id, sample);
  }
  return found;
}
