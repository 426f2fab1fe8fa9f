import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect, type Page } from "@playwright/test";
import axe from "axe-core";

export { expect };

export interface Cluster {
  url: string;
  key: string;
  /** The nodes' process IDs. */
  pids: number[];
  /** Runs a hopring command as the admin. */
  run: (args: string, input?: string) => string;
}

interface Fixtures {
  cluster: Cluster;
  /** The statuses of the refusals that a test asks for, which the browser reports like errors. */
  refusals: number[];
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  cluster: async ({}, give) => {
    const [program = "", data, port] = [
      process.env.HOPRING_TEST_PROGRAM,
      mkdtempSync(join(tmpdir(), "hopring-")),
      randomInt(10_000, 11_800),
    ];
    const dev = spawn(program, ["dev", "--data", data, "--port", String(port)], { env: {} });
    let said = "";
    for (const stream of [dev.stdout, dev.stderr]) stream.on("data", (text) => (said += String(text)));
    try {
      await expect.poll(() => said).toContain("export HOPRING_URL");
      const [, url = ""] = /Console: (\S+)\/-\/console/.exec(said) ?? [];
      const [, key = ""] = /Admin key: (\S+)/.exec(said) ?? [];
      const pids = [...said.matchAll(/process (\d+)/g)].map((match) => Number(match[1]));
      await give({
        url,
        key,
        pids,
        run: (args, input) =>
          execFileSync(program, args.split(" "), {
            env: { HOPRING_URL: url, HOPRING_KEY: key },
            input,
            encoding: "utf8",
            stdio: "pipe",
          }),
      });
    } finally {
      if (dev.kill()) await once(dev, "exit");
      rmSync(data, { recursive: true });
    }
  },
  baseURL: ({ cluster }, give) => give(`${cluster.url}/-/console/`),
  // eslint-disable-next-line no-empty-pattern -- As above.
  refusals: ({}, give) => give([]),
  page: async ({ page, cluster, refusals }, give) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      const status = Number(/responded with a status of (\d+)/.exec(message.text())?.[1]);
      if (["error", "warning"].includes(message.type()) && !refusals.includes(status))
        faults.push(`${message.text()} at ${message.location().url}`);
    });
    page.on("request", (request) => {
      if (!request.url().replace("blob:", "").startsWith(cluster.url)) faults.push(`it loads ${request.url()}`);
    });
    await give(page);
    expect(faults).toEqual([]);
  },
});

export const press = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true }).last().click();
export const field = (page: Page, name: string) =>
  page.getByLabel(name, { exact: true }).filter({ visible: true }).last();

export async function signIn(page: Page, cluster: Cluster, path = "links") {
  await page.goto(path);
  await press(page, "API key");
  await field(page, "API key").fill(cluster.key);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
}

/** Where a visitor is sent, without going there. */
export async function destination(page: Page, cluster: Cluster, path: string, headers: Record<string, string> = {}) {
  const answer = await page.request.get(`${cluster.url}/${path}`, {
    maxRedirects: 0,
    headers: { "User-Agent": "curl/8", ...headers },
  });
  return answer.headers().location ?? answer.status();
}

/** Checks the page as it is now, wide in light and narrow in dark. With SCREENSHOTS set to a folder, it keeps a picture of each. */
export async function inspect(page: Page, name: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  // Evaluating is not bound by the page's policy, as a script element would be.
  await page.evaluate(axe.source);
  for (const [width, height, colorScheme] of [
    [375, 760, "dark"],
    [1280, 800, "light"],
  ] as const) {
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await expect
      .poll(
        () =>
          page.evaluate(() =>
            Math.max(...[...document.querySelectorAll("html, dialog")].map((e) => e.scrollWidth - e.clientWidth)),
          ),
        `${name} fits ${width}`,
      )
      .toBeLessThanOrEqual(0);
    const { violations } = await page.evaluate(() => (window as unknown as { axe: typeof axe }).axe.run());
    const serious = violations.filter((v) => v.impact === "serious" || v.impact === "critical");
    expect
      .soft(
        serious.map((v) => `${v.id}: ${v.nodes.map((n) => n.html.slice(0, 200)).join("\n")}`),
        `${name} at ${width}`,
      )
      .toEqual([]);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`) });
  }
}
