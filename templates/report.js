// Sorting is the only thing that needs a script; the page is complete without it.
const key = (cell) => {
  const point = cell.closest("table").dataset.point ?? ".";
  const bare = cell.textContent.replace(/ \(.*/, "").replace(/−/g, "-").replace(/[%*†’\s\p{Sc}]|^</gu, "");
  const text = bare.replace(/[.,]/g, (mark) => (mark === point ? "." : ""));
  return text === "" || isNaN(text) ? cell.textContent : Number(text);
};
for (const head of document.querySelectorAll("table:not(.grouped) .heads th:not(.forest)")) {
  const body = head.closest("table").tBodies[0];
  if (body.rows.length < 4) continue;
  const button = document.createElement("button");
  button.append(...head.childNodes);
  head.append(button);
  button.addEventListener("click", () => {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.parentNode.children) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...body.rows].map((row) => [key(row.cells[head.cellIndex]), row]);
    rows.sort(([a], [b]) => {
      if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
      return sign * (typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true }));
    });
    body.append(...rows.map(([, row]) => row));
  });
}
