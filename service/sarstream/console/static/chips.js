// Dropped chips: reading, classifying and storing them.
// A chip is { name, index, blob, scale }. It gains `prediction` and `version`, or `error`; and
// `stored` once the user has given it a label.

import { call, get } from "./api.js";
import { split } from "./stack.js";

const BATCH_CHIPS = 16;
const BATCH_BYTES = 2 ** 24;
const SOURCE = "console";

export async function chipsOf({ name, file }, scale) {
  try {
    const blobs = await split(file);
    return blobs.map((blob, i) => ({ name, index: blob === file ? null : i, blob, scale }));
  } catch {
    return [{ name, index: null, blob: file, scale, error: "The browser cannot read this file." }];
  }
}

export const isWaiting = (chip) => !chip.prediction && !chip.error;

/** Classify as many of the first waiting chips as make one quick request. */
export async function classifySome(chips) {
  let bytes = 0;
  const next = chips.filter(isWaiting).slice(0, BATCH_CHIPS);
  const fits = (chip, i) => (bytes += chip.blob.size) <= BATCH_BYTES || i === 0;
  await classify(next.filter((chip) => chip.scale === next[0].scale).filter(fits));
}

async function classify(batch) {
  const body = new FormData();
  for (const { blob } of batch) body.append("files", blob, "file");
  try {
    const answer = await call("POST", "classify", {
      query: { explain: true, scale: batch[0].scale },
      body,
    });
    if (answer.predictions.length !== batch.length) {
      throw new Error("The page cannot take this stack apart. Save it again with numpy.save.");
    }
    batch.forEach((chip, i) => {
      chip.prediction = answer.predictions[i];
      chip.version = answer.model_version;
    });
  } catch (problem) {
    // One bad file fails a whole request, so each then gets a request of its own.
    if (batch.length > 1 && problem.status !== 401)
      for (const chip of batch) await classify([chip]);
    else for (const chip of batch) chip.error = problem.message.replace(/^file \(chip \d+\): /, "");
  }
}

/** Add the chip under `label`, or relabel it if it is stored. `was` is the label that it had. */
export async function store({ name, blob, scale }, label) {
  const query = { label, name, scale, source: SOURCE };
  const found = await call("POST", "samples", { query, body: blob }).then(
    (answer) => answer.samples[0],
    async (problem) => {
      if (!problem.conflicts) throw problem;
      const sample = await get(`samples/${problem.conflicts[0].id}`);
      if ((sample.scale ?? "amplitude") !== (scale || "amplitude")) throw problem;
      return { ...sample, duplicate: true };
    },
  );
  if (!found.duplicate) return found;
  const now =
    found.label === label ? found : await call("PATCH", `samples/${found.id}`, { json: { label } });
  return { id: now.id, label: now.label, was: found.label };
}
