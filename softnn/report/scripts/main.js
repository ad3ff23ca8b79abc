import { addressOf, currentView } from "./address.js";
import { setUpControls, showControls } from "./controls.js";
import { setUpCorrections } from "./corrections.js";
import { data, unpacked } from "./data.js";
import { byId } from "./dom.js";
import { showList } from "./list.js";
import { prepareSearch } from "./search.js";
import { setUpDownloads, setUpPrinting, setUpTopicFinder } from "./tables.js";

let shownFilters = null;

function draw() {
  const view = currentView();
  const filters = addressOf({ ...view, section: "" });
  showControls(view, go);
  if (filters !== shownFilters) showList(view);
  shownFilters = filters;
}

/** Each key of a search replaces the last, so that Back undoes the whole search. */
function go(view, replaces = false) {
  const [address, x, y] = [addressOf({ ...view, section: "texts" }), scrollX, scrollY];
  if (replaces) location.replace(address);
  else location.hash = address;
  scrollTo(x, y);
  draw();
}

function scrollToSection() {
  byId(currentView().section)?.scrollIntoView();
}

/** A figure brings its own filters. A link to a section keeps those that are set. */
function follow(event) {
  const address = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const section = address.slice(1);
  location.hash = section.includes("?") ? address : addressOf({ ...currentView(), section });
  draw();
  scrollToSection();
}

async function setUpList() {
  Object.assign(data, await unpacked("data"));
  setUpControls(go);
  setUpCorrections(() => showList(currentView()));
  addEventListener("click", follow);
  addEventListener("hashchange", draw);
  addEventListener("pageshow", draw);
  draw();
  // After a reload or Back, the browser returns to the reader's own place.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") scrollToSection();
  prepareSearch();
}

setUpDownloads();
setUpTopicFinder();
setUpPrinting();
if (byId("data")) setUpList();
