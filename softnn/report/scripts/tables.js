import { isFoundBy } from "./controls.js";
import { downloadCsv } from "./csv.js";
import { unpacked } from "./data.js";
import { byId } from "./dom.js";

const FIRST_TOPICS = 15;
const FEW_MORE = 5; // are not worth a click

export function setUpDownloads() {
  for (const button of document.querySelectorAll("button[data-table]")) {
    button.hidden = false;
    button.onclick = async () => downloadCsv(...(await unpacked("tables"))[button.dataset.table]);
  }
}

/** A long table shows its first topics, or those that are typed. On paper it shows them all. */
export function setUpTopicFinder() {
  const [finder, all] = [byId("find-topic"), byId("all-topics")];
  if (!finder) return;
  const lists = ["tr", "details"].map((tag) => [...document.querySelectorAll(`${tag}[data-name]`)]);
  let isShort = lists[0].length > FIRST_TOPICS + FEW_MORE;
  finder.oninput = () => {
    const typed = finder.value.trim();
    for (const [at, part] of lists.flatMap((list) => [...list.entries()])) {
      const isShown = typed ? isFoundBy(typed, part.dataset.name) : !isShort || at < FIRST_TOPICS;
      part.classList.toggle("beyond", !isShown);
    }
    all.hidden = !isShort || Boolean(typed);
    byId("other-topics").hidden = !document.querySelector("details.beyond");
  };
  all.onclick = () => {
    isShort = false;
    finder.oninput();
  };
  finder.hidden = false;
  addEventListener("pageshow", finder.oninput);
  finder.oninput();
}

export function setUpPrinting() {
  const closed = [];
  addEventListener("beforeprint", () => {
    closed.push(...document.querySelectorAll("details.printed:not([open])"));
    for (const part of closed) part.open = true;
  });
  addEventListener("afterprint", () => {
    for (const part of closed.splice(0)) part.open = false;
  });
}
