function showSummary() {
  document.title = `${run.command.slice(0, 100)} · Tilework profile`;
  find("#command").textContent = run.command;
  find("#ending").textContent = run.ending;
  find("#ending").classList.add(run.succeeded ? "good" : "bad");

  const meshes = run.lanes.filter(lane => lane.mesh), time = sum(ops, op => op.time);
  const figure = (title, value, unit = "") =>
    make("div", {}, make("dt", {}, title), make("dd", {}, value, make("small", {}, ` ${unit}`)));
  const [largest] = meshes.map(lane => lane.mesh).sort((a, b) => b.chips.length - a.chips.length);
  find("#figures")
    .append(
      figure(
        "Whole command",
        showTime(run.duration),
        run.processes > 1 ? plural(run.processes, "process", "processes") : "",
      ),
      figure("In launches", showTime(time)),
      figure("Launches", showCount(sum(ops, op => op.count)), "with transfers"),
    );
  if (cardRows.length > 0) {
    find("#figures"
    ).append(figure("On a card", showTime(run.card.ns), run.card.unmodelled.length > 0 ? "or more" : "estimated"));
  }
  if (largest) {
    find("#figures")
      .append(
        figure("Peak L1", showBytes(most(meshes, lane => lane.l1.bytes)), "a core"),
        figure("Peak DRAM", showBytes(most(meshes, lane => lane.dram.bytes * lane.dram.banks)), "a chip"),
        figure(largest.arch, plural(largest.chips.length, "chip"), `${largest.columns} × ${largest.rows} cores`),
      );
  }

  const unfinished =
    ops.filter(op => op.unfinished > 0)
      .slice(0, 8)
      .map(op => `The command ended during ${op.name}${op.line === null ? "" : ` at ${shortPlace(op.line)}`}.`);
  const nothing = ops.length === 0 ? ["Nothing was launched: the command ran no op or kernel through Tilework."] : [];
  find("#notes").append(...[...nothing, ...unfinished, ...run.notes].map(note => make("li", {}, note)));
  find("footer").textContent =
    `Tilework ${run.version}. Beside this page, trace.json opens in Perfetto, and db.sqlite in ttnn-visualizer.`;
}

function showFindings() {
  find("#findings").hidden = run.findings.length === 0;
  find("#findings")
    .append(
      ...run.findings.map(
        (finding, i) => make(
          "details",
          {open: i === 0},
          make(
            "summary",
            {},
            badge(finding.kind, finding.isWarning ? "warn" : "bad"),
            make("b", {title: finding.file}, withLine(baseName(finding.file), finding.line)),
            make("span", {}, finding.message),
            finding.count > 1 && make("span", {className: "soft"}, plural(finding.count, "time")),
          ),
          make("pre", {}, finding.report),
        ),
      ),
    );
}

showSummary();
showFindings();
if (ops.length > 0) {
  const hostsGaps = "Gaps are the host's own work, such as running Python or compiling kernels.";
  const followers = [showTimeline("#timeline", run.lanes, hostsGaps), showCores()];
  if (cardRows.length > 0) {
    showCardTime();
    followers.push(showTimeline("#card-timeline", run.card.lanes, "Gaps are for dispatch, which a trace shortens."));
  }
  showOps(chosen => followers.forEach(follow => follow(chosen)));
} else {
  for (const id of ["#ops", "#timeline", "#cores"]) find(id).hidden = true;
}
for (const id of ["#card", "#card-timeline"]) find(id).hidden = cardRows.length === 0;
showChanges();
showRoofline();
showMemory();
find("nav").append(
  ...[...document.querySelectorAll("section:not([hidden])")].map(
    section => make("a", {href: `#${section.id}`}, section.querySelector("h2").textContent),
  ),
);
