import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Builds the program, with the console that is in dist. */
export default function build() {
  const folder = mkdtempSync(join(tmpdir(), "hopring-console-"));
  process.env.HOPRING_TEST_PROGRAM = join(folder, "hopring");
  execFileSync("go", ["build", "-o", process.env.HOPRING_TEST_PROGRAM, "../cmd/cluster"], { stdio: "inherit" });
  return () => rmSync(folder, { recursive: true });
}
