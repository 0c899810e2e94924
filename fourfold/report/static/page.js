/* Brings the page to life. Without scripts it still shows the best model's tables. */
const DATA = JSON.parse(document.getElementById("charts-data").textContent);
const panels = [...document.querySelectorAll("[data-model]")];

function drawVisibleCharts() {
  for (const canvas of document.querySelectorAll("[data-chart]")) {
    const panel = canvas.closest("[data-model]");
    if (!panel?.hidden) drawChart(canvas, panel ? DATA.models[panel.dataset.model] : DATA);
  }
}

for (const panel of panels) {
  setUpSlider(panel, DATA.models[panel.dataset.model]);
  setUpBrowser(panel, DATA);
}
document.getElementById("model")?.addEventListener("change", ({ target }) => {
  panels.forEach((panel, index) => { panel.hidden = index !== target.selectedIndex; });
  drawVisibleCharts();
});
for (const query of ["(prefers-color-scheme: dark)", "print"]) matchMedia(query).addEventListener("change", drawVisibleCharts);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details:not(.rows *)")) details.open = true;
});
drawVisibleCharts();
