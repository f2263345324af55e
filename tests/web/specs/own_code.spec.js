// The graph of store, a Python service, by row:
//   0 total   1 python3   2 wrap0   3 wrap1 to wrap4, folded   4 view
// Below it, four frames of a library lead to quote and tax.

import { expect, test, world } from "../explorer.js";

test("the program's own functions lead, with their lines and no empty row", async ({
  ui,
  page,
}) => {
  await ui.open("service=store", "oddities");
  await expect(ui.leaders).toHaveText([
    /75.0% quote \(views.py\) views.py:31/,
    /17.0% tax \(tax.py\) tax.py:4/,
  ]);
  await expect(ui.rows).toHaveText([/quote.*views.py:31.*75.0%/, /tax/, /outside own code.*8.0%/]);
  await ui.rows.first().click();
  await expect(page.getByRole("table", { name: "Hot lines" })).toHaveText(/py:31.*py:35/);
  await ui.click("All functions");
  await expect(ui.rows).toHaveText([/deepcopy.*72.0%/, /tax/, /run/, /quote.*views.py:35.*5.0%/]);
  await ui.click("Show more");
  await expect(ui.rows.filter({ hasText: "wrap3" })).toHaveCount(1);
});

test("own code stands out in the graph, and is never folded", async ({ ui }) => {
  await ui.open("service=store", "oddities");
  await ui.hover(0.3, 3);
  await expect(ui.tooltip).toContainText("4 frames");
  await ui.hover(0.3, 4);
  await expect(ui.tooltip).toHaveText(/^view \(views.py\).*Own code$/);
  const [own, library] = [await ui.colour(0.3, 4), await ui.colour(0.3, 2)];
  expect(own.blue - own.red).toBeGreaterThan(80);
  expect(library.green - own.green).toBeGreaterThan(60);
});

test("the choice of frames is in the address, links and downloads", async ({ ui, page }) => {
  const stacks = async () => String((await ui.download(/^Folded/))[1]);
  await ui.open("service=store", "oddities");
  expect(await stacks()).not.toContain("_PyEval");
  await ui.click("All frames");
  await expect.poll(stacks).toContain("_PyEval");
  await ui.click("Own code");
  await expect(ui.rows.first()).toHaveText(/quote.*75.0%.*75.0%/);
  await page.goto(await ui.copyLink());
  expect(ui.param("frames")).toBe("own");
  expect(await stacks()).toContain("python3;view (views.py);quote (views.py) 150\n");

  await ui.open("service=flags", "oddities");
  await expect(page.getByRole("group", { name: "Frames" })).toHaveText("Own codeAll frames");
});

test("a wrong guess of own code can be corrected", async ({ ui, page }) => {
  await ui.open("service=store&frames=own", "oddities");
  await ui.click("Whose code");
  await page.getByLabel("Names or paths of own code").fill("copy\\.py");
  await ui.press("Enter");
  await expect(ui.leaders.first()).toContainText("72.0% deepcopy");
  expect(await ui.copyLink()).toContain("own=copy");
  expect(String(await ui.download(/^Folded/))).toContain("python3;deepcopy (copy.py) 144\n");
  await ui.open("service=store&own=(", "oddities");
  await ui.click("Reset the view");
  await expect(ui.leaders.first()).toContainText("quote");
});

test("a saved page switches frames offline", async ({ ui, page, context }) => {
  await context.setOffline(true);
  await page.goto(`file://${world.folder}/store.html`);
  await expect(ui.leaders.first()).toContainText("quote");
  await ui.search.fill("_PyEval");
  await expect(ui.matches).toHaveText("No match");
  await ui.click("All frames");
  await expect(ui.matches).toHaveText("1 function · 100.0%");
});

test("a table of all services names each row's", async ({ ui, page }) => {
  await ui.open("all=true", "oddities");
  await expect(ui.rows.filter({ hasText: "quote" }).locator(".service")).toHaveText("store");
  await ui.services.getByRole("link", { name: "store" }).click();
  await expect(page.getByRole("columnheader", { name: "Service" })).toHaveCount(0);
});
