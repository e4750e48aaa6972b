// The service's status, polled while the page is visible, and the means to follow it.
// Its `operation` changes whenever anyone changes the store.

import { send } from "./api.js";
import { byName, classKey } from "./format.js";

const POLL_MS = 1500;
const PATIENCE_SECONDS = 5;
const listeners = [];
let asked = 0,
  heard = 0;

/** The last status that arrived. Its `classes` is a Map, and `turn` counts the polls. */
export let status;

/** Call `listener(problem)` after each poll. There is no problem if the service answered. */
export const watch = (listener) => listeners.push(listener);

/** Ask for the status now. Resolves to a Problem if that fails. */
export async function refresh() {
  const turn = ++asked;
  const options = { seconds: PATIENCE_SECONDS, priority: "high" };
  const { data, problem } = await send("GET", "model", options).catch((problem) => ({ problem }));
  if (turn < heard) return problem; // A later request has been answered already.
  heard = turn;
  if (data) {
    const classes = Object.entries(data.classes).sort(([a], [b]) => byName(a, b));
    status = { ...data, classes: new Map(classes), turn };
    dispatchEvent(new Event("answering"));
  }
  for (const listener of listeners) listener(problem);
  return problem;
}

export async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

/** The spelling of the class that a label names, if there is one. */
export const classOf = (label) =>
  [...status.classes.keys(), ...Object.keys(status.check.classes)].find(
    (name) => classKey(name) === classKey(label),
  );

/**
 * Return a function to call after each poll. It runs `load` if `state()` differs from what it was
 * at the last load that succeeded, so a failed load is repeated. Loads never overlap.
 */
export function following(state, load, onfailure = () => {}) {
  let loaded, running;
  async function catchUp() {
    for (let wanted; (wanted = JSON.stringify(state())) !== loaded; loaded = wanted) await load();
  }
  const fail = (error) => {
    if (!("status" in error)) throw error;
    loaded = undefined;
    onfailure(error);
  };
  return () =>
    (running ??= catchUp()
      .catch(fail)
      .finally(() => (running = undefined)));
}
