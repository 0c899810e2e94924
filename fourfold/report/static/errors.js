/* The error browser. Cells reach the page only as text nodes. */
const PAGE = 6;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function errorItem(row, firstInput, textColumns) {
  const inputs = [...row].slice(firstInput);
  const score = row.get("score") && `, score ${Number(Number(row.get("score")).toPrecision(4))}`;
  const isRegression = row.get("table") === "over" || row.get("table") === "under";
  const shown = (name) => (isRegression ? Number(row.get(name)).toLocaleString("en", { maximumSignificantDigits: 6 }) : row.get(name));
  const head = ` Row ${row.get("row")}: actual ${shown("label")}, predicted ${shown("prediction")}${score ?? ""}`;
  const cells = [...inputs, ["flags", row.get("flags")]].flatMap(([name, cell]) => [
    element("dt", "", name),
    element("dd", cell === null ? "quiet" : "", cell ?? "(empty)"),
  ]);
  const brief = inputs.map(([name, cell]) => `${name} ${cell ?? "(empty)"}`).join(" · ");
  return element(
    "li", "",
    element("p", "", element("span", "tag", row.get("category")), element("strong", "", head)),
    ...textColumns.map((name) => row.get(name) && element("q", "", row.get(name))),
    element("p", "", row.get("reason")),
    row.get("pushed_by") && element("p", "quiet", `Pushed most by: ${row.get("pushed_by")}`),
    inputs.length && element("details", "", element("summary", "", brief), element("dl", "record", ...cells)),
  );
}

function setUpBrowser(panel, { inputCount, textColumns, sliceColumns }) {
  const root = panel.querySelector("[data-browser]");
  if (!root) return;
  const examples = JSON.parse(root.querySelector("script").textContent);
  const field = (name) => root.querySelector(`[name=${name}]`);
  const more = root.querySelector("[data-more]");
  const count = (number) => number.toLocaleString("en");
  const rows = examples.rows.map((cells) => new Map(examples.columns.map((name, k) => [name, cells[k]])));
  const input = (name) => (examples.columns.includes(`input.${name}`) ? `input.${name}` : name);
  /* Of a wide table the page holds only the first columns. */
  const heldSlices = sliceColumns.filter((names) => names.every((name) => examples.columns.includes(input(name))));
  const slicesOf = (row) => [
    row.get("weak_slice"),
    ...heldSlices.map((names) => names.map((name) => `${name}=${row.get(input(name)) ?? "(empty)"}`).join(", ")),
  ];
  const offer = (name, values) => field(name).append(...[...new Set(values)].filter(Boolean).map((value) => new Option(value, value)));
  offer("category", rows.map((row) => row.get("category")).sort());
  offer("slice", [...rows.map((row) => row.get("weak_slice")), ...rows.flatMap(slicesOf).sort()]);
  field("slice").parentElement.hidden = field("slice").length < 2;

  function matches(row) {
    const words = field("search").value.trim().toLowerCase();
    return (
      ["table", "category"].every((name) => ["", row.get(name)].includes(field(name).value)) &&
      ["", ...slicesOf(row)].includes(field("slice").value) &&
      [...row.values()].some((cell) => cell?.toLowerCase().includes(words))
    );
  }

  let limit = PAGE;
  function show() {
    const found = rows.filter(matches);
    const shown = found.slice(0, limit);
    root.querySelector(".rows").replaceChildren(...shown.map((row) => errorItem(row, examples.width - inputCount, textColumns.map(input))));
    const held =
      rows.length < examples.total
        ? `This page holds ${count(rows.length)} of all ${count(examples.total)} errors: the worst of each category.`
        : "This page holds every error, the worst first.";
    root.querySelector("[data-shown]").textContent = `Showing ${count(shown.length)} of ${count(found.length)} that match. ${held}`;
    more.hidden = shown.length === found.length;
  }

  root.addEventListener("input", () => { limit = PAGE; show(); });
  more.addEventListener("click", () => { limit += 4 * PAGE; show(); });
  root.hidden = false;
  show();
}
