//! A small reference model of a map, and random sequences of operations to compare mindfs with it.
//!
//! Titles are unique, so a title is also an identity. Undo is modelled by doing the history again
//! without the change that is taken back.

use std::path::PathBuf;

use plist::Value;

use crate::fixture;

pub type Outcome = Result<(), String>;

/// Paths are from the map's folder.
pub enum Action<'a> {
    Mkdir(&'a str),
    Write(&'a str, &'a str),
    Append(&'a str, &'a str),
    Rename(&'a str, &'a str),
    Link(&'a str, &'a str),
    RemoveTree(&'a str),
    /// Copies the whole map to a new one of this name, in a way that the number picks.
    CopyMap(&'a str, u64),
    /// Of the last change.
    Undo,
}

/// The real thing.
pub trait Subject {
    fn package(&self) -> PathBuf;
    fn attempt(&self, action: Action<'_>) -> Outcome;
    /// For an outside change to show.
    fn let_time_pass(&self);
    /// Without the four fields.
    fn list(&self, path: &str) -> Vec<String>;
    fn read(&self, path: &str) -> String;
}

type Key = usize;

#[derive(Clone, Debug, Default, PartialEq)]
struct Node {
    key: Key,
    parent: Key,
    title: String,
    note: String,
    links: Vec<Key>,
    /// The subject added it, and not another program.
    is_own: bool,
    /// Another program wrote the start of its note.
    has_anothers_note: bool,
}

/// Siblings are in the order of this list. The main node has key 0, and stays.
#[derive(Clone, Debug, PartialEq)]
pub struct Model(Vec<Node>);

#[derive(Clone, Debug)]
enum Operation {
    Add { key: Key, parent: Key },
    Retitle { key: Key, title: String },
    SetNote { key: Key, note: String },
    AppendNote { key: Key, line: String },
    Move { key: Key, parent: Key },
    Link { key: Key, end: Key },
    Remove { key: Key },
}

pub fn start(seed: u64) -> Value {
    fixture::document(5 + (seed % 5) as i64, vec![fixture::node("n0", [0, 0], vec![])], vec![])
}

impl Model {
    fn new() -> Self {
        Self(vec![Node { title: "n0".into(), parent: Key::MAX, ..Node::default() }])
    }

    fn get(&self, key: Key) -> Option<&Node> {
        self.0.iter().find(|node| node.key == key)
    }

    fn lineage(&self, key: Key) -> Vec<&Node> {
        std::iter::successors(self.get(key), |node| self.get(node.parent)).collect()
    }

    fn path(&self, key: Key) -> String {
        self.lineage(key).iter().rev().map(|node| node.title.as_str()).collect::<Vec<_>>().join("/")
    }

    fn is_within(&self, key: Key, top: Key) -> bool {
        self.lineage(key).iter().any(|node| node.key == top)
    }

    /// The model after an operation, unless that must be refused.
    fn after(&self, operation: &Operation) -> Option<Self> {
        let mut next = self.clone();
        let index = |key: Key| self.0.iter().position(|node| node.key == key);
        match operation.clone() {
            Operation::Add { key, parent } => next.0.push(Node {
                key,
                parent: self.get(parent)?.key,
                title: format!("n{key}"),
                is_own: true,
                ..Node::default()
            }),
            Operation::Retitle { key, title } => next.0[index(key)?].title = title,
            Operation::SetNote { key, note } => next.0[index(key)?].note = note,
            Operation::AppendNote { key, line } => next.0[index(key)?].note += &line,
            Operation::Move { key, parent } if self.is_within(parent, key) => return None,
            Operation::Move { key, parent } if self.get(key)?.parent == parent => {}
            Operation::Move { key, parent } => {
                let node = next.0.remove(index(key)?);
                next.0.push(Node { parent: self.get(parent)?.key, ..node });
            }
            Operation::Link { key, end } if key == end || self.get(key)?.links.contains(&end) => {
                return None;
            }
            Operation::Link { key, end } => next.0[index(key)?].links.push(self.get(end)?.key),
            Operation::Remove { key } => {
                next.0.retain(|node| !self.is_within(node.key, key));
                next.0
                    .iter_mut()
                    .for_each(|node| node.links.retain(|end| !self.is_within(*end, key)));
            }
        }
        Some(next)
    }

    /// Whether an append-only subject must refuse the operation.
    fn protects_from(&self, operation: &Operation) -> bool {
        let is_anothers = |key: Key| !self.get(key).unwrap().is_own;
        match *operation {
            Operation::Retitle { key, .. } => is_anothers(key),
            Operation::Move { key, parent } => {
                is_anothers(key) && self.get(key).unwrap().parent != parent
            }
            Operation::SetNote { key, .. } => {
                is_anothers(key) && self.get(key).unwrap().has_anothers_note
            }
            Operation::Remove { key } => {
                self.0.iter().any(|node| !node.is_own && self.is_within(node.key, key))
            }
            Operation::Add { .. } | Operation::AppendNote { .. } | Operation::Link { .. } => false,
        }
    }

    /// The same model, with what the operation made marked as another program's.
    fn marked_as_outside(mut self, operation: &Operation) -> Self {
        for node in &mut self.0 {
            match *operation {
                Operation::Add { key, .. } if key == node.key => node.is_own = false,
                Operation::SetNote { key, .. } if key == node.key => node.has_anothers_note = true,
                _ => {}
            }
        }
        self
    }

    pub fn check(&self, subject: &impl Subject) -> Outcome {
        self.check_map(subject, "M")
    }

    /// A copy of the map has all that the model has, as soon as its copier has ended.
    fn check_copy(&self, subject: &impl Subject, name: &str, way: u64) -> Outcome {
        subject.attempt(Action::CopyMap(name, way))?;
        self.check_map(subject, name)
    }

    fn check_map(&self, subject: &impl Subject, map: &str) -> Outcome {
        for node in &self.0 {
            let path = format!("../{map}/{}", self.path(node.key));
            let children: Vec<_> = self
                .0
                .iter()
                .filter(|child| child.parent == node.key)
                .map(|child| child.title.clone())
                .collect();
            let mut links: Vec<_> = node
                .links
                .iter()
                .map(|end| format!("to@{}", self.get(*end).unwrap().title))
                .collect();
            let (mut listed_links, listed): (Vec<_>, Vec<_>) =
                subject.list(&path).into_iter().partition(|name| name.contains('@'));
            links.sort();
            listed_links.sort();
            let found = (
                listed,
                listed_links,
                subject.read(&format!("{path}/text")),
                subject.read(&format!("{path}/note")),
            );
            let expected = (children, links, format!("{}\n", node.title), node.note.clone());
            if found != expected {
                return Err(format!("{path} has {found:?}, not {expected:?}"));
            }
        }
        Ok(())
    }

    fn perform(&self, subject: &impl Subject, operation: &Operation) -> Outcome {
        let below = |key: Key, name: &str| format!("{}/{name}", self.path(key));
        match operation {
            Operation::Add { key, parent } => {
                subject.attempt(Action::Mkdir(&below(*parent, &format!("n{key}"))))
            }
            Operation::Retitle { key, title } => subject.attempt(Action::Rename(
                &self.path(*key),
                &below(self.get(*key).unwrap().parent, title),
            )),
            Operation::SetNote { key, note } => {
                subject.attempt(Action::Write(&below(*key, "note"), note))
            }
            Operation::AppendNote { key, line } => {
                subject.attempt(Action::Append(&below(*key, "note"), line))
            }
            Operation::Move { key, parent } => subject.attempt(Action::Rename(
                &self.path(*key),
                &below(*parent, &self.get(*key).unwrap().title),
            )),
            Operation::Link { key, end } => {
                let target = "../".repeat(self.lineage(*key).len()) + &self.path(*end);
                subject.attempt(Action::Link(
                    &target,
                    &below(*key, &format!("to@{}", self.get(*end).unwrap().title)),
                ))
            }
            Operation::Remove { key } => subject.attempt(Action::RemoveTree(&self.path(*key))),
        }
    }

    /// Makes an addition or sets a note as the app would, by saving the file.
    fn perform_outside(&self, subject: &impl Subject, operation: &Operation) {
        let edit = |key: &Key, change: &dyn Fn(&mut Value)| {
            fixture::edit(&subject.package(), &self.get(*key).unwrap().title, change)
        };
        match operation {
            Operation::Add { key, parent } => edit(parent, &|node| {
                let children =
                    node.as_dictionary_mut().unwrap()["subnodes"].as_array_mut().unwrap();
                children.push(fixture::node(&format!("n{key}"), [0, 0], vec![]));
            }),
            Operation::SetNote { key, note } => {
                edit(key, &|node| fixture::set(node, "note", fixture::note(note.trim_end())))
            }
            other => panic!("{other:?} is not done from outside"),
        }
        subject.let_time_pass();
    }
}

/// What has been done and not undone. Outside operations are marked.
struct Past(Vec<(Operation, bool)>);

impl Past {
    fn replay(operations: &[(Operation, bool)]) -> Option<Model> {
        operations.iter().try_fold(Model::new(), |model, (operation, _)| model.after(operation))
    }

    /// The model after an undo, unless there is nothing to undo or the app has built on that change.
    fn undo(&mut self) -> Option<Model> {
        let index = self.0.iter().rposition(|(_, is_outside)| !is_outside)?;
        if let (Operation::SetNote { key, .. } | Operation::AppendNote { key, .. }, _) =
            &self.0[index]
            && self.0[index + 1..].iter().any(
                |(later, _)| matches!(later, Operation::SetNote { key: same, .. } if same == key),
            )
        {
            return None;
        }
        let model = Self::replay(&[&self.0[..index], &self.0[index + 1..]].concat())?;
        self.0.remove(index);
        Some(model)
    }
}

/// Runs a sequence, comparing after each operation, and gives the model at its end. An append-only
/// subject is not asked to undo, which only a command outside its policy can.
pub fn run(subject: &impl Subject, seed: u64, length: usize, is_append_only: bool) -> Model {
    let (mut random, mut model, mut past) =
        (fastrand::Rng::with_seed(seed), Model::new(), Past(Vec::new()));
    for step in 1..=length {
        let [key, other] = [(); 2].map(|()| model.0[random.usize(..model.0.len())].key);
        let (operation, is_outside) = match random.u8(..12) {
            3 if key != 0 => (Some(Operation::Retitle { key, title: format!("t{step}") }), false),
            // An outside save that replaces many lines by one may be a stale one, and is then merged.
            4 => {
                let is_short = model.get(key).is_some_and(|node| node.note.lines().count() <= 1);
                (
                    Some(Operation::SetNote { key, note: format!("note {step}.\n") }),
                    random.bool() && is_short,
                )
            }
            5 => (Some(Operation::AppendNote { key, line: format!("line {step}\n") }), false),
            6 if key != 0 => (Some(Operation::Move { key, parent: other }), false),
            7 => (Some(Operation::Link { key, end: other }), false),
            8 if key != 0 => (Some(Operation::Remove { key }), false),
            9 | 10 if !is_append_only => (None, false),
            choice => (Some(Operation::Add { key: step, parent: key }), choice == 11),
        };
        let context = format!("seed {seed}, step {step}, {operation:?} after {:?}", past.0);
        let (expected, outcome) = match &operation {
            None => (past.undo(), subject.attempt(Action::Undo)),
            Some(operation) if is_outside => {
                (model.after(operation).map(|next| next.marked_as_outside(operation)), Ok(()))
            }
            Some(operation) if is_append_only && model.protects_from(operation) => {
                (None, model.perform(subject, operation))
            }
            Some(operation) => (model.after(operation), model.perform(subject, operation)),
        };
        assert_eq!(outcome.is_ok(), expected.is_some(), "{context}: {outcome:?}");
        if let Some(next) = expected.filter(|next| *next != model) {
            if let Some(operation) = operation.as_ref().filter(|_| is_outside) {
                model.perform_outside(subject, operation);
            }
            past.0.extend(operation.map(|operation| (operation, is_outside)));
            model = next;
        }
        model.check(subject).unwrap_or_else(|fault| panic!("{context}: {fault}"));
        if random.u8(..12) == 0 {
            let copied = model.check_copy(subject, &format!("copy{step}"), random.u64(..));
            copied.unwrap_or_else(|fault| panic!("{context}, in a copy: {fault}"));
        }
    }
    model
}
