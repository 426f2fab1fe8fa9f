import { destination, expect, field, inspect, press, signIn, test } from "./fixtures";

const file = (share: string) => `join:
  share: ccid=${share}&utm_medium=referral
  spring:
    variants:
      - {name: a, weight: 80, to: ccid=A}
      - {name: b, weight: 20, to: ccid=B}
goto:
  help: https://help.example.org/start
`;

test("a vanity file is edited, released, promoted, scheduled and rolled back", async ({ page, cluster, refusals }) => {
  refusals.push(422);
  const share = () => destination(page, cluster, "LIV/share", { Host: "join.example.com" });
  const card = (name: string) => page.getByRole("region", { name, exact: true });
  await signIn(page, cluster, "vanity");
  await inspect(page, "vanity-empty");
  await press(page, "New environment");
  await field(page, "Name").fill("int");
  await field(page, "Domain").fill("int.example.com");
  await field(page, "Target").fill("test.example.com");
  await field(page, "Subdomains that need no code").fill("goto");
  await press(page, "Create");
  await expect(field(page, "Target")).toHaveAccessibleDescription(/no scheme/);
  await inspect(page, "vanity-environment");
  await field(page, "Target").fill("https://test.example.com");
  await press(page, "Create");
  await expect(card("int")).toContainText("Nothing live");
  cluster.run("vanity env prod --domain example.com --target https://welcome.example.com --no-code goto");
  cluster.run("vanity push - --env prod", file("OLD"));

  await card("int").getByRole("link", { name: "Edit" }).click();
  await field(page, "Vanity file").fill(`${file("NEW")}  HELP: tab=help\n  shop: shop.example.org/sale\n`);
  await expect(page.getByRole("listitem")).toHaveText([/^Line 9 .*on line 8 too/, /^Line 10 .*no scheme/]);
  await expect(page.getByRole("button", { name: "Review and release" })).toBeDisabled();
  await inspect(page, "vanity-editor");
  await field(page, "Vanity file").fill(file("NEW"));
  await expect(page.getByText("No faults")).toBeVisible();
  cluster.run("vanity push - --env int", file("THEIRS"));
  await expect(page.getByRole("alert")).toContainText("went live while you were editing");
  await press(page, "Keep my text");
  await press(page, "Review and release");
  await expect(page.getByRole("list", { name: "Changes" })).toContainText("− ?ccid=THEIRS");
  await press(page, "Release");
  await expect(card("int")).toContainText("Version 3");
  expect(await share()).toContain("ccid=OLD");

  await card("int").getByRole("button", { name: "Promote" }).click();
  await field(page, "When").selectOption("Later");
  await field(page, "At").fill("2099-01-01T09:00");
  await inspect(page, "vanity-promote");
  await press(page, "Schedule");
  await expect(card("prod")).toContainText("Version 3 from int goes live on Jan 1, 2099");
  await field(page, "Vanity URL").fill("join.example.com/LIV/spring");
  await press(page, "Test");
  await expect(page.getByText("https://welcome.example.com/LIV?ccid=B")).toBeVisible();
  await inspect(page, "vanity");
  await press(page, "Cancel it");
  await press(page, "Cancel the release");
  await expect(card("prod")).not.toContainText("goes live");
  await card("int").getByRole("button", { name: "Promote" }).click();
  await press(page, "Promote to prod");
  await expect(card("prod")).toContainText("Version 3");
  expect(await share()).toBe("https://welcome.example.com/LIV?ccid=NEW&utm_medium=referral");
  await card("prod").getByRole("button", { name: "Roll back" }).click();
  await field(page, "A note for the history").fill("Too early");
  await page.keyboard.press("Enter");
  await expect(card("prod")).toContainText("Version 1");
  expect(await share()).toContain("ccid=OLD");

  await card("prod").getByRole("link", { name: "History" }).click();
  await expect(page.getByRole("row").nth(1)).toContainText("Too early");
  await inspect(page, "vanity-history");
  for (let i = 0; i < 20; i++)
    await destination(page, cluster, "LIV/spring", { Host: "join.example.com", "X-Forwarded-For": `198.51.100.${i}` });
  await page.goto("vanity/prod/clicks");
  await expect(card("Variants of join/spring")).toContainText("%");
  await inspect(page, "vanity-clicks");
  await page.getByRole("link", { name: "join/spring" }).click();
  await expect(page.getByRole("button", { name: "Visitors (estimate) 20" })).toBeVisible();
});
