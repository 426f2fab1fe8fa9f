import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Page } from "@playwright/test";
import { type Cluster, destination, expect, field, press, signIn, test } from "./fixtures";

/** Calls the API as another admin would, behind the console's back. */
async function call(page: Page, cluster: Cluster, method: string, path: string, data?: object) {
  const headers = { Authorization: `Bearer ${cluster.key}` };
  const answer = await page.request.fetch(`${cluster.url}/api/v1/${path}`, { method, headers, data });
  await expect(answer).toBeOK();
  return (await answer.json()) as Record<string, unknown>;
}

async function save(page: Page) {
  await press(page, "Save");
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

test("editing a link keeps what was not touched, and names what would be replaced", async ({
  page,
  cluster,
  refusals,
}) => {
  refusals.push(412);
  const kept = { expiration_date: "9999-12-31T23:59:59Z", starts_at: "2020-06-01T10:00:42Z" };
  const tags = ["Paris, France", `"quoted"`, `5" disk`];
  await call(page, cluster, "POST", "urls", { long_url: "https://example.com/", custom_alias: "far", tags, ...kept });
  await signIn(page, cluster, "links/detail?code=far");
  await press(page, "Edit");
  await field(page, "Tags").fill(`${await field(page, "Tags").inputValue()}, new`);
  await save(page);
  expect(await call(page, cluster, "GET", "urls/far")).toMatchObject({ ...kept, tags: [...tags, "new"] });

  await expect(page.getByText("new", { exact: true })).toBeVisible();
  await press(page, "Edit");
  await field(page, "Expires on").fill("2090-07-01T12:00");
  await call(page, cluster, "PATCH", "urls/far", { expiration_date: null });
  await press(page, "Save");
  await expect(page.getByRole("alert")).toContainText("replaces their expiry with yours");
  await save(page);
  expect(await call(page, cluster, "GET", "urls/far")).toMatchObject({ expiration_date: "2090-07-01T10:00:00Z" });
});

test("an admin's forms do not undo what another has changed meanwhile", async ({ page, cluster }) => {
  cluster.run("users create leaver --password a-password");
  cluster.run("vanity env prod --domain example.com --target https://old.example.com");
  await signIn(page, cluster, "users");
  await press(page, "Edit leaver");
  await call(page, cluster, "PATCH", "users/leaver", { disabled: true });
  await field(page, "Role").selectOption("editor");
  await save(page);
  expect.soft(await call(page, cluster, "GET", "users/leaver")).toMatchObject({ role: "editor", disabled: true });

  await page.goto("domains");
  await press(page, "Edit default");
  await call(page, cluster, "PATCH", "domains/default", { not_found_url: "https://example.org/404" });
  await field(page, "Where its home page leads").fill("https://example.org/");
  await save(page);
  expect(await destination(page, cluster, "")).toBe("https://example.org/");
  expect.soft(await destination(page, cluster, "unknown")).toBe("https://example.org/404");

  await page.goto("vanity");
  await press(page, "Settings of prod");
  cluster.run("vanity env prod --target https://new.example.com");
  await expect(page.getByText("new.example.com")).toBeVisible();
  await field(page, "Subdomains that need no code").fill("goto");
  await save(page);
  expect(await call(page, cluster, "GET", "vanity/environments/prod")).toMatchObject({
    target: "https://new.example.com",
    no_code: ["goto"],
  });
});

test("a search keeps its percent signs", async ({ page, cluster }) => {
  cluster.run("links create https://example.com/bus%20stop");
  cluster.run("links create https://example.com/other");
  await signIn(page, cluster);
  await field(page, "Search").pressSequentially("bus%20stop");
  await expect(field(page, "Search")).toHaveValue("bus%20stop");
  await expect(page.getByRole("listitem")).toHaveText([/bus%20stop/]);
});

test("the form for a new link shows a folded fault, and keeps what is typed while it waits", async ({
  page,
  cluster,
}) => {
  await signIn(page, cluster);
  await field(page, "Destination").fill("https://example.com/a ");
  await page.getByText("Options").click();
  await page.getByText("UTM builder").click();
  await field(page, "UTM source").fill("poster");
  await expect.soft(field(page, "Destination")).toHaveValue("https://example.com/a?utm_source=poster");
  await page.getByText("Password and limits").click();
  await field(page, "Most visits").fill("0");
  await page.getByText("Options").click();
  await press(page, "Shorten");
  await expect(field(page, "Most visits")).toBeFocused();
  await field(page, "Most visits").fill("");

  await page.route("**/api/v1/urls", async (route) => {
    await field(page, "Destination").fill("https://example.com/next");
    await route.continue();
  });
  await press(page, "Shorten");
  await expect(page.getByRole("listitem")).toContainText("example.com/a?utm_source=poster");
  await expect(field(page, "Destination")).toHaveValue("https://example.com/next");
  await expect(field(page, "Destination")).toBeFocused();
});

test("an unclear file can be explained, and be chosen again once it is mended", async ({
  page,
  cluster,
  refusals,
}, info) => {
  refusals.push(422);
  const path = info.outputPath("links.csv");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, "https://old.example.com/a,https://example.com/a\n");
  await signIn(page, cluster);
  await press(page, "Import");
  await page.getByLabel("File to import").setInputFiles(path);
  await expect(field(page, "Columns")).toHaveAccessibleDescription(/“Format” cloudflare or .* short_url=1, url=2$/);
  await field(page, "Format").fill("guess");
  await press(page, "Check the file");
  await expect(field(page, "Format")).toHaveAccessibleDescription(/is none of .*cloudflare/);
  await field(page, "Format").fill("");
  await field(page, "Columns").fill("short_url=1, url=2");
  await press(page, "Check the file");
  await expect(page.getByRole("button", { name: "Import 1 link" })).toBeVisible();
  writeFileSync(path, "url,alias\nhttps://example.com/a,a\nhttps://example.com/b,b\n");
  await page.getByLabel("File to import").setInputFiles(path);
  await press(page, "Import 2 links");
  await expect(page.getByText("The import is done.")).toBeVisible();
});

test("an ended session outlasts Escape, and comes back with the new key's rights", async ({
  page,
  cluster,
  refusals,
}) => {
  refusals.push(401);
  const made = await call(page, cluster, "POST", "keys", { name: "viewer", read_only: true });
  await signIn(page, { ...cluster, key: String(made.key) });
  await expect(page.getByText("No links yet")).toBeVisible();
  cluster.run(`keys revoke ${String(made.id)}`);
  await field(page, "Search").fill("spring");
  const dialog = page.getByRole("dialog", { name: "Your session has ended" });
  await expect(dialog).toBeVisible();
  for (let i = 0; i < 3; i++) await page.keyboard.press("Escape");
  await expect(dialog).toBeVisible();
  await press(page, "API key");
  await field(page, "API key").fill(cluster.key);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Shorten" })).toBeVisible();
});
