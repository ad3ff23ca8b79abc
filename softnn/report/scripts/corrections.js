import { downloadCsv } from "./csv.js";
import { data, sentencesOf } from "./data.js";
import { byId, counted } from "./dom.js";

// From "text sentence" to a place in `data.choices`. The browser stores numbers only, no words.
let corrections = {};

const storageKey = () => `softnn ${data.id}`;

/** Another tab may have added some. Where storage is blocked, they last as long as the page. */
function restoreCorrections() {
  try {
    corrections = JSON.parse(localStorage.getItem(storageKey())) ?? {};
  } catch {}
}

function storeCorrections() {
  try {
    localStorage.setItem(storageKey(), JSON.stringify(corrections));
  } catch {
    addEventListener("beforeunload", warnOfLoss);
  }
  showCorrections();
}

function warnOfLoss(event) {
  if (Object.keys(corrections).length) event.preventDefault();
}

function showCorrections() {
  const n = Object.keys(corrections).length;
  byId("corrections").hidden = !n;
  byId("download-corrections").textContent = `↓ ${counted(n, "correction")}`;
}

export const correctionOf = (text, sentence) => corrections[`${text} ${sentence}`];

/** With no choice, the correction is taken back. */
export function correct(text, sentence, choice) {
  if (choice === undefined) delete corrections[`${text} ${sentence}`];
  else corrections[`${text} ${sentence}`] = choice;
  storeCorrections();
}

/** The form that workflows/page_corrections.py reads. */
function downloadCorrections() {
  const rows = Object.entries(corrections).map(([place, choice]) => {
    const [text, number] = place.split(" ").map(Number);
    const sentences = sentencesOf(text);
    const occurrence = sentences.slice(0, number).join(" ").split(sentences[number]).length;
    const [label] = data.choices[choice];
    return [data.rows.row[text], label, sentences[number], occurrence, data.rows.key[text]];
  });
  downloadCsv("corrections", [["row", "label", "sentence", "occurrence", "key"], ...rows]);
}

export function setUpCorrections(redraw) {
  const reload = () => {
    restoreCorrections();
    showCorrections();
  };
  reload();
  addEventListener("storage", () => {
    reload();
    redraw();
  });
  byId("download-corrections").onclick = downloadCorrections;
  byId("discard-corrections").onclick = () => {
    if (!confirm("Discard all corrections? Any that you have not downloaded are lost.")) return;
    corrections = {};
    storeCorrections();
    redraw();
  };
}
