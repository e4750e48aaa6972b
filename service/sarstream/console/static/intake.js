// Where files come in: the drop zone, its pickers, and a drop anywhere on the page.

import { go, here, link } from "./address.js";
import { button, h, reporting } from "./dom.js";
import { droppedFiles, pickedFiles } from "./drop.js";
import { readingFields } from "./reading.js";
import { status } from "./status.js";

/** `take(files, reading)` gets the { name, file } of each. */
export function dropZone(take) {
  const reading = readingFields();
  function picker(text, selector, attributes) {
    const onchange = () => {
      const files = pickedFiles(input.files);
      input.value = "";
      return take(files, reading.value());
    };
    const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
    return [button(text, () => input.click(), selector), input];
  }
  const zone = h(
    "section.dropzone",
    h(
      "div",
      h("h2", "Drop chips or folders here"),
      h("p.muted", "JPEG, PNG, TIFF, BMP, .npy and its stacks, MATLAB, Phoenix or SICD"),
    ),
    h(
      "div.toolbar",
      reading.elements,
      picker("Choose a folder", "button", { webkitdirectory: true }),
      picker("Choose files", "button.primary", { multiple: true }),
    ),
  );

  // The whole page accepts a drop. Otherwise a drop beside the zone would open the file.
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener(
    "drop",
    reporting(async (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      zone.classList.remove("over");
      if (!status) return;
      if (here().view !== "classify" || here().sample) go(link("classify"));
      await take(await droppedFiles(event.dataTransfer), reading.value());
    }),
  );
  return zone;
}
