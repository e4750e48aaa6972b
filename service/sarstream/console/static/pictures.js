// Pictures of stored samples.

import { openSample } from "./address.js";
import { send } from "./api.js";
import { button, fill, h, keyed, named } from "./dom.js";
import { status } from "./status.js";

/** It is fetched, since an <img> alone cannot send the key. After an outage it is fetched again. */
export function picture(id, band) {
  const image = h("img.chip", { alt: "", onload: () => URL.revokeObjectURL(image.src) });
  const load = () =>
    send("GET", `samples/${id}/image`, { query: { band }, priority: "low" }).then(
      ({ data }) => Object.assign(image, { src: URL.createObjectURL(data), title: "" }),
      (problem) => {
        image.title = problem.message;
        if (!problem.isRefusal) addEventListener("answering", load, { once: true });
      },
    );
  load();
  return image;
}

/** A sample's picture, or one for each of the service's bands. */
export function bandPictures(id) {
  const { bands } = status.input;
  const figure = (band) => h("figure", picture(id, band), h("figcaption", named(band)));
  return h("div.bands", bands.length > 1 ? bands.map(figure) : picture(id));
}

/** A row of samples that open on a click. `show` takes [{ id, label, distance }]. */
export function neighbourStrip() {
  const element = h("div.strip");
  const showAll = keyed(
    element,
    (id) => button([picture(id), h("span.caption")], () => openSample(id), "button.bare"),
    (node, { id, label, distance }) => {
      node.title = `Sample ${id}, at a distance of ${distance.toPrecision(2)}`;
      if (node.textContent !== (label ?? "no label"))
        fill(node.lastChild, label === null ? h("i", "no label") : named(label));
    },
  );
  return { element, show: (all) => showAll(new Map(all.map((one) => [one.id, one]))) };
}

/** Bring neighbours up to date from `samplesById`, and leave out those that were deleted. */
export const asStored = (neighbours, samples) =>
  neighbours
    .filter(({ id }) => samples.has(id))
    .map((neighbour) => ({ ...neighbour, label: samples.get(neighbour.id).label }));
