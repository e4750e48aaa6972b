// One stored sample: its card in the gallery, and the dialog that shows it whole.

import { call, download, get, picture } from "./api.js";
import { confirm, modal } from "./dialogs.js";
import { field, fill, form, h, labelInput, named, shortcuts, toast } from "./dom.js";
import { moment } from "./format.js";
import { refresh } from "./status.js";

const SUSPECT = 0.5; // Above this, another class's samples are nearer than its own.

async function relabel(id, label) {
  const sample = await call("PATCH", `samples/${id}`, { json: { label } });
  toast([`Sample ${id} is now `, named(sample.label)]);
  refresh();
  return sample;
}

async function remove(id) {
  const gone = await confirm({
    title: `Delete sample ${id}?`,
    body: h("p", "Its file leaves the store. This cannot be undone."),
    verb: "Delete",
    danger: true,
    action: () => call("DELETE", `samples/${id}`),
  });
  if (gone) toast(`Deleted sample ${id}`);
  refresh();
  return gone;
}

/** Show a sample. `onchange` gets it if it is relabelled, and null if it is deleted. */
export async function openSample(id, onchange) {
  const sample = await get(`samples/${id}`);
  const content = (close) => {
    const input = labelInput({
      value: sample.label,
      autofocus: true,
      onfocus: () => input.select(),
    });
    const button = (selector, text, onclick) => h(selector, { type: "button", onclick }, text);
    const href = `#samples?${new URLSearchParams({ source: sample.source })}`;
    const facts = [
      ["File", sample.name && h("bdi", sample.name)],
      [
        "Source",
        sample.source && h("a", { href, onclick: () => close() }, h("bdi", sample.source)),
      ],
      ["Arrived", moment(sample.arrived)],
      ["Pixel scale", sample.scale],
      ["First taken for", sample.predicted && h("bdi", sample.predicted)],
    ];
    const details = form(
      "form.stack",
      async () => close(await relabel(id, input.value)),
      h(
        "dl",
        facts.map(([name, value]) => (value ? [h("dt", name), h("dd", value)] : null)),
      ),
      field("Label", input),
      h(
        "div.actions",
        button("button.danger", "Delete", async () => (await remove(id)) && close(null)),
        button("button", "Download", () => download(`samples/${id}/file`)),
        button("button", "Close", () => close()),
        h("button.primary", "Relabel"),
      ),
    );
    return h("div.sample", picture(id), details);
  };
  const outcome = await modal(`Sample ${id}`, content, "dialog.wide");
  if (outcome !== undefined) onchange(outcome);
}

/** A card that keeps `sample` up to date. `ondelete(card)` follows the sample's deletion. */
export function sampleCard(sample, ondelete) {
  const caption = h("span.caption");
  const open = h(
    "button.bare",
    { onclick: () => openSample(sample.id, show) },
    picture(sample.id),
    caption,
  );
  const isDoubted = () => sample.suspicion > SUSPECT;
  const accept = async () => {
    open.focus();
    if (isDoubted()) show(await relabel(sample.id, sample.suggested));
  };
  const suggestion = h(
    "button.suggestion",
    { onclick: accept },
    h("span", "Change to"),
    named(sample.suggested),
  );
  const keys = { a: accept, Delete: async () => (await remove(sample.id)) && show(null) };
  const card = h("li.card", { onkeydown: shortcuts(keys) });

  function show(now) {
    if (!now) return ondelete(card);
    if (now.label !== sample.label) Object.assign(sample, { label: now.label, suspicion: 0 });
    fill(caption, named(sample.label), h("span.muted", `#${sample.id}`));
    card.classList.toggle("doubted", isDoubted());
    if (!isDoubted()) suggestion.remove();
  }

  fill(card, open, suggestion);
  show(sample);
  return card;
}
