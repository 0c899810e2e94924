/* One function per kind of chart, from a model's data to a Chart.js config. */
const tone = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function line(data, color, more = {}) {
  const colors = { borderColor: tone(color), backgroundColor: tone(color) };
  return { data, showLine: true, pointRadius: 0, pointHitRadius: 6, borderWidth: 2, ...colors, ...more };
}
const guide = (from, to) => line([from, to], "quiet", { borderDash: [5, 5], borderWidth: 1, pointHitRadius: 0 });
const dot = (point) => line([point], "orange", { pointRadius: 6, order: -1, clip: false });
/* Gaps between the segments let one data set draw every interval. */
const whiskers = (spans) =>
  line(spans.flatMap(([x, { low, high }]) => [[x, low], [x, high], [x, null]]), "blue", { borderWidth: 1, pointHitRadius: 0 });

function plot(type, data, [x, y], { legend = false, xAxis = {}, yAxis = {} } = {}) {
  const axis = (text, more) => ({ title: { display: Boolean(text), text }, grid: { color: tone("line") }, ...more });
  const scales = { x: axis(x, xAxis), y: axis(y, yAxis) };
  const plugins = { legend: { display: legend, labels: { boxWidth: 14 } } };
  return { type, data, options: { animation: false, maintainAspectRatio: false, locale: "en", scales, plugins } };
}
const UNIT = { xAxis: { min: 0, max: 1 }, yAxis: { min: 0, max: 1 } };

const STOP_POINTS = {
  roc: (stop) => [stop.fp / (stop.fp + stop.tn), stop.recall],
  precision: (stop) => [stop.recall, stop.tp + stop.fp ? stop.precision : null],
};

const CHARTS = {
  roc({ shapes: { stops }, stop }) {
    const datasets = [dot(STOP_POINTS.roc(stop)), line(stops.map(STOP_POINTS.roc), "blue", { clip: 3 }), guide([0, 0], [1, 1])];
    return plot("scatter", { datasets }, ["false positive rate", "recall"], UNIT);
  },
  precision({ shapes: { stops }, stop }) {
    const base = stops[0].precision;
    const curve = line(stops.map(STOP_POINTS.precision), "blue", { clip: 3 });
    const datasets = [dot(STOP_POINTS.precision(stop)), curve, guide([0, base], [1, base])];
    return plot("scatter", { datasets }, ["recall", "precision"], UNIT);
  },
  scores({ shapes: { edges, positives, negatives } }) {
    const steps = (shares) => edges.map((edge, k) => [edge, shares[Math.min(k, shares.length - 1)]]);
    const datasets = [
      line(steps(positives), "blue", { label: "positives", stepped: true, fill: true, backgroundColor: `${tone("blue")}33` }),
      line(steps(negatives), "orange", { label: "negatives", stepped: true, borderDash: [6, 3], backgroundColor: "transparent" }),
    ];
    const yAxis = { min: 0, ticks: { format: { style: "percent", minimumFractionDigits: 0, maximumFractionDigits: 1 } } };
    return plot("scatter", { datasets }, ["score", "share of the label's rows"], { legend: true, yAxis });
  },
  calibration({ reliability }) {
    const datasets = [
      line(reliability.map((bin) => [bin.predicted, bin.observed.value]), "blue", { pointRadius: 3, clip: 4 }),
      whiskers(reliability.map((bin) => [bin.predicted, bin.observed])),
      guide([0, 0], [1, 1]),
    ];
    return plot("scatter", { datasets }, ["predicted probability", "how often it came true"], UNIT);
  },
  scatter({ shapes: { points } }) {
    const [low, high] = [Math.min(...points.flat()), Math.max(...points.flat())];
    const cloud = line(points, "blue", { showLine: false, pointRadius: 2.2, borderWidth: 0, backgroundColor: `${tone("blue")}77` });
    return plot("scatter", { datasets: [cloud, guide([low, low], [high, high])] }, ["actual", "predicted"]);
  },
  residuals({ shapes: { edges, counts } }) {
    const data = counts.map((y, k) => ({ x: (edges[k] + edges[k + 1]) / 2, y }));
    const datasets = [{ data, backgroundColor: tone("blue"), barPercentage: 1, categoryPercentage: 0.92 }];
    const xAxis = { type: "linear", offset: false, grid: { offset: false, color: tone("line") } };
    return plot("bar", { datasets }, ["predicted − actual", "rows"], { xAxis });
  },
  sizes({ shapes: { sizes } }) {
    const datasets = [
      line(sizes.map((size) => size.bias), "orange", { type: "line", label: "mean of predicted − actual", pointRadius: 3 }),
      { label: "mean absolute error", data: sizes.map((size) => size.mae), backgroundColor: tone("blue") },
    ];
    const labels = sizes.map((size) => size.name.split(" to ")[0]);
    return plot("bar", { labels, datasets }, ["actual value, from", ""], { legend: true });
  },
  trend({ metric, trend }) {
    const datasets = [
      line(trend.map((run, k) => [k, run.value.value]), "blue", {
        pointRadius: trend.map((run) => (run.passed ? 3 : 8)),
        pointStyle: trend.map((run) => (run.passed ? "circle" : "crossRot")),
        pointBorderColor: trend.map((run) => tone(run.passed ? "blue" : "orange")),
      }),
      whiskers(trend.map((run, k) => [k, run.value])),
    ];
    const callback = (k) => trend[k]?.started.slice(0, 16).split("T") ?? "";
    const xAxis = { min: -0.5, max: trend.length - 0.5, ticks: { precision: 0, maxRotation: 0, callback } };
    return plot("scatter", { datasets }, ["", metric], { xAxis });
  },
};

function drawChart(canvas, data) {
  Chart.defaults.color = tone("quiet");
  Chart.defaults.font.family = "system-ui, sans-serif";
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, CHARTS[canvas.dataset.chart](data));
}

function moveDots(panel, stop) {
  for (const [kind, point] of Object.entries(STOP_POINTS)) {
    const chart = Chart.getChart(panel.querySelector(`[data-chart=${kind}]`));
    if (!chart) continue;
    chart.data.datasets[0].data = [point(stop)];
    chart.update();
  }
}
