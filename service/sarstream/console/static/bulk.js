// Relabel or delete every sample that matches a filter, once the user has seen how many they are.

import { call, get } from "./api.js";
import { confirm } from "./dialogs.js";
import { field, h, labelInput, named, toast } from "./dom.js";
import { count, moment } from "./format.js";

/** Resolves to the samples' new label, or to undefined if nothing was changed. */
export async function relabelAll(filter) {
  const { samples, query, conditions } = await survey(filter);
  const isRename = Object.keys(filter).join() === "label"; // A rename has no other condition.
  const input = labelInput({});
  const hint = isRename && h("p.muted", "A new label renames the class; a known one merges.");
  const done = await confirm({
    title: `Relabel ${samples}?`,
    body: [conditions, field("New label", input), hint],
    verb: "Relabel",
    action: () =>
      call("PATCH", "samples", { query: isRename ? filter : query, json: { label: input.value } }),
  });
  if (done) toast([`Relabelled ${count(done.changed, "sample")} as `, named(input.value)]);
  return done && input.value.trim();
}

export async function deleteAll(filter) {
  const { samples, query, conditions } = await survey(filter);
  const done = await confirm({
    title: `Delete ${samples}?`,
    body: [conditions, h("p", "Their files leave the store. This cannot be undone.")],
    verb: `Delete ${samples}`,
    danger: true,
    action: () => call("DELETE", "samples", { query }),
  });
  if (done) toast(`Deleted ${count(done.changed, "sample")}`);
  return done;
}

/** Count the matches. `query` leaves out those that arrive while the user decides. */
async function survey(filter) {
  const { total, samples } = await get("samples", { ...filter, order: "newest", limit: 1 });
  const counted = new Date(total && Date.parse(samples[0].arrived) + 1).toISOString();
  const { label, source, since, until = counted } = filter;
  const facts = [
    ["Label", label],
    ["Source", source],
    ["Arrived from", since && moment(since)],
    ["Arrived before", filter.until && moment(until)],
  ].filter(([, value]) => value);
  return {
    samples: count(total, "sample"),
    query: { ...filter, until: until < counted ? until : counted },
    conditions: h(
      "dl",
      facts.map(([name, value]) => [h("dt", name), h("dd", h("bdi", value))]),
    ),
  };
}
