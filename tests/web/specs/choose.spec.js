import { expect, test, world } from "../explorer.js";
import { at, WHOLE } from "./windows.js";

for (const source of ["history", "pyroscope", "file"]) {
  test(`the same profile opens from ${source}`, async ({ ui }) => {
    await ui.open("", source);
    await expect(ui.rows.first()).toHaveText(/com.shop.Cart.price.*3.51 min 50.0%/);
    await expect(ui.services.getByRole("link", { name: /checkout/ })).toBeVisible();
    await ui.hover(0.2, 4);
    await expect(ui.tooltip).toContainText("Cart.java:10");
    await expect(ui.graph("Timeline")).toHaveCount(source === "file" ? 0 : 1);
  });
}

test("the sidebar has projects and services with their cores", async ({ ui, page }) => {
  await ui.open(WHOLE);
  await expect(ui.services.getByRole("link")).toHaveText([
    "All services 0.91",
    "shop",
    /checkout.*0.70/,
    "docs",
    "search 0.21",
    "mailer 0",
  ]);
  await ui.services.getByRole("link", { name: "search" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("docs / search");
  await expect(ui.rows.first()).toContainText("scan");
  await ui.services.getByRole("link", { name: "All services" }).click();
  await expect(ui.series).toHaveText(["checkout 0.70", "search 0.21"]);
  await page.getByRole("searchbox", { name: "Find a service" }).fill("sea");
  await expect(ui.services.getByRole("link")).toHaveText(["docs", "search 0.21"]);
});

test("a label narrows it, and a type is written in its own unit", async ({ ui, page }) => {
  await ui.open(`service=checkout&${WHOLE}`);
  await ui.settled();
  await ui.click("Label");
  await page.getByRole("searchbox", { name: "Find a label" }).fill("pod");
  await ui.click("pod web-b");
  await expect(ui.summary).toContainText("0.35 cores · 3.51 min · 4,000 samples");
  await expect(ui.series).toHaveText(["web-b 0.35"]);
  await ui.click("Remove pod web-b");
  await page.getByRole("combobox", { name: "Profile type" }).selectOption("Allocations");
  await expect(ui.rows.first()).toHaveText(/grow.*3 MiB 75.0%/);
  await expect(ui.series).toHaveText(["no instance 273 KiB/s"]);
});

test("the time picker offers only what the project's plan keeps", async ({ ui, page }) => {
  const presets = page.getByRole("dialog").getByRole("button", { name: /^Last/ });
  await ui.open("project=shop&service=checkout", "plans");
  await ui.click(/^Time range/);
  await expect(presets).toHaveText(["Last 5 minutes", "Last 15 minutes", "Last hour"]);
  await page.getByLabel(/^From/).fill("2020-01-01T00:00");
  await expect(ui.alert).toContainText("The plan reaches back to");
  await expect(ui.button("Apply")).toBeDisabled();
  // The browser is 5.5 hours ahead of UTC.
  const local = (window) =>
    new Date((world.start + 15 * window + 19_800) * 1000).toISOString().replace(/(:00)?\.000Z/, "");
  await page.getByLabel(/^From/).fill(local(0));
  await page.getByLabel(/^To /).fill(local(20));
  await ui.click("Apply");
  await expect(ui.rows.first()).toContainText("40.0%");
  expect([ui.param("from"), ui.param("to")]).toEqual([at(0), at(20)]);

  await ui.services.getByRole("link", { name: "search" }).click();
  await ui.click(/^Time range/);
  await expect(presets.last()).toHaveText("Last 3 days");
  await presets.last().click();
  await expect(ui.summary).toContainText("2,400 samples");
  await expect(ui.services.getByRole("link", { name: "search" })).toBeVisible();
});

test("it follows the system's theme until one is chosen, and fits a laptop", async ({
  ui,
  page,
}) => {
  await page.setViewportSize({ width: 1024, height: 700 });
  await ui.open("service=checkout&compare=deploy");
  expect((await ui.colour(0.5, 0)).green).toBeGreaterThan(180);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(1024);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(async () => (await ui.colour(0.5, 0)).green).toBeLessThan(100);
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(16, 19, 24)");
  await ui.click("Use the light theme");
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(244, 245, 247)");
});

test("a service of no project is apart from its namesake in one", async ({ ui, page }) => {
  const twins = ui.services.getByRole("link", { name: /^api/ });
  await ui.open("", "oddities");
  await twins.last().click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("No project / api");
  await expect(ui.summary).toContainText("40 samples");
  await expect(ui.services.locator("[aria-current]")).toHaveCount(1);
  expect(String(await ui.download(/^Folded/))).toBe("api.folded,api;homeless 40\n");
  await twins.first().click();
  await ui.click("Other");
  await ui.click("Service");
  await ui.click("api No project");
  await expect(ui.summary).toHaveText(/Base.* 40 samples.*New.* 60 samples/);
});

test("a load is the API's, with its digits and the time that it is of", async ({ ui, page }) => {
  await ui.open("service=checkout");
  await expect(ui.summary).toContainText("0.70 cores for the 10 min it ran");
  await expect(ui.services.getByRole("link", { name: /checkout/ })).toContainText(
    "0.70 for 10 min",
  );
  await expect(ui.series).toHaveText(["web-a 0.35", "web-b 0.35"]);

  const answered = page.waitForResponse(/\/profile\?/);
  await ui.open(`service=drip&from=${at(0)}&to=${at(2)}`, "oddities");
  const { load } = (await (await answered).json()).data.metadata;
  expect(load).toBeLessThan(0.005);
  await expect(ui.summary).toContainText(`${load.toPrecision(2)} cores`);
  await expect(ui.services).toContainText(`drip ${load.toPrecision(2)}`);
});

test("on a phone, names show and nothing is off the side", async ({ ui, page }) => {
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - 360);
  await page.setViewportSize({ width: 360, height: 740 });
  for (const query of [WHOLE, "compare=deploy"]) {
    await ui.open(`service=checkout&${query}`);
    await ui.settled();
    const name = ui.rows.filter({ hasText: "Cart.price" }).locator(".name");
    await name.click();
    expect((await name.boundingBox()).width).toBeGreaterThan(120);
    for (const menu of [/^Time range/, "Download", "Label", "Other"]) {
      await ui.click(menu);
      expect((await page.getByRole("dialog").boundingBox()).x).toBeGreaterThanOrEqual(0);
      expect(await overflow()).toBe(0);
      await ui.press("Escape");
    }
  }
});
