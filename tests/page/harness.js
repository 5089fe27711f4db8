// A scratch library with a real mount, the page's server and a real browser, all of which end with the test.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const MINDFS = resolve(process.env.MINDFS ?? "target/debug/mindfs");
const LIMIT_SECONDS = 600;
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"];

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath, args: QUIET });
}

export class Home {
  folder = mkdtempSync(join(tmpdir(), "mindfs-page-"));
  library = join(this.folder, "library");
  mount = join(this.folder, "mount");
  env = {
    PATH: `${dirname(MINDFS)}:${process.env.PATH}`,
    HOME: this.folder,
    USER: "pat",
    LC_ALL: "C.UTF-8",
    MINDNODE_DOCS_DIR: this.library,
    MINDFS_STATE_DIR: join(this.folder, "state"),
  };
  #children = [];

  constructor() {
    mkdirSync(this.library);
  }

  /** Starts mindfs, and gives the first line of its output that matches. */
  async start(words, pattern) {
    const stdio = ["ignore", "pipe", "ignore"];
    const child = spawn("timeout", [LIMIT_SECONDS, MINDFS, ...words], { env: this.env, cwd: this.folder, stdio });
    this.#children.push(child);
    for await (const line of createInterface(child.stdout)) if (pattern.test(line)) return { child, line };
    throw new Error(`mindfs ${words.join(" ")} has ended`);
  }

  async serve(...words) {
    const { child, line } = await this.start(["open", "--no-browser", ...words], /^http/);
    return { child, address: line };
  }

  /** Runs a script at the root of the mount. */
  sh(script, cwd = this.mount) {
    return execFileSync("bash", ["-ec", script], {
      env: this.env,
      cwd,
      timeout: 120_000,
      maxBuffer: 1 << 28,
    }).toString();
  }

  /** The outline with its notes and without its IDs, as a process with no history reads it from the map's own file. */
  stored(map) {
    const text = this.sh(`mindfs --library library --state judge cat '${map}/.mindfs/full.md'`, this.folder);
    return text.replace(/ \[[0-9a-f]{6,}\]| ¶|<!--.*\n/g, "").trimEnd();
  }

  async end() {
    for (const child of this.#children.reverse()) await stop(child);
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export async function stop(child) {
  if (child.exitCode === null && child.signalCode === null && child.kill()) await once(child, "exit");
}

/** A test's own mount, server and page. An error in the page, or a request to anywhere else, fails it. */
export async function setUp(test, browser, script, { words = [], ...options } = {}) {
  const home = new Home();
  const context = await browser.newContext({ viewport: { width: 1280, height: 760 }, ...options });
  const faults = [];
  test.after(async () => {
    await context.close();
    await home.end();
    if (faults.length > 0) throw new Error(faults.join("\n"));
  });
  await home.start(["mount", home.mount], /^Mounted/);
  home.sh(script);
  const server = await home.serve(...words);
  context.setDefaultTimeout(10_000);
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on("request", (request) => request.url().startsWith("http://127.0.0.1:") || faults.push(request.url()));
  const page = await context.newPage();
  await page.goto(server.address);
  const node = (name) => page.getByRole("treeitem", { name, exact: true });
  return { home, page, node, context, ...server };
}

/** Waits until a check no longer throws. */
export async function soon(check) {
  for (const deadline = Date.now() + 10_000; ; await new Promise((wake) => setTimeout(wake, 50))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
