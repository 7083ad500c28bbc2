// The search page. SECTIONS is written by lunarbook/publishing/search.py.
"use strict";

const QUOTED_BEFORE = 80; // characters around the first match
const QUOTED_AFTER = 160;
const TITLE_WEIGHT = 10;

function findSections(query) {
  const words = wordsOf(query);
  const ranked = [];
  for (const section of SECTIONS) {
    const [title, text] = [folded(section.title), folded(section.text)];
    if (!words.every((word) => word.test(title) || word.test(text))) continue;
    const inTitle = words.filter((word) => word.test(title)).length;
    const phrase = text.indexOf(folded(query));
    const mentions = text.split(words[0]).length - 1;
    const score = TITLE_WEIGHT * (inTitle + (phrase >= 0)) + Math.min(mentions, TITLE_WEIGHT - 1);
    ranked.push({ ...section, score, at: phrase >= 0 ? phrase : text.search(words[0]) });
  }
  return ranked.sort((one, other) => other.score - one.score);
}

function resultItem(section, query) {
  const start = Math.max(0, section.at - QUOTED_BEFORE);
  const end = Math.max(0, section.at) + QUOTED_AFTER;
  const quote = `${start ? "…" : ""}${section.text.slice(start, end)}${end < section.text.length ? "…" : ""}`;
  const href = `${section.page}?${new URLSearchParams({ highlight: query })}#${section.anchor}`;
  const item = element("li");
  item.append(element("a", { href, textContent: section.title }));
  item.append(element("p", { className: "context", textContent: quote }));
  return item;
}

document.addEventListener("DOMContentLoaded", () => {
  const results = document.getElementById("search-results");
  const query = (new URLSearchParams(location.search).get("q") ?? "").trim();
  if (!results || !wordsOf(query).length) return;
  for (const field of document.querySelectorAll("input[name=q]")) field.value = query;

  const found = findSections(query);
  const count = found.length === 1 ? "1 section has" : `${found.length || "No"} sections have`;
  const list = element("ul", { className: "search" });
  list.append(...found.map((section) => resultItem(section, query)));
  results.append(element("p", { role: "status", textContent: `${count} “${query}”.` }), list);
});
