// Each column of pixels shows how its stretch of time was shared among the ops, so any number of launches reads well.

function showTimeline(section, givenLanes, note) {
  const AXIS = 20, TITLE = 20, BARS = 44, LEVELS = 26, GAP = 3;

  // Triples whose times are differences become a list of objects.
  function unpack(numbers, timeAt, itemOf) {
    const items = [];
    for (let i = 0, time = 0; i < numbers.length; i += 3) {
      time += numbers[i + timeAt];
      items.push(itemOf(time, numbers[i], numbers[i + 1], numbers[i + 2]));
    }
    return items;
  }

  let height = AXIS;
  const lanes = givenLanes.filter(lane => lane.bars.length > 0).map(lane => {
    const bars = unpack(lane.bars, 1, (time, op, _, length) => ({time, end: time + length, op}));
    const levels = unpack(lane.levels, 0, (time, _, dram, l1) => ({time, dram, l1}));
    const memories = ["dram", "l1"].filter(memory => lane[memory]?.bytes > 0);
    const top = height + TITLE;
    height = top + BARS + memories.length * (GAP + LEVELS) + 4;
    return {...lane, bars, levels, memories, top};
  });
  const begin = lanes.reduce((time, lane) => Math.min(time, lane.bars[0].time), Infinity);
  const end = Math.max(
    most(lanes, lane => lane.bars.at(-1).end),
    begin + 1000,
  );
  const colours = ops.map(op => colourOf(op.name));
  const canvas = make("canvas", {
    tabIndex: 0,
    role: "img",
    ariaLabel: "Launches and memory over time",
    style: {height: `${height}px`},
  });
  const pen = canvas.getContext("2d");
  let from = begin, span = end - begin, width = 1, chosen = null, paint = {}, isQueued = false;
  const xOf = time => ((time - from) / span) * width;
  const timeAt = x => from + (x / width) * span;

  // The last item that begins by then, or else the first.
  function indexAt(items, time) {
    let low = 0;
    for (let high = items.length; high - low > 1;) {
      const middle = (low + high) >> 1;
      if (items[middle].time <= time)
        low = middle;
      else
        high = middle;
    }
    return low;
  }

  function write(text, x, y, colour) {
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
  }

  function drawAxis() {
    const rough = (span / width) * 110, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
    const [unit, name] = end >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
    const digits = Math.max(0, -Math.floor(Math.log10(step / unit) + 1e-9));
    for (let time = Math.ceil(from / step) * step; time < from + span; time += step) {
      pen.fillStyle = paint.rule;
      pen.fillRect(Math.round(xOf(time)), 0, 1, height);
      const label = `${(time / unit).toFixed(digits)} ${name}`;
      if (xOf(time) + 4 + pen.measureText(label).width < width) write(label, xOf(time) + 4, 8, paint.soft);
    }
  }

  function drawBars({bars, faulty, top}) {
    // A second set of colours, drawn faintly, is for the ops that are not chosen.
    const cover = new Float32Array(width * 2 * COLOURS), wide = [];
    for (let i = indexAt(bars, from); i < bars.length && bars[i].time < from + span; ++i) {
      const bar = bars[i], left = Math.max(xOf(bar.time), 0), right = Math.min(xOf(bar.end), width);
      const slot = colours[bar.op] + (chosen && !chosen.has(bar.op) ? COLOURS : 0);
      if (right - left >= 5) wide.push({left, right, name: ops[bar.op].name});
      for (let x = Math.floor(left); x < right; ++x)
        cover[x * 2 * COLOURS + slot] += Math.min(right, x + 1) - Math.max(left, x);
    }
    const useSlot = slot => {
      pen.fillStyle = paint[`c${slot % COLOURS}`];
      pen.globalAlpha = slot < COLOURS ? 1 : 0.2;
    };
    for (let x = 0; x < width; ++x) {
      for (let slot = 0, y = top + BARS; slot < 2 * COLOURS; ++slot) {
        const share = cover[x * 2 * COLOURS + slot];
        if (share === 0) continue;
        // However brief, a launch can be seen.
        const tall = Math.min(y === top + BARS ? Math.max(share * BARS, 2) : share * BARS, y - top);
        useSlot(slot);
        pen.fillRect(x, (y -= tall), 1, tall);
      }
    }
    pen.globalAlpha = 1;
    for (const {left, right, name} of wide) {
      pen.clearRect(right - 0.5, top, 0.5, BARS);
      if (pen.measureText(name).width + 10 < right - left) write(name, left + 5, top + BARS / 2, "#0c0f14");
    }
    pen.fillStyle = paint.bad;
    for (const i of faulty) pen.fillRect(xOf(bars[i].time) - 2, top - 4, xOf(bars[i].end) - xOf(bars[i].time) + 2, 4);
  }

  function drawLevels(lane, memory, top) {
    const {levels} = lane;
    pen.fillStyle = paint.accent;
    pen.globalAlpha = 0.25;
    for (let x = 0, i = indexAt(levels, from); x < width; ++x) {
      let bytes = levels[i].time <= timeAt(x) ? levels[i][memory] : 0;
      for (; i + 1 < levels.length && levels[i + 1].time < timeAt(x + 1); ++i)
        bytes = Math.max(bytes, levels[i + 1][memory]);
      const tall = (bytes / lane[memory].bytes) * LEVELS;
      pen.fillRect(x, top + LEVELS - tall, 1, tall);
    }
    pen.globalAlpha = 1;
    write(`${memory.toUpperCase()} in use`, 6, top + LEVELS / 2, paint.text);
  }

  const topOfLevels = (lane, i) => lane.top + BARS + GAP + i * (GAP + LEVELS);

  function draw() {
    isQueued = false;
    width = Math.max(1, canvas.clientWidth);
    const ratio = Math.min(devicePixelRatio, 16000 / height);
    Object.assign(canvas, {width: width * ratio, height: height * ratio});
    const style = getComputedStyle(canvas);
    const names = ["text", "soft", "rule", "accent", "bad", ...Array.from({length: COLOURS}, (_, i) => `c${i}`)];
    paint = Object.fromEntries(names.map(name => [name, style.getPropertyValue(`--${name}`)]));
    pen.scale(ratio, ratio);
    Object.assign(pen, {font: `11px ${style.fontFamily}`, textBaseline: "middle"});
    drawAxis();
    for (const lane of lanes) {
      write(lane.name, 0, lane.top - TITLE / 2 - 1, paint.text);
      drawBars(lane);
      lane.memories.forEach((memory, i) => drawLevels(lane, memory, topOfLevels(lane, i)));
    }
  }

  function view(newFrom, newSpan) {
    span = newSpan;
    from = Math.max(begin, Math.min(newFrom, end - span));
    if (!isQueued) requestAnimationFrame(draw);
    isQueued = true;
  }

  function zoom(factor, x = width / 2) {
    const newSpan = Math.max(1000, Math.min(span * factor, end - begin));
    view(timeAt(x) - (x / width) * newSpan, newSpan);
  }

  function tipAt(x, y) {
    const lane = lanes.findLast(one => one.top <= y), time = timeAt(x);
    if (!lane) return null;
    if (y > lane.top + BARS) {
      const memory = lane.memories.find((_, i) => y < topOfLevels(lane, i) + LEVELS);
      const level = lane.levels[indexAt(lane.levels, time)];
      return (memory && [
        `${showBytes(level.time <= time ? level[memory] : 0)} of each ${memory === "l1" ? "core's L1" : "DRAM bank"}`,
      ]);
    }
    const i = indexAt(lane.bars, time), distance = bar => Math.max(bar.time - time, time - bar.end, 0);
    const [bar] = lane.bars.slice(i, i + 2).sort((a, b) => distance(a) - distance(b));
    const op = ops[bar.op];
    return (distance(bar) < (4 * span) / width && [
      op.name,
      `${showTime(bar.end - bar.time)}, at ${showTime(bar.time)}`,
      op.shapes,
      longPlace(op.line),
      sourceText(op.line),
    ]);
  }

  let grabbed = null;
  canvas.onpointerdown = event => {
    grabbed = timeAt(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = canvas.onpointercancel = () => {
    grabbed = null;
  };
  canvas.onpointermove = event => {
    if (grabbed !== null) view(from + grabbed - timeAt(event.offsetX), span);
    showTip(event, grabbed === null && tipAt(event.offsetX, event.offsetY));
  };
  canvas.onpointerleave = event => showTip(event, null);
  canvas.ondblclick = event => zoom(1 / 4, event.offsetX);
  // A plain wheel is left to scroll the page.
  canvas.addEventListener(
    "wheel",
    event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(Math.exp(Math.max(-40, Math.min(event.deltaY, 40)) / 100), event.offsetX);
    },
    {passive: false},
  );
  const keys = {
    "+": () => zoom(1 / 2),
    "=": () => zoom(1 / 2),
    "-": () => zoom(2),
    ArrowLeft: () => view(from - span / 5, span),
    ArrowRight: () => view(from + span / 5, span),
  };
  canvas.onkeydown = event => {
    keys[event.key]?.();
  };

  const button = (text, ariaLabel, onclick) => make("button", {ariaLabel, onclick}, text);
  find(`${section} .bar`)
    .append(
      make("span", {className: "soft"}, "Double-click or Ctrl-scroll to zoom, drag to move"),
      make(
        "span",
        {className: "choices"},
        button("+", "Zoom in", keys["+"]),
        button("−", "Zoom out", keys["-"]),
        button("All", "Show all", () => view(begin, end - begin)),
      ),
    );
  const legend = [...colouredNames, ...(colours.includes(COLOURS - 1) ? ["others"] : [])];
  find(section).append(
    canvas,
    make(
      "div",
      {className: "legend"},
      legend.map((name, colour) => make("span", {}, swatch(colour), name)),
    ),
    aside(note),
  );
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  return picked => {
    chosen = picked;
    draw();
  };
}
