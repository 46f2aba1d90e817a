// The flame graph and the stalls. It draws with the functions of page.js.

const NARROWEST_FLAME = 0.002;
const flames = report.stacks.map((flame) => ({ ...flame, total: flame.ns, callees: [] }));
for (const flame of flames.slice(1).reverse()) {
  flames[flame.caller].total += flame.total;
  flames[flame.caller].callees.push(flame);
}

// "collate (/src/train.py:11)" is shown without its folder.
const flameName = (flame) => flame.name.replace(/ \(.*\//, " (");

const flameView = { top: flames[0], search: "" };
const isMatch = (flame) => flame.name.toLowerCase().includes(flameView.search);

// A match within a match has been counted with it.
const matchedNs = (flame) => isMatch(flame) ? flame.total
  : flame.callees.reduce((sum, callee) => sum + matchedNs(callee), 0);

function searchFlames({ target }) {
  flameView.search = target.value.trim().toLowerCase();
  const ns = matchedNs(flames[0]);
  byId("matched").textContent =
    flameView.search && `${duration(ns)}, ${percent(ns / flames[0].total)} of the time`;
  zoomTo(flameView.top);
}

function flameBar(flame) {
  const share = percent(flame.total / flames[0].total);
  return html("button", {
    class: `cause-${flame.kind} ${isMatch(flame) ? "" : "unmatched"}`,
    title: `${flame.name}\n${duration(flame.total)}, ${share} of the time`,
    onclick: () => zoomTo(flame),
  }, flameName(flame));
}

function flameColumn(flame, callerNs, shownNs) {
  const callees = flame.callees.filter((callee) => callee.total >= NARROWEST_FLAME * shownNs);
  callees.sort((a, b) => b.total - a.total);
  return html("div", { class: "flame", style: `width: ${(100 * flame.total) / callerNs}%` },
    flameBar(flame),
    html("div", {}, callees.map((callee) => flameColumn(callee, flame.total, shownNs))));
}

function zoomTo(flame) {
  flameView.top = flame;
  const callers = [];
  for (let one = flames[flame.caller]; one; one = flames[one.caller])
    callers.unshift(html("div", { class: "flame above" }, flameBar(one)));
  byId("flames").replaceChildren(...callers, flameColumn(flame, flame.total, flame.total));
}

function showFlames() {
  if (!flames.some((flame) => flame.total && flame.depth > 1)) return;
  const causes = new Set(flames.filter((flame) => flame.total && flame.depth > 1).map((f) => f.kind));
  addSection("stacks", [html("div", { class: "card" },
    html("input", { id: "search", type: "search", oninput: searchFlames,
      placeholder: "Search for a function or a file", "aria-label": "Search the stacks" }),
    html("span", { id: "matched", class: "faint" }),
    html("p", {}, [...causes].map((cause) => html("span", { class: `swatch cause-${cause}` }, cause)),
      html("small", {}, "A frame lies under its caller, and is as wide as its time. Click to zoom.")),
    html("div", { id: "flames" }))]);
  zoomTo(flames[0]);
}

function showStalls() {
  const line = (stall) => html("p", {},
    html("span", { class: "faint" }, new Date(stall.epoch_ns / 1e6).toLocaleString(), " "),
    html("b", {}, duration(stall.ns ?? 0)),
    stall.rank != null && ` in rank ${stall.rank}`,
    stall.cause && ` (${stall.cause})`,
    stall.site?.place && [" at ", html("code", {}, stall.site.place)]);
  const lines = report.stalls.map(line);
  addSection("stalls", [lines.length > 0 && html("div", { class: "card" }, lines.slice(0, 8))]);
}

showFlames();
showStalls();
