// The heat map of ranks by time. It draws with the functions of page.js.

const LONGEST_RANK_LIST = 28;

function rankLabel({ count, ranks, pid }) {
  if (!ranks) return count > 1 ? counted(count, "process", "processes") : `pid ${pid}`;
  if (ranks.length > LONGEST_RANK_LIST) return counted(count, "rank");
  return `rank${count > 1 ? "s" : ""} ${ranks}`;
}

function heatRow(row) {
  const width = 1000 / row.cells.length;
  const mean = row.cells.reduce((sum, cell) => sum + cell, 0) / row.cells.length;
  const cells = row.cells.map((cell, i) => svg("g", {},
    svg("title", {}, `${cell}% in collectives`),
    svg("rect", { class: "idle", x: i * width, y: 0, width, height: 1 }),
    svg("rect", { class: "idle-collectives", x: i * width, y: 0, width, height: 1, opacity: cell / 100 })));
  return [
    html("span", { title: row.ranks.slice(0, 1000) }, rankLabel(row)),
    stretched(`${rankLabel(row)}, time in collectives`, cells),
    html("span", {}, percent(mean / 100)),
  ];
}

function showRanks({ rows, shares, collectives }) {
  addSection("ranks", [
    rows.length > 0 && html("div", { class: "card" },
      shares && html("p", {}, shares),
      html("div", { class: "strips" }, rows.map(heatRow)),
      html("small", {}, "Time in collectives that no computation hides, from each rank's first work to ",
        "its last. Ranks that behave alike share a row. A late rank is the palest.")),
    collectives.length > 0 && html("div", { class: "card" }, collectives.map((line) => html("p", {}, line))),
  ]);
}

showRanks(report.communication);
