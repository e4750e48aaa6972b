// The dialog that shows one sample whole. The address opens and closes it.

import { closeSample, here, link } from "./address.js";
import { get, request } from "./api.js";
import { unlessGone } from "./changes.js";
import { modal } from "./dialogs.js";
import {
  button,
  facts,
  field,
  fill,
  form,
  h,
  labelInput,
  named,
  oneAtATime,
  save,
  whenChanged,
} from "./dom.js";
import { relabel, remove } from "./edits.js";
import { moment, recent, ROLES } from "./format.js";
import { bandPictures } from "./pictures.js";
import { classOf, following, status } from "./status.js";

export function sampleDialog(id) {
  let sample;
  const path = `samples/${encodeURIComponent(id)}`;
  const leave = () => here().sample === id && closeSample();
  const input = labelInput({ required: true, onfocus: () => input.select() });
  const [pictures, about, note] = [h("div"), h("div.stack.about"), h("p", "Loading…")];
  const submit = oneAtATime(async () => {
    const label = input.value.trim();
    if (label !== sample.label) await relabel(sample.id, label, unlessGone(label, !classOf(label)));
    leave();
  });
  const details = form(
    "form.stack",
    submit,
    about,
    field("Label", input),
    h(
      "div.actions",
      button("Delete", async () => (await remove(sample.id)) && leave(), "button.danger"),
      button("Download", () => download(sample)),
      button("Close", leave),
      h("button.primary", "Relabel"),
    ),
  );
  const whole = h("div.sample", { hidden: true }, pictures, details);
  const instead = h("div.stack", note, h("div.actions", button("Close", leave)));
  const dialog = modal(`Sample ${id}`, [whole, instead], "dialog.wide");
  dialog.addEventListener("cancel", (event) => (event.preventDefault(), leave()));

  const showAbout = whenChanged((now) => fill(about, describe(now)));
  async function load() {
    const old = sample;
    sample = await get(path);
    [whole.hidden, instead.hidden] = [false, true];
    showAbout(sample);
    if (input.value === (old?.label ?? "")) input.value = sample.label ?? "";
    if (old) return;
    fill(pictures, bandPictures(sample.id));
    input.focus();
  }
  function fail(problem) {
    if (sample && !problem.isRefusal) return;
    fill(
      note,
      problem.message,
      problem.status === 404 && " If it was deleted, History can undo that.",
    );
    [whole.hidden, instead.hidden] = [true, false];
  }
  const update = following(() => status.operation, load, fail);
  update();
  return { id, update };
}

function describe({ name, source, role, arrived, scale, band, predicted, meta, history }) {
  const search = (condition, value) =>
    value &&
    h("a", { href: link("samples", { [condition]: value, role: "any" }) }, h("bdi", value));
  const event = ({ time, kind, label, role: set }) =>
    h(
      "li",
      h("span.muted", recent(time), " "),
      kind === "undo" && "undo: ",
      set === null ? "deleted" : label === null ? "put in the pool" : ["labelled ", named(label)],
      set === "check" && " in the check set",
    );
  return [
    facts([
      ["File", search("name", name)],
      ["Source", search("source", source)],
      ["Set", ROLES[role]],
      ["Arrived", moment(arrived)],
      ["Pixel scale", scale],
      ["Band", band],
      ["First taken for", predicted && h("bdi", predicted)],
    ]),
    Object.keys(meta).length > 0 &&
      h(
        "div",
        h("h4", "Metadata"),
        facts(
          Object.entries(meta).map(([key, value]) => [
            h("bdi", key),
            search(`meta.${key}`, value) || "–",
          ]),
        ),
      ),
    history.length > 0 && h("div", h("h4", "History"), h("ul", history.map(event))),
  ];
}

/** The file gets its own name back. Chip 3 of a.npy becomes a-3.npy. */
async function download({ id, name }) {
  const { data, headers } = await request("GET", `samples/${id}/file`);
  const served = /filename="(.+)"/.exec(headers.get("Content-Disposition"))[1];
  const own = name
    ?.split(/[/\\]/)
    .at(-1)
    .replace(/(\.npy)?\[(\d+)\]$/i, "-$2");
  const lacksEnding = served.endsWith(".npy") ? !/\.npy$/i.test(own) : !own?.includes(".");
  save(data, own ? own + (lacksEnding ? served.replace(/^\d+/, "") : "") : served);
}
