// The files that the user drops or chooses, those inside folders included.

import { byName } from "./format.js";

/** Return { name, file } for each. Call it in the drop event itself: the items expire after it. */
export async function droppedFiles({ items }) {
  const found = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? inside(entry) : plain(item.getAsFile());
    });
  return (await Promise.all(found)).flat();
}

/** Return { name, file } for each file that was chosen in a file or folder picker. */
export const pickedFiles = (files) =>
  [...files]
    .map(plain)
    .filter(({ name }) => !name.includes("/."))
    .sort((a, b) => (a.file.webkitRelativePath ? byName(a.name, b.name) : 0));

const plain = (file) => ({ name: file.webkitRelativePath || file.name, file });

async function inside(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return { name: entry.fullPath.slice(1), file };
  }
  const reader = entry.createReader();
  const read = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  const entries = [];
  for (let some; (some = await read()).length;) entries.push(...some); // A read gives only 100.
  const visible = entries.filter(({ name }) => !name.startsWith("."));
  return (await Promise.all(visible.sort((a, b) => byName(a.name, b.name)).map(inside))).flat();
}
