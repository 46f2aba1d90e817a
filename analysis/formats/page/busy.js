// The step's parts, what the busy time is for, and the user's source. It draws with the functions of page.js.

function showStep() {
  const parts = report.account?.parts ?? [];
  const whole = parts.reduce((sum, part) => sum + part.ns, 0);
  if (parts.length < 2) return;
  const words = (part) => `${duration(part.ns)} ${part.words}`;
  const piece = (part) => html("div", {
    class: `part part-${part.name} idle-${part.name}`, style: `width: ${(100 * part.ns) / whole}%`,
    title: `${words(part)}; the GPU is busy for ${duration(part.busy_ns)} of it`,
  });
  byId("step").replaceChildren(
    html("div", { class: "parts", role: "img", "aria-label": parts.map(words).join(", ") }, parts.map(piece)),
    html("p", { class: "keys" }, html("span", { class: "faint" }, report.time.step_ns ? "a step" : "in all"),
      parts.filter((part) => part.ns >= whole / 200).map((part) =>
        html("span", { class: `key part-${part.name} idle-${part.name}` }, words(part)))));
}

const meter = (share, kind) =>
  html("span", { class: `meter ${kind}` }, html("i", { style: `width: ${100 * Math.min(1, share)}%` }));

function sumRow(sum, most) {
  const beside = sum.rate ? `${sum.rate} TFLOP/s`
    : sum.mostly && sum.mostly + (sum.others ? ` and ${sum.others} more` : "");
  return [
    html("span", {}, duration(sum.gpu_ns)),
    html("span", {}, sum.share == null ? "" : percent(sum.share)),
    meter(sum.gpu_ns / most, "busy"),
    html("code", { title: sum.name }, brief(sum.name)),
    html("span", { class: "faint" }, beside && brief(beside)),
  ];
}

function showSums() {
  const views = Object.entries(report.sums).filter(([, sums]) => sums.length);
  const table = html("div", { class: "sums" });
  const choose = (index) => {
    const [, sums] = views[index];
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    table.replaceChildren(...sums.flatMap((sum) => sumRow(sum, sums[0].gpu_ns || 1)));
  };
  const buttons = views.map(([name], i) => html("button", { onclick: () => choose(i) }, `by ${name}`));
  addSection("sums", [views.length > 0 && html("div", { class: "card" }, html("p", { class: "tabs" }, buttons), table)]);
  if (views.length) choose(0);
}

function listing({ file, lines, is_newer }, most) {
  const time = (ns, kind) =>
    html("span", { class: "time" }, ns ? [duration(ns), meter(ns / most, kind)] : "");
  const row = (line, i) => [
    i > 0 && line.line > lines[i - 1].line + 1 && html("span", { class: "skip" }),
    time(line.busy_ns, "busy"), time(line.idle_ns, "idle-host-code"),
    html("span", { class: "faint number" }, line.line), html("pre", {}, line.text),
  ];
  return html("div", { class: "card" },
    html("h3", {}, html("code", {}, file), " ",
      is_newer && html("small", {}, "the file is newer than the run, so lines may have moved")),
    html("div", { class: "listing" },
      ["GPU busy", "GPU idle", "", ""].map((heading) => html("small", {}, heading)), lines.map(row)));
}

function showListings() {
  const times = report.listings.flatMap((one) => one.lines.flatMap((line) => [line.busy_ns ?? 0, line.idle_ns ?? 0]));
  addSection("listings", report.listings.map((one) => listing(one, Math.max(1, ...times))));
}

showStep();
showSums();
showListings();
