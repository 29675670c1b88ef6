// Users' text reaches the page only as text nodes, attributes' values and canvas text.

const run = JSON.parse(document.getElementById("run").textContent);

const KINDS = ["write", "read", "op", "program"];
const ops = run.ops.map(([name, kind, line, shapes, count, time, longest, replayed, failed, unfinished], id) => ({
                          id,
                          name: run.names[name],
                          kind: KINDS[kind],
                          line,
                          shapes,
                          count,
                          time,
                          longest,
                          replayed,
                          failed,
                          unfinished,
                        }));

const find = selector => document.querySelector(selector);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const most = (items, value) => items.reduce((best, item) => Math.max(best, value(item)), 0);

function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  const {style = {}, ...rest} = properties;
  Object.assign(element, rest);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const child of children.flat())
    if (child !== null && child !== false) element.append(child);
  return element;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.length; ++unit) value /= step;
  return (unit === 0 || value >= 999.5 ? value.toFixed(0) : value.toPrecision(3)) + units[unit];
}
const showTime = nanoseconds => scaled(nanoseconds, 1000, [" ns", " µs", " ms", " s"]);
const showBytes = bytes => scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
const numberFormat = new Intl.NumberFormat("en-US", {maximumFractionDigits: 1});
const showCount = count => numberFormat.format(count);
const showShare = share => (share > 0 && share < 0.0005 ? "<0.1" : (100 * share).toFixed(1)) + "%";
const showAddress = address => "0x" + address.toString(16);
const plural = (count, one, many = one + "s") => `${showCount(count)} ${count === 1 ? one : many}`;

const withLine = (file, line) => (line ? `${file}:${line}` : file);
const baseName = file => file.slice(file.lastIndexOf("/") + 1);
const longPlace = id => (id === null ? "" : withLine(run.lines[id].file, run.lines[id].line));
const shortPlace = id => (id === null ? "" : withLine(baseName(run.lines[id].file), run.lines[id].line));
const sourceText = id => (id === null ? "" : run.lines[id].text);

function placeCell(id) {
  return make(
    "span",
    {title: `${longPlace(id)}\n${sourceText(id)}`.trim()},
    shortPlace(id),
    make("code", {className: "soft"}, sourceText(id)),
  );
}

// The names that took longest have a colour each, and the rest share the last.
const COLOURS = 9;
const colouredNames = [...groupBy(ops, op => op.name)]
                        .map(([name, group]) => [name, sum(group, op => op.time)])
                        .sort((a, b) => b[1] - a[1])
                        .slice(0, COLOURS - 1)
                        .map(([name]) => name);
const colourOf = name => (colouredNames.indexOf(name) + COLOURS) % COLOURS;
const cssColour = colour => `var(--c${colour})`;
const swatch = colour => make("span", {className: "swatch", style: {background: cssColour(colour)}});
const badge = (text, tone = "") => make("span", {className: `badge ${tone}`}, text);
const aside = text => make("p", {className: "aside"}, text);

function shareBar(share, colour) {
  return make(
    "div",
    {className: "share"},
    make("span", {}, showShare(share)),
    make(
      "div",
      {className: "track"},
      make("div", {style: {width: `${100 * share}%`, background: cssColour(colour)}}),
    ),
  );
}

function showTip(event, lines) {
  const tip = find("#tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.filter(Boolean).map(line => make("div", {}, line)));
  tip.style.left = tip.style.top = "0";
  const {offsetWidth: width, offsetHeight: height} = tip;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - width - 20))}px`;
  tip.style.top = `${event.clientY + (event.clientY + height + 24 > innerHeight ? -height - 10 : 16)}px`;
}

function withTip(element, lines) {
  element.onpointermove = event => showTip(event, lines());
  element.onpointerleave = event => showTip(event, null);
  return element;
}

function menu(label, options, choose) {
  const onchange = event => choose(event.target.selectedIndex);
  return make(
    "select",
    {ariaLabel: label, hidden: options.length < 2, onchange},
    options.map(text => make("option", {}, text)),
  );
}

// A column has a title, a width, `cell(row)`, and perhaps `isNumber` and a `key(row)` to sort by.
function makeTable(columns, {first, sortedBy = null, decorate = () => {}}) {
  let rows = [], shown = first, isReversed = false;
  const body = make("tbody");
  const more = make("button", {
    className: "more",
    onclick: () => {
      shown += 100;
      draw();
    },
  });
  const classOf = column => (column.isNumber ? "number" : (column.className ?? ""));
  const heads = columns.map(
    column => make(
      "th",
      {className: classOf(column), style: {width: column.width ?? "auto"}},
      column.key ? make("button", {onclick: () => sortBy(column)}, column.title) : column.title,
    ),
  );

  function sortBy(column) {
    isReversed = sortedBy === column.title && !isReversed;
    sortedBy = column.title;
    draw();
  }

  function draw() {
    columns.forEach((column, i) => {
      const descends = Boolean(column.isNumber) !== isReversed;
      heads[i].ariaSort = column.title !== sortedBy ? null : descends ? "descending" : "ascending";
      if (column.title === sortedBy) {
        const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
        rows.sort((a, b) => order(column.key(a), column.key(b)) * (descends ? -1 : 1));
      }
    });
    body.replaceChildren(
      ...rows.slice(0, shown).map(row => {
        const element = make(
          "tr",
          {},
          columns.map(column => make("td", {className: classOf(column)}, column.cell(row))),
        );
        decorate(element, row);
        return element;
      }),
    );
    more.hidden = shown >= rows.length;
    more.textContent = `Show more (${showCount(rows.length - shown)} left)`;
  }

  const table = make("table", {}, make("thead", {}, make("tr", {}, heads)), body);
  return {
    element: make("div", {}, make("div", {className: "scroll"}, table), more),
    show(given) {
      rows = given;
      shown = first;
      draw();
      return this;
    },
  };
}
