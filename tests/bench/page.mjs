// The browser's half of page.py: page.mjs URL RUNS. Exits 1 if a median misses its target.
// Each time ends once a frame with the graph's new contents has been rendered.

import { chromium, launchOptions } from "../web/browser.js";

const TARGETS = { "open to drawn": 1000, "answer to drawn": 1000, zoom: 100, search: 100 };

/** Runs in the page before its own script. */
function watch() {
  window.drawn = [];
  let input = 0;
  let waiting = false;
  for (const type of ["click", "input"]) {
    window.addEventListener(type, (event) => (input = event.timeStamp), true);
  }
  const { prototype } = window.CanvasRenderingContext2D;
  const fillText = prototype.fillText;
  prototype.fillText = function (...given) {
    if (!waiting && this.canvas.closest(".flame")) {
      waiting = true;
      requestAnimationFrame(() =>
        setTimeout(() => {
          waiting = false;
          window.drawn.push(performance.now() - input);
        }),
      );
    }
    fillText.apply(this, given);
  };
}

async function timed(page, act) {
  await page.evaluate(() => window.drawn?.splice(0));
  await act();
  await page.waitForFunction(() => window.drawn.length > 0, null, { polling: 100 });
  await page.waitForTimeout(150);
  return page.evaluate(() => window.drawn.at(-1));
}

const [url, runs] = process.argv.slice(2);
const times = Object.fromEntries(Object.keys(TARGETS).map((name) => [name, []]));
const browser = await chromium.launch(launchOptions);
for (let run = 0; run < Number(runs); run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(watch);
  const opened = await timed(page, () => page.goto(url));
  const answered = await page.evaluate(
    () => performance.getEntries().find(({ name }) => name.includes("/profile?")).responseEnd,
  );
  times["open to drawn"].push(opened);
  times["answer to drawn"].push(opened - answered);

  const { x, y } = await page.locator(".flame").boundingBox();
  // In, further in, and out again twice.
  for (const row of [2, 4, 4, 2]) {
    times.zoom.push(await timed(page, () => page.mouse.click(x + 5, y + row * 20 + 10)));
  }
  await page.keyboard.press("/");
  // From matching every function to matching a few.
  for (const text of ["m", "ethod", "1", "2"]) {
    times.search.push(await timed(page, () => page.keyboard.insertText(text)));
  }
  await page.close();
}
await browser.close();

for (const [name, target] of Object.entries(TARGETS)) {
  const sorted = times[name].sort((a, b) => a - b).map(Math.round);
  const median = sorted[sorted.length >> 1];
  console.log(`${name}: median ${median} ms, at most ${sorted.at(-1)} ms; target ${target} ms`);
  if (median > target) process.exitCode = 1;
}
