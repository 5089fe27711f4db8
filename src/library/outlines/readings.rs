//! The texts that have been read from a map's outlines, by token, and the last saves of each.
//!
//! A saved outline is an edit of the text that its token names. Two saves of one token are two writers,
//! and both are kept. The one exception is an editor that saves again without reading: its second save
//! is an edit of its first. It is known by its swap file, or by being a process that read the text once.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::document::{Document, Parent};
use crate::library::{Process, Revision};
use crate::views::outline::{Base, Lines};

/// How many tokens of one file are remembered.
const TOKENS: usize = 256;
/// How many of those are remembered with their texts. History has the documents of the others.
const TEXTS: usize = 16;
/// How many saves of one text are remembered.
const SAVES: usize = 4;
/// With more readers of one text than this, none of them is known to be an editor.
const READERS: usize = 64;

/// A text that a file serves.
#[derive(Clone)]
pub struct Text {
    pub token: String,
    pub document: Arc<Document>,
    /// What its lines say, if it is a saved text and not as mindfs writes it.
    pub lines: Option<Arc<Lines>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct SwapFile {
    /// Tells it from any other, also from a later one of its name.
    pub id: u64,
    /// Its editor makes it first, and reads the file afterwards.
    pub precedes_reading: bool,
}

/// What is known of the program that reads or saves a text.
#[derive(Clone, Default)]
pub struct Program {
    pub process: Option<Process>,
    /// The swap file that stood beside the outline at that time.
    pub swap: Option<SwapFile>,
}

#[derive(Clone)]
pub struct Save {
    pub text: Base,
    /// The revision that it led to.
    pub revision: Revision,
    pub by: Program,
}

/// Whether an earlier save of a token came from the program that saves it now.
#[derive(Clone, Copy, PartialEq)]
pub enum Authorship {
    Same,
    /// The swap file is the same, but someone read the text before the editor came, and may be the one who saves.
    Likely,
    Unknown,
}

#[derive(Default)]
struct Reading {
    token: String,
    text: Option<Text>,
    readers: Vec<Program>,
    /// The newest comes first.
    saves: Vec<Save>,
}

/// For each branch, the reading that was last used comes first.
#[derive(Default)]
pub struct Readings(Mutex<HashMap<Parent, VecDeque<Reading>>>);

impl Reading {
    fn authorship(&self, saved_by: &Program, saving: &Program) -> Authorship {
        let own_readings = self.readers.iter().filter(|reader| reader.process == saving.process);
        let is_same_process = saving.process.is_some()
            && saving.process == saved_by.process
            && own_readings.count() == 1;
        let has_same_swap = saving.swap.is_some() && saving.swap == saved_by.swap;
        let readers_since_swap =
            self.readers.iter().filter(|reader| reader.swap == saving.swap).count();
        let has_later_reader =
            readers_since_swap > usize::from(saving.swap.is_some_and(|swap| swap.precedes_reading));
        match self.readers.len() {
            count if count > READERS => Authorship::Unknown,
            count if is_same_process || has_same_swap && count <= 1 => Authorship::Same,
            _ if has_same_swap && !has_later_reader => Authorship::Likely,
            _ => Authorship::Unknown,
        }
    }

    /// Drops what history has too, and a save that no editor can build on.
    fn lighten(&mut self) {
        self.text = None;
        self.saves.truncate(1);
        self.saves.retain(|Save { by, .. }| {
            by.swap.is_some() || by.process.as_ref().is_some_and(Process::is_running)
        });
    }
}

impl Readings {
    fn with<T>(&self, branch: Parent, token: &str, work: impl FnOnce(&mut Reading) -> T) -> T {
        let mut files = self.0.lock();
        let readings = files.entry(branch).or_default();
        let known = readings.iter().position(|reading| reading.token == token);
        let mut reading = known
            .and_then(|index| readings.remove(index))
            .unwrap_or_else(|| Reading { token: token.into(), ..Reading::default() });
        let result = work(&mut reading);
        readings.push_front(reading);
        readings.truncate(TOKENS);
        readings.get_mut(TEXTS).into_iter().for_each(Reading::lighten);
        result
    }

    pub fn note_reading(&self, branch: Parent, text: &Text, reader: Program) {
        self.with(branch, &text.token, |reading| {
            reading.text = Some(text.clone());
            reading.readers.truncate(READERS);
            reading.readers.push(reader);
        });
    }

    pub fn note_save(&self, branch: Parent, token: &str, save: Save) {
        self.with(branch, token, |reading| {
            reading.saves.insert(0, save);
            reading.saves.truncate(SAVES);
        });
    }

    pub fn text(&self, branch: Parent, token: &str) -> Option<Text> {
        self.0.lock().get(&branch)?.iter().find(|reading| reading.token == token)?.text.clone()
    }

    /// The tokens that were read last, each with its text if that is still in memory.
    pub fn recent(&self, branch: Parent) -> Vec<(String, Option<Text>)> {
        let files = self.0.lock();
        let readings = files.get(&branch).into_iter().flatten().take(TEXTS);
        readings.map(|reading| (reading.token.clone(), reading.text.clone())).collect()
    }

    /// The last saves of a token, newest first, each with whether it came from the same program.
    pub fn saves(&self, branch: Parent, token: &str, saving: &Program) -> Vec<(Save, Authorship)> {
        let files = self.0.lock();
        let reading =
            files.get(&branch).into_iter().flatten().find(|reading| reading.token == token);
        let Some(reading) = reading else { return Vec::new() };
        reading
            .saves
            .iter()
            .map(|save| (save.clone(), reading.authorship(&save.by, saving)))
            .collect()
    }

    /// Frees what can be had again, or what no editor needs, of a map that is not in use.
    pub fn unload(&self) {
        self.0.lock().values_mut().flatten().for_each(Reading::lighten);
    }
}
