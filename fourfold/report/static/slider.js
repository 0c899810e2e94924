/* The threshold slider. Every figure but the cost comes ready-made with its stop. */
function setUpSlider(panel, model) {
  const root = panel.querySelector("[data-slider]");
  if (!root) return;
  const find = (selector) => root.querySelector(selector);
  const { stops } = model.shapes;
  const range = find("[type=range]");
  const amount = (number) => number.toLocaleString("en", { maximumFractionDigits: 2 });
  const price = (kind) => (find(`[name=${kind}]`).validity.valid ? find(`[name=${kind}]`).valueAsNumber : NaN);
  const cost = (stop) => stop.fp * price("fp") + stop.fn * price("fn");

  function show() {
    const stop = (model.stop = stops[range.valueAsNumber]);
    for (const cell of ["tp", "fp", "fn", "tn"]) find(`[data-count=${cell}]`).textContent = amount(stop[cell]);
    for (const name of ["precision", "recall", "f1"]) {
      find(`[data-figure=${name}]`).textContent = stop[name]?.toFixed(3) ?? "n/a";
    }
    find("[data-figure=cost]").textContent = Number.isNaN(cost(stop)) ? "n/a" : amount(cost(stop));
    find("[data-threshold]").textContent = stop.threshold;
    find("[data-line]").textContent = `threshold: ${stop.threshold}`;
    range.setAttribute("aria-valuetext", stop.threshold);
    moveDots(panel, stop);
  }

  root.addEventListener("input", show);
  find("[data-cheapest]").addEventListener("click", () => {
    const costs = stops.map(cost);
    const cheapest = costs.lastIndexOf(Math.min(...costs));
    if (cheapest >= 0) range.value = cheapest;
    show();
  });
  show();
}
