// tests/e2e/test_agent.py runs this on the page that the quickstart leaves.

import { expect, test, world } from "./explorer.js";

test("the function that a deploy made slower is named after two clicks", async ({ ui, page }) => {
  await page.goto(world.link);
  await ui.services.getByRole("link", { name: /^catalog/ }).click();
  await ui.click("Last deploy");
  await ui.settled();
  await expect(ui.rows.first()).toContainText("shop::count_prices");
  await expect(ui.findings.first()).toContainText("shop::count_prices");
});
