// On what a real agent collected with default settings. e2e/test_incidents.py runs this.

import { expect, test, world } from "./explorer.js";

const second = Math.floor(world.stall / 1000) * 1000;
const region = (page, name) => page.getByRole("region", { name });

async function expectInGraph(ui, name, isThere) {
  await ui.search.fill(name);
  await expect(ui.matches).toContainText(isThere ? "%" : "No match");
}

test("an endpoint is one click from its graph", async ({ ui, page }) => {
  await ui.open("service=shop");
  await region(page, "Breakdown").getByRole("button", { name: "GET /search" }).click();
  await ui.settled();
  await expectInGraph(ui, "rank_results", true);
  await expectInGraph(ui, "total_cart", false);
});

test("a trace's id shows that request alone", async ({ ui, page }) => {
  await ui.open("all=true");
  await ui.click("Label");
  await page.getByRole("searchbox", { name: "Find a label" }).fill(world.trace);
  await page.keyboard.press("Enter");
  await ui.settled();
  await expectInGraph(ui, "compact_sessions", true);
  await expectInGraph(ui, "total_cart", false);
});

test("a stall is found without its function's name", async ({ ui, page }) => {
  await ui.open("service=shop");
  await ui.click("Find stalls");
  const bursts = page.getByRole("group", { name: "Longest bursts" }).getByRole("button");
  await bursts.filter({ hasText: "GET /slow" }).click();
  await ui.settled();
  expect(Math.abs(Date.parse(ui.param("exact").split("..")[0]) - world.stall)).toBeLessThan(300);
  await expectInGraph(ui, "compact_sessions", true);
});

test("a drag over the heat map chooses that moment", async ({ ui, page }) => {
  await ui.open(`service=shop&moments=true&from=${second - 1000}&to=${second + 3000}`);
  const { x, y, width, height } = await page.getByRole("img", { name: "Heat map" }).boundingBox();
  await page.mouse.move(x + width * 0.375, y + 1);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.625, y + height * 0.48);
  await page.mouse.up();
  await ui.settled();
  expect(ui.param("exact").split("..").map(Date.parse)).toEqual([second, second + 1500]);
  await expectInGraph(ui, "compact_sessions", true);
});

for (const [mark, ...told] of [
  ["Crash", "orders crashed with SIGSEGV in read_header", "parse_order"],
  ["OOM kill", "at its limit of 800.0 MiB", /What touched new memory[^%]*% keep_receipts/],
  ["Throttled", "its limit of 0.25 cores"],
]) {
  test(`${mark} explains itself in two clicks`, async ({ ui, page }) => {
    await ui.open(`service=shop&from=${second - 20_000}&to=${second + 25_000}`);
    await ui.services.getByText("All services").click();
    await region(page, "Over time").getByRole("button", { name: mark }).click();
    for (const text of told) await expect(region(page, "Events")).toContainText(text);
  });
}
