// Appended to a page by the tests. It uses the page as a person would, and leaves what it saw.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const names = () => texts("tbody td:first-child");
  const seen = { findings: texts("#findings > article b"), odd: texts(".odd"), rows: names() };

  const registers = all("th button").find((button) => button.textContent === "Registers");
  registers.click();
  seen.descending = names();
  registers.click();
  seen.ascending = names();

  const filter = document.getElementById("filter");
  filter.value = "HUNGRY";
  filter.dispatchEvent(new Event("input"));
  seen.filtered = names();
  document.querySelector("tbody tr")?.click();
  seen.points = texts("#kernel svg text.strong");
  seen.onCurve = all("#kernel svg").map((plot) => {
    const { cx, cy } = plot.querySelector("circle");
    const point = new DOMPoint(cx.baseVal.value, cy.baseVal.value);
    return plot.querySelector(".curve").isPointInStroke(point);
  });

  seen.opening = document.querySelector("main > :not([hidden]) h2").textContent;
  seen.timelines = all("#time svg").map((strip) => strip.getAttribute("aria-label"));
  seen.bins = texts("#time svg title").slice(0, 2);
  seen.heights = all("#time rect.busy").slice(0, 2).map((bar) => bar.getAttribute("height"));
  seen.time = document.getElementById("time").textContent;
  seen.cards = texts("#findings > article");
  seen.captions = texts("figcaption");
  seen.marked = all("mark").map((line) => `${line.dataset.line} ${line.textContent}`);
  seen.ranges = texts("#ranges code");
  seen.graphs = texts("#graphs p");
  seen.streams = all("rect.stream").length;
  seen.holds = texts("path.hold title");
  const flames = () => all(".flame:not(.above) > button").map((bar) =>
    `${bar.textContent} ${Math.round((100 * bar.offsetWidth) / all(".flame")[0].offsetWidth)}`);
  seen.flames = flames();
  const search = document.getElementById("search");
  if (search) Object.assign(search, { value: "TRAIN.py" }).dispatchEvent(new Event("input"));
  seen.matched = texts("#matched, .flame > button:not(.unmatched)");
  seen.colours = [...new Set(all("#time rect").map((bar) => getComputedStyle(bar).fill))].length;
  seen.keys = texts("#time .key").filter((key) => !/^\d/.test(key));
  seen.parts = texts("#time .key").filter((key) => /^\d/.test(key));
  all(".flame > button")[3]?.click();
  seen.zoomed = flames();
  seen.memory = texts("#memory span, #memory title");
  seen.sums = texts("#sums code");
  all("#sums button")[1]?.click();
  seen.otherSums = texts("#sums code");
  seen.source = texts("#listings pre");
  seen.timedLines = all("#listings .meter").map((bar) => bar.className);
  seen.plots = all("#kernel svg").length;
  seen.overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
  seen.stalls = texts("#stalls p");
  seen.foreign = all("img, iframe, link, [src], [href]").length;
  seen.requests = performance.getEntriesByType("resource").length;
  seen.title = document.title;
  const answer = document.createElement("pre");
  answer.textContent = "SEEN" + JSON.stringify(seen).replace(/[<>&]/g,
    (character) => "\\u00" + character.charCodeAt(0).toString(16));
  document.body.replaceChildren(answer);
}
