import { expect, test, world } from "../explorer.js";
import { WHOLE } from "./windows.js";

for (const source of ["history", "pyroscope"]) {
  test(`CPU and memory link to each other, from ${source}`, async ({ ui, page }) => {
    await ui.open(`service=checkout&label=pod%3Dweb-a&${WHOLE}`, source);
    await ui.settled();
    const start = page.url();
    await page.getByRole("link", { name: "See memory" }).click();
    await expect(ui.summary).toContainText("96 MiB on average");
    await expect(ui.rows.first()).toHaveText(/Cache.put.*72 MiB 75.0%/);
    await expect(ui.series).toHaveText(["web-a 96 MiB"]);
    await expect(ui.services.getByRole("link", { name: /checkout/ })).toContainText("192 MiB");
    await page.getByRole("link", { name: "See CPU" }).click();
    await expect(ui.summary).toContainText("0.35 cores");
    const parameters = (url) => [...new URL(url).searchParams].sort();
    expect(parameters(page.url())).toEqual(parameters(start));
  });
}

test("a leak shows as bytes, though no share moves", async ({ ui, page }) => {
  await ui.open("service=checkout&type=inuse&compare=deploy");
  await expect(ui.findings.first()).toContainText(/Grew.*Cache.put.* MiB → \d+ MiB/);
  await expect(ui.rows.first()).toHaveText(/Cache.put ?\+48 MiB48 MiB → 96 MiB/);
  const { red, blue } = await ui.colour(0.5, 0);
  expect(red).toBeGreaterThan(blue + 50);
  await ui.click("Share");
  await expect(ui.rows.first()).toContainText("~ 0.0");
  await page.goto(`file://${world.folder}/leak.html`);
  await expect(ui.rows.first()).toContainText("+48 MiB");
});

test("waits are threads and not cores, and idle ones can be hidden", async ({ ui, page }) => {
  await ui.open(`service=checkout&type=wall&${WHOLE}`);
  await expect(ui.summary).toContainText("8 threads on average · 1.33 h");
  await page.getByRole("checkbox", { name: "Hide idle" }).check();
  await expect(ui.summary).toContainText("2 threads on average · 20 min · 25.0% of all");
  await expect(ui.rows.first()).toContainText("Db.query");
  await page.getByRole("combobox", { name: "Profile type" }).selectOption("Threads");
  await expect(ui.summary).toContainText("22 threads on average");
});

test("a service without a type says why, and opens on one that it has", async ({ ui }) => {
  await ui.open("service=search&type=inuse");
  await expect(ui.alert).toContainText("it was linked without heap sampling");
  await ui.click("Show CPU");
  await ui.services.getByRole("link", { name: "mailer" }).click();
  await expect(ui.rows.first()).toContainText("send");
  await ui.open("service=mailer&type=alloc");
  await expect(ui.alert).toContainText("--type alloc");
  await ui.click("Show Off-CPU");
  await expect(ui.rows.first()).toContainText("send");
});
