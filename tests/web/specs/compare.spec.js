import { expect, test, world } from "../explorer.js";
import { at, WHOLE } from "./windows.js";

const GREW = /Grew com.shop.Cart.price Cart.java:1\d +40.0% → 60.0%0.14 → 0.21/;

for (const source of ["history", "pyroscope"]) {
  test(`the last deploy takes one click on ${source}`, async ({ ui }) => {
    await ui.open("", source);
    await ui.click("Last deploy");
    await expect(ui.findings.first()).toContainText(GREW);
    await expect(ui.findings.last()).toContainText(/Shrank .*(render|tcp_sendmsg)/);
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
  await expect(ui.verdict).toContainText(/^Unchanged/);
  await expect(ui.findings).toHaveCount(0);
  await expect(ui.rows.first()).toContainText("~ +10.0");
  expect(await ui.colour(0.3, 4)).toEqual(await ui.colour(0.3, 2));
});

test("the base is the period before, a window, a version or a service", async ({ ui, page }) => {
  await ui.open(`project=shop&service=checkout&from=${at(20)}&to=${at(40)}`);
  await ui.click("Period before");
  await expect(ui.findings.first()).toContainText(GREW);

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
  await expect(ui.findings.first()).toContainText(GREW);

  await ui.click("Other");
  await ui.click("Service");
  await ui.click("search docs");
  await expect(ui.summary).toHaveText(/service_name=search.*2,400 samples.*pod=web-a.*4,000/);
  await ui.click("Off");
  await expect(ui.summary).toHaveText(/Profile.*4,000 samples/);
  await expect(ui.button("Remove pod web-a")).toBeVisible();
  expect(ui.param("project")).toBe("shop");
});

test("the verdict is the server's, word for word", async ({ ui, page }) => {
  const answered = page.waitForResponse(/\/diff\?/);
  await ui.open("service=tuned&compare=deploy", "oddities");
  const { verdict } = (await (await answered).json()).data;
  await expect(ui.verdict.getByRole("heading")).toHaveText(/^Improved/);
  for (const text of [verdict.headline, ...verdict.notes]) {
    await expect(ui.verdict).toContainText(text);
  }
  await expect(ui.findings).toHaveText([/Shrank encode codec.c:40.*50.0% → 16.7%.*1.75 → 0.35/]);
  await ui.findings.getByRole("button", { name: "encode" }).click();
  await expect(ui.graph("Callers")).toBeInViewport();
});

test("a dominant function's growth is in cores, which the graph can show", async ({ ui }) => {
  await ui.open("service=slowed&compare=deploy", "oddities");
  await expect(ui.findings.first()).toHaveText(/Grew encode.*3.44 → 10.32/);
  await ui.click("Amount");
  await expect(ui.rows.first()).toHaveText(/encode.*\+6.88/);
  const { red, blue } = await ui.colour(0.5, 3);
  expect(red).toBeGreaterThan(blue + 50);
});
