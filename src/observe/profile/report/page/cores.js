// Heat maps of what users' kernels did on each core.

function showCores() {
  if (run.programs.length === 0) {
    find("#cores").append(
      aside(
        ops.some(op => op.kind === "program") ?
          "No launch of Metalium kernels came to an end." :
          "No Metalium kernel ran. Built-in ops and Triton kernels are host code here, and use no core of the grid.",
      ),
    );
    return () => {};
  }

  const coreOf = ([id, time, matrix, rows, packed, read, written, pages, room, signals]) => ({
    id,
    time,
    matrix,
    vector: rows / 32,
    packed,
    read,
    written,
    pages,
    room,
    signals,
  });
  const metrics = [
    {
      title: "Tile maths",
      colour: 0,
      of: core => core.matrix + core.vector,
      show: showCount,
      parts: core =>
        [`${plural(core.matrix, "tile")} in the matrix engine`,
         `${showCount(core.vector)} in the vector engine`,
         `${showCount(core.packed)} packed`,
  ],
    },
    {
      title: "NoC bytes",
      colour: 1,
      of: core => core.read + core.written,
      show: showBytes,
      step: 1024,
      parts: core => [`${showBytes(core.read)} read`, `${showBytes(core.written)} written`],
    },
    {
      title: "Waits",
      colour: 3,
      of: core => core.pages + core.room + core.signals,
      show: showCount,
      parts: core =>
        [`${showCount(core.pages)} for pages in a circular buffer`,
         `${showCount(core.room)} for room in one`,
         `${showCount(core.signals)} for semaphores, flags and the rest`,
  ],
    },
    {
      title: "Host time",
      colour: 2,
      of: core => core.time,
      show: showTime,
      units: ["n", "µ", "m", "s"],
      parts: () => [],
    },
  ];

  // Four characters at most, to fit a cell.
  function brief(value, {step = 1000, units = ["", "K", "M", "G", "T"]}) {
    let unit = 0;
    for (; value >= 999.5 && unit + 1 < units.length; ++unit) value /= step;
    return (value < 9.95 ? Number(value.toFixed(1)) : Math.round(value)) + units[unit];
  }

  function heatMap(metric, cores, {columns, rows}) {
    const total = sum(cores, metric.of), highest = most(cores, metric.of);
    const byId = new Map(cores.map(core => [core.id, core]));
    const cell = (x, y) => {
      const core = byId.get(y * columns + x);
      if (!core) return make("div", {className: "idle"});
      const value = metric.of(core), heat = value > 0 ? 10 + (72 * value) / highest : 0;
      const background = `color-mix(in srgb, ${cssColour(metric.colour)} ${heat}%, var(--well))`;
      return withTip(
        make("div", {className: heat > 66 ? "hot" : "", style: {background}}, brief(value, metric)),
        () => [`Core (${x}, ${y}): ${metric.show(value)}`, ...metric.parts(core)],
      );
    };
    const upTo = count => Array.from({length: count}, (_, i) => i);
    const label = text => make("span", {}, String(text));
    const balance = total > 0 ? `; at most ${((highest * cores.length) / total).toFixed(2)}× the mean` : "";
    return make(
      "figure",
      {},
      make("figcaption", {}, make("b", {}, metric.title), `${metric.show(total)} in all${balance}`),
      make(
        "div",
        {className: "grid", style: {"grid-template-columns": `10px repeat(${columns}, minmax(0, 1fr))`}},
        label(""),
        upTo(columns).map(label),
        upTo(rows).flatMap(y => [label(y), ...upTo(columns).map(x => cell(x, y))]),
      ),
    );
  }

  function kernelTable(kernels) {
    const total = sum(kernels, kernel => kernel.time) || 1;
    const rows = kernels.flatMap(kernel => [kernel, ...[...kernel.zones].sort((a, b) => b.time - a.time)]);
    const isZone = row => !row.zones;
    return makeTable(
             [
               {
                 title: "Kernel, and its zones",
                 width: "28%",
                 cell: row => make("span", {className: isZone(row) ? "inside" : "", title: row.name}, row.name),
               },
               {
                 title: "Ran",
                 width: "190px",
                 cell: row =>
                   isZone(row) ? plural(row.count, "time") : `on ${row.processor} of ${plural(row.cores, "core")}`,
               },
               {title: "Host time", width: "90px", isNumber: true, cell: row => showTime(row.time)},
               {title: "Share", width: "130px", cell: row => shareBar(row.time / total, isZone(row) ? COLOURS - 1 : 2)},
               {
                 title: "Source",
                 cell: row => isZone(row) ?
                   placeCell(row.line) :
                   make("span", {className: "soft", title: row.file}, row.file.split("/").slice(-2).join("/")),
               },
             ],
             {first: 24},
    )
      .show(rows)
      .element;
  }

  function titleOf({op}) {
    if (op === null) return "All programs";
    return [ops[op].name, shortPlace(ops[op].line), plural(ops[op].count, "launch", "launches")].filter(Boolean
    ).join(" · ");
  }

  function chipName({lane, chip}) {
    const {name, mesh} = run.lanes[lane];
    return mesh.chips.length > 1 ? `${name}: chip ${mesh.chips[chip]}` : name;
  }

  const heats = make("div", {className: "heats"}), kernels = make("div"), chipMenu = make("span");

  function showProgram(index) {
    const program = run.programs[index];
    const showChip = i => {
      const {mesh} = run.lanes[program.chips[i].lane], cores = program.chips[i].cores.map(coreOf);
      heats.style.setProperty("--least", `min(${12 + 32 * mesh.columns}px, 100%)`);
      heats.replaceChildren(...metrics.map(metric => heatMap(metric, cores, mesh)));
    };
    chipMenu.replaceChildren(menu("Chip", program.chips.map(chipName), showChip));
    kernels.replaceChildren(program.kernels.length > 0 ? kernelTable(program.kernels) : "");
    showChip(0);
  }

  const programMenu = menu("Program", run.programs.map(titleOf), showProgram);
  find("#cores .bar")
    .append(
      programMenu.hidden ? make("span", {className: "soft"}, titleOf(run.programs[0])) : programMenu,
      chipMenu,
    );
  find("#cores").append(
    heats,
    kernels,
    aside(
      "A multicast counts once, at its sender. Waits are how often a processor had to stop, which depends on the host's schedule.",
    ),
  );
  showProgram(0);
  return chosen => {
    const index = run.programs.findIndex(program => chosen?.has(program.op));
    if (index >= 0) showProgram((programMenu.selectedIndex = index));
  };
}
