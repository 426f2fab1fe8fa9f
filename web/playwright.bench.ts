import { defineConfig } from "@playwright/test";
import tests from "./playwright.config";

// scripts/bench has started the cluster.
export default defineConfig({
  ...tests,
  globalSetup: undefined,
  testMatch: "timing.ts",
  use: { ...tests.use, baseURL: `${process.env.HOPRING_URL ?? ""}/-/console/` },
});
