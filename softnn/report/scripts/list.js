import { nameOfFilter } from "./address.js";
import { downloadCsv } from "./csv.js";
import { data, feltAbout, sentencesOf, topicName, topicsOf, valueName } from "./data.js";
import { byId, counted, element, percent } from "./dom.js";
import { parsedSearch } from "./search.js";
import { chosenTopics, passing, textsOf, weightOf, wholesOf } from "./select.js";
import { factsOf, modelsAnswer, ownLabels, textView } from "./text.js";

const SHOWN_AT_A_TIME = 10;

/** The figures that lead here, so that a reader can see that they agree. */
function summary(view, texts) {
  const parts = wholesOf(view).flatMap((filters) => {
    const whole = passing(filters);
    const which = filters.length ? ` with ${filters.map(nameOfFilter).join(" and ")}` : "";
    const part = percent(weightOf(texts) / weightOf(whole));
    return weightOf(whole) ? `${part} of the ${counted(whole.length, "text")}${which}` : [];
  });
  const rated = texts.filter((text) => (data.rows.outcome?.[text] ?? null) !== null);
  if (!data.hasSides && weightOf(rated)) {
    const sum = rated.reduce((all, text) => all + weightOf([text]) * data.rows.outcome[text], 0);
    const digits = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
    const mean = (sum / weightOf(rated) + 1e-9).toLocaleString("en", digits);
    parts.push(`mean ${data.facets.outcome.title} ${mean}`);
  }
  if (data.rows.weight && parts.length) parts.push("weighted");
  const rest = element("span", "quiet", ...parts.map((part) => ` · ${part}`));
  return [element("b", "", counted(texts.length, "text")), rest];
}

function downloadTexts(texts) {
  const felt = (text) => topicsOf(text).map((place) => feltAbout(text, place) / 100);
  const titles = factsOf(0).map(([title]) => title);
  const columns = [
    ["row", (text) => data.rows.row[text]],
    ["text", (text) => sentencesOf(text).join(" ") + (data.rows.isCut[text] ? " …" : "")],
    ["topics", (text) => topicsOf(text).map(topicName).join("; ")],
    data.moods && ["sentiment", (text) => felt(text).join("; ")],
    ["status", (text) => valueName("status", text)],
    data.rows.labels && ["label", ownLabels],
    ["model", modelsAnswer],
  ].filter(Boolean);
  const rows = texts.map((text) => [
    ...columns.map(([, cell]) => cell(text)),
    ...factsOf(text).map(([, value]) => value),
  ]);
  downloadCsv("texts", [[...columns.map(([title]) => title), ...titles], ...rows]);
}

export function showList(view) {
  const [list, more] = [byId("list"), byId("more")];
  const texts = textsOf(view);
  const { phrases } = parsedSearch(view.search);
  const chosen = chosenTopics(view.filters).map((place) => data.topicOf[place]);
  more.onclick = () => {
    const next = texts.slice(list.children.length, list.children.length + SHOWN_AT_A_TIME);
    list.append(...next.map((text) => textView(text, phrases, chosen)));
    more.hidden = list.children.length >= texts.length;
  };
  byId("download-list").onclick = () => downloadTexts(texts);
  byId("found").replaceChildren(...summary(view, texts));
  list.replaceChildren();
  more.onclick();
}
