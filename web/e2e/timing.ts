import { test } from "@playwright/test";
import { field, press } from "./fixtures";

// Each line that this prints is a name and a median in milliseconds. A step that never shows its result fails.
test("the time until each page shows its data", async ({ page }) => {
  const firstLink = page.getByRole("listitem").first();
  await page.goto("links");
  await press(page, "API key");
  await field(page, "API key").fill(process.env.HOPRING_KEY ?? "");
  const began = performance.now();
  await page.keyboard.press("Enter");
  await firstLink.waitFor();
  console.log(`signing in\t${String(performance.now() - began)}`);

  const linkPage = (await firstLink.getByRole("link").getAttribute("href")) ?? "";
  for (const [name, path, shown] of [
    ["the list", "links", firstLink],
    ["a search", "links?q=newsletter", firstLink],
    ["a tag", "links?tag=rare", firstLink],
    ["the stats", "stats", page.getByRole("region", { name: "Referrers" })],
    ["a link", linkPage, page.getByRole("region", { name: "History" })],
  ] as const) {
    const times = [];
    for (let round = 0; round < 3; round++) {
      const began = performance.now();
      await page.goto(path);
      await shown.waitFor();
      times.push(performance.now() - began);
    }
    console.log(`${name}\t${String(times.sort((a, b) => a - b)[1])}`);
  }
});
