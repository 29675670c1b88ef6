// The table of ops. `choose` is called with the ops that the reader has picked, or null.

function showOps(choose) {
  const groupings = {
    Op: op => op.name,
    Line: op => `${op.line} ${op.name}`,
    Shapes: op => op.id,
  };
  const total = sum(ops, op => op.time) || 1;
  let grouping = "Line", chosen = null;

  function rowOf(group) {
    const totals = ["count", "time", "replayed", "failed", "unfinished"].map(key => [key, sum(group, op => op[key])]);
    return {...group[0], ...Object.fromEntries(totals), longest: most(group, op => op.longest), group};
  }

  const others = (row, key) => new Set(row.group.map(op => op[key])).size - 1;
  const moreOf = (row, key) => others(row, key) > 0 && badge(`+${showCount(others(row, key))}`);

  function nameCell(row) {
    const replayed = row.replayed > 0 && `${showCount(row.replayed)} replayed from a trace`;
    return make(
      "span",
      {title: [row.name, replayed].filter(Boolean).join("\n")},
      swatch(colourOf(row.name)),
      row.failed > 0 && badge("failed", "bad"),
      row.unfinished > 0 && badge("unfinished", "bad"),
      replayed && badge("trace"),
      row.name,
    );
  }

  function shapesCell(row) {
    const title = [...new Set(row.group.map(op => op.shapes))].slice(0, 12).join("\n");
    // Lines break only between tensors.
    const parts = row.shapes.split(/ (?=[·→] )/).map(part => make("span", {className: "whole"}, part));
    return make(
      "span",
      {title},
      moreOf(row, "shapes"),
      parts.flatMap((part, i) => (i > 0 ? [" ", part] : part)),
    );
  }

  function pick(element, row) {
    chosen = chosen === row ? null : row;
    find("#ops .chosen")?.classList.remove("chosen");
    element.classList.toggle("chosen", chosen === row);
    choose(chosen && new Set(row.group.map(op => op.id)));
  }

  const timeColumn = (title, key) => ({title, width: "78px", isNumber: true, key, cell: row => showTime(key(row))});
  const table = makeTable(
    [
      {title: "Op", width: "17%", className: "wraps", key: row => row.name, cell: nameCell},
      {title: "Count", width: "72px", isNumber: true, key: row => row.count, cell: row => showCount(row.count)},
      timeColumn("Time", row => row.time),
      {title: "Share", width: "110px", cell: row => shareBar(row.time / total, colourOf(row.name))},
      timeColumn("Mean", row => row.time / row.count),
      timeColumn("Longest", row => row.longest),
      {title: "Shapes", className: "wraps", cell: shapesCell},
      {
        title: "Line",
        width: "23%",
        className: "stacked",
        key: row => longPlace(row.line).replace(/\d+$/, line => line.padStart(9)),
        cell: row => [moreOf(row, "line"), placeCell(row.line)],
      },
    ],
    {
      first: 10,
      sortedBy: "Time",
      decorate(element, row) {
        Object.assign(element, {
          tabIndex: 0,
          className: chosen === row ? "chosen" : "",
          onclick: () => pick(element, row),
        });
        element.onkeydown = event => {
          if (event.key === "Enter") pick(element, row);
        };
      },
    },
  );

  const filter = make("input", {type: "search", placeholder: "Filter", ariaLabel: "Filter the ops", oninput: update});
  const buttons = Object.keys(groupings).map(
    name => make(
      "button",
      {
        onclick: () => {
          grouping = name;
          update();
        },
      },
      name,
    ),
  );

  function update() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const textOf = op => `${op.name} ${op.shapes} ${shortPlace(op.line)} ${sourceText(op.line)}`.toLowerCase();
    const matching = ops.filter(op => words.every(word => textOf(op).includes(word)));
    for (const button of buttons) button.ariaPressed = String(button.textContent === grouping);
    if (chosen) choose((chosen = null));
    table.show([...groupBy(matching, groupings[grouping]).values()].map(rowOf));
  }

  find("#ops .bar")
    .append(
      make("span", {className: "soft"}, "Group by"),
      make("span", {className: "choices"}, buttons),
      filter,
    );
  find("#ops").append(table.element);
  if (ops.some(op => op.line !== null && run.lines[op.line].line === 0)) {
    find("#ops").append(aside("Build a C++ program with -g to see its lines."));
  }
  update();
}
