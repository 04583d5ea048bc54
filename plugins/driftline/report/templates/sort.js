for (const table of document.querySelectorAll("table.sortable")) {
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, index) => {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    button.onclick = () => {
      const numeric = head.classList.contains("number");
      const before = head.getAttribute("aria-sort");
      const sign = (before ? before === "ascending" : numeric) ? -1 : 1;
      const text = (row) => row.cells[index].dataset.sort ?? row.cells[index].textContent.trim();
      const value = (row) => parseFloat(text(row).replace(/[<>,]/g, "")) || 0;
      const order = new Intl.Collator(undefined, { numeric: true }).compare;
      const rows = [...table.tBodies[0].rows];
      rows.sort((a, b) => sign * (numeric ? value(a) - value(b) : order(text(a), text(b))));
      table.tBodies[0].replaceChildren(...rows);
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    };
  });
}
