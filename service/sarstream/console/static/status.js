// GET /model, polled while the page is visible, for every part of the page that shows it.

import { send } from "./api.js";
import { byName } from "./format.js";

const POLL_MS = 1500;
const listeners = [];
let newest = 0;

/** Call `listener(status, problem)` after each poll. One of the two is undefined. */
export const watch = (listener) => listeners.push(listener);

export async function refresh() {
  const turn = ++newest;
  let status, problem;
  try {
    status = await (await send("GET", "model")).json();
    status.classes = new Map(Object.entries(status.classes).sort(([a], [b]) => byName(a, b)));
  } catch (error) {
    problem = error;
  }
  if (turn === newest) for (const listener of listeners) listener(status, problem);
}

export async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}
