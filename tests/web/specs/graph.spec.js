// checkout's graph, by row:
//   0 total   1 checkout   2 main
//   3 handle 70%                   | TAG 20% | report 10%
//   4 price 50% | render 20%       |         | render
//   5           | tcp_sendmsg [k]

import { expect, test, world } from "../explorer.js";
import { WHOLE } from "./windows.js";

test.beforeEach(({ ui }) => ui.open(`service=checkout&${WHOLE}`));

test("hover gives shares, time and the line; colour gives the package", async ({ ui }) => {
  await ui.hover(0.6, 4);
  await expect(ui.tooltip).toHaveText(
    "org.web.Page.renderPage.java:70Total20.0% 1.4 minSelf0.0% 0Own code",
  );
  const shop = await ui.colour(0.3, 3);
  expect(await ui.colour(0.3, 4)).toEqual(shop);
  expect(await ui.colour(0.6, 4)).not.toEqual(shop);
  expect(await ui.colour(0.6, 5)).toEqual({ red: 255, green: 171, blue: 77 });
});

test("a click zooms; a second click, the breadcrumb or Back returns", async ({ ui, page }) => {
  const current = ui.zoom.locator("[aria-current=true]");
  await ui.clickFrame(0.6, 3);
  await expect(current).toHaveText("Orders.handle");
  await ui.clickFrame(0.9, 5);
  await expect(current).toHaveText("tcp_sendmsg [k]");
  await ui.hover(0.05, 5);
  await expect(ui.tooltip).toContainText("tcp_sendmsg [k]Total20.0%");
  await ui.clickFrame(0.9, 5);
  await expect(current).toHaveText("Orders.handle");
  await ui.zoom.getByRole("button", { name: "total" }).click();
  await expect(ui.zoom).toHaveCount(0);
  await page.goBack();
  await expect(current).toHaveText("Orders.handle");
});

test("search marks matches and counts each sample once", async ({ ui }) => {
  await ui.settled();
  await ui.press("/", ..."RENDER");
  await expect(ui.matches).toHaveText("1 function · 30.0%");
  await expect(ui.rows).toHaveCount(1);
  const marked = await ui.colour(0.6, 4);
  expect(marked.red - marked.green).toBeGreaterThan(100);
  expect(await ui.colour(0.95, 4)).toEqual(marked);
  expect(await ui.colour(0.3, 4)).not.toEqual(marked);
  await ui.search.fill("render|[k]");
  await expect(ui.matches).toHaveText("2 functions · 30.0%");
  await ui.search.fill("(");
  await expect(ui.matches).toHaveText("No match");
});

test("a function's callers and callees are merged", async ({ ui }) => {
  await ui.clickFrame(0.6, 4);
  await ui.click("Callers and callees");
  await ui.hover(0.3, 2, "Callers");
  await expect(ui.tooltip).toHaveText(/Orders.handleOrders.java:21Total20.0%/);
  await ui.hover(0.9, 2, "Callers");
  await expect(ui.tooltip).toHaveText(/Orders.report.*Total10.0%/);
  await ui.hover(0.9, 0, "Callees");
  await expect(ui.tooltip).toHaveText(/Page.render.*Total30.0%.*Self10.0%/);
  await ui.hover(0.3, 1, "Callees");
  await expect(ui.tooltip).toContainText("tcp_sendmsg [k]");
  await ui.click(/^Remove Callers/);
  await expect(ui.graph()).toBeVisible();
});

test("stacks are hidden by frame or by search", async ({ ui }) => {
  await ui.clickFrame(0.6, 5);
  await ui.click("Hide these stacks");
  await expect(ui.summary).toContainText("80.0% of all");
  await expect(ui.rows.first()).toContainText("62.5%");
  await ui.search.fill("CART.");
  await ui.click("Hide matches");
  await expect(ui.summary).toContainText("30.0% of all");
  await ui.click("Remove hiding tcp_sendmsg [k]");
  await expect(ui.summary).toContainText("50.0% of all");
});

test("a run of frames that pass their time on is folded until it is wanted", async ({ ui }) => {
  await ui.open(`service=search&${WHOLE}`);
  await ui.hover(0.3, 3);
  await expect(ui.tooltip).toContainText("59 frames");
  await expect(ui.tooltip).toContainText("layer1std::layer2");
  await ui.search.fill("layer30");
  await ui.hover(0.4, 4);
  await expect(ui.tooltip).toContainText("layer30");
  await ui.search.fill("");
  await ui.clickFrame(0.3, 3);
  await expect(ui.tooltip).toContainText("layer1Total");
  await ui.search.fill("scan");
  await expect.poll(() => ui.graph().evaluate((graph) => graph.scrollTop)).toBeGreaterThan(0);
});

test("the table sorts, and opens into hot lines", async ({ ui, page }) => {
  await ui.click("All functions");
  await ui.click("Total");
  await expect(ui.rows.nth(2)).toHaveText(/Orders.handle.*70.0%/);
  await ui.click("Total");
  await expect(ui.rows.first()).toContainText("Orders.report");
  await ui.click("Function");
  await expect(ui.rows.last()).toContainText("tcp_sendmsg");
  await ui.rows.filter({ hasText: "Cart.price" }).click();
  await expect(page.getByRole("table", { name: "Hot lines" }).locator("tbody tr")).toHaveText([
    /Cart.java:10.*30.0%/,
    /Cart.java:12.*20.0%/,
  ]);
});

test("a frame named as an HTML tag stays text everywhere", async ({ ui, page }) => {
  await ui.clickFrame(0.8, 3);
  await expect(ui.tooltip).toContainText(world.tag);
  await expect(ui.zoom).toContainText(world.tag);
  await expect(ui.rows.filter({ hasText: world.tag })).toHaveCount(1);
  await ui.click("Callers and callees");
  await ui.graph("Callees").waitFor();
  await ui.rows.filter({ hasText: world.tag }).click();
  await ui.click("Hide these stacks");
  await expect(ui.summary).toContainText("80.0% of all");
  await expect(ui.button(`Remove hiding ${world.tag}`)).toBeVisible();
  await ui.open(`service=${encodeURIComponent(world.tag)}`);
  await expect(ui.alert).toContainText(world.tag);
  await expect(page.locator("img")).toHaveCount(0);
});

test("the graph is usable by keyboard", async ({ ui }) => {
  await ui.settled();
  await ui.press("/", "Tab");
  await expect(ui.graph()).toBeFocused();
  await ui.press(...Array(5).fill("ArrowDown"), "ArrowRight");
  await expect(ui.tooltip).toContainText("Page.render");
  await ui.press("ArrowUp", "Enter");
  await expect(ui.zoom).toContainText("Orders.handle");
  await ui.press("Escape");
  await expect(ui.zoom).toHaveCount(0);
  await ui.press("h");
  await expect(ui.summary).toContainText("30.0% of all");
  await ui.press("ArrowDown", "ArrowDown", "f");
  await expect(ui.graph("Callees")).toBeFocused();
});

test("Escape goes further out after the breadcrumb, and never back in", async ({ ui }) => {
  await ui.clickFrame(0.6, 5);
  await ui.zoom.getByRole("button", { name: "Orders.handle" }).click();
  await ui.press("Escape");
  await expect(ui.zoom).toHaveCount(0);
});

test("a bar that is part of a name is looked for", async ({ ui }) => {
  await ui.open("service=flags", "oddities");
  for (const [search, found] of [
    ["operator|", 2],
    ["operator\\|", 2],
    ["operator||", 1],
    ["RegExp: a|e", 1],
    ["parse|operator||", 2],
  ]) {
    await ui.search.fill(search);
    await expect(ui.rows).toHaveCount(found);
  }
  await ui.click("Hide matches");
  await expect(ui.summary).toContainText("66.7% of all");
  await expect(ui.button("Remove hiding parse|operator||")).toBeVisible();
});

test("a click opens one folded row, and a link keeps it open", async ({ ui, page }) => {
  await ui.open("service=chains", "oddities");
  await ui.clickFrame(0.3, 3);
  await page.goto(await ui.copyLink());
  await ui.hover(0.3, 8);
  await expect(ui.tooltip).toContainText("std::left6Total");
  await ui.hover(0.8, 3);
  await expect(ui.tooltip).toContainText("6 frames");
});
