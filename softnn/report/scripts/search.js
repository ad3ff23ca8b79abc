import { data } from "./data.js";

// These scripts put no spaces between words, so each of their characters counts as a word.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}`;
const WORD = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, "gu");
const NOT_ASCII = /[^\t -~]/;
const TEXTS_AT_A_TIME = 200;
const searchable = [];

export const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "");

function wordsOf(text) {
  if (NOT_ASCII.test(text)) return (text.match(WORD) ?? []).map(folded);
  return text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

function searchableText(text) {
  searchable[text] ??= ` ${wordsOf(data.rows.text[text] ?? "").join(" ")} `;
  return searchable[text];
}

/** A little at a time, so that the first search need not wait and the page stays alive. */
export function prepareSearch(from = 0) {
  const stop = Math.min(from + TEXTS_AT_A_TIME, data.rows.text.length);
  for (let text = from; text < stop; text++) searchableText(text);
  if (stop < data.rows.text.length) setTimeout(prepareSearch, 0, stop);
}

/** Whole words and "quoted phrases", of which a text needs all. A star ends a word's start. */
export function parsedSearch(typed) {
  const [, isRowAlone, number] = /^\s*(row\s*|#)?(\d[\d,]*)\s*$/i.exec(typed) ?? [];
  const parts = isRowAlone ? [] : (typed.match(/["“”][^"“”]*["“”]?|[^\s"“”]+/g) ?? []);
  const phrases = parts.map((part) => {
    const words = wordsOf(part);
    const isOpen = /\*["“”]?$/.test(part);
    // A part with no word in it, such as an emoji, is sought as it stands.
    const literal = words.length ? null : part.replace(/["“”*]/g, "").trim();
    return { words, isOpen, literal, needle: words.join(" ") + (isOpen ? "" : " ") };
  });
  return {
    row: number ? Number(number.replaceAll(",", "")) : null,
    isRowAlone: Boolean(isRowAlone),
    phrases: phrases.filter(({ literal }) => literal !== ""),
  };
}

/** How often the text has the phrase. */
export function hitsIn(text, { needle, literal }) {
  if (literal) return Number(data.rows.text[text]?.includes(literal) ?? 0);
  const words = searchableText(text);
  let hits = 0;
  for (let at = words.indexOf(needle); at >= 0; at = words.indexOf(needle, at + 1)) {
    hits += words[at - 1] === " ";
  }
  return hits;
}

/** For each sentence, the [start, end] of each word that is part of a phrase. */
export function hitSpans(sentences, phrases) {
  const spans = sentences.map(() => []);
  if (!phrases.length) return spans;
  const words = sentences.flatMap((sentence, number) =>
    [...sentence.matchAll(WORD)].map((found) => ({ number, found, word: folded(found[0]) })),
  );
  for (const { words: wanted, isOpen } of phrases) {
    const fits = (one, at) =>
      isOpen && at === wanted.length - 1
        ? one.word.startsWith(wanted[at])
        : one.word === wanted[at];
    for (let first = 0; first + wanted.length <= words.length; first++) {
      const run = words.slice(first, first + wanted.length);
      if (!run.every(fits)) continue;
      for (const [at, one] of run.entries()) one.joins ||= at > 0;
      for (const one of run) one.isHit = true;
    }
  }
  for (const { number, found, joins } of words.filter((one) => one.isHit)) {
    const [own, end] = [spans[number], found.index + found[0].length];
    if (joins && own.length) own.at(-1)[1] = end;
    else own.push([found.index, end]);
  }
  return spans;
}
