"use strict";
const folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details.printed:not([open])"));
  folded.forEach((part) => (part.open = true));
});
addEventListener("afterprint", () => folded.splice(0).forEach((part) => (part.open = false)));

if (document.getElementById("data")) {
  const [data, search, filter, list, found, more] = ["data", "search", "filter", "list", "found", "more"].map(
    (id) => document.getElementById(id),
  );
  const { rows, topics, colours } = JSON.parse(data.textContent);
  const plain = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
  const searchable = rows.map((row) => plain(row[3].map(([, text]) => text).join(" ")));
  const AT_A_TIME = 10;
  let matches = [];

  // Users' words only ever become text nodes.
  const element = (tag, className, text, colour) => {
    const made = Object.assign(document.createElement(tag), { className, textContent: text });
    if (colour) made.style.setProperty("--colour", colour);
    return made;
  };

  const view = ([row, status, named, sentences, isCut]) => {
    // With more topics than colours, each text deals the colours out anew.
    const own = [...new Set([...named, ...sentences].map(([topic]) => topic))];
    const colourOf = (topic) => colours[topics.length <= colours.length ? topic : own.indexOf(topic) % colours.length];
    const verdict = [named.map(([topic, share]) => `${topics[topic]} ${share}%`).join(", "), "Uncertain", "About nothing"];
    const made = element("div", "document", "");
    made.append(element("div", "quiet", `Row ${row} · ${verdict[status]}`));
    sentences.forEach(([topic, text], place) => {
      if (topic < 0) return made.append(`${text} `);
      if (place === 0 || sentences[place - 1][0] !== topic) made.append(element("span", "tag", topics[topic], colourOf(topic)));
      made.append(element("span", "sentence", text, colourOf(topic)), " ");
    });
    if (isCut) made.append("…");
    return made;
  };

  const showMore = () => {
    list.append(...matches.slice(list.children.length, list.children.length + AT_A_TIME).map(view));
    more.hidden = list.children.length >= matches.length;
  };

  const update = () => {
    const words = plain(search.value).split(/\s+/);
    const [kind, number] = filter.value.split(" ");
    const passes = ([, status, named]) =>
      !kind || (kind === "status" ? status === +number : named.some(([topic]) => topic === +number));
    matches = rows.filter((row, place) => passes(row) && words.every((word) => searchable[place].includes(word)));
    found.textContent = `${matches.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} texts`;
    list.replaceChildren();
    showMore();
  };

  search.addEventListener("input", update);
  filter.addEventListener("change", update);
  more.addEventListener("click", showMore);
  update();
}
