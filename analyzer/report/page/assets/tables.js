// Sorts a table's rows within each group. Cells without a value stay last in both directions.

function sortTable(table, heading) {
  const first = heading.classList.contains("number") ? "descending" : "ascending";
  const current = heading.getAttribute("aria-sort");
  const order = current ? { ascending: "descending", descending: "ascending" }[current] : first;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);

  const compare = (rowA, rowB) => {
    const [a, b] = [rowA, rowB].map((row) => row.cells[heading.cellIndex]);
    const [emptyA, emptyB] = [a, b].map((cell) => "empty" in cell.dataset);
    if (emptyA || emptyB) return emptyA - emptyB;
    const difference =
      "value" in a.dataset
        ? a.dataset.value - b.dataset.value
        : a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    return order === "ascending" ? difference : -difference;
  };
  for (const body of table.tBodies) {
    const notes = body.querySelectorAll(".note");
    body.append(...[...body.querySelectorAll(".row")].sort(compare), ...notes);
  }
}

for (const table of document.querySelectorAll("table.sortable")) {
  table.tHead.addEventListener("click", (event) => {
    const heading = event.target.closest("th");
    if (heading) sortTable(table, heading);
  });
}
