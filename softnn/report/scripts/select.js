import { data, feltAbout } from "./data.js";
import { hitsIn, parsedSearch } from "./search.js";

const MOST_WORDS = 8; // of a sub-topic or a theme, to rank its texts by
const MOST_RANKED_BY_WORDS = 3000;

export const chosenTopics = (filters) =>
  filters.flatMap(({ key, places, isNegated }) => (key === "topic" && !isNegated ? places : []));

/** How strongly a text feels that way: about the chosen topics, or else about any. */
function feeling(text, mood, topics) {
  const felt = topics.length ? topics.map((place) => feltAbout(text, place)) : data.rows.felt[text];
  return Math.max(...felt.map((score = 0) => (2 * mood - 1) * score));
}

export function passing(filters) {
  const topics = chosenTopics(filters);
  let texts = [...data.rows.row.keys()];
  for (const { key, places, isNegated = false } of filters) {
    const wanted = new Set(places);
    const has =
      key === "mood"
        ? (text) => places.some((mood) => feeling(text, mood, topics) >= data.leastFelt)
        : (text) => data.facets[key].rows[text].some((place) => wanted.has(place));
    texts = texts.filter((text) => has(text) !== isNegated);
  }
  return texts;
}

/** From 0 to 1: the model's share for the topic, times its confidence. */
function closeness(text, place) {
  const topic = data.topicOf[place];
  const share = data.rows.model[text].reduce((sum, own, at) => {
    return own === topic || data.parentOf[own] === topic ? sum + data.rows.shares[text][at] : sum;
  }, 0);
  return (share * data.rows.confidence[text]) / 10_000;
}

/** The texts of a view, the closest first. */
export function textsOf({ filters, search }) {
  const { row, isRowAlone, phrases } = parsedSearch(search);
  const topics = chosenTopics(filters);
  const mood = filters.find(({ key, isNegated }) => key === "mood" && !isNegated)?.places[0];
  const texts = passing(filters);
  const words = filters
    .filter(({ isNegated }) => !isNegated && texts.length <= MOST_RANKED_BY_WORDS)
    .flatMap(({ key, places }) => data.facets[key]?.words[places[0]]?.slice(0, MOST_WORDS) ?? [])
    .flatMap((phrase) => parsedSearch(`"${phrase}"`).phrases);
  const scored = [];
  for (const text of texts) {
    const isTheRow = data.rows.row[text] === row;
    const hits = phrases.map((phrase) => hitsIn(text, phrase));
    if (!isTheRow && (isRowAlone || hits.includes(0))) continue;
    let score = 1000 * isTheRow - 100 * (data.rows.text[text] === null);
    for (const n of hits) score += Math.log(1 + n);
    for (const place of topics) score += closeness(text, place);
    for (const word of words) score += hitsIn(text, word) > 0;
    if (mood !== undefined) score += feeling(text, mood, topics) / 50;
    scored.push([score, text]);
  }
  return scored.sort(([first], [second]) => second - first).map(([, text]) => text);
}

export const weightOf = (texts) =>
  data.rows.weight ? texts.reduce((sum, text) => sum + data.rows.weight[text], 0) : texts.length;

/** The wider views that a view's texts are a percentage of, the widest first. */
export function wholesOf({ filters, search }) {
  const isScope = ({ key, isNegated }) => key.startsWith("by") || (key === "letter" && isNegated);
  const widened = filters.flatMap((filter) => {
    const { key, places, isNegated } = filter;
    if (key === "mood") return [];
    if (isNegated) return [filter];
    if (key === "outcome") return [{ key, places: [...data.facets.outcome.names.keys()] }];
    if (key !== "topic") return [filter];
    return [{ key, places: places.map((place) => data.topicOf[place]) }];
  });
  const identity = (own) => own.map(({ key, places }) => `${key}=${places}`).join();
  const seen = new Set(search.trim() ? [] : [identity(filters)]);
  return [filters.filter(isScope), widened].filter((own) => {
    return !seen.has(identity(own)) && seen.add(identity(own));
  });
}
