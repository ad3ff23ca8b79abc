import { currentView, namesOf, namesOfFilters } from "./address.js";
import { data, groupKeys } from "./data.js";
import { byId, element } from "./dom.js";
import { folded } from "./search.js";

// The controls keep no state. They change the address, and are then set from it.

const menus = new Map();
const isPlain = (key) => (one) => one.key === key && !one.isNegated && one.places.length === 1;

/** What a user types to find a name: its words, in any order, whole or not. */
export function isFoundBy(typed, name) {
  const plain = (text) => folded(text).replaceAll("_", " ");
  const parts = plain(typed).split(/\s+/);
  return parts.every((part) => plain(name).includes(part));
}

function withValue(key, place) {
  const view = currentView();
  const first = view.filters.find(isPlain(key));
  // A text has several topics, so a further one that a figure chose stays.
  const others = view.filters.filter((one) => (key === "topic" ? one !== first : one.key !== key));
  const own = place === undefined ? [] : [{ key, places: [place], isNegated: false }];
  return { ...view, filters: [...own, ...others] };
}

export function setUpControls(go) {
  const names = data.facets.topic.names;
  const [search, topic] = [byId("search"), byId("topic")];
  byId("topic-names").append(...names.map((name) => new Option("", name)));
  search.oninput = () => {
    const view = currentView();
    go({ ...view, search: search.value }, Boolean(view.search && search.value));
  };
  topic.oninput = ({ inputType }) => {
    const isPicked = !inputType || inputType === "insertReplacementText";
    if (!topic.value) go(withValue("topic"));
    else if (isPicked && names.includes(topic.value)) topic.onchange();
  };
  topic.onchange = () => {
    const exact = names.findIndex((name) => folded(name) === folded(topic.value));
    const place = exact >= 0 ? exact : names.findIndex((name) => isFoundBy(topic.value, name));
    if (!topic.value.trim() || place < 0) return showControls(currentView(), go);
    topic.value = names[place];
    go(withValue("topic", place));
  };
  for (const key of [...groupKeys(), "mood", "outcome", "status"].filter(namesOf)) {
    const title = data.facets[key]?.title ?? "Sentiment";
    const options = namesOf(key).map((name, place) => new Option(name, place));
    const menu = element("select", "", new Option(`${title}: all`, ""), ...options);
    menu.id = `filter-${key}`;
    menu.autocomplete = "off";
    menu.setAttribute("aria-label", title);
    menu.onchange = () => go(withValue(key, menu.value === "" ? undefined : Number(menu.value)));
    menus.set(key, menu);
    byId("controls").append(menu);
  }
}

export function showControls(view, go) {
  const chosen = (key) => view.filters.find(isPlain(key))?.places[0];
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("topic").value = data.facets.topic.names[chosen("topic")] ?? "";
  const names = namesOfFilters(view);
  for (const [key, menu] of menus) {
    const at = view.filters.findIndex((one) => one.key === key);
    menu.options[0].text = at < 0 || chosen(key) >= 0 ? `${menu.ariaLabel}: all` : names[at];
    menu.value = chosen(key) ?? "";
  }
  const chips = names.map((name, at) => {
    const chip = element("button", "chip", name);
    const filters = view.filters.filter((_, other) => other !== at);
    chip.title = "Remove this filter";
    chip.onclick = () =>
      go({ ...view, filters, search: at < view.filters.length ? view.search : "" });
    return chip;
  });
  byId("chips").replaceChildren(...chips);
  byId("printed-filter").hidden = !names.length;
  byId("printed-filter").textContent =
    `The list of texts is filtered by ${names.join("; ")}. All other figures cover every text.`;
}
