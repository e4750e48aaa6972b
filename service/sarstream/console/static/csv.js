// CSV that a spreadsheet opens as UTF-8, and never runs as a formula.

export const csv = (rows) =>
  new Blob(["\uFEFF", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], {
    type: "text/csv",
  });

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^(\s*[=+\-@]|[\t\r])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}
