import { isFoundBy } from "./controls.js";
import { downloadCsv } from "./csv.js";
import { unpacked } from "./data.js";
import { byId } from "./dom.js";

export function setUpDownloads() {
  for (const button of document.querySelectorAll("button[data-table]")) {
    button.hidden = false;
    button.onclick = async () => downloadCsv(...(await unpacked("tables"))[button.dataset.table]);
  }
}

/** A long table shows its largest topics, or those that are typed. On paper it shows them all. */
export function setUpTopicFinder() {
  const [finder, all] = [byId("find-topic"), byId("all-topics")];
  if (!finder) return;
  let isShort = Boolean(document.querySelector("[data-small]"));
  finder.oninput = () => {
    const typed = finder.value.trim();
    for (const part of document.querySelectorAll("[data-name]")) {
      const isLeftOut = isShort && "small" in part.dataset;
      part.classList.toggle("beyond", typed ? !isFoundBy(typed, part.dataset.name) : isLeftOut);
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
