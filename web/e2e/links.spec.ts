import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { destination, expect, field, inspect, press, signIn, test } from "./fixtures";

async function download(page: Page, button: string) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return readFileSync(await file.path(), "utf8");
}

test("a newcomer signs up, shortens, follows, sees the click, edits and deletes", async ({
  page,
  cluster,
  refusals,
}) => {
  refusals.push(401, 409, 412, 422);
  cluster.run("settings set signup open");
  cluster.run("links create https://example.com/ --alias taken");
  await page.goto(cluster.url);
  await inspect(page, "sign-in");
  await press(page, "Sign up");
  await field(page, "User name").fill("marketing");
  await field(page, "Password").fill("short");
  await press(page, "Create account");
  await expect(field(page, "Password")).toHaveAccessibleDescription(/use 8 to/);
  await field(page, "Password").fill("correct horse");
  await press(page, "Create account");
  await expect(page.getByText("No links yet")).toBeVisible();
  await expect(page.getByRole("link", { name: "Cluster" })).toHaveCount(0);
  await inspect(page, "links-empty");
  await press(page, "Sign out");
  await field(page, "User name").fill("marketing");
  await field(page, "Password").fill("wrong horse");
  await press(page, "Sign in");
  await expect(page.getByRole("alert")).toHaveText("Wrong alias or password");
  await field(page, "Password").fill("correct horse");
  await press(page, "Sign in");

  // By keyboard alone: paste, Enter, and Enter again to copy.
  await expect(field(page, "Destination")).toBeFocused();
  await page.keyboard.insertText(`${cluster.url}/-/healthy`);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Copy", exact: true })).toBeFocused();
  await page.keyboard.press("Enter");
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  const visitor = await page.context().newPage();
  await visitor.goto(copied);
  await expect(visitor).toHaveURL(`${cluster.url}/-/healthy`);
  await visitor.close();

  const markup = `<img src=x onerror="alert(1)">`;
  await field(page, "Destination").fill("example.com/a?x=%7e#top");
  await page.getByText("Options").click();
  await field(page, "Alias").fill("taken");
  await field(page, "Title").fill(markup);
  await field(page, "Tags").fill("print, spring");
  await page.getByText("UTM builder").click();
  await field(page, "UTM source").pressSequentially("bus stop");
  await page.getByText("Rules", { exact: true }).click();
  await press(page, "Add a rule");
  await field(page, "Countries").fill("Germany");
  await field(page, "Go to").fill("https://example.com/de");
  await page.getByText("Options").click();
  await press(page, "Shorten");
  await expect(page.getByRole("group", { name: "rule 1" }).getByRole("alert")).toContainText("not a country");
  await field(page, "Countries").fill("DE");
  await press(page, "Shorten");
  await expect(field(page, "Alias")).toHaveAccessibleDescription(/is taken/);
  await expect(page.getByRole("alert")).toHaveCount(1);
  await inspect(page, "links-options");
  await field(page, "Alias").fill("sale/café");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("listitem").first()).toContainText(markup);
  expect(await destination(page, cluster, "sale/café", { Referer: "https://news.example.org/" })).toBe(
    "https://example.com/a?x=%7e&utm_source=bus%20stop#top",
  );

  await page.getByRole("listitem").first().getByRole("link").click();
  await expect(page.getByRole("button", { name: "Clicks 1" })).toBeVisible();
  await expect(page.getByRole("region", { name: "Referrers" })).toContainText("news.example.org");
  await press(page, "Edit");
  await field(page, "Destination").fill("https://example.com/b");
  await inspect(page, "link-edit");
  cluster.run("links update sale/café --title theirs");
  await press(page, "Save");
  await expect(field(page, "Title")).toHaveValue("theirs");
  await press(page, "Save");
  await expect(page.getByRole("region", { name: "History" })).toContainText("→ https://example.com/b");
  expect(await destination(page, cluster, "sale/café")).toBe("https://example.com/b");

  await press(page, "QR code");
  await expect(page.getByRole("img", { name: /QR code of/ })).toHaveJSProperty("complete", true);
  await inspect(page, "link-qr");
  expect(await download(page, "SVG")).toContain("<svg");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("button", { name: "QR code" })).toBeFocused();
  await press(page, "Delete");
  await inspect(page, "link-delete");
  await press(page, "Delete");
  await expect(page.getByRole("listitem")).toHaveCount(1);
  expect(await destination(page, cluster, "sale/café")).toBe(404);
});

test("a session that runs out goes on where it was", async ({ page, cluster, refusals }) => {
  refusals.push(401);
  cluster.run("users create marketing --password a-password");
  await page.goto("stats?range=7+days");
  await field(page, "User name").fill("marketing");
  await field(page, "Password").fill("a-password");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "7 days" })).toHaveAttribute("aria-pressed", "true");
  await inspect(page, "stats-empty");
  await page.getByRole("link", { name: "Links" }).click();
  await expect(page.getByText("No links yet")).toBeVisible();
  await field(page, "Destination").fill("https://example.com/unsaved");
  cluster.run("users password marketing --password another-password");
  cluster.run("settings set session_length 4s");
  await press(page, "Shorten");
  await field(page, "Password").fill("another-password");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("listitem")).toContainText("example.com/unsaved");
  await expect(page.getByRole("dialog", { name: "Your session has ended" })).toBeVisible();
  await inspect(page, "session-ended");
});

test("a dropped file is previewed, imported, and exported again", async ({ page, cluster, refusals }) => {
  refusals.push(422);
  await signIn(page, cluster);
  await expect(page.getByText("No links yet")).toBeVisible();
  const sheet =
    "URL;Alias;Expires\nhttps://example.com/a;poster;03/04/2037\nhttps://example.com/b;;\nexample.com/c;bad;\n";
  const dataTransfer = await page.evaluateHandle((text) => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([text], "campaign.csv"));
    return dropped;
  }, sheet);
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(field(page, "Dates such as 03/04")).toHaveAccessibleDescription(/is ambiguous/);
  await field(page, "Dates such as 03/04").selectOption("Day first");
  await press(page, "Check the file");
  await expect(page.getByRole("region", { name: "Refused rows" })).toContainText("has no scheme");
  await inspect(page, "import");
  expect(await destination(page, cluster, "poster")).toBe(404);
  await press(page, "Import 2 links");
  expect(await download(page, "The sheet with its short links")).toContain(`;${cluster.url}/poster;`);
  await press(page, "Done");
  await expect(page.getByRole("listitem")).toHaveCount(2);
  await press(page, "Export");
  expect(await download(page, "Download")).toContain("2037-04-03T23:59:59.999Z");
});

test("the first page is small, and a long list draws only what is in view", async ({ page, cluster }) => {
  const rows = Array.from(
    { length: 100_000 },
    (_, i) => `https://example.com/${i},code${i},${i % 25_000 ? "" : "rare"}\n`,
  );
  cluster.run("links import -", `url,alias,tags\n${rows.join("")}`);
  await signIn(page, cluster);
  await expect(page.getByRole("listitem").first()).toBeVisible();
  const loaded = await page.evaluate(() =>
    performance
      .getEntries()
      .reduce((sum, entry) => sum + ((entry as Partial<PerformanceResourceTiming>).encodedBodySize ?? 0), 0),
  );
  console.log(`The first page loaded ${loaded} bytes.`);
  expect(loaded).toBeGreaterThan(50_000);
  expect(loaded).toBeLessThan(200_000);

  await page.waitForFunction(
    () => {
      scrollTo(0, document.body.scrollHeight);
      return document.querySelector("[aria-posinset='100000']");
    },
    null,
    { timeout: 200_000 },
  );
  expect(await page.getByRole("listitem").count()).toBeLessThan(40);
  // A shared machine's timings are too uneven to assert on.
  const frames = await page.evaluate(async () => {
    const lengths: number[] = [];
    for (let before = await new Promise(requestAnimationFrame); lengths.length < 200;) {
      scrollBy(0, -100);
      const now = await new Promise(requestAnimationFrame);
      lengths.push(Math.round(now - before));
      before = now;
    }
    return lengths.sort((a, b) => a - b);
  });
  console.log(`Frames while scrolling: median ${String(frames[100])} ms, 95th percentile ${String(frames[190])} ms.`);
  await field(page, "Search").fill("CODE4242");
  await expect(page.getByRole("listitem")).toHaveCount(11);
  await field(page, "Search").fill("");
  await field(page, "Tag").fill("rare");
  await expect(page.getByRole("listitem")).toHaveCount(4);
});

test("a busy account's list and stats", async ({ page, cluster }) => {
  cluster.run("settings set base_url https://go.example.org");
  cluster.run("settings set country_header CF-IPCountry");
  const sheet = `alias,url,title,tags,clicks,max visits,created
spring,https://shop.example.com/collections/spring?utm_source=poster,Spring collection,"print,spring",18420,,2026-12-28
app,https://www.example.com/download,Get the app,product,96310,,2026-12-21
webinar,https://events.example.com/2027/scaling-redirects/register,,events,1284,5000,2026-12-17
jobs,https://careers.example.com/engineering,We are hiring,,733,,2026-12-09
menu,https://www.example.com/café/menu.pdf,Table cards,print,4152,,2026-11-30
docs/start,https://docs.example.com/getting-started,,product,27904,,2026-11-12`;
  cluster.run("links import -", sheet);
  cluster.run(
    "links update spring --variant a=80:https://shop.example.com/a --variant b=20:https://shop.example.com/b",
  );
  const phone =
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 Version/18.5 Mobile/15E148 Safari/604.1";
  const desktop = "Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0";
  for (let i = 0; i < 60; i++) {
    const from = {
      Referer: `https://${["news", "news", "mail", "social"][i % 4] ?? ""}.example.org/`,
      "CF-IPCountry": ["DE", "DE", "BR", "US", "DE"][i % 5] ?? "",
    };
    await destination(page, cluster, i < 45 ? "spring" : "app", {
      ...from,
      "User-Agent": i % 3 ? phone : desktop,
      "X-Forwarded-For": `198.51.100.${i}`,
    });
  }
  await signIn(page, cluster);
  await expect(page.getByRole("listitem")).toHaveCount(6);
  await inspect(page, "links");
  await page.getByRole("link", { name: "Stats" }).click();
  await expect(page.getByRole("region", { name: "Countries" })).toContainText("Germany3660.0%");
  await inspect(page, "stats");
  await page.getByRole("link", { name: "go.example.org/spring" }).click();
  await expect(page.getByRole("region", { name: "Variants" }).getByRole("listitem").first()).toContainText("a");
  await inspect(page, "link");
  await press(page, "All time");
  await expect(page.getByRole("button", { name: "Clicks 18,465" })).toBeVisible();
  await field(page, "Last day").fill("2020-01-01");
  await expect(page.getByText("Nothing on these days")).toBeVisible();
});
