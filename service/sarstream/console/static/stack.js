// Cut a .npy stack into stacks of one chip, so that each is classified and stored on its own.
// The service turns such a piece into the same bytes as that slice of the whole stack.

const MAGIC = "\x93NUMPY";
const HEADER_BYTES = 4096;
const FEW = 4;
const MAX_BANDS = 16;
const SHAPE = /(?<='shape':\s*\()[\d\s,]+(?=\))/;

/**
 * Return one Blob for each chip. Any other file is returned as it is, for the service to check.
 * `bands` are the service's, and `band` is the one that the user chose.
 */
export async function split(file, bands, band) {
  const head = new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer());
  const text = String.fromCharCode(...head);
  if (!text.startsWith(MAGIC)) return [file];
  const start = (head[6] === 1 ? 10 : 12) + head[8] + 256 * head[9];
  const header = text.slice(0, start);
  const [chips, ...sides] = SHAPE.exec(header)?.[0].match(/\d+/g)?.map(Number) ?? [];
  const width = [...header.matchAll(/'[<>|][biufc](\d+)'/g)].reduce((sum, [, n]) => sum + +n, 0);
  const size = sides.reduce((product, side) => product * side, width);
  const end = start + chips * size;
  if (!isStack([chips, ...sides], bands, band) || !chips || size < 64 || end > file.size)
    return [file];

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

/** The rule of `is_stack` in formats/shapes.py. A shape that it refuses is no stack here. */
function isStack(shape, bands, band) {
  if (shape.length !== 3) return shape.length === 4;
  const [a, b, c] = shape;
  if (bands.length > 1 || c <= FEW || (band && Math.min(a, c) <= MAX_BANDS)) return false;
  const [first, last] = [Math.max(a / b, b / a), Math.max(b / c, c / b)];
  return !(a > FEW && first < last && (first === 1 || last > 2));
}

/** In Fortran order the chips are interleaved, one value of `width` bytes at a time. */
const interleaved = (bytes, chips, width) => (i) =>
  new Uint8Array(bytes.length / chips).map(
    (_, k) => bytes[(Math.floor(k / width) * chips + i) * width + (k % width)],
  );
