// Estimated time on a card: its table, advice, roofline, and what changed since an earlier profile.

const BOUNDS = {
  maths: "maths",
  dram: "DRAM",
  noc: "NoC",
  fabric: "fabric",
  fixed: "fixed cost"
};
const cardRows = run.card.rows.map(row => ({...row, op: ops[row.op]}));

function showCardTime() {
  const {ns, gaps, unmodelled} = run.card, total = sum(cardRows, row => row.ns) || 1;
  const time = (title, key) => ({title, width: "78px", isNumber: true, key, cell: row => showTime(key(row))});
  const pathOf = row => row.path.map(([place, time]) => `${showTime(time)} at ${place}`).join("\n");
  const table = makeTable(
    [
      {
        title: "Op",
        width: "15%",
        className: "wraps",
        key: row => row.op.name,
        cell: row => make("span", {title: row.op.shapes}, swatch(colourOf(row.op.name)), row.op.name)
      },
      {title: "Count", width: "64px", isNumber: true, key: row => row.count, cell: row => showCount(row.count)},
      time("Card", row => row.ns),
      {title: "Share", width: "110px", cell: row => shareBar(row.ns / total, colourOf(row.op.name))},
      time("Host", row => row.op.time),
      {title: "Cores", width: "60px", isNumber: true, key: row => row.cores, cell: row => showCount(row.cores)},
      {
        title: "Bound by",
        width: "92px",
        key: row => row.bound,
        cell: row => (row.isModelled ? BOUNDS[row.bound] : badge("no model", "warn"))
      },
      {title: "Advice", className: "wraps", cell: row => make("span", {title: pathOf(row)}, row.advice)},
      {title: "Line", width: "23%", className: "stacked", cell: row => placeCell(row.op.line)},
    ],
    {first: 10, sortedBy: "Card"},
  );
  find("#card").append(
    make(
      "p", {},
      `${unmodelled.length > 0 ? "At least " : ""}${showTime(ns)} of kernels. Gaps between them add ${
        showTime(gaps[0])}: ` +
        `${showTime(gaps[1])} if all were in a trace, ${showTime(gaps[2])} if none were.`
    ),
    table.show(cardRows).element,
  );
  if (unmodelled.length > 0)
    find("#card").append(aside(`The total is a lower bound. These have no model: ${unmodelled.join(", ")}.`));
}

function showChanges() {
  const {before, changes} = run.card;
  find("#changes").hidden = before === null;
  if (before === null) return;
  const difference = (from, to) =>
    make("span", {className: to > from ? "bad" : "good"}, `${to > from ? "+" : "−"}${showTime(Math.abs(to - from))}`);
  const number = (title, cell) => ({title, width: "120px", isNumber: true, cell});
  const table = makeTable(
    [
      {title: "Op", cell: row => row.name},
      number("Calls", row => `${showCount(row.counts[0])} → ${showCount(row.counts[1])}`),
      number("Before", row => showTime(row.ns[0])),
      number("After", row => showTime(row.ns[1])),
      number("Change", row => difference(...row.ns)),
    ],
    {first: 10},
  );
  find("#changes")
    .append(
      make("p", {}, `Estimated time on a card went from ${showTime(before)} to ${showTime(run.card.ns)}.`),
      changes.length > 0 ? table.show(changes).element : aside("No op's estimate changed."),
    );
}

// Both axes are logarithmic. Ops that touch no DRAM stand at the right edge.
function showRoofline() {
  const points = cardRows.filter(row => row.flops > 0 && row.ns > 0), {roofs, dramRate} = run.card;
  find("#roofline").hidden = points.length === 0 || roofs.length === 0;
  if (find("#roofline").hidden) return;
  const [WIDTH, HEIGHT, LEFT, BOTTOM] = [1200, 300, 88, 36], [LEAST_X, MOST_X] = [1, 1e5],
                              [LEAST_Y, MOST_Y] = [10, 2e6];
  const place = (value, least, most) =>
    Math.log(Math.min(Math.max(value, least), most) / least) / Math.log(most / least);
  const xOf = intensity => LEFT + place(intensity, LEAST_X, MOST_X) * (WIDTH - LEFT - 30);
  const yOf = rate => (HEIGHT - BOTTOM) * (1 - place(rate, LEAST_Y, MOST_Y));
  const showRate = rate => scaled(rate, 1000, [" GFLOP/s", " TFLOP/s", " PFLOP/s"]);
  function shape(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }
  const label = (x, y, anchor, text) => shape("text", {x, y, "text-anchor": anchor}, text);
  const chart = shape("svg", {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Roofline"});
  for (let x = LEAST_X; x <= MOST_X; x *= 10) {
    chart.append(
      shape("path", {class: "rule", d: `M${xOf(x)} 0V${HEIGHT - BOTTOM}`}),
      label(xOf(x), HEIGHT - 22, "middle", x < MOST_X ? showCount(x) : "in L1")
    );
  }
  for (let y = LEAST_Y; y <= MOST_Y; y *= 10) {
    chart.append(
      shape("path", {class: "rule", d: `M${LEFT} ${yOf(y)}H${xOf(MOST_X)}`}),
      label(LEFT - 6, yOf(y) + 4, "end", showRate(y).replace(/\.0+/, ""))
    );
  }
  chart.append(label(WIDTH / 2, HEIGHT - 4, "middle", "FLOP for each byte of DRAM"));
  for (const [name, rate] of roofs) {
    chart.append(
      shape("path", {
        class: "roof",
        d: `M${xOf(LEAST_X)} ${yOf(LEAST_X * dramRate)}L${xOf(rate / dramRate)} ${yOf(rate)}H${xOf(MOST_X)}`
      }),
      label(xOf(MOST_X) - 14, yOf(rate) - 3, "end", name),
    );
  }
  const longest = most(points, row => row.ns);
  for (const row of points.slice(0, 500)) {
    const dot = shape("circle", {
      cx: xOf(row.flops / row.dramBytes),
      cy: yOf(row.flops / row.ns),
      r: 3 + 7 * Math.sqrt(row.ns / longest),
      fill: cssColour(colourOf(row.op.name))
    });
    chart.append(withTip(
      dot,
      () =>
        [row.op.name, `${showRate(row.flops / row.ns)} on ${plural(row.cores, "core")}`, row.op.shapes,
         longPlace(row.op.line)]
    ));
  }
  find("#roofline"
  ).append(chart, aside("The roofs are one chip's DRAM and its matrix engines. A dot's size shows its time."));
}
