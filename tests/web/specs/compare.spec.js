import { expect, test, world } from "../explorer.js";
import { at, WHOLE } from "./windows.js";

const GREW = "com.shop.Cart.price +20.0 40.0% → 60.0%";

for (const source of ["history", "pyroscope"]) {
  test(`the last deploy takes one click on ${source}`, async ({ ui }) => {
    await ui.open("", source);
    await ui.click("Last deploy");
    await expect(ui.finding("Grew most")).toContainText(GREW);
    await expect(ui.finding("Shrank most")).toContainText("tcp_sendmsg [k] −20.0");
    await expect(ui.summary).toContainText("version=1 · 0.35 cores on each of 2");
  });
}

test("red grew, blue shrank and grey is unchanged, in both layouts", async ({ ui, page }) => {
  await ui.open("service=checkout&compare=deploy");
  const [grew, shrank, same] = [
    await ui.colour(0.3, 4),
    await ui.colour(0.6, 5),
    await ui.colour(0.8, 3),
  ];
  expect(grew.red - grew.blue).toBeGreaterThan(60);
  expect(shrank.blue - shrank.red).toBeGreaterThan(60);
  expect(Math.abs(same.red - same.blue)).toBeLessThan(15);
  await ui.click("Side by side");
  // Halfway across each side.
  await ui.hover(0.25, 4);
  await expect(ui.tooltip).toHaveText(/Page.render.*Total30.0%.*10.0%.*−20.0 points/);
  await ui.hover(0.75, 4);
  await expect(ui.tooltip).toHaveText(/Cart.price.*\+20.0 points/);
  await ui.rows.first().click();
  await expect(page.getByRole("table", { name: "Hot lines, new" })).toHaveText(/java:12.*30.0%/);
  await expect(page.getByRole("table", { name: "Hot lines, base" })).toHaveText(/java:12.*10.0%/);
});

test("what sampling explains is grey, and is no finding", async ({ ui }) => {
  await ui.open(
    `service=checkout&label=pod=web-a&base=${at(19)}..${at(20)}&new=${at(19)}..${at(21)}`,
  );
  await expect(ui.finding("Grew most")).toContainText("Nothing beyond sampling noise");
  await expect(ui.rows.first()).toContainText("~ +10.0");
  expect(await ui.colour(0.3, 4)).toEqual(await ui.colour(0.3, 0));
});

test("the base is the period before, a window, a version or a service", async ({ ui, page }) => {
  await ui.open(`project=shop&service=checkout&from=${at(20)}&to=${at(40)}`);
  await ui.click("Period before");
  await expect(ui.finding("Grew most")).toContainText(GREW);

  await ui.settled();
  await ui.click("Other");
  const end = new Date((world.start + 75 + 19_800) * 1000).toISOString();
  await page.getByLabel(/^To /).fill(end.replace(/(:00)?\.000Z/, ""));
  await ui.click("Compare");
  await expect(ui.summary).toContainText("1,000 samples");
  expect(ui.param("base")).toBe(`${at(0)}..${at(5)}`);

  await ui.open(`project=shop&service=checkout&label=pod=web-a&${WHOLE}`);
  await ui.settled();
  await ui.click("Other");
  await ui.click("Version");
  await ui.click("Compare");
  await expect(ui.finding("Grew most")).toContainText(GREW);

  await ui.click("Other");
  await ui.click("Service");
  await ui.click("search docs");
  await expect(ui.summary).toHaveText(/service_name=search.*2,400 samples.*pod=web-a.*4,000/);
  await ui.click("Off");
  await expect(ui.summary).toHaveText(/Profile.*4,000 samples/);
  await expect(ui.button("Remove pod web-a")).toBeVisible();
  expect(ui.param("project")).toBe("shop");
});
