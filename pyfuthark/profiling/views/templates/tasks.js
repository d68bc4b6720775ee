"use strict";
// The task table: sorting, and opening a task's counters. Each task is one <tbody>.

const taskBodies = [...document.querySelectorAll("#tasks > tbody")];
const taskHeadings = [...document.querySelectorAll("#tasks > thead th")];

function sortTasks(heading) {
  const numeric = heading.classList.contains("number");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  for (const other of taskHeadings) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";

  const cell = (body) => body.rows[0].cells[heading.cellIndex];
  const order = numeric
    ? (a, b) => cell(a).dataset.value - cell(b).dataset.value
    : (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
  byId("tasks").append(...taskBodies.sort((a, b) => (descending ? order(b, a) : order(a, b))));
  byId("tasks").parentElement.scrollTop = 0;
}

for (const heading of taskHeadings) {
  heading.querySelector("button")?.addEventListener("click", () => sortTasks(heading));
}

for (const body of taskBodies) {
  const [task, counters] = body.rows;
  const key = Number(body.dataset.task);
  body.style.setProperty("--colour", taskColour(key));
  const toggle = (event) => {
    if (event.target.closest("a")) return;
    counters.hidden = !counters.hidden;
    if (counters.hidden) pick([]);
    else goTo([key]);
  };
  task.addEventListener("click", toggle);
  task.addEventListener("keydown", (event) => event.key === "Enter" && toggle(event));
}

// A link to a line opens the listing that holds it.
addEventListener("click", ({ target }) => {
  const link = target.closest('a[href^="#line-"]');
  if (link) byId(link.hash.slice(1)).closest(".listing").open = true;
});
