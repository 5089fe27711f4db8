import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, setUp, soon, stop } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const plan = (map) => `mkdir ${map}; printf -- '- R\\n  - A\\n    > one\\n  - B\\n  - [ ] C\\n' > ${map}/map.md`;
const open = (t, map = "P") => setUp(t, browser, plan(map), { words: [map] });
const holds = (home, map, text) => soon(() => assert.equal(home.stored(map), text));

async function keys(page, ...all) {
  for (const key of all) await (key.startsWith('"') ? page.keyboard.type(key.slice(1)) : page.keyboard.press(key));
}

async function drag(page, from, to, share = 0.5) {
  const [start, end] = [await from.boundingBox(), await to.boundingBox()];
  await page.mouse.move(start.x + start.width / 2, start.y + start.height / 2);
  await page.mouse.down();
  await page.mouse.move(end.x + end.width / 2, end.y + end.height * share, { steps: 4 });
  await page.mouse.up();
}

for (const map of ["P", "P.xmind", "P.mm", "P.monkeymap"]) {
  test(`the keyboard alone adds, retitles, moves, connects, deletes, undoes and redoes in ${map}`, async (t) => {
    const { home, page, node } = await open(t, map);
    await node("R").waitFor();
    await keys(page, "ArrowRight", "ArrowRight", "Enter", '"New', "Tab", '"Below', "Enter", "Enter", "Escape");
    await keys(page, "ArrowLeft", "ArrowDown", '"Better', "Enter", "Alt+ArrowUp", "Control+k", "ArrowUp", "Enter");
    await keys(page, '"see', "Enter");
    await holds(home, map, "- R\n  - A\n    > one\n  - Better\n    ~ see -> A\n  - New\n    - Below\n  - [ ] C");
    const before = home.stored(map);
    await keys(page, "ArrowDown", "ArrowDown", "Delete");
    await soon(() => assert.doesNotMatch(home.stored(map), /New/));
    home.sh(`echo two >> .mindfs/as/ana/${map}/R/A/note`);
    await keys(page, "Control+z");
    await holds(home, map, before.replace("> one", "> one\n    > two"));
    await page.getByText("Undone").waitFor();
    await keys(page, "Control+Shift+z");
    await node("New").waitFor({ state: "detached" });
    assert.match(home.sh(`mindfs log ${map} -n 1`), /\tpat\n$/);
  });
}

test("dragging moves, reorders and connects, and the panel edits the rest", async (t) => {
  const { home, page, node } = await open(t);
  await drag(page, node("C"), node("A"), 0.08);
  await holds(home, "P", "- R\n  - [ ] C\n  - A\n    > one\n  - B");
  await drag(page, node("B"), node("A"));
  await node("C").locator(".title").click();
  await drag(page, node("C").locator(".handle"), node("B"));
  await keys(page, '"depends_on', "Enter");
  const fields = { Note: "why\nand how", Tags: "x, y", Deadline: "15 Jan 2027", Assignee: "@ana" };
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
  await keys(page, "Tab");
  await page.getByLabel("Task", { exact: true }).selectOption("doing");
  await node("A").click();
  const task = "  - [/] C #x #y #due:2027-01-15 #@ana\n    > why\n    > and how\n    ~ depends_on -> B";
  await holds(home, "P", `- R\n${task}\n  - A\n    > one\n    - B`);
});

test("an input method composes on a selected node, and its Enter adds nothing", async (t) => {
  const { home, page, node, context } = await open(t);
  await node("B").click();
  const session = await context.newCDPSession(page);
  await session.send("Input.imeSetComposition", { text: "ni", selectionStart: 2, selectionEnd: 2 });
  await session.send("Input.dispatchKeyEvent", { type: "keyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  home.sh("mkdir P/R/B/Meanwhile");
  await node("Meanwhile").waitFor();
  await session.send("Input.insertText", { text: "你好" });
  await keys(page, "Enter");
  await holds(home, "P", "- R\n  - A\n    > one\n  - 你好\n    - Meanwhile\n  - [ ] C");
});

test("another's change is marked with its author, moves nothing that is selected, and spares what is typed", async (t) => {
  const { home, page, node } = await open(t);
  await node("A").click();
  await keys(page, "Control+e", "Control+Home", '"first\n');
  const place = await node("A").boundingBox();
  home.sh("cd .mindfs/as/ana/P/R; mkdir B/{1,2,3,4}; echo two >> A/note");
  await node("4").getByText("ana").waitFor();
  assert.deepEqual(await node("A").boundingBox(), place);
  await keys(page, '"second\n', "Escape");
  await soon(() => assert.equal(home.sh("cat P/R/A/note"), "first\nsecond\none\ntwo\n"));
  await soon(async () =>
    assert.equal(await page.getByLabel("Note", { exact: true }).inputValue(), "first\nsecond\none\ntwo"),
  );
  home.sh("mindfs --state ../app mkdir P/R/Outside");
  await node("Outside").getByText("another program").waitFor();
});

test("a conflict, a removal and a refusal each keep the typed text, also over a reload", async (t) => {
  const { home, page, node } = await open(t);
  await node("B").click();
  await keys(page, '"Mine');
  home.sh("echo Theirs > P/R/B/text");
  await node("Theirs").waitFor();
  await keys(page, "Enter");
  await page.getByRole("button", { name: "Use mine" }).waitFor();
  await page.reload();
  await page.getByRole("button", { name: "Use mine" }).click();
  await soon(() => assert.match(home.stored("P"), /- Mine/));
  await node("A").click();
  await keys(page, "Tab", '"Orphan');
  home.sh("mindfs rm -r P/R/A");
  await node("A").waitFor({ state: "detached" });
  await keys(page, "Enter");
  assert.equal(await page.getByLabel("Your text").inputValue(), "Orphan");
  await page.getByRole("button", { name: "Discard" }).click();
  await node("Mine").click();
  await page.getByLabel("Deadline").fill("soon");
  await keys(page, "Enter");
  await page.getByText('"due:soon" is not a date').waitFor();
});

test("what is typed while the server is away is saved when it is back", async (t) => {
  const { home, page, node, child, address } = await open(t);
  await node("B").click();
  await stop(child);
  await keys(page, "Tab", '"Offline', "Enter");
  await page.getByText("1 edit will be saved").waitFor();
  const again = await home.serve("--port", new URL(address).port, "P");
  page.on("dialog", (dialog) => dialog.accept());
  await page.goto(again.address);
  await soon(() => assert.match(home.stored("P"), /- B\n {4}- Offline/));
});

test("a format says why it cannot, and a read-only page changes nothing", async (t) => {
  const { home, page, node } = await open(t, "P.mm");
  const before = home.stored("P.mm");
  await node("R").waitFor();
  await keys(page, "Enter", '"Second main', "Enter");
  await page.getByRole("alert").getByText("has no home for").waitFor();
  await page.goto((await home.serve("--read-only", "P.mm")).address);
  await node("A").click();
  await keys(page, "Delete");
  await page.getByText("This page is read-only").waitFor();
  assert.equal(home.stored("P.mm"), before);
});

test("typing in the panel goes to no other node when its own is removed, and ends in one notice", async (t) => {
  const { home, page, node } = await open(t);
  await node("A").click();
  await keys(page, "Control+e", "Control+End", '" mine');
  home.sh("mindfs rm -r P/R/A");
  await node("A").waitFor({ state: "detached" });
  await page.getByLabel("Your text").waitFor();
  await keys(page, '" too', "Escape");
  await soon(async () => assert.equal(await page.getByLabel("Your text").inputValue(), "one mine too"));
  assert.equal(home.stored("P"), "- R\n  - B\n  - [ ] C");
});

test("an OPML file and a vault are edited too", async (t) => {
  const { home, page, node } = await setUp(t, browser, "mkdir -p P.opml/R V.mindgraph/R");
  for (const map of ["P.opml", "V.mindgraph"]) {
    await page.goto(page.url().replace(/(#.*)?$/, `#map=${map}`));
    await node("R").click();
    await keys(page, '"Better', "Enter", "Control+Enter");
    await holds(home, map, "- [ ] Better");
  }
  await keys(page, "Tab", '"Child', "Enter");
  await page.getByText("has no home for a node below another").waitFor();
});
