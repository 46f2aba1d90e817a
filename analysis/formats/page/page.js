"use strict";
// Text from the report reaches the page only as text nodes, never as markup.

const report = JSON.parse(document.getElementById("report").textContent);
const byId = (id) => document.getElementById(id);
const MOST_ROWS = 1000;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
// The parser knows the namespace, so the page need not hold an address.
const svgNamespace = new DOMParser().parseFromString("<svg>", "text/html").body.firstChild
  .namespaceURI;
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(svgNamespace, tag), attributes, children);

function addSection(id, children) {
  fill(byId(id), {}, children).hidden = !children.flat().some(Boolean);
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(keyOf(row))) groups.set(keyOf(row), []);
    groups.get(keyOf(row)).push(row);
  }
  return groups;
}

// Words

const number = (value) => value.toLocaleString("en-US");
const counted = (count, one, many = one + "s") => `${number(count)} ${count === 1 ? one : many}`;
const percent = (fraction) => `${Math.round(100 * fraction)}%`;
const volume = (dim) => dim[0] * dim[1] * dim[2];
const shape = (dim) => dim.slice(0, dim[2] > 1 ? 3 : dim[1] > 1 ? 2 : 1).join("×");
const brief = (name) => (name.length > 100 ? name.slice(0, 99) + "…" : name);

function inUnits(value, step, units) {
  let unit = 0;
  for (; unit < units.length - 1 && value >= step; unit++) value /= step;
  return `${+value.toFixed(value < 100 ? 1 : 0)} ${units[unit]}`;
}
const duration = (ns) => inUnits(ns, 1000, ["ns", "µs", "ms", "s"]);
const bytes = (count) => inUnits(count, 1024, ["B", "KiB", "MiB", "GiB"]);

function who(row) {
  if (row.ranks && row.ranks.length <= 60)
    return `${row.stands_out ? "only " : ""}rank${/[,-]/.test(row.ranks) ? "s" : ""} ${row.ranks}`;
  const all = report.processes.length;
  return all > 1 ? `${row.process_count} of ${all} processes` : "";
}

// Time

// From the top down. The report of a huge job does not divide a bin's idle time.
function idleBars(piece, place, length) {
  let y = 0;
  return (piece.idle_by_cause ?? []).map((ns, i) => {
    const cause = report.account.causes[i];
    y += ns / length;
    return ns > 0 && cause &&
      svg("rect", { class: `idle-${cause.name}`, ...place, y: y - ns / length, height: ns / length });
  }).filter(Boolean);
}

function idleKey(timelines) {
  const bins = timelines.flatMap((gpu) => gpu.bins ?? []);
  return report.account.causes.map((cause, i) => bins.some((bin) => bin.idle_by_cause?.[i]) &&
    html("span", { class: `key idle-${cause.name}` }, cause.words));
}

// Each piece is as wide as its time, and is filled from below by its busy share.
function strip(pieces, start, span, label) {
  const drawn = [];
  for (const piece of pieces) {
    const length = (piece.busy_ns ?? 0) + (piece.idle_ns ?? 0);
    if (!length) continue;
    const share = (piece.busy_ns ?? 0) / length;
    const place = { x: (1000 * start) / span, width: (1000 * length) / span };
    drawn.push(svg("g", {},
      svg("title", {}, `${duration(start)} to ${duration(start + length)}: ${percent(share)} busy`),
      svg("rect", { class: "idle", ...place, y: 0, height: 1 }),
      idleBars(piece, place, length),
      svg("rect", { class: "busy", ...place, y: 1 - share, height: share })));
    start += length;
  }
  return stretched(label, drawn);
}

const stretched = (label, shapes) => svg("svg",
  { viewBox: "0 0 1000 1", preserveAspectRatio: "none", role: "img", "aria-label": label }, shapes);
const isRough = (kernel) => kernel.graph_gpu_ns != null || kernel.gpu_ns_is_rough;
const busyWords = (row, whole = row.wall_ns) =>
  `${percent(row.busy_ns / (whole || 1))} of ${duration(whole)}`;

function timeline(gpu, span) {
  const title = `busy: ${gpu.busy}\nidle: ${gpu.idle}`;
  return [
    html("span", { title }, gpu.label),
    strip(gpu.bins ?? [gpu], gpu.start_ns ?? 0, span, `${gpu.label}, busy and idle over time`),
    html("span", { title }, busyWords(gpu, gpu.steady_ns)),
    gpu.counters && html("small", { class: "below" }, `whole device: ${gpu.counters}`),
  ];
}

function showTime() {
  const { account } = report;
  if (!account) return;
  const { timelines } = account;
  const span = Math.max(1, ...timelines.map((gpu) => (gpu.start_ns ?? 0) + gpu.wall_ns));
  const remarks = [
    account.coverage,
    timelines.length < account.gpus &&
      `of ${number(account.gpus)} GPUs, the ${timelines.length} least and most busy are drawn`,
    "time runs from each process's first GPU work",
  ];
  addSection("time", [html("div", { class: "card" },
    html("h2", {}, account.headline),
    account.outlook && html("p", {}, html("strong", {}, account.outlook)),
    html("div", { id: "step" }),
    html("p", {}, `busy: ${account.busy}`),
    html("p", {}, `idle: ${account.idle}`),
    account.host && html("p", {}, `the host's own code: ${account.host}`),
    account.arithmetic && html("p", {}, account.arithmetic),
    account.steps && html("p", {}, account.steps),
    html("div", { class: "strips" },
      html("small", { class: "axis" },
        [0, 0.25, 0.5, 0.75, 1].map((part) => html("span", {}, part ? duration(part * span) : "0"))),
      html("span", { class: "faint" }, "busy"),
      timelines.map((gpu) => timeline(gpu, span))),
    html("p", { class: "keys" }, html("span", { class: "key busy" }, "busy"), idleKey(timelines)),
    html("p", {}, html("small", {}, remarks.filter(Boolean).join("; "))))]);
}

function showMemory() {
  const rows = report.account?.memory ?? [];
  const span = Math.max(1, ...rows.map((row) => row.steps.reduce((sum, [ns]) => sum + ns, 0)));
  const bars = (row, start = 0) => row.steps.map(([ns, held]) => {
    const [from, height] = [start, held / rows[0].most];
    start += ns;
    return svg("rect",
      { class: "busy", x: (1000 * from) / span, width: (1000 * ns) / span, y: 1 - height, height },
      svg("title", {}, `${duration(from)} to ${duration(start)}: ${bytes(held)}`));
  });
  addSection("memory", [rows.length > 0 && html("div", { class: "card strips" }, rows.map((row) => [
    html("span", {}, row.label),
    stretched(`${row.label}, memory over time`, bars(row)),
    html("span", {}, `up to ${bytes(row.most)}`),
  ]))]);
}

function showRanges() {
  const ranges = report.time?.ranges ?? [];
  const width = (ns) => (1000 * ns) / (ranges[0].wall_ns || 1);
  const row = (range) => [
    html("code", {}, range.name),
    stretched("Busy and idle time", [
      svg("rect", { class: "idle", width: width(range.wall_ns), height: 1 }),
      svg("rect", { class: "busy", width: width(range.busy_ns), height: 1 }),
    ]),
    html("span", {}, `busy for ${busyWords(range)}`),
  ];
  addSection("ranges", [ranges.length > 0 && html("div", { class: "card strips" }, ranges.map(row))]);
}

function showGraphs() {
  const times = (graph) => graph.gpu_ns == null || !graph.launches ? "not timed"
    : `${duration(graph.gpu_ns / graph.launches)} each and ${duration(graph.gpu_ns)} in all`;
  const lines = report.graphs.map((graph) =>
    html("p", {}, html("b", {}, `graph ${graph.id}`), graph.program && ` of ${graph.program}`,
      `: ${counted(graph.kernels ?? 0, "kernel")}, ` +
      `${counted(graph.launches ?? 0, "launch", "launches")}, ${times(graph)}`));
  addSection("graphs", [lines.length > 0 && html("div", { class: "card scroll" }, lines)]);
}

// Totals and processes

function showTotals() {
  const distinct = (key) => [...groupBy(report.processes, (p) => p[key]).keys()].filter(Boolean);
  const some = (key) => {
    const values = distinct(key);
    return values.length > 1 ? counted(values.length, key) : values[0] && `${key} ${values[0]}`;
  };
  const devices = report.devices.map((device) => device.name);
  byId("where").textContent = [some("program"), some("job"), some("host"), ...devices]
    .filter(Boolean)
    .join(" · ");
  const tile = (value, label, tone = "") =>
    html("div", { class: `card ${tone}` }, html("b", {}, value), label);
  const counted = (count, one, many, tone) => tile(number(count), count === 1 ? one : many, count ? tone : "");
  const severities = ["error", "warning", "note"].map((severity) =>
    counted(report.totals[severity], severity, `${severity}s`, severity));
  const blocked = Object.values(report.syncs).reduce((sum, s) => sum + (s.blocked_ns ?? 0), 0);
  addSection("totals", [
    severities,
    counted(report.launches, "launch", "launches"),
    counted(report.totals.kernels, "kernel", "kernels"),
    counted(report.processes.length, "process", "processes"),
    tile(duration(blocked), "host blocked"),
  ]);
}

function showProcesses() {
  const odd = report.processes.filter((process) => !process.complete || process.differences.length);
  odd.sort((a, b) => !a.differences.length - !b.differences.length || a.rank - b.rank);
  const line = (process) =>
    html("p", {},
      html("b", {}, process.rank == null ? process.program : `rank ${process.rank}`),
      html("span", { class: "faint" }, ` ${process.host}, pid ${process.pid} `),
      [process.complete ? "" : "incomplete: killed, or still running", ...process.differences]
        .filter(Boolean).join("; "));
  const lines = odd.slice(0, 10).map(line);
  if (odd.length > 10)
    lines.push(html("details", {}, html("summary", {}, `${odd.length - 10} more`),
      odd.slice(10).map(line)));
  if (report.missing_ranks) lines.push(html("p", {}, `No report from rank ${report.missing_ranks}`));
  addSection("processes", [lines.length > 0 && html("div", { class: "card" }, lines)]);
}

// Findings

const kernelKey = (symbol, name) => symbol ?? name;
const findingsOf = groupBy(report.findings, (f) => kernelKey(f.symbol, f.kernel));

function kernelLink(finding) {
  const onclick = () => {
    const key = kernelKey(finding.symbol, finding.kernel);
    const kernel = report.kernels.find((one) => kernelKey(one.symbol, one.name) === key);
    if (!kernel) return;
    chooseKernel(kernel);
    byId("kernel").scrollIntoView({ block: "nearest" });
  };
  const launch = finding.grid && finding.block &&
    ` <<<${shape(finding.grid)}, ${shape(finding.block)}>>>`;
  return html("button", { onclick, title: finding.kernel },
    html("code", {}, brief(finding.kernel), launch));
}

function suspectWords(one) {
  return [
    `stream ${one.stream}: ${one.kernel} <<<(${one.grid}), (${one.block})>>>`,
    one.site?.place && `at ${one.site.place}`,
    one.launches > 1 && `${one.launches} launches`,
    one.in_graph && "in a graph",
    one.arguments && `with ${one.arguments}`,
  ].filter(Boolean).join(", ");
}

function excerpt({ excerpt: index, role }) {
  const { file, line, first, lines, remark } = report.excerpts[index];
  // Deep code would otherwise start far to the right.
  const indent = Math.min(...(lines ?? []).map((text) => text.search(/\S/)).filter((at) => at >= 0));
  const row = (text, i) =>
    html(first + i === line ? "mark" : "span", { "data-line": first + i }, text.slice(indent), "\n");
  return html("figure", {},
    html("figcaption", {}, html("code", {}, `${file}:${line}`), ` ${role}`,
      remark && html("em", {}, ` (${lines ? "" : "not shown: "}${remark})`)),
    lines && html("pre", {}, lines.map(row)));
}

function findingCard(finding) {
  const site = finding.site ?? {};
  const part = (label, words) =>
    words && html("p", {}, html("span", { class: "faint" }, label), words);
  const stake = [
    !finding.stands_out && who(finding),
    counted(finding.count, "time"),
    !report.time && finding.time_ns && `about ${duration(finding.time_ns)} at stake`,
  ];
  const call = finding.names_call && (site.written_as ?? site.call);
  const place = finding.has_two_places
    ? `before ${finding.to.place}, since the call at ${finding.from.place}` : site.place;
  return html("article", { class: `card finding ${finding.severity}` },
    html("div", { class: "title" },
      html("span", { class: "tone" }, finding.severity),
      html("b", {}, finding.rule),
      finding.kernel ? kernelLink(finding) : call && html("code", {}, call),
      place && html("code", {}, place),
      finding.stands_out && html("span", { class: "odd" }, who(finding)),
      html("span", { class: "stake" }, stake.filter(Boolean).join(" · "))),
    part("", finding.message),
    part("cost: ", finding.cost),
    part("fix: ", finding.fix),
    part("gain: ", finding.gain && html("strong", {}, finding.gain)),
    (finding.suspects ?? []).map((one) => part("suspect: ", suspectWords(one))),
    (finding.places ?? []).map((one) =>
      part("", [one.words, one.site?.place].filter(Boolean).join(", at "))),
    part("region: ", site.range),
    part("no source line: ", !site.python_file && site.unresolved),
    finding.sources.length > 0 && html("div", { class: "sources" }, finding.sources.map(excerpt)));
}

function showFindings() {
  const notes = report.findings.filter((finding) => finding.severity === "note");
  const grave = report.findings.filter((finding) => finding.severity !== "note");
  const seen = report.launches || report.graph_launches;
  addSection("findings", [
    grave.map(findingCard),
    !grave.length && html("p", {}, seen ? "No errors or warnings." : "No launch was seen."),
    notes.length > 0 &&
      html("details", {}, html("summary", {}, counted(notes.length, "note")),
        notes.slice(0, MOST_ROWS).map(findingCard)),
  ]);
}

// Kernels

const usual = (kernel) => kernel.configurations[0] ?? {};
const findingsAbout = (kernel) => findingsOf.get(kernelKey(kernel.symbol, kernel.name)) ?? [];
const sharedOf = (kernel, configuration) =>
  (kernel.static_shared_bytes ?? 0) + (configuration.dynamic_shared_bytes ?? 0);

const COLUMNS = [
  { heading: "Kernel", value: (k) => k.name, words: (name) => name },
  { heading: "Launches", value: (k) => k.launches + (k.graph_launches ?? 0), words: number },
  { heading: "Blocks", value: (k) => usual(k).max_blocks, words: number },
  {
    heading: "Block",
    value: (k) => usual(k).block && volume(usual(k).block),
    words: (_, k) => shape(usual(k).block) + (k.configurations.length > 1 ? " +" : ""),
  },
  { heading: "Registers", value: (k) => k.registers, words: number },
  { heading: "Shared", value: (k) => sharedOf(k, usual(k)), words: bytes },
  { heading: "Local", value: (k) => k.local_bytes, words: bytes },
  { heading: "Occupancy", value: (k) => usual(k).occupancy, words: percent },
  { heading: "Limiter", value: (k) => usual(k).limiter, words: (limiter) => limiter },
  {
    heading: "Time",
    value: (k) => (k.graph_gpu_ns == null ? k.gpu_ns : k.graph_gpu_ns + (k.gpu_ns ?? 0)),
    words: (ns, k) => (isRough(k) ? "~" : "") + duration(ns),
  },
  { heading: "Share", value: (k) => k.gpu_share, words: percent },
];
const view = { column: null, descending: false, chosen: null };

function inViewOrder(a, b) {
  const [x, y] = [view.column.value(a), view.column.value(b)];
  if (x == null || y == null) return (x == null) - (y == null);
  return ((x > y) - (x < y)) * (view.descending ? -1 : 1);
}

function passesFilter(kernel) {
  const text = [kernel.name, kernel.symbol, kernel.owner, usual(kernel).limiter, kernel.site?.place,
    ...findingsAbout(kernel).map((finding) => finding.rule)].join("\n").toLowerCase();
  return byId("filter").value.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

function kernelRow(kernel) {
  const cells = COLUMNS.map((column) => {
    const value = column.value(kernel);
    return html("td", {}, value == null ? "–" : column.words(value, kernel));
  });
  const severity = findingsAbout(kernel)[0]?.severity ?? "note";
  if (severity !== "note") cells[0].className = `tone ${severity}`;
  const row = html("tr", {
    class: kernel === view.chosen ? "chosen" : "",
    tabindex: 0,
    onclick: () => chooseKernel(kernel),
    onkeydown: (event) => event.key === "Enter" && chooseKernel(kernel),
  }, cells);
  return Object.assign(row, { kernel });
}

function showRows() {
  const kernels = report.kernels.filter(passesFilter);
  if (view.column) kernels.sort(inViewOrder);
  const rows = kernels.slice(0, MOST_ROWS).map(kernelRow);
  document.querySelector("tbody").replaceChildren(...rows);
  byId("shown").textContent = `${rows.length} of ${report.totals.kernels}` +
    (report.kernels.length < report.totals.kernels
      ? `; this page holds only the busiest ${report.kernels.length}` : "") +
    (kernels.some(isRough)
      ? "; ~ is rough: modelled inside graphs, or from launches of under 5 us" : "");
}

function sortBy(column, heading) {
  view.descending = view.column === column ? !view.descending : column !== COLUMNS[0];
  view.column = column;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
  showRows();
}

function plot(title, curves, curve, ticks, words) {
  const [left, right, top, bottom] = [40, 365, 22, 132];
  const x = (value) => left + ((right - left) * value) / curve.last;
  const y = (warps) => bottom - ((bottom - top) * warps) / curves.max_warps;
  const path = curve.steps.map(([from, warps], i) =>
    i ? `H${x(from)}V${y(warps)}` : `M${x(from)} ${y(warps)}`);
  const [px, py] = [x(curve.present), y(curves.warps)];
  const leftwards = px > (left + right) / 2;
  return svg("svg", { viewBox: "0 0 385 168", role: "img", "aria-label": `Occupancy by ${title}` },
    [0, 0.25, 0.5, 0.75, 1].map((part) => {
      const level = y(part * curves.max_warps);
      return [
        svg("line", { class: "grid", x1: left, x2: right, y1: level, y2: level }),
        svg("text", { x: left - 6, y: level + 4, "text-anchor": "end" }, percent(part)),
      ];
    }),
    ticks.filter((tick) => tick <= curve.last).map((tick) =>
      svg("text", { x: x(tick), y: bottom + 15, "text-anchor": "middle" }, words(tick))),
    svg("text", { x: (left + right) / 2, y: bottom + 32, "text-anchor": "middle" }, title),
    svg("path", { class: "curve", d: `${path.join("")}H${right}` }),
    svg("circle", { class: "present", cx: px, cy: py, r: 5.5 }),
    svg("text", {
      class: "strong halo", x: px + (leftwards ? -8 : 8), y: py - 8,
      "text-anchor": leftwards ? "end" : "start",
    }, `${words(curve.present)}: ${percent(curves.warps / curves.max_warps)}`));
}

function plots({ curves } = {}) {
  if (!curves) return [html("p", { class: "faint" }, view.chosen.owner
    ? "A library chooses this kernel's block and registers." : "There is no occupancy model for this one.")];
  const kib = [0, 48, 96, 144, 192].map((size) => size * 1024);
  return [
    plot("threads a block", curves, curves.block, [0, 256, 512, 768, 1024], String),
    plot("registers a thread", curves, curves.registers, [0, 64, 128, 192, 255], String),
    plot("shared memory a block", curves, curves.shared, kib, bytes),
  ];
}

function chooseKernel(kernel) {
  view.chosen = kernel;
  for (const row of document.querySelectorAll("tbody tr"))
    row.classList.toggle("chosen", row.kernel === kernel);
  const pictures = html("div", { class: "plots" }, plots(kernel.configurations[0]));
  const onchange = ({ target }) =>
    pictures.replaceChildren(...plots(kernel.configurations[target.selectedIndex]));
  const options = kernel.configurations.map((one) =>
    html("option", {}, `block ${shape(one.block)}, ${bytes(sharedOf(kernel, one))} shared, ` +
      counted(one.launches ?? 0, "launch", "launches")));
  const facts = [kernel.owner ?? "Occupancy as one thing varies", kernel.site?.place, who(kernel)];
  byId("kernel").replaceChildren(html("div", { class: "card" },
    html("h3", {}, html("code", {}, kernel.name)),
    html("p", { class: "faint" }, facts.filter(Boolean).join(" · "), " ",
      options.length > 1 && html("select", { onchange, "aria-label": "Configuration" }, options)),
    pictures));
}

function showKernels() {
  const headings = COLUMNS.map((column) => {
    const onclick = () => sortBy(column, heading);
    const heading = html("th", { scope: "col" }, html("button", { onclick }, column.heading));
    return heading;
  });
  document.querySelector("thead").append(html("tr", {}, headings));
  byId("filter").addEventListener("input", showRows);
  showRows();
  const flagged = (kernel) => findingsAbout(kernel).some((f) => f.severity !== "note");
  const first = report.kernels.find(flagged) ?? report.kernels.find((kernel) => !kernel.owner);
  if (first) chooseKernel(first);
}

// Streams

const ROW = { left: 100, step: 170, box: 104, most: 16, heldHeight: 62, height: 34 };
const boxLeft = (index) => ROW.left + index * ROW.step;

function holdWords(hold) {
  const stream = (id, kernel) => `stream ${id}${kernel ? ` (${brief(kernel)})` : ""}`;
  return `${stream(hold.stream, hold.kernel)} waited behind ` +
    `${stream(hold.behind_stream, hold.behind_kernel)} on connection ${hold.connection}, ` +
    counted(hold.count ?? 0, "time") + (hold.held_ns ? `, for ${duration(hold.held_ns)}` : "");
}

function holdArrow(hold, ids, y) {
  const [from, to] = [hold.stream, hold.behind_stream].map((id) => ids.indexOf(id));
  if (from < 0 || to < 0) return [];
  const lean = from > to ? -14 : 14;
  const [x1, x2] = [boxLeft(from) + ROW.box / 2 + lean, boxLeft(to) + ROW.box / 2 - lean];
  const label = hold.held_ns ? duration(hold.held_ns) : counted(hold.count ?? 0, "time");
  return [
    svg("path", {
      class: "hold", "marker-end": "url(#arrowhead)",
      d: `M${x1} ${y - 12}C${x1} ${y - 38} ${x2} ${y - 38} ${x2} ${y - 14}`,
    }, svg("title", {}, holdWords(hold))),
    svg("text", {
      class: "wait halo", x: (x1 + x2) / 2, y: from > to ? y - 35 : y - 19, "text-anchor": "middle",
    }, label),
  ];
}

function connectionRow(connection, streams, holds, y, width) {
  const involved = (stream) => holds.some((h) => [h.stream, h.behind_stream].includes(stream.id));
  const shown = [...streams].sort((a, b) => involved(b) - involved(a)).slice(0, ROW.most);
  const box = (stream, i) =>
    svg("g", {},
      svg("title", {}, `${stream.kind}, priority ${stream.priority ?? 0}, ` +
        counted(stream.launches ?? 0, "launch", "launches") + `, connections ${stream.connections}`),
      svg("rect", {
        class: holds.some((hold) => hold.stream === stream.id) ? "stream held" : "stream",
        x: boxLeft(i), y: y - 12, width: ROW.box, height: 24, rx: 5,
      }),
      svg("text", { class: "strong", x: boxLeft(i) + ROW.box / 2, y: y + 4, "text-anchor": "middle" },
        stream.kind === "legacy" ? "default" : `stream ${stream.id}`));
  return svg("g", {},
    svg("text", { x: 0, y: y + 4 }, `connection ${connection}`),
    svg("line", { class: "lane", x1: ROW.left - 10, x2: width - 10, y1: y, y2: y }),
    shown.map(box),
    streams.length > shown.length && svg("text", { class: "halo", x: boxLeft(ROW.most), y: y + 4 },
      `${streams.length - shown.length} more`),
    holds.map((hold) => holdArrow(hold, shown.map((stream) => stream.id), y)));
}

function connectionRows(streams, holds) {
  // Streams move. Each is drawn where it was last, and wherever it was part of a wait.
  const uses = streams.flatMap((stream) => {
    const waits = holds.filter((hold) => [hold.stream, hold.behind_stream].includes(stream.id));
    const connections = new Set([stream.connection, ...waits.map((hold) => hold.connection)]);
    return [...connections].filter((c) => c != null).map((c) => ({ c, stream }));
  });
  const rows = [...groupBy(uses, (use) => use.c)].sort(([a], [b]) => a - b);
  const longest = Math.min(ROW.most + 1, Math.max(1, ...rows.map(([, row]) => row.length)));
  const width = boxLeft(longest);
  let y = -16;
  const drawn = rows.map(([connection, row]) => {
    const here = holds.filter((hold) => hold.connection === connection);
    y += here.length ? ROW.heldHeight : ROW.height;
    return connectionRow(connection, row.map((use) => use.stream), here, y, width);
  });
  const arrowhead = svg("marker", {
    id: "arrowhead", viewBox: "0 0 8 8", refX: 6, refY: 4, markerWidth: 6, markerHeight: 6,
    orient: "auto",
  }, svg("path", { class: "arrowhead", d: "M0 0L8 4L0 8z" }));
  return svg("svg", { width, height: Math.max(0, y + 18), role: "img",
    "aria-label": "Streams on connections" }, arrowhead, drawn);
}

function showStreams() {
  addSection("streams", [...groupBy(report.streams, (s) => s.program)].map(([program, streams]) => {
    const holds = report.holds.filter((hold) => hold.program === program);
    const key = holds.length ? "An arrow points from a stream to the one that it waited behind."
      : "No stream was seen to wait behind another.";
    return html("div", { class: "card" },
      html("h3", {}, program, " ", html("small", {}, key)),
      html("div", { class: "beside" },
        html("div", { class: "lanes" }, connectionRows(streams, holds)),
        html("div", {}, holds.slice(0, 16).map((hold) => html("p", {}, holdWords(hold))))));
  }));
}

function showRest() {
  addSection("suppressions", report.suppressions.map((line) =>
    html("p", {}, `line ${line.line}, ${line.hits ? counted(line.hits, "hit") : "unused"}: `,
      html("code", {}, line.text))));
  addSection("gaps", [
    report.gaps.map((gap) => html("p", {}, `${gap.message} (${gap.count})`)),
    report.unreadable.map((one) => html("p", {}, html("code", {}, one.file), `: ${one.cause}`)),
  ]);
}

showTime();
showTotals();
showProcesses();
showFindings();
showMemory();
showRanges();
showKernels();
showGraphs();
showStreams();
showRest();
