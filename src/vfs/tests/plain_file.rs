//! One writer that reads before each edit gets from `map.md` what it would get from a plain file.

use fastrand::Rng;

use super::saving::Program;
use super::*;

/// Each title is `n` and a number, and then the letters that edits have added.
const START: &str = "- n0
  - n1
    - [ ] n2
      > about n2
    - [ ] n3
      ~ calls -> n2
  - n4
    > about n4
    - n5
";

/// An edit of the lines of a text. Nodes are named by the start of their titles.
#[derive(Clone, Copy, Debug)]
enum Step {
    AddAfter { sibling: usize, new: usize, has_note: bool },
    AddBelow { parent: usize, new: usize },
    Retitle(usize),
    Tick(usize),
    Tag(usize),
    Delete(usize),
    Cut(usize),
    PasteAfter(usize),
}

struct Text {
    lines: Vec<String>,
    clipboard: Vec<String>,
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The title in a node's line.
fn title(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("- ")?.split(' ').find(|word| word.starts_with('n'))
}

fn number(title: &str) -> usize {
    title[1..].trim_end_matches('x').parse().unwrap()
}

impl Text {
    fn find(&self, node: usize) -> usize {
        let found = self.lines.iter().position(|line| title(line).map(number) == Some(node));
        found.unwrap_or_else(|| panic!("no n{node} in {:#?}", self.lines))
    }

    /// A node's line and all that stands below it.
    fn block(&self, node: usize) -> std::ops::Range<usize> {
        let start = self.find(node);
        let below = self.lines[start + 1..]
            .iter()
            .take_while(|line| indent(line) > indent(&self.lines[start]));
        start..start + 1 + below.count()
    }

    fn insert(&mut self, beside: usize, deeper: usize, lines: &[String]) {
        let block = self.block(beside);
        let spaces = " ".repeat(indent(&self.lines[block.start]) + deeper);
        let moved = lines.iter().map(|line| format!("{spaces}{}", &line[indent(&lines[0])..]));
        self.lines.splice(block.end..block.end, moved);
    }

    fn change(&mut self, node: usize, change: impl Fn(&str, &str) -> String) {
        let index = self.find(node);
        let line = &self.lines[index];
        self.lines[index] = change(line, title(line).unwrap());
    }

    fn edit(&mut self, step: Step) {
        match step {
            Step::AddAfter { sibling, new, has_note } => {
                let lines = [format!("- n{new}"), format!("  > about n{new}")];
                self.insert(sibling, 0, &lines[..1 + usize::from(has_note)]);
            }
            Step::AddBelow { parent, new } => self.insert(parent, 2, &[format!("- [ ] n{new}")]),
            Step::Retitle(node) => {
                self.change(node, |line, old| line.replacen(old, &format!("{old}x"), 1))
            }
            Step::Tick(node) => self.change(node, |line, _| match line.split_once("- [") {
                Some((_, rest)) if rest.starts_with('x') => line.replacen("- [x] ", "- ", 1),
                Some(_) => line.replacen("- [ ]", "- [x]", 1),
                None => line.replacen("- ", "- [ ] ", 1),
            }),
            Step::Tag(node) => self.change(node, |line, own| match line.contains(" #tag") {
                true => line.replacen(" #tag", "", 1),
                false => line.replacen(own, &format!("{own} #tag"), 1),
            }),
            Step::Delete(node) => drop(self.lines.drain(self.block(node))),
            Step::Cut(node) => self.clipboard = self.lines.drain(self.block(node)).collect(),
            Step::PasteAfter(sibling) => {
                let lines = std::mem::take(&mut self.clipboard);
                self.insert(sibling, 0, &lines);
            }
        }
    }

    /// A step that keeps boxes on leaves, where every format has them.
    fn random_step(&self, random: &mut Rng, new: usize) -> Step {
        let nodes: Vec<_> =
            self.lines.iter().filter_map(|line| title(line)).map(number).skip(1).collect();
        let Some(&node) = random.choice(&nodes) else { return Step::AddBelow { parent: 0, new } };
        let block = &self.lines[self.block(node)];
        let is_leaf = block[1..].iter().all(|line| title(line).is_none());
        match random.u8(..10) {
            0..=4 if !self.clipboard.is_empty() => Step::PasteAfter(node),
            0 | 1 => Step::AddAfter { sibling: node, new, has_note: random.bool() },
            2 if !block[0].contains("- [") => Step::AddBelow { parent: node, new },
            3 | 4 if is_leaf => Step::Tick(node),
            5 => Step::Tag(node),
            6 if nodes.len() > 5 => Step::Delete(node),
            7 | 8 if self.clipboard.is_empty() => Step::Cut(node),
            _ => Step::Retitle(node),
        }
    }

    /// The lines without their IDs. A connection names its target by number, and needs both ends.
    fn meaning(&self) -> Vec<String> {
        let has = |node| self.lines.iter().any(|line| title(line).map(number) == Some(node));
        let mut meaning = Vec::new();
        for line in self.lines.iter().filter(|line| !line.starts_with("<!--")) {
            let is_id = |word: &&str| word.len() >= 8 && word.starts_with('[') || *word == "¶";
            let line = line.split(' ').filter(|word| !is_id(word)).collect::<Vec<_>>().join(" ");
            match line.split_once("-> ") {
                Some((start, end)) => {
                    meaning.extend(has(number(end)).then(|| format!("{start}{}", number(end))))
                }
                None => meaning.push(line),
            }
        }
        meaning
    }
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(String::from).collect()
}

/// Saves as one of the agents' tools or editors does.
fn save(program: &Program<'_>, map: &str, text: &str, way: usize) {
    let outline = format!("{map}/map.md");
    let write = |path: &str| {
        let file = program.open(path);
        file.write(0, text).and(file.sync()).and(file.close()).unwrap();
    };
    match way {
        // Codex, VS Code, a shell.
        0 => write(&outline),
        // Claude Code, sed.
        1 | 2 => {
            let temporary = format!("{map}/{}", ["map.md.tmp.4242.17", "sedAb12Cd"][way - 1]);
            write(&temporary);
            program.try_rename(&temporary, &outline).unwrap();
        }
        // Vim.
        _ => {
            program.try_rename(&outline, &format!("{outline}~")).unwrap();
            write(&outline);
            program.rig.paths().remove(&format!("{outline}~")).unwrap();
        }
    }
}

#[test]
fn the_same_edits_give_the_same_outline_and_notes_under_every_habit_and_pause() {
    for seed in crate::cases(54) {
        let mut random = Rng::with_seed(seed);
        let habits = Habits::ALL[seed as usize % 3];
        let map = ["P", "P.mm", "P.xmind"][seed as usize / 3 % 3];
        let outline = format!("{map}/map.md");
        let mut rig = Rig::new().under(habits);
        rig.paths().mkdir(map).unwrap();
        rig.put(&outline, START);
        rig.wait(3.0);
        let mut plain = Text { lines: lines(START), clipboard: Vec::new() };
        let mut mounted = Text { lines: Vec::new(), clipboard: Vec::new() };
        let mut steps = Vec::new();
        for new in 6..30 {
            let step = plain.random_step(&mut random, new);
            steps.push(step);
            if habits.names_callers {
                rig.become_process(random.u32(1..3), "agent");
            }
            mounted.lines = lines(&rig.read(&outline));
            plain.edit(step);
            mounted.edit(step);
            save(
                &Program { rig: &rig },
                map,
                &(mounted.lines.join("\n") + "\n"),
                random.usize(..4),
            );
            match random.u8(..12) {
                0 => rig = rig.under(habits),
                1 | 2 => rig.wait(3.0),
                _ => rig.wait(0.1),
            }
            let stored = rig.again(Policy::ReadOnly).read(&format!("{map}/.mindfs/full.md"));
            let stored = Text { lines: lines(&stored), clipboard: Vec::new() };
            assert_eq!(stored.meaning(), plain.meaning(), "seed {seed}: {steps:?}");
        }
    }
}
