// The playground in headless Chromium, without a GPU, with 100,000 tables in 1,000 namespaces pasted
// into the Layout view. Timed: the gaps between frames while the catalog tree scrolls by a thousand
// rows a frame, and while a template is typed at ten keys a second; and the time from the last key to
// the new paths on screen, and to the last of all.
import { launchChromium, startLakepath } from "../tests/support/index.mjs";
import { report } from "./measure.mjs";

/** @param {number[]} times */
function slowFrame(times) {
  const gaps = times.slice(1).map((time, index) => time - (times[index] ?? 0));
  return gaps.sort((a, b) => a - b)[Math.floor(gaps.length * 0.95)] ?? Number.NaN;
}

const [server, browser] = await Promise.all([startLakepath(["playground", "--port", "0"]), launchChromium()]);
try {
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  page.setDefaultTimeout(120_000);
  await page.goto(server.url);
  const names = Array.from({ length: 100_000 }, (_, index) => `n${Math.floor(index / 100)}.table${index}`);
  await page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(names.join("\n"))})`);
  await page.getByLabel("Table names").press("ControlOrMeta+a");
  await page.keyboard.press("ControlOrMeta+v");
  await page.getByText("100,000 tables").waitFor();

  const scrolling = await page.evaluate(`(async () => {
    const [tree, times] = [document.querySelector("[role=tree]"), []];
    tree.scrollIntoView();
    for (let frame = 0; frame < 100; frame++) {
      tree.scrollTop += 28000;
      times.push(await new Promise(requestAnimationFrame));
    }
    return times;
  })()`);
  report({
    work: "Playground, 100,000 tables: frame time while scrolling, 95th percentile",
    unit: "ms",
    lakepath: slowFrame(scrolling),
  });

  await page.getByLabel("Table template", { exact: true }).press("End");
  await page.evaluate(`globalThis.times = [];
    requestAnimationFrame(function note(time) { times.push(time); requestAnimationFrame(note); })`);
  await page.keyboard.type("-{uuid}-type", { delay: 100 });
  const lastKey = performance.now();
  await page.keyboard.type("d");
  await page
    .locator(".location")
    .getByText(/-typed$/)
    .waitFor();
  const waited = performance.now() - lastKey;
  report({
    work: "Playground, 100,000 tables: frame time while typing, 95th percentile",
    unit: "ms",
    lakepath: slowFrame(await page.evaluate("times")),
  });
  report({
    work: "Playground, 100,000 tables: from the last key to the new paths",
    unit: "ms",
    lakepath: waited,
  });
  await page.getByText(/more names…/).waitFor({ state: "detached" });
  report({
    work: "Playground, 100,000 tables: from the last key until all are placed",
    unit: "ms",
    lakepath: performance.now() - lastKey,
  });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
