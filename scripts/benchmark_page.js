// Measures the page in a real browser for benchmark_page.py, and prints the figures as JSON.
//
// Its arguments are the page's address, the map's folder in a mount, and the process ID of the server.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Transformer } from "markmap-lib";
import { chromium } from "playwright-core";

/** @import {Page} from "playwright-core" */

const [address = "", folder = "", pid = ""] = process.argv.slice(2);
const ROUNDS = 5;
const IDLE_SECONDS = 10;
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
const newPage = () => browser.newPage({ viewport: { width: 1280, height: 760 } });

/** @param {number[]} numbers */
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/**
 * From the start of the navigation until a node is on the screen.
 * @param {Page} page
 */
async function open(page) {
  await page.goto(address, { waitUntil: "commit" });
  const shown = await page.waitForFunction(() => document.querySelector("[role=treeitem]") && performance.now());
  return Number(await shown.jsonValue());
}

/**
 * Only markmap's drawing counts, and not loading it or parsing the outline.
 * @param {Page} page
 */
async function markmap(page) {
  const outline = readFileSync(join(folder, "map.md"), "utf8").replace(/ \[[0-9a-f]{6,}\]| ¶|^ *~ .*\n|<!--.*\n/gm, "");
  await page.setContent('<svg id="map" style="width: 100vw; height: 100vh"></svg>');
  await page.addScriptTag({ path: "node_modules/d3/dist/d3.min.js" });
  await page.addScriptTag({ path: "node_modules/markmap-view/dist/browser/index.js" });
  return page.evaluate(async (root) => {
    const [start, { Markmap }] = [performance.now(), Reflect.get(window, "markmap")];
    await new Markmap("#map", { duration: 0 }).setData(root);
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
  }, new Transformer([]).transform(outline).root);
}

/**
 * Scrolls in every frame for three seconds.
 * @param {Page} page
 */
function framesASecond(page) {
  return page.evaluate(async () => {
    let frames = 0;
    for (const start = performance.now(); performance.now() - start < 3000; frames += 1) {
      const turn = new WheelEvent("wheel", { deltaY: 20, bubbles: true, cancelable: true });
      document.querySelector(".canvas")?.dispatchEvent(turn);
      await new Promise(requestAnimationFrame);
    }
    return frames / 3;
  });
}

/**
 * Retitles a main node through the mount. The time counts from the start of that write.
 * @param {Page} page
 */
async function changes(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  await open(page);
  let [bytes, delay, redrawn] = [0, 0, 0];
  session.on("Network.eventSourceMessageReceived", ({ data }) => {
    bytes = Math.max(bytes, data.length);
  });
  // The page opens at the main node that has the most children.
  const mains = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const size = (/** @type {string} */ name) => readdirSync(join(folder, name)).length;
  let main = mains.map(({ name }) => name).sort((a, b) => size(b) - size(a))[0] ?? "";
  for (let round = 0; round <= 2 * ROUNDS; round += 1) {
    await sleep(400 + 17 * round);
    const title = `Title ${String(round).padStart(2, "0")}`;
    const watch = await page.evaluateHandle((title) => {
      /** @type {Set<Element | null>} */
      const cards = new Set();
      const seen = { time: 0, cards };
      new MutationObserver((records, observer) => {
        for (const { target } of records) if (target instanceof Element) cards.add(target.closest("[role=treeitem]"));
        if (!document.querySelector(`[aria-label="${title}"]`)) return;
        seen.time = Date.now();
        observer.disconnect();
      }).observe(document.querySelector("#tree") ?? document, { subtree: true, childList: true, attributes: true });
      return seen;
    }, title);
    const start = Date.now();
    writeFileSync(join(folder, main, "text"), title);
    main = title;
    await page.waitForFunction((seen) => seen.time, watch, { polling: 100 });
    const [time = 0, count = 0] = await watch.evaluate(({ time, cards }) => [time, cards.size]);
    // The first write also makes the map's first backup, and the first title has another width.
    if (round > 0) [delay, redrawn] = [Math.max(delay, time - start), Math.max(redrawn, count)];
  }
  return { bytes, delay, redrawn };
}

/**
 * In percent of a core.
 * @param {Page} page
 */
async function idle(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const seconds = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    const [user = 0, system = 0] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13).map(Number);
    return { page: metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0, server: (user + system) / 100 };
  };
  await sleep(5000);
  const before = await seconds();
  await sleep(IDLE_SECONDS * 1000);
  const after = await seconds();
  const share = (/** @type {"page" | "server"} */ who) => (100 * (after[who] - before[who])) / IDLE_SECONDS;
  return { idlePage: share("page"), idleServer: share("server") };
}

/** @param {(page: Page) => Promise<number>} work */
async function inNewPage(work) {
  const page = await newPage();
  return work(page).finally(() => page.close());
}

const firstOpening = await inNewPage(open);
const isHuge = folder.endsWith("25000");
/** @type {[number[], number[]]} */
const [ours, theirs] = [[], []];
for (let round = 0; round < (isHuge ? 0 : ROUNDS); round += 1) {
  ours.push(await inNewPage(open));
  theirs.push(await inNewPage(markmap));
}
const page = await newPage();
const figures = { firstOpening, opening: median(ours), markmap: median(theirs), ...(await changes(page)) };
const resting = await idle(page);
await page.getByRole("button", { name: "Unfold all" }).click();
await sleep(1000);
console.log(JSON.stringify({ ...figures, ...resting, frames: await framesASecond(page) }));
await browser.close();
