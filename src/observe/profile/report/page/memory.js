// L1 and DRAM at their peaks: addresses from left to right, and a row for each set of banks that hold the same.

function showMemory() {
  const lanes = run.lanes.filter(lane => lane.mesh && lane.l1.bytes + lane.dram.bytes > 0);
  find("#memory").hidden = lanes.length === 0;
  if (lanes.length === 0) return;

  function nameOf(block) {
    if (block.kind === "cb") return `CB ${block.indices.join(", ")}`;
    return block.kind === "tensor" && "writer" in block ? `${run.names[block.writer]} output` : block.kind;
  }

  // Banks that hold nothing have no row.
  function rowsOf(map) {
    const partial = map.blocks.filter(block => block.banks).map(block => new Set(block.banks));
    const isHeld = bank => partial.length < map.blocks.length || partial.some(banks => banks.has(bank));
    const banks = Array.from({length: map.banks}, (_, bank) => bank).filter(isHeld);
    return [...groupBy(banks, bank => partial.map(held => Number(held.has(bank))).join("")).values()];
  }

  // The neighbouring rows that a block is in.
  function runsOf(block, rows) {
    const runs = [];
    rows.forEach(([bank], row) => {
      if (block.banks && !block.banks.includes(bank)) return;
      if (runs.at(-1)?.end === row)
        ++runs.at(-1).end;
      else
        runs.push({first: row, end: row + 1});
    });
    return runs;
  }

  // Stretches of addresses, each with its share of the width. Long empty ones are cut short, or little else would show.
  function stretchesOf(map) {
    let at = map.blocks.reduce((lowest, block) => Math.min(lowest, block.address), map.reserved);
    const stretches = [{from: 0, to: at, kind: "reserved"}];
    for (const {address, bytes} of [...map.blocks].sort((a, b) => a.address - b.address)) {
      if (address > at) stretches.push({from: at, to: address, kind: "free"});
      if (address + bytes <= at) continue;
      if (stretches.at(-1)?.kind !== "used") stretches.push({from: address, kind: "used"});
      at = stretches.at(-1).to = address + bytes;
    }
    if (at < map.size) stretches.push({from: at, to: map.size, kind: "free"});
    const longest = sum(stretches, one => (one.kind === "used" ? one.to - one.from : 0)) / 8;
    const weightOf = one => (one.kind === "used" ? one.to - one.from : Math.min(one.to - one.from, longest));
    const total = sum(stretches, weightOf);
    let left = 0;
    return stretches.map(one => {
      const width = (100 * weightOf(one)) / total;
      return {...one, width, left: (left += width) - width, isCut: weightOf(one) < one.to - one.from};
    });
  }

  function picture(map, unit, bankName, parts) {
    const stretches = stretchesOf(map), rows = rowsOf(map);
    const rowHeight = Math.max(72 / rows.length, rows.length > 16 ? 14 : 28), height = rows.length * rowHeight;
    const down = (first, end) => ({top: `${first * rowHeight}px`, height: `${(end - first) * rowHeight}px`});
    const box = make("div", {className: "banks", style: {height: `${height}px`}});
    const across = (left, width) => ({left: `${left}%`, width: `${width}%`});
    let labelled = -Infinity;
    for (const {from, to, kind, left, width, isCut} of stretches) {
      if (kind !== "used") {
        const text = `${showBytes(to - from)}\n${
          kind === "reserved" ? "firmware" :
            map.leftOut > 0   ? "other" :
                                "free"}`;
        box.append(
          make(
            "div",
            {className: `gap ${kind} ${isCut ? "cut" : ""}`, title: text, style: across(left, width)},
            width > 6 && text,
          ),
        );
      }
      if (left - labelled > 8 && left < 93) {
        box.append(make("div", {className: "address", style: {left: `${(labelled = left)}%`}}, showAddress(from)));
      }
    }
    const used = stretches.filter(one => one.kind === "used");
    for (const block of map.blocks) {
      const stretch = used.findLast(one => one.from <= block.address) ?? used[0];
      const scale = stretch.width / (stretch.to - stretch.from), width = block.bytes * scale;
      const banks = plural(block.banks?.length ?? map.banks, unit);
      const tip = () =>
        [nameOf(block),
         block.what,
         `${showBytes(block.bytes)} at ${showAddress(block.address)}, in ${banks}`,
         longPlace(block.line),
         sourceText(block.line),
      ];
      parts.set(
        block,
        runsOf(block, rows).map(({first, end}) => {
          const style = {
            ...across(stretch.left + (block.address - stretch.from) * scale, width),
            ...down(first, end),
          };
          if (block.isOnBuffer) return make("div", {className: "block overlay", style});
          style.background = `color-mix(in srgb, ${cssColour(block.colour)} 80%, #fff)`;
          const isRoomy = (end - first) * rowHeight > 44 && width > 9;
          const label = isRoomy ? `${nameOf(block)}\n${block.what}\n${shortPlace(block.line)}` : nameOf(block);
          return withTip(
            make(
              "div",
              {className: width > 0.25 ? "block wide" : "block", style},
              width > (block.kind === "cb" ? 3 : 9) && make("span", {}, label),
            ),
            tip,
          );
        }),
      );
      box.append(...parts.get(block));
    }
    box.append(
      ...rows.map(
        (banks, row) => withTip(
          make(
            "div",
            {className: "bank", style: down(row, row + 1)},
            banks.length > 1 ? plural(banks.length, unit) : bankName(banks[0]),
          ),
          () => [plural(banks.length, unit), banks.map(bankName).join(", ")],
        ),
      ),
    );
    return box;
  }

  function mapOf(title, map, unit, bankName) {
    const heading = text =>
      make("div", {className: "bar"}, make("h3", {}, title), make("span", {className: "soft"}, text));
    if (map.blocks.length === 0) return make("div", {className: "map"}, heading("Nothing was allocated."));

    // Circular buffers have a colour each, and tensors one for each line and shape.
    const groups =
      [
        ...groupBy(
          map.blocks,
          block => block.kind === "cb" ? block : `${block.line} ${nameOf(block)} ${block.what}`,
        ).values(),
      ].map(blocks => ({...blocks[0], blocks, bytes: sum(blocks, block => block.bytes)}))
        .sort((a, b) => b.bytes - a.bytes);
    groups.forEach((group, i) => {
      for (const one of [group, ...group.blocks]) one.colour = Math.min(i, COLOURS - 1);
    });

    const parts = new Map();
    const light = (group, isOn) =>
      group.blocks.forEach(block => parts.get(block).forEach(part => part.classList.toggle("lit", isOn)));
    const table = makeTable(
      [
        {
          title: "Holds",
          width: "22%",
          cell: row => make(
            "span",
            {title: nameOf(row)},
            swatch(row.colour),
            nameOf(row),
            row.isOnBuffer === true && make("span", {className: "soft"}, " on a buffer"),
          ),
        },
        {title: "Shape", width: "21%", cell: row => make("span", {title: row.what}, row.what)},
        {
          title: "Count",
          width: "66px",
          isNumber: true,
          key: row => row.blocks.length,
          cell: row => showCount(row.blocks.length),
        },
        {
          title: `In a ${unit}`,
          width: "96px",
          isNumber: true,
          key: row => row.bytes,
          cell: row => showBytes(row.bytes),
        },
        {
          title: "Address",
          width: "104px",
          key: row => row.address,
          cell: row => make("code", {}, showAddress(row.address) + (row.blocks.length > 1 ? "…" : "")),
        },
        {title: "Made at", cell: row => placeCell(row.line)},
      ],
      {
        first: 8,
        sortedBy: `In a ${unit}`,
        decorate: (element, row) =>
          Object.assign(element, {onpointerenter: () => light(row, true), onpointerleave: () => light(row, false)}),
      },
    );
    const room = map.size - map.reserved;
    return make(
      "div",
      {className: "map"},
      heading(
        `${showBytes(map.bytes)} of each ${unit}'s ${showBytes(room)} (${showShare(map.bytes / room)}), at ${
          showTime(map.time)}`,
      ),
      picture(map, unit, bankName, parts),
      table.show(groups).element,
      map.leftOut > 0 && aside(`The ${showCount(map.leftOut)} smallest buffers are not drawn.`),
    );
  }

  const maps = make("div");
  function showLane(index) {
    const {l1, dram, mesh} = lanes[index];
    maps.replaceChildren(
      mapOf("L1 at its peak", l1, "core", core => `(${core % mesh.columns}, ${Math.floor(core / mesh.columns)})`),
      mapOf("DRAM at its peak", dram, "bank", bank => `bank ${bank}`),
    );
  }
  find("#memory .bar")
    .append(
      menu(
        "Device",
        lanes.map(lane => lane.name),
        showLane,
      ),
    );
  find("#memory").append(maps);
  showLane(0);
}
