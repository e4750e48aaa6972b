// Relabel or delete all samples that meet some conditions: exactly as many as the user was shown.

import { get } from "./api.js";
import { announce, change } from "./changes.js";
import { worded } from "./conditions.js";
import { confirm } from "./dialogs.js";
import { facts, field, fill, h, labelInput, named } from "./dom.js";
import { TRASH_NOTE } from "./edits.js";
import { classKey, count } from "./format.js";
import { classOf, status } from "./status.js";

/** Resolves to the samples' new label, or to undefined if nothing was changed. */
export async function relabelAll(conditions) {
  const matches = await survey(conditions);
  if (!matches) return;
  const { label: old, role = "train", ...others } = conditions;
  const isClass = old && ["train", "any"].includes(role) && !Object.keys(others).length;
  const input = labelInput({ required: true, oninput: describe });
  const [title, effect, verb] = [h("span"), h("p"), h("span")];
  let kind, target;

  function kindOf(label) {
    if (!isClass) return "Relabel";
    return classOf(label) && classKey(label) !== classKey(old) ? "Merge" : "Rename";
  }

  function describe() {
    const label = input.value.trim();
    [kind, target] = [kindOf(label), classOf(label)];
    const checks = role === "train" && status.check.classes[classOf(old ?? "")]?.samples;
    const words = {
      Relabel: [[`Relabel ${matches.text}?`], [label && !target && "This starts a new class."]],
      Rename: [
        ["Rename the class ", named(old), "?"],
        ["All of its samples get the new name, also those in the check set."],
      ],
      Merge: [
        ["Merge ", named(old), " into ", named(target), "?"],
        [
          named(target),
          ` is a class already. It gets these ${matches.text}, and the two become one.`,
          checks > 0 && [
            ` The old label stays on ${count(checks, "check sample")},`,
            " so the new version may be held back.",
          ],
        ],
      ],
    }[kind];
    fill(title, words[0]);
    fill(effect, words[1]).className = kind === "Merge" ? "banner warn" : "muted";
    fill(verb, kind).parentNode?.classList.toggle("danger", kind === "Merge");
  }

  async function action() {
    const label = input.value.trim();
    const objection = () =>
      kindOf(label) !== kind && "The classes have changed, so nothing was changed. Look again.";
    // The service knows a rename or a merge by its having no other condition.
    const queries = {
      Relabel: matches.query,
      Rename: { label: old, role: "any" },
      Merge: { ...conditions, expect: matches.query.expect },
    };
    const options = { query: queries[kind], json: { label }, objection };
    const done = await matches.orRecount(change("PATCH", "samples", options), describe);
    const now = kind === "Rename" ? label : (target ?? label);
    const words = {
      Relabel: `Relabelled ${count(done.changed, "sample")} as `,
      Rename: ["Renamed ", named(old), " to "],
      Merge: ["Merged ", named(old), " into "],
    };
    announce([words[kind], named(now)], done);
    return now;
  }

  describe();
  return confirm({
    title,
    body: [facts(worded(conditions)), field("New label", input), effect],
    verb,
    action,
  });
}

export async function deleteAll(conditions) {
  const matches = await survey(conditions);
  if (!matches) return;
  const [title, verb] = [h("span"), h("span")];
  function describe() {
    fill(title, `Delete ${matches.text}?`);
    fill(verb, `Delete ${matches.text}`);
  }
  async function action() {
    const done = await matches.orRecount(
      change("DELETE", "samples", { query: matches.query }),
      describe,
    );
    announce(`Deleted ${count(done.changed, "sample")}`, done);
  }
  describe();
  await confirm({
    title,
    body: [facts(worded(conditions)), h("p", TRASH_NOTE)],
    verb,
    danger: true,
    action,
  });
}

/**
 * Count the matches. `query` leaves out samples that arrive while the user decides, and is refused
 * if the others change in number. Resolves to nothing if the user has gone elsewhere meanwhile.
 */
async function survey(conditions) {
  const newest = (query) => get("samples", { ...query, order: "newest", limit: 1 });
  async function recount() {
    const { total, samples } = await newest(conditions);
    const until = new Date(total && Date.parse(samples[0].arrived) + 1).toISOString();
    const bounded = { ...conditions, until: conditions.until < until ? conditions.until : until };
    // Imported samples keep their own times, so the last one stored need not be the last to arrive.
    const query = (await newest(bounded)).total === total ? bounded : conditions;
    Object.assign(matches, { text: count(total, "sample"), query: { ...query, expect: total } });
  }
  const orRecount = (changing, describe) =>
    changing.catch(async (problem) => {
      if (problem.status === 409) await recount().then(describe);
      throw problem;
    });
  const [matches, address] = [{ orRecount }, location.hash];
  await recount();
  return location.hash === address && matches.query.expect > 0 && matches;
}
