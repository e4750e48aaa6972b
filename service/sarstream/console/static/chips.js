// Dropped chips: reading, classifying and storing them.
// A chip is { path, index, name, blob, reading: { scale, band } }. It gains `prediction` and
// `version`, or `error`; and `stored`, the sample's { id, label }, while it is in the store.

import { get, request } from "./api.js";
import { change, unlessGone } from "./changes.js";
import { classKey } from "./format.js";
import { Problem } from "./problems.js";
import { split } from "./stack.js";
import { status } from "./status.js";

const CLASSIFY_CHIPS = 16;
const ADD_CHIPS = 500;
const BATCH_BYTES = 2 ** 24;
const SOURCE = "console";

/** A chip of a stack is named as `sarstream send` names it. */
export async function chipsOf({ name, file }, reading) {
  const whole = { path: name, index: null, name, blob: file, reading };
  try {
    const blobs = await split(file, status.input.bands, reading.band);
    if (blobs[0] === file) return [whole];
    return blobs.map((blob, index) => ({ ...whole, index, name: `${name}[${index}]`, blob }));
  } catch {
    return [{ ...whole, error: "The browser cannot read this file." }];
  }
}

/** Classify as many of the first chips as make one quick request. Resolves to those chips. */
export async function classifySome(chips) {
  const some = firstBatch(chips, CLASSIFY_CHIPS);
  await aroundRefusals(some, async (batch) => {
    const body = formOf(batch, () => ({}));
    const { data } = await request("POST", "classify", { query: { explain: true }, body });
    if (data.predictions.length !== batch.length) {
      const detail = "The page cannot take this stack apart. Save it again with numpy.save.";
      throw new Problem(422, { detail });
    }
    batch.forEach((chip, i) => {
      chip.prediction = data.predictions[i];
      chip.version = data.model_version;
    });
  });
  return some;
}

/**
 * Store the first chips under `labelOf(chip)`, or in the pool if they have none.
 * Resolves to the chips that it dealt with, and the operations.
 */
export async function addSome(chips, labelOf, role) {
  const alike = chips.filter((chip) => !labelOf(chip) === !labelOf(chips[0]));
  const done = { chips: firstBatch(alike, ADD_CHIPS), operations: [] };
  await aroundRefusals(done.chips, async (batch) => {
    const body = formOf(batch, (chip) => ({ name: chip.name, label: labelOf(chip) || null }));
    const [path, query] = labelOf(batch[0]) ? ["samples", { role }] : ["pool", {}];
    const answer = await change("POST", path, { query: { ...query, source: SOURCE }, body });
    batch.forEach((chip, i) => (chip.stored = answer.samples[i]));
    done.operations.push(...answer.operations);
  });
  return done;
}

/**
 * Add one chip, or relabel it if it is stored. The model's guess never replaces a stored label.
 * Resolves to the operations, and to the label that it had before.
 */
export async function store(chip, { label, isNew, isGuess }) {
  const objection = unlessGone(label, isNew);
  const body = formOf([chip], ({ name }) => ({ name, label }));
  const added = await change("POST", "samples", {
    query: { source: SOURCE },
    body,
    objection,
  }).catch(async (problem) => {
    if (!problem.conflicts) throw withoutSubject(problem);
    const sample = await get(`samples/${problem.conflicts[0].id}`);
    if (readingOf(sample) !== readingOf(chip.reading)) throw withoutSubject(problem);
    return { samples: [sample], operations: [] };
  });
  const [found] = added.samples;
  chip.stored = found;
  if (added.operations.length) return added;
  if (isGuess || classKey(found.label) === classKey(label)) return { ...added, was: found.label };
  chip.stored = await change("PATCH", `samples/${found.id}`, { json: { label }, objection });
  return { operations: chip.stored.operations, was: found.label };
}

const readingOf = ({ scale, band }) =>
  `${scale || status.input.scale || "amplitude"} ${band ?? ""}`.toLowerCase();

function firstBatch(chips, most) {
  let bytes = 0;
  return chips
    .slice(0, most)
    .filter((chip, i) => (bytes += chip.blob.size) <= BATCH_BYTES || i === 0);
}

function formOf(chips, detailsOf) {
  const body = new FormData();
  for (const chip of chips) {
    const { scale, band } = chip.reading;
    body.append("files", chip.blob, "file");
    body.append(
      "details",
      JSON.stringify({ scale: scale || null, band: band || null, ...detailsOf(chip) }),
    );
  }
  return body;
}

/** One bad chip fails a whole request, so a refused batch is halved until that chip is alone. */
async function aroundRefusals(batch, send) {
  try {
    await send(batch);
  } catch (problem) {
    const isAboutTheModel = problem.status === 409 && !problem.conflicts;
    if (!problem.isRefusal || isAboutTheModel) throw problem;
    if (batch.length === 1) batch[0].error = withoutSubject(problem).message;
    else for (const part of halves(batch)) await aroundRefusals(part, send);
  }
}

const halves = (items) => [items.slice(0, items.length >> 1), items.slice(items.length >> 1)];

/** A row names its chip already. */
const withoutSubject = (problem) =>
  Object.assign(problem, { message: problem.message.replace(/^(.* \(chip 0\)|Chip 0): /s, "") });
