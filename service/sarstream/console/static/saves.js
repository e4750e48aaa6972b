// Labels are saved in the background, in the order in which they were given.
// One that fails stays in a list until it is saved, replaced or discarded.

import { clearToast } from "./dom.js";

const saves = new Map();
const listeners = [];
let last = Promise.resolve();

export const watchSaves = (listener) => listeners.push(listener);

/** The unfinished save of a chip: { name, label, problem? }. */
export const saveOf = (chip) => saves.get(chip);

export const allSaved = () => last;

export const failedSaves = () => [...saves.values()].filter((save) => save.problem);

/** Queue `run()`, which stores `label` for a chip. Resolves when it has ended, however it did. */
export function saveLater(chip, { name, label, run }) {
  const save = { chip, name, label, run };
  saves.set(chip, save);
  clearToast(); // Its Undo is no longer for the last thing that the user did.
  notify();
  return (last = last.then(async () => {
    try {
      await run();
      if (saves.get(chip) === save) saves.delete(chip);
    } catch (problem) {
      save.problem = problem;
    }
    notify();
  }));
}

export const retry = (failed) => failed.forEach((save) => saveLater(save.chip, save));

export function discard(failed) {
  for (const { chip } of failed) saves.delete(chip);
  notify();
}

const notify = () => listeners.forEach((listener) => listener());

addEventListener("beforeunload", (event) => saves.size > 0 && event.preventDefault());
