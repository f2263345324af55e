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

/** Unlike elapsed time, the CPU time of the page's main thread does not depend on other load. */
async function cpuClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
  };
}

async function timed(page, clock, act) {
  await page.evaluate(() => window.drawn?.splice(0));
  const before = await clock();
  await act();
  await page.waitForFunction(() => window.drawn.length > 0, null, { polling: 100 });
  await page.waitForTimeout(150);
  const cpu = (await clock()) - before;
  return { cpu, elapsed: await page.evaluate(() => window.drawn.at(-1)) };
}

const [url, runs] = process.argv.slice(2);
const times = Object.fromEntries(Object.keys(TARGETS).map((name) => [name, []]));
const browser = await chromium.launch(launchOptions);
for (let run = 0; run < Number(runs); run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(watch);
  const clock = await cpuClock(page);
  const opened = await timed(page, clock, () => page.goto(url));
  const answered = await page.evaluate(
    () => performance.getEntries().find(({ name }) => name.includes("/profile?")).responseEnd,
  );
  times["open to drawn"].push(opened);
  times["answer to drawn"].push({ ...opened, elapsed: opened.elapsed - answered });

  const { x, y } = await page.locator(".flame").boundingBox();
  // In, further in, and out again twice.
  for (const row of [2, 4, 4, 2]) {
    times.zoom.push(await timed(page, clock, () => page.mouse.click(x + 5, y + row * 20 + 10)));
  }
  await page.keyboard.press("/");
  // From matching every function to matching a few.
  for (const text of ["m", "ethod", "1", "2"]) {
    times.search.push(await timed(page, clock, () => page.keyboard.insertText(text)));
  }
  await page.close();
}
await browser.close();

for (const [name, target] of Object.entries(TARGETS)) {
  const [elapsed, cpu] = ["elapsed", "cpu"].map((kind) =>
    times[name].map((each) => Math.round(each[kind])).sort((a, b) => a - b),
  );
  const middle = elapsed.length >> 1;
  const text = (sorted) => `median ${sorted[middle]} ms, at most ${sorted.at(-1)} ms`;
  console.log(`${name} (target ${target} ms): ${text(elapsed)}; the page's CPU: ${text(cpu)}`);
  if (elapsed[middle] > target) process.exitCode = 1;
}
