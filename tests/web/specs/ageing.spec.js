// What time does to a view: windows arrive, and the start of its range leaves the plan.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

import { expect, test, world } from "../explorer.js";
import { at } from "./windows.js";

const now = () => Math.floor(Date.now() / 1000);

/** Adds a window of 100 samples to the server whose plan keeps ten minutes. */
function store(service, end, version = 1) {
  const file = `${world.folder}/window.folded`;
  writeFileSync(file, `${service};work 100\n`);
  const labels = [`service_name=${service}`, `version=${version}`];
  execFileSync(world.fillHistory, [`${world.folder}/live`, file, String(end), ...labels]);
}

for (const [service, versions, query, shown] of [
  ["steady", [1, 1], "time_range=10m", 200],
  ["started", [1], "time_range=5m", 100],
  ["deployed", [1, 2], "compare=deploy", 100],
]) {
  test(`a window that was open joins no download or link: ${service}`, async ({ ui, page }) => {
    const end = now() - 3;
    versions.forEach((each, index) =>
      store(service, end - 15 * (versions.length - 1 - index), each),
    );
    await page.goto(`${world.urls.live}?service=${service}&${query}`);
    await ui.settled();
    const before = await ui.summary.textContent();
    store(service, end + 15, versions.at(-1));
    const [, folded] = await ui.download(/^Folded stacks (.folded|new)/);
    expect(String(folded)).toBe(`${service};work ${shown}\n`);
    await page.goto(await ui.copyLink());
    await expect(ui.summary).toHaveText(before);
  });
}

test("a plan of under 15 minutes opens on all that it keeps", async ({ ui, page }) => {
  store("brief", now() - 100);
  await page.goto(`${world.urls.live}?service=brief`);
  await expect(ui.summary).toContainText("100 samples");
  await expect(ui.button("Time range: Last 10 minutes")).toBeVisible();
});

test("a range at the edge of the plan still opens and downloads", async ({ ui, page }) => {
  const hour = (age) =>
    `project=shop&service=checkout&from=${now() - age - 3600}&to=${now() - age}`;
  await ui.open(hour(10), "plans");
  await ui.download(/^pprof/);
  await ui.click(/^Time range/);
  await expect(ui.button("Apply")).toBeEnabled();
  await ui.click("Other");
  await expect(ui.button("Compare")).toBeEnabled();
  await expect(ui.alert).toHaveCount(0);

  await ui.open(hour(180), "plans");
  await expect(page.getByText("The start of this range is left out")).toBeVisible();
  await expect(ui.graph("Timeline")).toBeVisible();
  await expect(ui.services.getByRole("link", { name: /checkout/ })).toBeVisible();
  expect(String(await ui.download(/^Folded/))).toContain("Cart.price");
});

test("so does a comparison whose base is at the edge", async ({ ui, page }) => {
  const sides = `base=${now() - 3800}..${at(20)}&new=${at(20)}..${at(40)}`;
  await ui.open(`project=shop&service=checkout&${sides}`, "plans");
  await expect(page.getByText("The start of this range is left out")).toBeVisible();
  await expect(ui.summary).toHaveText(/Base.*4,000 samples.*New.*4,000 samples/);
});
