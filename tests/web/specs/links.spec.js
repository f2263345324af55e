import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

import { expect, test, world } from "../explorer.js";
import { at, WHOLE } from "./windows.js";

for (const comparison of ["Off", "Last deploy"]) {
  test(`a copied link restores the view, with comparison: ${comparison}`, async ({ ui, page }) => {
    await ui.open("label=pod=web-a&project=shop&service=checkout&time_range=1h&hide=report");
    await ui.click(comparison);
    await ui.clickFrame(0.3, 3);
    await ui.search.fill("price");
    const link = await ui.copyLink();
    expect(link).not.toMatch(/time_range|deploy|now/);
    expect(new URL(link).searchParams.get("to")).toMatch(/^\d{4}-.*Z$/);
    const seen = async () => {
      await ui.settled();
      return Promise.all([
        ui
          .graph()
          .locator("canvas")
          .evaluate((canvas) => canvas.toDataURL()),
        ...[ui.summary, ui.zoom, ui.matches, ui.rows].map((each) => each.allTextContents()),
      ]);
    };
    const before = await seen();
    await page.goto("about:blank");
    await page.goto(link);
    await expect.poll(seen).toEqual(before);
  });
}

test("Back and Forward retrace each step, and a search is one", async ({ ui, page }) => {
  await ui.open(WHOLE);
  await ui.settled();
  await ui.search.pressSequentially("price");
  await ui.click("Last deploy");
  await expect(ui.matches).toContainText("40.0% → 60.0%");
  await page.goBack();
  await expect(ui.matches).toHaveText("1 function · 50.0%");
  await page.goBack();
  await expect(ui.search).toHaveValue("");
  await page.goForward();
  await expect(ui.search).toHaveValue("price");
});

test("a sort is a step, and so is a search after another step", async ({ ui, page }) => {
  await ui.open(`service=checkout&${WHOLE}`);
  await ui.click("Total");
  await ui.search.pressSequentially("or");
  await ui.clickFrame(0.3, 3);
  await ui.search.fill("cart");
  const steps = [];
  for (let step = 0; step < 4; step++) {
    await page.goBack();
    steps.push([ui.param("sort"), ui.param("search"), ui.param("zoom") !== null]);
  }
  expect(steps).toEqual([
    ["total", "or", true],
    ["total", "or", false],
    ["total", null, false],
    [null, null, false],
  ]);
});

test("the documented link for a span opens the time around it", async ({ ui, page }) => {
  const manual = readFileSync(new URL("../../../docs/guides/requests.md", import.meta.url), "utf8");
  const [, template] = /\?(service=\$\{serviceName\}[^`]+)/.exec(manual);
  const startTime = `${(world.start + 15 * 11 - 1) * 1000}.123`;
  await ui.open(template.replace("${serviceName}", "search").replace("${startTime}", startTime));
  await expect(ui.rows.first()).toContainText("reindex");
  await expect(page.locator(".band.span")).toBeVisible();
  await expect(ui.button(/^Time range: Around/)).toBeVisible();
});

test("downloads hold what is on show", async ({ ui }) => {
  await ui.open(`service=checkout&from=${at(0)}&to=${at(1)}&hide=render|img`);
  const stack = "checkout;com.shop.Main.main;com.shop.Orders.handle;com.shop.Cart.price";
  expect(String(await ui.download(/^Folded/))).toBe(`checkout.folded,${stack} 80\n`);
  const [name, pprof] = await ui.download(/^pprof/);
  expect(name).toBe("checkout.pb.gz");
  expect(gunzipSync(pprof).includes("Cart.java")).toBe(true);
  await ui.open("service=checkout&compare=deploy&hide=render|img");
  expect(String(await ui.download("Folded stacks base side"))).toContain(`${stack} 1600\n`);
  expect(String(await ui.download("Folded stacks new side"))).toContain(`${stack} 2400\n`);
});

test("saved pages and images work offline", async ({ ui, page, context }) => {
  await context.setOffline(true);
  await page.goto(`file://${world.folder}/checkout.html`);
  await ui.clickFrame(0.8, 3);
  await ui.search.fill("img");
  await page.reload();
  await expect(ui.zoom).toContainText(world.tag);
  await expect(ui.matches).toHaveText("1 function · 20.0%");
  await page.goto(`file://${world.folder}/deploy.html`);
  await expect(ui.findings.first()).toContainText("Grew com.shop.Cart.price");
  for (const name of ["checkout", "deploy"]) {
    await page.goto(`file://${world.folder}/${name}.svg`);
    await expect(page.locator("g title", { hasText: world.tag })).toHaveCount(1);
    await expect(page.locator("parsererror, script, img")).toHaveCount(0);
  }
});
