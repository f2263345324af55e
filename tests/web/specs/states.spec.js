import { rmSync, writeFileSync } from "node:fs";

import { expect, test, world } from "../explorer.js";
import { at } from "./windows.js";

test("loading is said, and a late answer does not replace a newer one", async ({ ui, page }) => {
  const held = new Promise((resolve) => page.route(/profile\?.*service=checkout/, resolve));
  await ui.open("service=checkout");
  await expect(page.getByText("Loading the profile")).toBeVisible();
  await expect(ui.button("Copy link")).toBeDisabled();
  await ui.services.getByRole("link", { name: "search" }).click();
  await ui.settled();
  await (await held).continue();
  await expect(ui.rows.first()).toContainText("scan");
});

test("each empty answer says why, and offers a way on", async ({ ui }) => {
  for (const [query, words, offer] of [
    ["service=chekout", 'no service named "chekout"', "Open checkout"],
    [`service=checkout&from=${at(-80)}&to=${at(-40)}`, "No samples", "Show the last samples"],
    ["service=checkout&label=pod=gone", "pod=gone", "Remove the labels"],
    ["service=checkout&hide=.", "Every stack is hidden", "Show hidden stacks"],
    ["service=search&compare=deploy", "No deploy found", "Stop comparing"],
    ["service=search&compare=previous", "Nothing to compare with", "Stop comparing"],
    ["service=search&from=whenever", "is not a time", "Reset the view"],
  ]) {
    await ui.open(query);
    await expect(ui.alert).toContainText(words);
    await ui.click(offer);
    await ui.settled();
  }
});

test("a range past retention offers the largest allowed", async ({ ui }) => {
  await ui.open("project=shop&service=checkout&time_range=7d", "plans");
  await expect(ui.alert).toContainText("the Free plan reaches back 1 hour");
  await ui.click("Show the last hour");
  await expect(ui.summary).toContainText("8,000 samples");
  await ui.open(`project=shop&service=checkout&from=${at(-1000)}&to=${at(20)}`, "plans");
  await ui.click("Show what is left of this range");
  await expect(ui.summary).toContainText("4,000 samples");
});

test("an unavailable Pyroscope, or Wick, can be retried", async ({ ui, page, context }) => {
  writeFileSync(`${world.folder}/down`, "");
  try {
    await ui.open("service=checkout", "pyroscope");
    await expect(ui.alert).toContainText("The profile server is unavailable");
    await expect(ui.services).toHaveText("The services could not be loaded.");
  } finally {
    rmSync(`${world.folder}/down`);
  }
  await ui.click("Retry");
  await ui.settled();
  await context.setOffline(true);
  await ui.click("Refresh");
  await expect(page.getByText("Wick does not answer")).toBeVisible();
  await expect(page.locator("body")).not.toContainText(/TypeError|fetch/);
  await context.setOffline(false);
  await ui.click("Retry");
  await ui.settled();
});

test("a link's token is used, and taken out of the address", async ({ ui, page }) => {
  await ui.open("service=search", "tokens");
  await expect(ui.alert).toContainText("This server needs a token");
  await page.goto(`${page.url()}#token=sesame`);
  await expect(ui.rows.first()).toContainText("scan");
  expect(page.url()).not.toContain("sesame");
});

test("a token is asked for, kept for the tab and left out of links", async ({ ui, page }) => {
  const enter = async (token) => {
    await page.getByLabel("API token").fill(token);
    await ui.press("Enter");
  };
  await ui.open("service=search", "tokens");
  await expect(ui.alert).toContainText("This server needs a token");
  await enter("guess");
  await expect(ui.alert).toContainText("The token is wrong");
  await enter("sesame");
  await expect(ui.rows.first()).toContainText("scan");
  await page.reload();
  await expect(ui.services.getByRole("link")).toHaveText([
    /shop/,
    /checkout/,
    /docs/,
    /search/,
    /mailer/,
  ]);
  expect(await ui.copyLink()).not.toContain("sesame");
  await ui.services.getByRole("link", { name: /checkout/ }).click();
  await ui.click("Forget the token");
  await expect(ui.alert).toContainText("This server needs a token");
  await enter("barley");
  await expect(ui.rows.first()).toContainText("scan");

  await ui.open("project=shop&service=checkout", "tokens");
  await expect(ui.alert).toContainText("This token is for other projects");
  await ui.click("Open what it can read");
  await expect(ui.rows.first()).toContainText("scan");
});

test("a message gives its times in the browser's zone", async ({ ui, page }) => {
  for (const query of [
    "service=search&compare=deploy",
    `service=search&from=${at(2)}&to=${at(1)}`,
  ]) {
    await ui.open(query);
    await expect(ui.alert).toContainText("GMT+5:30");
    await expect(page.getByRole("main")).not.toContainText(/\dT\d/);
  }
});
