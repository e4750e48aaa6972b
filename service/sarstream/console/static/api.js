// The HTTP API, and the key that goes with each request. URLs are relative to the page.

import { confirm } from "./dialogs.js";
import { field, h, save } from "./dom.js";

const KEY = "sarstream key";

class Problem extends Error {
  constructor(status, { detail, conflicts }) {
    super(detail);
    Object.assign(this, { status, conflicts });
  }
}

/** Make one request. A refusal throws a Problem, whose status is 0 if nothing answered. */
export async function send(method, path, { query = {}, json, body, key = storedKey() } = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const headers = json ? { "Content-Type": "application/json" } : {};
  if (key)
    headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  const url = given.length ? `${path}?${new URLSearchParams(given)}` : path;
  const answer = await fetch(url, {
    method,
    headers,
    body: json ? JSON.stringify(json) : body,
  }).catch(() => {
    throw new Problem(0, { detail: "The service does not answer. Check that it is running." });
  });
  if (answer.ok) return answer;
  const fromProxy = { detail: `The request failed with HTTP status ${answer.status}.` };
  throw new Problem(answer.status, { ...fromProxy, ...(await answer.json().catch(() => ({}))) });
}

/** Make a request, and repeat it if it needs another key and the user enters one. */
async function request(...what) {
  try {
    return await send(...what);
  } catch (problem) {
    const isWeak = problem.status === 403 && storedKey();
    if (!(problem.status === 401 || isWeak)) throw problem;
    if (!(await askForKey(isWeak ? problem.message : undefined))) throw problem;
    return send(...what);
  }
}

export const call = async (...what) => (await request(...what)).json();

export const get = (path, query) => call("GET", path, { query });

export async function download(path) {
  const answer = await request("GET", path);
  save(await answer.blob(), /filename="(.+)"/.exec(answer.headers.get("Content-Disposition"))[1]);
}

/** A stored sample's picture. It is fetched, since an <img> alone cannot send the key. */
export function picture(id) {
  const image = h("img.chip", { alt: "", onload: () => URL.revokeObjectURL(image.src) });
  send("GET", `samples/${id}/image`)
    .then(async (answer) => (image.src = URL.createObjectURL(await answer.blob())))
    .catch((problem) => (image.title = problem.message));
  return image;
}

export const storedKey = () => sessionStorage.getItem(KEY);

export const forgetKey = () => sessionStorage.removeItem(KEY);

let asking;

/** Resolves to whether the user gave a key that works. Callers share one dialog. */
export function askForKey(why = "This service needs a key.") {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const action = async () => {
    const key = input.value.trim();
    await send("GET", "model", { key }).catch((problem) => {
      input.select();
      if (problem.status === 401) problem.message = "The service does not know this key.";
      throw problem;
    });
    sessionStorage.setItem(KEY, key);
    return true;
  };
  const roles = "The read key classifies and looks. The write key also changes labels and pins.";
  const body = [h("p", why), field("Key", input), h("p.muted", roles, " Only this tab keeps it.")];
  asking ??= confirm({ title: "Enter a key", body, verb: "Use key", action }).finally(() => {
    asking = undefined;
  });
  return asking;
}
