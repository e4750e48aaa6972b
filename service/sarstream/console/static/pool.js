// The pool chips that this tab has reserved. A few are held ready, with their pictures, and each
// label is saved in the background, so the next chip is there at once.

import { get, samplesById } from "./api.js";
import { change, revert, unlessGone } from "./changes.js";
import { oneAtATime, reporting } from "./dom.js";
import { asStored, bandPictures, neighbourStrip } from "./pictures.js";
import { Problem } from "./problems.js";
import { discard, saveLater, saveOf } from "./saves.js";
import { following, status } from "./status.js";

const HELD = 3; // More would be chosen without the labels that are about to be given.
const KEPT = `sarstream pool at ${location.pathname}`; // So that a reload keeps the reservation.

/** `changed()` follows every change. While `isInUse()`, the first chip is not taken away. */
export function poolQueue(changed, isInUse) {
  let queue,
    state = {};
  const steps = [];

  function prepare(sample) {
    const chip = { ...sample, pictures: bandPictures(sample.id), strip: neighbourStrip() };
    chip.strip.show(chip.neighbours);
    return chip;
  }

  function set(chips) {
    queue = chips;
    const plain = queue.map(({ id, name, suggested, neighbours }) => ({
      id,
      name,
      suggested,
      neighbours,
    }));
    sessionStorage.setItem(KEPT, JSON.stringify(plain));
    changed();
  }

  const refill = following(
    () => queue.length < HELD && [status.turn, steps.length],
    async () => {
      if (queue.length >= HELD || !status.pool.samples) return;
      const { samples } = await get("pool/next", { count: HELD - queue.length });
      const taken = [...queue, ...steps.map(({ chip }) => chip).filter(saveOf)].map(({ id }) => id);
      state = { isExhausted: !samples.length };
      set([...queue, ...samples.filter(({ id }) => !taken.includes(id)).map(prepare)]);
    },
    (problem) => ((state = { failure: problem.message }), changed()),
  );

  const followStore = following(
    () => status.operation,
    async () => {
      const asked = queue;
      const samples = await samplesById(
        asked.flatMap((chip) => [chip, ...chip.neighbours]).map(({ id }) => id),
      );
      for (const chip of asked) chip.neighbours = asStored(chip.neighbours, samples);
      const gone = asked.filter(({ id }) => samples.get(id)?.role !== "pool");
      set(queue.filter((chip, i) => !gone.includes(chip) || (i === 0 && isInUse())));
    },
  );

  function advance(label, send) {
    const [chip] = queue;
    if (!chip) return;
    const step = { chip, label, operations: [] };
    const run = async () => ({ operations: step.operations } = await send(chip.id));
    steps.push(step);
    step.saving = saveLater(chip, {
      name: `${label ? "Sample" : "Skipping sample"} ${chip.id}`,
      label,
      run,
    });
    set(queue.slice(1));
    refill();
  }

  /** The conditions keep it from replacing a label that someone else has given meanwhile. */
  const label = ({ label, isNew }) =>
    advance(label, async (id) => {
      const query = { ids: id, role: "pool" };
      const done = await change("PATCH", "samples", {
        query,
        json: { label },
        objection: unlessGone(label, isNew),
      });
      if (!done.changed)
        throw new Problem(409, { detail: "It has left the pool: someone labelled or deleted it." });
      return done;
    });

  const skip = () => advance(null, (id) => change("POST", `pool/${id}/skip`));

  const undo = oneAtATime(async () => {
    const step = steps.at(-1);
    if (!step) return;
    await step.saving;
    discard([step]);
    const { skipped } = await revert(step.operations);
    steps.splice(steps.indexOf(step), 1);
    if (skipped)
      throw new Problem(409, {
        detail: `Sample ${step.chip.id} has changed again since, so it was left alone.`,
      });
    set([step.chip, ...queue.filter(({ id }) => id !== step.chip.id)]);
  });

  function update() {
    if (!queue) set(JSON.parse(sessionStorage.getItem(KEPT) ?? "[]").map(prepare));
    return Promise.all([followStore(), refill()]);
  }

  return {
    steps,
    current: () => queue?.[0],
    state: () => state,
    label,
    skip,
    undo: reporting(undo),
    update,
  };
}
