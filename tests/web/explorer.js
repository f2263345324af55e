// The page as a user handles it. Every test also fails on an exception, a breach of the
// Content-Security-Policy or a request to anywhere but the server.

import { readFileSync } from "node:fs";

import { expect, test as base } from "@playwright/test";

export { expect };
export const world = JSON.parse(process.env.WICK_TEST_WORLD);

const ROW_HEIGHT = 20;

class Explorer {
  constructor(page) {
    this.page = page;
    this.summary = page.getByRole("region", { name: "Summary" });
    this.tooltip = page.getByRole("tooltip");
    this.alert = page.getByRole("alert");
    this.zoom = page.getByRole("navigation", { name: "Zoom" });
    this.search = page.getByRole("searchbox", { name: "Search functions" });
    this.matches = page.getByRole("status", { name: "Matches" });
    this.services = page.getByRole("navigation", { name: "Services" });
    this.series = page.getByRole("list", { name: "Series" }).getByRole("button");
    this.verdict = page.getByRole("group", { name: "Verdict" });
    this.findings = page.getByRole("table", { name: "Findings" }).locator("tbody tr");
    this.leaders = page.getByRole("group", { name: /^(Busiest|Top) own code/ }).locator("p");
    this.rows = page.locator("tr.function");
  }

  /** On a slow machine the samples could leave the default range before the tests end. */
  open(query = "", server = "history") {
    if (query && !/from=|time_range=|around=/.test(query)) query += "&time_range=1h";
    return this.page.goto(`${world.urls[server]}?${query}`);
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: typeof name === "string" });
  }

  click(name) {
    return this.button(name).click();
  }

  param(name) {
    return new URL(this.page.url()).searchParams.get(name);
  }

  async settled() {
    await expect(this.summary).toBeVisible();
    await expect(this.page.locator("[aria-busy=true]")).toHaveCount(0);
  }

  graph(name = "Flame graph") {
    return this.page.getByRole("application", { name });
  }

  /** `across` is from 0 to 1, and `row` counts from the top. */
  async point(across, row, name) {
    await this.settled();
    const canvas = this.graph(name).locator("canvas");
    const { width } = await canvas.boundingBox();
    return [canvas, { position: { x: across * width, y: (row + 0.5) * ROW_HEIGHT } }];
  }

  async hover(...where) {
    const [canvas, options] = await this.point(...where);
    await canvas.hover(options);
  }

  async clickFrame(...where) {
    const [canvas, options] = await this.point(...where);
    await canvas.click(options);
  }

  /** Above any text. */
  async colour(...where) {
    const [canvas, { position }] = await this.point(...where);
    const [red, green, blue] = await canvas.evaluate(
      (element, { x, y }) => [...element.getContext("2d").getImageData(x, y - 9, 1, 1).data],
      position,
    );
    return { red, green, blue };
  }

  /** From the middle of one of the 40 windows to the middle of another. */
  async drag(first, last) {
    await this.settled();
    const { x, y, width } = await this.graph("Timeline").boundingBox();
    await this.page.mouse.move(x + (width * (first + 0.5)) / 40, y + 30);
    await this.page.mouse.down();
    await this.page.mouse.move(x + (width * (last + 0.5)) / 40, y + 30, { steps: 2 });
    await this.page.mouse.up();
  }

  async copyLink() {
    await this.settled();
    await this.click("Copy link");
    await expect(this.button("Copied")).toBeVisible();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** The file's name and contents. */
  async download(name) {
    await this.settled();
    await this.click("Download");
    const [file] = await Promise.all([this.page.waitForEvent("download"), this.click(name)]);
    return [file.suggestedFilename(), readFileSync(await file.path())];
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }
}

export const test = base.extend({
  ui: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      // The API's errors are answers like any other.
      const expected = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !expected) faults.push(message.text());
    });
    page.on("request", (request) => {
      const own = [...Object.values(world.urls), `file://${world.folder}/`, "data:", "blob:"];
      if (!own.some((start) => request.url().startsWith(start))) faults.push(request.url());
    });
    await use(new Explorer(page));
    expect(faults).toEqual([]);
    expect(await page.evaluate(() => window.broken)).toBeUndefined();
  },
});
