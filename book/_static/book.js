// What the theme lacks: tables and figures for small screens and paper, and a few repairs.
"use strict";

const LONG_TABLE = 40; // rows, beyond which a table gets a filter
const MOST_PINNED = 0.6; // the share of a table's frame that its row labels may keep
const PRINTED_WIDTH = 680; // pixels between the margins of an A4 page
// Read now, because Sphinx takes it out of the address once the page has loaded.
const SOUGHT = new URLSearchParams(location.search).get("highlight") ?? "";

function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

// Lower case without accents, so that "nino" finds "Niño".
function folded(text) {
  return text.normalize("NFD").replace(/\p{Mark}/gu, "").toLowerCase();
}

// A pattern for each word of a query, which matches the start of a word.
function wordsOf(query) {
  const words = folded(query).match(/[\p{Letter}\p{Number}]+/gu) ?? [];
  return words.map((word) => new RegExp(`(?<![\\p{Letter}\\p{Number}])${word}`, "u"));
}

function frameOf(table) {
  if (!table.parentElement.matches(".scrolls, .pst-scrollable-table-container")) {
    table.before(element("div"));
    table.previousSibling.append(table);
  }
  table.parentElement.classList.add("scrolls");
  return table.parentElement;
}

// A table's row headings label its rows, unless they only count them. Then the labels are the
// fewest further columns that tell the rows apart.
function countLabels(table) {
  const rows = [...table.tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent));
  const headings = table.tBodies[0].rows[0].querySelectorAll("th").length;
  const isUntitled = !table.tHead?.lastElementChild.cells[0].textContent.trim();
  const onlyCounts = headings === 1 && isUntitled && rows.every(([label]) => /^\d+$/.test(label));
  if (headings && !onlyCounts) return headings;
  const labels = (count) => new Set(rows.map((row) => row.slice(headings, headings + count).join("|")));
  return headings + ([1, 2, 3].find((count) => labels(count).size === rows.length) ?? 1);
}

// Keep the columns that label the rows in view, as far as they leave room for the numbers.
function pinLabels(table, frame) {
  const columns = Array.from({ length: countLabels(table) }, (_, number) => [
    ...table.querySelectorAll(`tr > :nth-child(${number + 1})`),
  ]);
  for (const cell of columns.flat()) cell.classList.remove("pinned", "wrapped");
  if (frame.scrollWidth <= frame.clientWidth) return;

  const room = MOST_PINNED * frame.clientWidth;
  if (columns.reduce((width, cells) => width + cells[0].offsetWidth, 0) > room) {
    for (const cell of columns.flat()) cell.classList.add("wrapped");
  }
  let left = -1; // or a sliver of the scrolled columns shows at the edge
  for (const cells of columns) {
    const width = cells[0].getBoundingClientRect().width;
    if (left > 0 && left + width > room) break;
    for (const cell of cells) {
      cell.classList.add("pinned");
      cell.style.left = `${left}px`;
    }
    left += width;
  }
}

function showThatThereIsMore(table, frame) {
  const hint = element("p", { className: "scroll-hint", textContent: "Scroll sideways for more columns →" });
  frame.before(hint);
  const update = () => {
    const hidden = frame.scrollWidth - frame.clientWidth;
    hint.hidden = hidden < 1;
    frame.classList.toggle("has-more", hidden - frame.scrollLeft > 1);
    frame.tabIndex = hidden >= 1 || frame.matches(".long") ? 0 : -1;
  };
  frame.addEventListener("scroll", update);
  new ResizeObserver(() => (pinLabels(table, frame), update())).observe(frame);
}

function addFilter(table, frame) {
  const rows = [...table.tBodies[0].rows];
  const texts = rows.map((row) => folded(row.textContent));
  const field = element("input", { type: "search", className: "form-control" });
  const count = element("span", { role: "status" });
  const label = element("label", { className: "row-filter" });
  label.append("Find a row", field, count);
  frame.before(label);
  frame.classList.add("long");

  const matching = (query) => {
    const words = wordsOf(query);
    return texts.map((text) => words.every((word) => word.test(text)));
  };
  const filter = () => {
    const shown = matching(field.value);
    rows.forEach((row, number) => (row.hidden = !shown[number]));
    count.textContent = `${shown.filter(Boolean).length} of ${rows.length}`;
  };
  field.addEventListener("input", filter);
  if (matching(SOUGHT).includes(true)) field.value = SOUGHT;
  filter();
}

function letEnlarge(image) {
  const button = element("button", { className: "enlarge", type: "button" });
  image.before(button);
  button.append(image, element("span", { textContent: "Enlarge" }));
  button.addEventListener("click", () => {
    const dialog = element("dialog", { className: "enlarged" });
    dialog.append(element("button", { className: "btn btn-primary", textContent: "Close" }), image.cloneNode());
    dialog.addEventListener("click", () => dialog.close());
    // Sphinx's highlighter would swallow the Escape key.
    dialog.addEventListener("keydown", (event) => event.stopPropagation());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  });
}

// From disk, a browser shows a linked notebook as text. It does save one that the page holds.
function letSaveNotebook() {
  const notebook = document.querySelector("meta[name=notebook]");
  const link = document.querySelector("a.btn-download-source-button");
  if (!notebook || !link) return;
  link.download = link.pathname.split("/").pop();
  link.removeAttribute("target");
  if (location.protocol === "file:") link.href = `data:application/x-ipynb+json;base64,${notebook.content}`;
}

function closeDrawersAfterATap() {
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", (event) => event.target.closest("a") && drawer.close());
  }
}

// The theme drops the focus after a click, to hide a tooltip. The keyboard must keep it.
function keepKeyboardFocus() {
  for (const button of document.querySelectorAll(".bd-header-article button, .search-button")) {
    button.blur = () => button.matches(":focus-visible") || HTMLElement.prototype.blur.call(button);
  }
}

// On paper nothing scrolls or unfolds: show the solutions, and shrink each table to the page.
function prepareForPaper() {
  for (const fold of document.querySelectorAll(".tag_solution details")) fold.open = true;
  for (const part of document.querySelectorAll("article table, .equation math")) {
    part.classList.add("measured");
    part.style.setProperty("--printed-zoom", Math.min(1, PRINTED_WIDTH / part.scrollWidth));
    part.classList.remove("measured");
  }
}

document.addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("article table:has(tbody tr)")) {
    const frame = frameOf(table);
    if (table.matches(".dataframe") && table.tBodies[0].rows.length > LONG_TABLE) addFilter(table, frame);
    showThatThereIsMore(table, frame);
  }
  document.querySelectorAll("article img").forEach(letEnlarge);
  for (const menu of document.querySelectorAll(".bd-links, .bd-header-article, footer")) menu.lang = "en";
  letSaveNotebook();
  closeDrawersAfterATap();
  keepKeyboardFocus();
});
window.addEventListener("beforeprint", prepareForPaper);
