// Shows the controls that need a script, and lets the keyboard read the charts.

for (const control of document.querySelectorAll(".scripted")) control.removeAttribute("hidden");

/** @type {Record<string, number>} */
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

for (const chart of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".chart"))) {
  const parts = [...chart.querySelectorAll("[title]")];
  const readout = /** @type {HTMLOutputElement} */ (chart.closest("section")?.querySelector("output"));
  let current = -1;
  /** @param {number} index */
  const read = (index) => {
    parts[current]?.classList.remove("current");
    current = Math.max(0, Math.min(index, parts.length - 1));
    parts[current].classList.add("current");
    readout.value = parts[current].getAttribute("title") || "None.";
  };
  chart.addEventListener("click", ({ target }) => {
    const clicked = /** @type {Element} */ (target);
    const index = parts.findIndex((part) => part.contains(clicked) || clicked.closest("tr")?.contains(part));
    if (index >= 0) read(index);
  });
  chart.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    read(current + STEPS[event.key]);
  });
}

export {};
