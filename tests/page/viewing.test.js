import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, setUp, soon } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const LARGE = `mkdir Big; { echo '- R'; for a in {1..12}; do echo "  - Part $a"; for b in {1..12}; do echo "    - Item $a.$b"
  for c in {1..5}; do echo "      - Leaf $a.$b.$c"; done; done; done; } > Big/map.md`;
const TASKS = `mkdir P; cat > P/map.md <<'END'
- R
  - [ ] Late #due:2020-01-01
  - [ ] Waits
    ~ depends_on -> Late
  - [ ] Taken
  - [x] Done
END`;

test("the library lists maps as they change, searches them and makes one", async (t) => {
  const { home, page, node } = await setUp(t, browser, ":");
  await page.getByText("There is no map yet").waitFor();
  home.sh(`${TASKS}\necho done > .mindfs/as/ana/P/R/Taken/task; echo junk > ../library/Bad.xmind`);
  await page.getByRole("link", { name: /2 of 4 tasks.*ana/ }).waitFor();
  await page.getByRole("link", { name: /Bad.xmind.*damaged/ }).waitFor();
  await page.getByRole("combobox", { name: "Search all maps" }).fill("waits");
  await page.getByRole("option", { name: /Waits/ }).click();
  await node("Waits").and(page.locator("[aria-selected=true]")).waitFor();
  await page.goBack();
  await page.getByRole("button", { name: "New map" }).click();
  await page.getByLabel("Name").fill("A/B: רשימה");
  await page.getByLabel("Format").selectOption("XMind");
  await page.getByRole("button", { name: "Create" }).click();
  await node("A/B: רשימה").waitFor();
  assert.equal(home.stored("A∕B: רשימה.xmind"), "- A/B: רשימה");
  await page.goto(page.url().replace(/#.*/, "#map=Missing"));
  await page.getByText('The library has no map "Missing"').waitFor();
});

test("a large map opens folded and readable, and looking at it writes nothing", async (t) => {
  const { home, page, node } = await setUp(t, browser, LARGE, { words: ["Big"] });
  const log = home.sh("mindfs log Big");
  assert.ok((await node("Part 1").boundingBox()).height > 24);
  assert.equal(await page.getByRole("treeitem").count(), 13);
  await node("Part 2").locator(".fold").click();
  await node("Item 2.3").waitFor();
  await page.getByRole("combobox", { name: "Search this map" }).fill("leaf 9.9.4");
  await page.keyboard.press("Enter");
  await node("Leaf 9.9.4").waitFor();
  await page.reload();
  await node("Leaf 9.9.4").and(page.locator("[aria-selected=true]")).waitFor();
  await node("Item 9.9").click();
  await page.keyboard.press("Control+.");
  await soon(async () => assert.equal(await page.getByRole("treeitem").count(), 6));
  await page.getByRole("button", { name: "Show the whole map" }).click();
  await page.getByRole("button", { name: "Unfold all" }).click();
  await page.getByRole("button", { name: "Fit" }).click();
  await soon(async () => assert.match(await page.getByLabel("Zoom", { exact: true }).textContent(), /^\d%$/));
  assert.equal(home.sh("mindfs log Big"), log);
});

test("one change sends and redraws only what it touches, and Follow goes to it", async (t) => {
  const { home, page, node, context } = await setUp(t, browser, LARGE, { words: ["Big"] });
  await node("Part 1").waitFor();
  const [session, sent] = [await context.newCDPSession(page), []];
  await session.send("Network.enable");
  await page.reload();
  await node("Part 1").waitFor();
  session.on("Network.eventSourceMessageReceived", ({ data }) => sent.push(JSON.parse(data)));
  await page.evaluate(() => {
    window.touched = new Set();
    const note = ({ target }) => window.touched.add(target.closest("[role=treeitem]")?.ariaLabel);
    new MutationObserver((all) => all.forEach(note)).observe(document.getElementById("tree"), {
      subtree: true,
      childList: true,
      attributes: true,
    });
  });
  home.sh("echo x > '.mindfs/as/ana/Big/R/Part 3/Item 3.3/note'");
  await node("Part 3").getByText("ana").waitFor();
  assert.deepEqual(await page.evaluate(() => [...window.touched]), ["Part 3"]);
  assert.deepEqual(
    sent.flatMap(({ cards }) => cards.map(({ title }) => title)),
    ["Item 3.3"],
  );
  await page.getByRole("switch", { name: "Follow" }).check();
  home.sh("mkdir 'Big/R/Part 11/Item 11.12/Leaf 11.12.5/Far'");
  await soon(async () => {
    const { x, y } = await node("Far").boundingBox();
    assert.ok(x > 0 && x < 1280 && y > 0 && y < 760);
  });
});

test("overdue and blocked tasks stand out, and the board has them by assignee", async (t) => {
  const { home, page, node } = await setUp(t, browser, TASKS, { words: ["P"] });
  assert.match(await node("Late").getAttribute("aria-description"), /overdue/);
  assert.match(await node("Waits").getAttribute("aria-description"), /blocked/);
  await page.getByRole("link", { name: "Board" }).click();
  home.sh("echo doing > .mindfs/as/ana/P/R/Taken/task");
  await page
    .getByRole("row")
    .filter({ hasText: /^ana.*Taken.*Claimed just now/ })
    .waitFor();
  await page
    .getByRole("row")
    .filter({ hasText: /^No one.*Late.*Overdue.*Waits for Late/ })
    .waitFor();
  await page.getByRole("button", { name: "Give back" }).click();
  await soon(() => assert.match(home.stored("P"), /- \[ \] Taken\n/));
});

test("the timeline shows a version, and undoes one change or one author's", async (t) => {
  const script = "mkdir -p P/R/Old; cd .mindfs/as; mkdir ana/P/R/A1 bob/P/R/B1 ana/P/R/A2; rmdir bob/P/R/Old";
  const { home, page, node } = await setUp(t, browser, script, { words: ["P"] });
  await page.getByRole("link", { name: "Timeline" }).click();
  await node("Old").getByText("removed").waitFor();
  await page.getByRole("button", { name: "Undo this change" }).click();
  await soon(() => assert.equal(home.stored("P"), "- R\n  - Old\n  - A1\n  - B1\n  - A2"));
  await page.getByRole("link", { name: "Timeline" }).click();
  await page.getByRole("link", { name: /ana.*"A1"/ }).click();
  await node("A1").getByText("added").waitFor();
  assert.equal(await node("B1").count(), 0);
  await page.getByRole("button", { name: "Undo all by ana since" }).click();
  await page.getByRole("button", { name: "Undo them" }).click();
  await soon(() => assert.equal(home.stored("P"), "- R\n  - Old\n  - B1"));
});

test("a draft is shown, settled conflict by conflict, and accepted in part and then whole", async (t) => {
  const script = `mkdir P .mindfs/drafts/tidy; printf -- '- R\\n  - A\\n    > one\\n    > two\\n  - B\\n  - C\\n  - D\\n    - E\\n' > P/map.md
    (cd .mindfs/drafts/tidy/P/R; mkdir New Other; printf 'one\\n2\\n' > A/note; echo B-draft > B/text; echo C-draft > C/text; mindfs rm -r D)
    echo B-real > P/R/B/text; echo C-real > P/R/C/text; echo late > P/R/D/E/note`;
  const { home, page, node } = await setUp(t, browser, script);
  await page.getByRole("link", { name: /tidy/ }).click();
  await node("New").getByText("added").waitFor();
  assert.deepEqual(await page.locator(".lines", { hasText: "one" }).locator("del, ins").allTextContents(), [
    "two",
    "2",
  ]);
  await page.getByLabel("Choose the branch R/New").check();
  await page.getByRole("button", { name: "Accept 1 chosen" }).click();
  await soon(() => assert.match(home.stored("P"), /New/));
  for (const [title, side] of [
    ["B-real", "Keep the real"],
    ["C-real", "Take the draft"],
    ['"E"', "Keep the real"],
  ]) {
    const conflict = page.locator(".disputed", { hasText: title });
    await conflict.getByRole("button", { name: side }).click();
    await conflict.waitFor({ state: "detached" });
  }
  assert.doesNotMatch(home.stored("P"), /draft|Other/);
  await page.getByRole("button", { name: "Accept all" }).click();
  const all =
    "- R\n  - A\n    > one\n    > 2\n  - B-real\n  - C-draft\n  - New\n  - D\n    - E\n      > late\n  - Other";
  await soon(() => assert.equal(home.stored("P"), all));
});

test("an accept is of what was seen, and a discard can be taken back", async (t) => {
  const { home, page, node } = await setUp(
    t,
    browser,
    "mkdir -p P/R .mindfs/drafts/d; mkdir .mindfs/drafts/d/P/R/Seen",
    { words: ["--draft", "d"] },
  );
  await node("Seen").waitFor();
  await page.route("**/act", (route) => route.continue(home.sh("mkdir .mindfs/drafts/d/P/R/Unseen") && {}), {
    times: 1,
  });
  await page.getByRole("button", { name: "Accept all" }).click();
  await page.getByText("has changed since you looked").waitFor();
  await page.getByRole("button", { name: "Discard" }).click();
  await page.getByRole("button", { name: "Bring it back" }).click();
  await node("Unseen").waitFor();
  assert.equal(home.stored("P"), "- R");
});

test("users' text stays text, only the web is linked to, and an SVG runs nothing", async (t) => {
  const script = `mkdir -p X.xmind/R/N; cd X.xmind/R/N
    printf '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>document.title="ran"</script></svg>' > a.svg
    echo '[bad](javascript:alert(1))' > .mindfs/text.md; cd ..
    mkdir M; echo '<img src=x onerror=alert(1)>' | tee M/tags M/text; echo '[good](https://example.org/)' > .mindfs/text.md`;
  const { page, node } = await setUp(t, browser, script, { words: ["X.xmind"] });
  await node("<img src=x onerror=alert(1)>").click();
  assert.equal(await page.locator("img[src=x]").count(), 0);
  await node("good").click();
  await page.getByRole("link", { name: "https://example.org/" }).waitFor();
  await node("bad").click();
  assert.equal(await page.locator("a[href^=javascript]").count(), 0);
  const image = node("bad").locator("img");
  await soon(async () => assert.equal(await image.evaluate((own) => own.naturalWidth), 9));
  const fresh = await browser.newPage();
  t.after(() => fresh.close());
  await fresh.goto(await image.evaluate((own) => own.src));
  assert.equal(await fresh.title(), "");
});

test("a narrow dark window has no part outside it, and map.svg opens showing the map", async (t) => {
  const options = { words: ["Big"], viewport: { width: 380, height: 700 }, colorScheme: "dark" };
  const { home, page, node } = await setUp(t, browser, `${LARGE}; cp Big/map.svg ..`, options);
  await node("R").click();
  await page.getByLabel("Note", { exact: true }).waitFor();
  assert.deepEqual(
    await page.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.scrollHeight]),
    [380, 700],
  );
  const picture = await browser.newPage();
  t.after(() => picture.close());
  await picture.goto(`file://${home.folder}/map.svg`);
  const { y } = await picture.locator("text", { hasText: /^R$/ }).boundingBox();
  assert.ok(y < picture.viewportSize().height);
});
