// How the tests and the benchmark start the system's Chromium. Its headless shell opens a page
// for a fraction of the whole browser's work.

import { execFileSync } from "node:child_process";

export { chromium } from "@playwright/test";

export const launchOptions = {
  executablePath:
    process.env.WICK_TEST_CHROMIUM ??
    execFileSync("sh", ["-c", "command -v chromium-headless-shell || command -v chromium"], {
      encoding: "utf8",
    }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"],
};
