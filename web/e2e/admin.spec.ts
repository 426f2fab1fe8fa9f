import { destination, expect, field, inspect, press, signIn, test } from "./fixtures";

test("an operator sees a killed node turn dead, and removes it", async ({ page, cluster }) => {
  cluster.run("links create https://example.com/ --alias launch");
  await destination(page, cluster, "launch");
  await signIn(page, cluster, "cluster");
  await expect(page.getByText("can take any 1 node failure")).toBeVisible();
  await expect(page.getByRole("region", { name: "Hot links" })).toContainText("/launch");
  await expect(page.getByRole("cell", { name: "leads" })).toHaveCount(9);
  await inspect(page, "cluster");
  process.kill(cluster.pids[2] ?? NaN, "SIGKILL");
  await expect(page.getByRole("group", { name: "n3" })).toContainText("dead");
  await expect(page.getByText("can take 0 node failures")).toBeVisible();
  await inspect(page, "cluster-dead");
  await press(page, "Remove n3");
  await page.getByLabel("Remove it all the same").check();
  await inspect(page, "cluster-remove");
  await press(page, "Remove");
  await expect(page.getByRole("group", { name: "n3" })).toHaveCount(0);
});

test("an admin manages users, keys, domains, the blocklist and settings", async ({ page, cluster, refusals }) => {
  refusals.push(409, 422);
  const open = (name: string) => page.getByRole("link", { name, exact: true }).click();
  await signIn(page, cluster, "users");
  await press(page, "New user");
  await field(page, "User name").fill("ADMIN");
  await press(page, "Create");
  await expect(field(page, "User name")).toHaveAccessibleDescription(/is taken/);
  await field(page, "User name").fill("marketing");
  await field(page, "Role").selectOption("editor");
  await press(page, "Create");
  await expect(page.getByRole("row", { name: /marketing editor/ })).toBeVisible();
  await inspect(page, "users");

  await press(page, "API keys of marketing");
  await press(page, "New key");
  await field(page, "What it is for").fill("Dashboard");
  await page.getByLabel("Read-only").check();
  await press(page, "Create");
  const key = await page.getByText(/^hop_/).innerText();
  await inspect(page, "keys");

  await open("Domains");
  await press(page, "Add a domain");
  await field(page, "Host").fill("go.example.com");
  await field(page, "Where its home page leads").fill("https://www.example.com/");
  await press(page, "Add");
  await expect(page.getByRole("row", { name: /go.example.com/ })).toBeVisible();
  expect(await destination(page, cluster, "", { Host: "go.example.com" })).toBe("https://www.example.com/");
  await inspect(page, "domains");

  await open("Blocklist");
  await press(page, "Block hosts");
  await field(page, "Hosts").fill("bad.example\nhttps://www.example.com/page");
  await press(page, "Block");
  await expect(page.getByRole("listitem")).toHaveText(["bad.example", "www.example.com"]);
  expect(await destination(page, cluster, "", { Host: "go.example.com" })).toBe(404);
  await inspect(page, "blocklist");

  await open("Settings");
  await field(page, "default_expiry").fill("soon");
  await page.keyboard.press("Enter");
  await expect(field(page, "default_expiry")).toHaveAccessibleDescription(/not a length of time/);
  await inspect(page, "settings");
  await field(page, "default_expiry").fill("1y");
  await page.keyboard.press("Enter");
  await expect(page.getByText("default_expiry is saved")).toBeVisible();
  expect(cluster.run("settings get default_expiry")).toBe("1y\n");

  await open("API reference");
  await page.getByText("Create a link", { exact: true }).click();
  await expect(page.getByText("kept byte for byte")).toBeVisible();
  await inspect(page, "reference");

  await press(page, "Sign out");
  await signIn(page, { ...cluster, key }, "settings");
  await expect(page.getByText("This page is for admins")).toBeVisible();
  await open("Links");
  await expect(page.getByText("No links yet")).toBeVisible();
  await expect(page.getByRole("button", { name: "Shorten" })).toHaveCount(0);
});

test("a cluster without a quorum gives an error that can be tried again", async ({ page, cluster, refusals }) => {
  refusals.push(503);
  await signIn(page, cluster, "keys");
  const signal = (name: string) => cluster.pids.slice(1).forEach((pid) => process.kill(pid, name));
  signal("SIGSTOP");
  try {
    await page.getByRole("link", { name: "Links" }).click();
    await expect(page.getByRole("alert")).toContainText("no leader is in reach");
    await inspect(page, "error");
  } finally {
    signal("SIGCONT");
  }
  await press(page, "Try again");
  await expect(page.getByText("No links yet")).toBeVisible();
});

test("the pages come with a strict policy", async ({ page, cluster }) => {
  const policy = (await page.goto(`${cluster.url}/-/console`))?.headers()["content-security-policy"];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(policy).not.toContain("unsafe");
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});
