"use strict";

const root = document.documentElement;
const all = (within, selector) => [...within.querySelectorAll(selector)];
const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const MORE_ROWS = 200;

// Tabs of models, tabs of metrics and the slider all choose among numbered parts.
function flip(group, number) {
  for (const part of all(group, "[data-part]")) {
    part.toggleAttribute("hidden", part.dataset.part !== number);
  }
  for (const tab of all(group, "[data-show]")) {
    tab.setAttribute("aria-pressed", tab.dataset.show === number);
  }
}

function makeFlippable(group) {
  for (const tab of all(group, "[data-show]")) {
    tab.addEventListener("click", () => flip(group, tab.dataset.show));
  }
  for (const slider of all(group, "input[type=range]")) {
    slider.addEventListener("input", () => flip(group, slider.value));
    flip(group, slider.value);
  }
}

// Cells without a value come last, whichever way the others run.
function sorted(rows, column, sign) {
  const numeric = rows.some((row) => "value" in row.cells[column].dataset);
  const keyOf = (cell) => (numeric ? Number(cell.dataset.value) : cell.textContent.trim());
  const compare = (a, b) =>
    numeric ? Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0 : sign * inOrder(a, b);
  return rows
    .map((row) => [keyOf(row.cells[column]), row])
    .sort(([a], [b]) => compare(a, b))
    .map(([, row]) => row);
}

// Only the rows on show are in the document, so a long table costs no more than a short one.
function makeSortable(grid) {
  const body = grid.querySelector("tbody");
  const filter = grid.querySelector("input[type=search]");
  const more = grid.querySelector(".more");
  const headers = all(grid, "thead th");
  let rows = [...body.rows];
  let room = Number(body.dataset.page);

  function show() {
    const wanted = filter?.value.trim().toLowerCase() ?? "";
    const found = rows.filter((row) => row.cells[0].textContent.toLowerCase().includes(wanted));
    const shown = found.slice(0, room);
    for (const row of shown) {
      row.hidden = false;
      headers.forEach((header, column) => (row.cells[column].hidden = header.hidden));
    }
    body.replaceChildren(...shown);
    more.hidden = shown.length === rows.length;
    more.firstChild.textContent = `${shown.length} of ${found.length.toLocaleString("en")}`;
    more.lastChild.hidden = shown.length === found.length;
  }

  headers.forEach((header, column) =>
    header.addEventListener("click", () => {
      const rising = header.getAttribute("aria-sort") !== "ascending";
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", rising ? "ascending" : "descending");
      rows = sorted(rows, column, rising ? 1 : -1);
      show();
    }),
  );
  more.lastChild.addEventListener("click", () => {
    room += MORE_ROWS;
    show();
  });
  filter?.addEventListener("input", show);
  show();
}

all(document, ".grid").forEach(makeSortable);
all(document, "[data-flip]").forEach(makeFlippable);
document.getElementById("theme").addEventListener("click", () => {
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
});
document.getElementById("marks")?.addEventListener("change", (event) => {
  root.classList.toggle("unmarked", !event.target.checked);
});
addEventListener("beforeprint", () => all(document, "details").forEach((one) => (one.open = true)));
root.classList.add("scripted");
