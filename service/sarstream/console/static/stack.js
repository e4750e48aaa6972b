// Cut a .npy stack into stacks of one chip, so that each is classified and stored on its own.
// The service turns such a piece into the same bytes as that slice of the whole stack.

const MAGIC = "\x93NUMPY";
const HEADER_BYTES = 4096;
const SHAPE = /(?<='shape':\s*\()[\d\s,]+(?=\))/;

/** Return one Blob for each chip. Any other file is returned as it is, for the service to check. */
export async function split(file) {
  const head = new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer());
  const text = String.fromCharCode(...head);
  if (!text.startsWith(MAGIC)) return [file];
  const start = (head[6] === 1 ? 10 : 12) + head[8] + 256 * head[9];
  const header = text.slice(0, start);
  const [chips, ...sides] = SHAPE.exec(header)?.[0].match(/\d+/g)?.map(Number) ?? [];
  const isStack = sides.length === (sides.at(-1) > 4 ? 2 : 3); // A short last axis is colour.
  const width = [...header.matchAll(/'[<>|][biufc](\d+)'/g)].reduce((sum, [, n]) => sum + +n, 0);
  const size = sides.reduce((product, side) => product * side, width);
  const end = start + chips * size;
  if (!isStack || !chips || size < 64 || end > file.size) return [file];

  const ofOne = header.replace(SHAPE, (shape) =>
    shape.replace(/\d+/, (n) => "1".padStart(n.length)),
  );
  const prefix = Uint8Array.from(ofOne, (character) => character.charCodeAt(0));
  const values = /'fortran_order':\s*True/.test(header)
    ? interleaved(new Uint8Array(await file.slice(start, end).arrayBuffer()), chips, width)
    : (i) => file.slice(start + i * size, start + (i + 1) * size);
  const rest = file.slice(end, end + MAGIC.length); // The service refuses a second array.
  return Array.from({ length: chips }, (_, i) => new Blob([prefix, values(i), rest]));
}

/** In Fortran order the chips are interleaved, one value of `width` bytes at a time. */
const interleaved = (bytes, chips, width) => (i) =>
  new Uint8Array(bytes.length / chips).map(
    (_, k) => bytes[(Math.floor(k / width) * chips + i) * width + (k % width)],
  );
