// test_page.py starts the servers and then runs this.

import { launchOptions } from "./browser.js";

export default {
  outputDir: `${JSON.parse(process.env.WICK_TEST_WORLD).folder}/results`,
  reporter: "list",
  forbidOnly: true,
  workers: 1,
  timeout: 120_000,
  expect: { timeout: Number(process.env.WICK_TEST_PATIENCE_MS ?? 30_000) },
  use: {
    launchOptions,
    actionTimeout: Number(process.env.WICK_TEST_PATIENCE_MS ?? 30_000),
    viewport: { width: 1280, height: 900 },
    contextOptions: { reducedMotion: "reduce" },
    timezoneId: "Asia/Kolkata",
    permissions: ["clipboard-read", "clipboard-write"],
  },
};
