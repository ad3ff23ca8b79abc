import { data } from "./data.js";

// The address holds the whole view: #texts?topic=3&by0=0-2&not-letter=1&q=late
// A text must pass every filter, and passes one by having any of its values.

export const namesOf = (key) => (key === "mood" ? data.moods : data.facets?.[key]?.names);

export function currentView() {
  const [section, ...query] = location.hash.slice(1).split("?");
  const view = { section, filters: [], search: "" };
  for (const [name, value] of new URLSearchParams(query.join("?"))) {
    const key = name.replace(/^not-/, "");
    const places = placesIn(value, namesOf(key)?.length ?? 0);
    if (name === "q") view.search = value;
    else if (places.length) view.filters.push({ key, places, isNegated: key !== name });
  }
  return view;
}

function placesIn(value, nValues) {
  const runs = value.split(",").map((run) => /^(\d+)(?:-(\d+))?$/.exec(run) ?? []);
  const isInside = (place) => runs.some(([, from, to = from]) => from <= place && place <= to);
  return [...Array(nValues).keys()].filter(isInside);
}

export function addressOf({ section, filters, search }) {
  const terms = filters.map(({ key, places, isNegated }) => {
    return `${isNegated ? "not-" : ""}${key}=${places.join(",")}`;
  });
  if (search) terms.push(new URLSearchParams({ q: search }));
  return `#${section}${terms.length ? "?" : ""}${terms.join("&")}`;
}

export function nameOfFilter({ key, places, isNegated }) {
  const [names, facet] = [namesOf(key), data.facets[key]];
  const isRun = places.length > 2 && places.at(-1) - places[0] === places.length - 1;
  let values = places.map((place) => names[place]).join(", ");
  if (isRun && facet?.isTime) values = `${names[places[0]]} to ${names[places.at(-1)]}`;
  if (key === "outcome" && places.length === names.length) values = "any";
  return `${facet?.title ?? "Sentiment"}: ${isNegated ? "not " : ""}${values}`;
}

export const namesOfFilters = ({ filters, search }) => [
  ...filters.map(nameOfFilter),
  ...(search.trim() ? [`Search: ${search.trim()}`] : []),
];
