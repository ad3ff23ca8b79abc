import { byId } from "./dom.js";

/** The list's data, as documents.py lays it out. A text is a place in each list of `rows`. */
export const data = {};

/** Undoes packing.py. */
export async function unpacked(id) {
  const { type, textContent } = byId(id);
  if (type === "application/json") return JSON.parse(textContent);
  const raw = atob(textContent);
  const bytes = new Uint8Array(raw.length);
  for (let at = 0; at < raw.length; at++) bytes[at] = raw.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const whole = await new Response(stream).text();
  const end = whole.indexOf("\n");
  const vocabulary = whole.slice(0, end).split("\t");
  const words = [];
  for (let at = end + 1; at < whole.length; at++) {
    const code = whole.codePointAt(at);
    if (code > 0xffff) at++;
    words.push(vocabulary[code < 0xd800 ? code : code - 0x800]);
  }
  return JSON.parse(words.join(" "));
}

export const sentencesOf = (text) => data.rows.text[text]?.split(" \t ") ?? [];

export const topicName = (place) => data.facets.topic.names[place];

export const valueName = (key, text) => data.facets[key].names[data.facets[key].rows[text][0]];

export const groupKeys = () => Object.keys(data.facets).filter((key) => key.startsWith("by"));

/** The topics that a text counts under, without their parents and sub-topics. */
export const topicsOf = (text) =>
  data.facets.topic.rows[text].filter((place) => place < data.parentOf.length);

/** From -100 to 100, about a topic or a parent that the text mentions. */
export const feltAbout = (text, place) =>
  data.rows.felt[text][data.facets.topic.rows[text].indexOf(data.topicOf[place])];

export function dayOf(text) {
  const day = data.rows.day?.[text] ?? null;
  return day === null ? null : new Date(day * 86_400_000).toISOString().slice(0, 10);
}
