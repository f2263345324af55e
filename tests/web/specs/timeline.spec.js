import { expect, test } from "../explorer.js";
import { at, WHOLE } from "./windows.js";

test("cores are by instance, and a deploy is marked", async ({ ui, page }) => {
  await ui.open(`service=checkout&${WHOLE}`);
  await expect(ui.series).toHaveText(["web-a 0.35", "web-b 0.35"]);
  await ui.graph("Timeline").hover();
  await expect(ui.tooltip).toHaveText(/web-a.*0.35.*web-b.*0.35/);
  const [plot, mark] = await Promise.all(
    [ui.graph("Timeline"), page.locator(".deploy")].map((each) => each.boundingBox()),
  );
  expect((mark.x - plot.x) / plot.width).toBeCloseTo(0.5, 2);
  await ui.click("Deploy 1 → 2");
  await expect(ui.findings.first()).toContainText("Grew com.shop.Cart.price");
  await page.goBack();
  await ui.click(/^web-b/);
  await expect(ui.button("Remove instance web-b")).toBeVisible();
  await page.getByRole("combobox", { name: "Group by" }).selectOption("by version");
  await expect(ui.series).toHaveText(["1 0.18", "2 0.18"]);
});

for (const source of ["history", "pyroscope"]) {
  test(`a dragged range is zoomed into, or compared, on ${source}`, async ({ ui, page }) => {
    await ui.open(`service=search&${WHOLE}`, source);
    await ui.drag(11, 10);
    await ui.click("Zoom in");
    await expect(ui.rows.first()).toHaveText(/reindex.*80.0%/);
    expect([ui.param("from"), ui.param("to")]).toEqual([at(10), at(12)]);
    await page.goBack();
    await expect(ui.rows.first()).toContainText("scan");
    await ui.drag(10, 11);
    await ui.click("Compare with the time around it");
    await expect(ui.findings.first()).toContainText(/New reindex.*0.0% → 80.0%/);
    await expect(ui.summary).toContainText("the surrounding time · 0.18 cores · 1.67 min · 1,900");
  });
}

test("only the busiest intervals can be kept", async ({ ui, page }) => {
  await ui.open(`service=search&${WHOLE}`);
  for (const [name, samples] of [
    ["Busiest 25%", 900],
    ["1%", 250],
    ["5%", 500],
  ]) {
    await ui.click(name);
    await expect(ui.summary).toContainText(`${samples} samples · busiest`);
  }
  await expect(page.locator(".band.peak")).toHaveCount(1);
  await expect(ui.rows.first()).toContainText("reindex");
});

test("a range can be selected by keyboard", async ({ ui }) => {
  await ui.open(`service=checkout&${WHOLE}`);
  await ui.settled();
  await ui.graph("Timeline").focus();
  await ui.press("Control+ArrowLeft", "Shift+ArrowLeft", "Tab", "Enter");
  await expect(ui.summary).toContainText("400 samples");
  expect([ui.param("from"), ui.param("to")]).toEqual([at(28), at(30)]);
  await ui.settled();
  await expect(ui.graph("Timeline")).toBeFocused();
});
