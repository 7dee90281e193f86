const readJson = (parent) => JSON.parse(parent.querySelector(":scope > script").textContent);
const decodeFloats = (text) => {
  const characters = atob(text);
  return new Float32Array(Uint8Array.from(characters, (letter) => letter.charCodeAt(0)).buffer);
};
const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
const createRow = (cells) => {
  const row = createElement("tr");
  for (const [textContent, className = ""] of cells) row.append(createElement("td", { textContent, className }));
  return row;
};

/** Call `handler` when `element` is clicked, or Enter is pressed on it. */
function addActivationHandler(element, handler) {
  element.tabIndex = 0;
  element.addEventListener("click", handler);
  element.addEventListener("keydown", (event) => event.key === "Enter" && handler());
}

/** Mark `heading` as its table's sort key, and return the direction: 1 or -1. */
function toggleSortOrder(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  return sign;
}

const parseNumber = (text) => (/^[-+]?\d/.test(text) ? parseFloat(text.replaceAll(",", "")) : NaN);
/** Compare as numbers or else as text. Empty cells go last in either direction. */
const compareCells = (a, b, sign) =>
  (a === "") - (b === "") ||
  sign * (parseNumber(a) - parseNumber(b) || a.localeCompare(b, "en", { numeric: true }));

for (const heading of document.querySelectorAll("th[tabindex]")) {
  addActivationHandler(heading, () => {
    const sign = toggleSortOrder(heading);
    const body = heading.closest("table").tBodies[0];
    const getText = (row) => row.cells[heading.cellIndex].textContent;
    body.replaceChildren(...[...body.rows].sort((a, b) => compareCells(getText(a), getText(b), sign)));
  });
}
