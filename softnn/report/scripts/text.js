import { correct, correctionOf } from "./corrections.js";
import {
  data,
  dayOf,
  feltAbout,
  groupKeys,
  sentencesOf,
  topicName,
  topicsOf,
  valueName,
} from "./data.js";
import { count, element } from "./dom.js";
import { hitSpans } from "./search.js";

const isDated = (key) =>
  data.rows.day && key === groupKeys().find((own) => data.facets[own].isTime);

/** The date, the groups, the outcome and the weight, each with its title. */
export function factsOf(text) {
  const { outcome, weight } = data.rows;
  const facts = groupKeys().map((key) => {
    return [data.facets[key].title, isDated(key) ? dayOf(text) : valueName(key, text)];
  });
  if (outcome) {
    const value = data.hasSides ? valueName("outcome", text) : outcome[text];
    facts.push([data.facets.outcome.title, value]);
  }
  return weight ? [...facts, ["Weight", weight[text]]] : facts;
}

export function modelsAnswer(text) {
  const { model, shares, verdict } = data.rows;
  const named = model[text].map((place, at) => [shares[text][at], topicName(place)]);
  const spelt = named.sort(([a], [b]) => b - a).map(([share, name]) => `${name} ${share}%`);
  return spelt.join("; ") || data.facets.status.names[verdict[text]];
}

export function ownLabels(text) {
  const labels = data.rows.labels?.[text];
  return labels ? labels.join("; ") || "no topic" : null;
}

function heading(text) {
  const fact = ([title, value]) => [` · ${title}: `, element("b", "", String(value))];
  const isKnown = ([, value]) => (value ?? null) !== null;
  const about = (mood) =>
    topicsOf(text)
      .filter((place) => (2 * mood - 1) * feltAbout(text, place) >= data.leastFelt)
      .map(topicName)
      .join("; ") || null;
  const moods = data.moods
    ? [
        ["Unhappy about", about(0)],
        ["Happy about", about(1)],
      ]
    : [];
  const answers = [["Label", ownLabels(text)], ["Model", modelsAnswer(text)], ...moods];
  const [first, ...rest] = answers.filter(isKnown).flatMap(fact);
  return [
    element(
      "div",
      "quiet",
      `Row ${count(data.rows.row[text])}`,
      ...factsOf(text).filter(isKnown).flatMap(fact),
    ),
    element("div", "quiet", first.slice(" · ".length), ...rest),
  ];
}

function withMarks(sentence, spans) {
  let done = 0;
  const parts = spans.flatMap(([start, end]) => {
    const before = sentence.slice(done, start);
    done = end;
    return [before, element("mark", "", sentence.slice(start, end))];
  });
  return [...parts, sentence.slice(done)];
}

function picker(text, number, redraw) {
  const options = data.choices.map(([label, topic], place) => {
    return new Option(label === topic ? label : `${topic} › ${label}`, place);
  });
  options.sort((first, second) => first.text.localeCompare(second.text));
  const chosen = correctionOf(text, number);
  const none = new Option(chosen === undefined ? "This sentence is about…" : "Take it back", "");
  const menu = element("select", "", none, ...options);
  menu.setAttribute("aria-label", "The topic of this sentence");
  menu.value = chosen ?? "";
  // Typing a name changes a closed menu at each key, so it stays until it is left.
  let isTyped = false;
  menu.onkeydown = ({ key }) => {
    isTyped = true;
    if (key === "Enter" || key === "Escape") menu.blur();
  };
  menu.onchange = () => {
    correct(text, number, menu.value === "" ? undefined : Number(menu.value));
    if (!isTyped) redraw();
  };
  menu.onblur = redraw;
  return menu;
}

/** One text of the list. Sentences on other topics than the `chosen` ones are paler. */
export function textView(text, phrases, chosen) {
  const sentences = sentencesOf(text);
  const spans = hitSpans(sentences, phrases);
  const names = sentences.map((_, number) => {
    const choice = correctionOf(text, number);
    return choice === undefined ? topicName(data.rows.tags[text][number]) : data.choices[choice][1];
  });
  const dealt = [...new Set(names.filter(Boolean))];
  const body = element("div");
  body.dir = "auto";
  const view = element("div", "document", ...heading(text), body);
  let isStale = false;
  const redraw = () => {
    if (isStale) return;
    isStale = true;
    view.replaceWith(textView(text, phrases, chosen));
  };
  sentences.forEach((sentence, number) => {
    const name = names[number];
    const place = data.facets.topic.names.indexOf(name);
    // With more topics than colours, each text deals the colours out anew.
    const colour = data.colours?.[place] ?? data.palette[dealt.indexOf(name) % data.palette.length];
    const isCorrected = correctionOf(text, number) !== undefined;
    const isChosen = chosen.includes(place) || chosen.includes(data.parentOf[place]);
    const shown = element("span", "sentence", ...withMarks(sentence, spans[number]));
    shown.classList.toggle("corrected", isCorrected);
    shown.classList.toggle("aside", chosen.length > 0 && !isChosen && !isCorrected);
    const isTagged = name && (isCorrected || name !== names[number - 1]);
    const parts = isTagged
      ? [element("span", "tag", isCorrected ? `✎ ${name}` : name), shown]
      : [shown];
    for (const part of name ? parts : []) part.style.setProperty("--colour", colour);
    shown.tabIndex = 0;
    shown.onclick = () => {
      if (!getSelection().isCollapsed || view.querySelector("select")) return;
      const menu = picker(text, number, redraw);
      shown.after(menu);
      menu.focus();
    };
    shown.onkeydown = ({ key }) => key === "Enter" && shown.click();
    body.append(...parts, " ");
  });
  if (!sentences.length) body.append(element("i", "quiet", "The page has no room for this text."));
  if (data.rows.isCut[text]) body.append("…");
  return view;
}
