// The controls that say how to read a file: its pixel scale and its band.

import { choice, field, h } from "./dom.js";

const SCALES = {
  "": "As the file says",
  amplitude: "Amplitude",
  intensity: "Intensity",
  db: "Decibels",
};

export function readingFields(initial = { scale: "", band: "" }) {
  const scale = Object.assign(choice(SCALES), { value: initial.scale });
  const band = h("input", { value: initial.band, placeholder: "Name or number", size: 13 });
  return {
    elements: [field("Pixel scale", scale), field("Band", band)],
    value: () => ({ scale: scale.value, band: band.value.trim() }),
  };
}
