// The keys that this tab holds, and the dialog that asks for one.
// One is for looking and one for changing, since an ingest key may add chips but not look.

import { confirm } from "./dialogs.js";
import { field, h } from "./dom.js";

const PURPOSES = ["look", "change"];
const held = (purpose) => sessionStorage.getItem(`sarstream key to ${purpose}`);

export const keyFor = (purpose) => held(purpose) ?? PURPOSES.map(held).find(Boolean);

export const forgetKeys = () => sessionStorage.clear();

let asking;

/**
 * Ask for one of the kinds of key that `refusal` names, until `attempt(key)` is let in.
 * Settles as that attempt does, or throws `refusal` if the user backs out.
 */
export async function withAnotherKey(purpose, refusal, attempt) {
  if (asking) {
    if (await asking) return attempt(keyFor(purpose));
    throw refusal;
  }
  const needed = refusal.keys.map((kind) => `the ${kind} key`).join(" or ");
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  let outcome;
  async function action() {
    const key = input.value.trim();
    outcome = attempt(key);
    await outcome.catch((problem) => {
      if (problem.isRefusal) return; // The key was good, and the caller hears of the rest.
      input.select();
      if (problem.status === 401) problem.message = "The service does not know this key.";
      throw problem;
    });
    sessionStorage.setItem(`sarstream key to ${purpose}`, key);
    return true;
  }
  const body = [
    h("p", `${purpose === "look" ? "This service" : "This change"} needs ${needed}.`),
    field("Key", input),
    h("p.muted", "Only this tab keeps it."),
  ];
  asking = confirm({ title: "Enter a key", body, verb: "Use key", action });
  if (await asking.finally(() => (asking = undefined))) return outcome;
  throw refusal;
}
