import { element } from "./dom.js";

// As in data/write.py: a spreadsheet must not run a text as a formula.
const FORMULA = /^'*[=+\-@\t\r]/;
const NUMBER = /^[+-]?(\d+([.,]\d+)*|\.\d+)([eE][+-]?\d+)?%?$/;

function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  const text = FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell;
  // Where the semicolon is the usual separator, a spreadsheet would start a new cell at one.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function downloadCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = `${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}
