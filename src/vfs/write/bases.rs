//! Which text is a saved outline an edit of?
//!
//! Its closing comment names a revision, and an edit of that is always a safe answer: it keeps all
//! that anyone has added since. But a text outlives its save, in its editor and for a moment in the
//! file, and is then edited again under the same comment. Only with evidence that its writer held
//! that very text is it the base, since only then is a line that it lacks one that was removed.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::document::{Document, Parent};
use crate::library::Revision;
use crate::vfs::attr::Ino;
use crate::vfs::caller::{Caller, Process};
use crate::vfs::error::{Error, Result};
use crate::vfs::tree::inodes::Place;
use crate::views::outline::{self, Base, Origin, Outline, Plan, TypedLines};

/// How many tokens of one file are remembered, and of those how many with their documents, and with
/// the texts that were saved under them. History has the other documents.
const TOKENS: usize = 256;
const DOCUMENTS: usize = 8;
const SAVED_TEXTS: usize = 8;
/// With more readers of one token than this, those that have ended are forgotten.
const READERS: usize = 64;

/// An outline as it was saved, and the revision that it led to.
pub struct Edited {
    pub base: Base,
    pub revision: Revision,
}

/// An outline that can be read: that of a revision, or a text that was saved under its token.
#[derive(Clone)]
pub struct Text {
    pub token: String,
    pub read: Option<Arc<Document>>,
    pub saved: Option<Arc<Edited>>,
}

/// What is known of whoever wrote a file.
#[derive(Clone, Default)]
pub struct Author {
    last: Option<Caller>,
    /// The one process that wrote all of it.
    pub process: Option<Process>,
    /// The swap file that an editor has beside it.
    pub swap: Option<Ino>,
    /// For the temporary file of a filter, [`Bases::readings`] when that was created.
    pub filters_since: Option<u64>,
}

/// What only a map's history knows.
pub trait Past {
    /// The document that a token names, or nothing if it is another file's.
    fn document(&self, token: &str) -> Result<Option<Arc<Document>>>;
    /// Whether an undo, a restore or a stale save may have taken back the change that made a revision.
    fn went_back_since(&self, revision: Revision) -> Result<bool>;
}

/// The texts under one token that a process has read or saved.
#[derive(Clone)]
enum Held {
    /// That many copies of one text. Each reading may be another agent's.
    One(Option<Arc<Edited>>, usize),
    Several,
}

/// All that has happened under one token.
#[derive(Default)]
struct Lineage {
    token: String,
    document: Option<Arc<Document>>,
    readings: usize,
    saves: usize,
    holders: Vec<(Process, Held)>,
    /// The typed lines of the saved texts that someone has read.
    inherited: Arc<TypedLines>,
    /// The last text that was read, the number of that reading, and that of the last of another text.
    last_read: Option<(Option<Arc<Edited>>, u64, u64)>,
    last_save: Option<(Arc<Edited>, Option<Ino>)>,
    /// The swap file that came last, and how many readings there were with its editor's.
    editor: Option<(Ino, usize)>,
}

#[derive(Default)]
pub struct Bases(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// The last used comes first.
    files: HashMap<Place, VecDeque<Lineage>>,
    readings: u64,
}

/// The answer for one outline.
#[derive(Default)]
pub struct Choice {
    pub token: Option<String>,
    /// What the token names, and whether the outline has that token itself.
    read: Option<(Arc<Document>, Base)>,
    pub is_whole: bool,
    /// The text that its writer held, and whether the outline must bear that out.
    own: Option<(Arc<Edited>, bool)>,
    /// The last text that anyone saved under the token, if that save still stands.
    last: Option<Arc<Edited>>,
    /// Its writer may have held that text: it has held several, or readings and saves have taken turns.
    is_doubtful: bool,
    inherited: Arc<TypedLines>,
}

fn is_same(one: &Option<Arc<Edited>>, other: &Option<Arc<Edited>>) -> bool {
    one.as_ref().map(Arc::as_ptr) == other.as_ref().map(Arc::as_ptr)
}

impl Author {
    pub fn note_write(&mut self, caller: &Caller) {
        match self.last.replace(caller.clone()) {
            None => self.process = caller.process(),
            Some(last) if last != *caller => {
                self.process =
                    self.process.take().filter(|own| Some(own) == caller.process().as_ref())
            }
            Some(_) => {}
        }
    }
}

impl Lineage {
    fn held_by(&mut self, process: Option<&Process>) -> Option<&mut Held> {
        self.holders.iter_mut().find(|(holder, _)| Some(holder) == process).map(|(_, held)| held)
    }

    /// The saved text that this author is editing, and whether the outline must bear that out.
    fn text_of(&mut self, author: &Author) -> Option<(Arc<Edited>, bool)> {
        if let Some(Held::One(text, _)) = self.held_by(author.process.as_ref()) {
            return Some((text.clone()?, false));
        }
        if let Some((since, (text, latest, other))) =
            author.filters_since.zip(self.last_read.clone())
            && (other..latest).contains(&since)
        {
            return Some((text?, false));
        }
        let (text, swap) =
            self.last_save.clone().filter(|(_, swap)| swap.is_some() && *swap == author.swap)?;
        // Those who read before the editor came may still save too.
        (self.readings <= 1 || self.editor == swap.zip(Some(self.readings)))
            .then_some((text, self.readings > 1))
    }

    /// Whether each save has followed a reading of its own, and the last of them has been read too.
    /// That is no evidence, since one reading can be saved twice.
    fn looks_like_one_writer(&self) -> bool {
        let last_save = self.last_save.as_ref().map(|(text, _)| text.clone());
        self.readings == self.saves + 1
            && self.last_read.as_ref().is_some_and(|(text, ..)| is_same(text, &last_save))
    }

    /// Drops the saved texts that no one can be editing or, unless it `may_keep` any, all of them.
    fn tidy(&mut self, may_keep: bool, saving: Option<&Process>) -> bool {
        let has_text = |held: &Held| matches!(held, Held::One(Some(_), _));
        for (_, held) in self.holders.iter_mut().filter(|(holder, held)| {
            has_text(held) && !(may_keep && (Some(holder) == saving || holder.is_running()))
        }) {
            *held = Held::Several;
        }
        self.last_save.take_if(|(_, swap)| !may_keep || swap.is_none());
        self.last_save.is_some() || self.holders.iter().any(|(_, held)| has_text(held))
    }
}

impl Table {
    fn lineage(&mut self, place: Place, token: &str) -> &mut Lineage {
        let lineages = self.files.entry(place).or_default();
        let known = lineages
            .iter()
            .position(|lineage| lineage.token == token)
            .and_then(|at| lineages.remove(at));
        lineages.truncate(TOKENS - 1);
        lineages.push_front(
            known.unwrap_or_else(|| Lineage { token: token.into(), ..Lineage::default() }),
        );
        for old in lineages.iter_mut().skip(2) {
            old.last_read = None;
        }
        lineages.iter_mut().skip(DOCUMENTS).for_each(|old| old.document = None);
        &mut lineages[0]
    }
}

impl Bases {
    /// How many readings there have been.
    pub fn readings(&self) -> u64 {
        self.0.lock().readings
    }

    pub fn note_reading(&self, place: Place, text: &Text, reader: Option<Process>) {
        let mut table = self.0.lock();
        table.readings += 1;
        let (number, lineage) = (table.readings, table.lineage(place, &text.token));
        lineage.readings += 1;
        lineage.document = text.read.clone().or(lineage.document.take());
        let other = match lineage.last_read.take() {
            Some((last, _, other)) if is_same(&last, &text.saved) => other,
            last => {
                text.saved
                    .iter()
                    .for_each(|saved| Arc::make_mut(&mut lineage.inherited).add(&saved.base));
                last.map_or(0, |(_, latest, _)| latest)
            }
        };
        lineage.last_read = Some((text.saved.clone(), number, other));
        if lineage.holders.len() > READERS {
            lineage.holders.retain(|(holder, _)| holder.is_running());
        }
        match lineage.held_by(reader.as_ref()) {
            Some(Held::One(own, copies)) if is_same(own, &text.saved) => *copies += 1,
            Some(held) => *held = Held::Several,
            None => lineage
                .holders
                .extend(reader.map(|reader| (reader, Held::One(text.saved.clone(), 1)))),
        }
    }

    /// Notes an editor's swap file. With `will_read`, the editor has the outline open and unread.
    pub fn note_swap(&self, place: Place, token: &str, swap: Ino, will_read: bool) {
        let mut table = self.0.lock();
        let lineage = table.lineage(place, token);
        lineage.editor = Some((swap, lineage.readings + usize::from(will_read)));
    }

    pub fn note_save(&self, place: Place, token: &str, author: &Author, text: &Arc<Edited>) {
        let mut table = self.0.lock();
        let lineage = table.lineage(place, token);
        lineage.saves += 1;
        match lineage.held_by(author.process.as_ref()) {
            Some(held @ Held::One(_, 1)) => *held = Held::One(Some(text.clone()), 1),
            Some(held) => *held = Held::Several,
            None => lineage
                .holders
                .extend(author.process.clone().map(|process| (process, Held::Several))),
        }
        let mut kept = 0;
        for lineage in table.files.entry(place).or_default() {
            kept += usize::from(lineage.tidy(kept < SAVED_TEXTS, author.process.as_ref()));
        }
        table.lineage(place, token).last_save = Some((text.clone(), author.swap));
    }

    /// Frees all that can be had again, or that no editor needs, of a map that is not in use.
    pub fn unload(&self, map: Ino) {
        self.0.lock().files.retain(|place, lineages| {
            if place.map == map {
                lineages.retain_mut(|lineage| {
                    (lineage.document, lineage.last_read) = (None, None);
                    lineage.tidy(true, None)
                        || lineage.editor.is_some()
                        || lineage.holders.iter().any(|(holder, _)| holder.is_running())
                });
            }
            !lineages.is_empty()
        });
    }

    /// `now` is the file's outline as it is. `earlier` is what the same open file has saved before.
    pub fn choose(
        &self,
        place: Place,
        outline: &Outline,
        author: &Author,
        now: &Text,
        earlier: Option<&Text>,
        past: &impl Past,
    ) -> Result<Choice> {
        let known: Vec<_> = {
            let table = self.0.lock();
            let lineages = table
                .files
                .get(&place)
                .into_iter()
                .flatten()
                .filter(|lineage| lineage.readings > 0);
            let lineages =
                lineages.map(|lineage| (lineage.token.clone(), lineage.document.clone()));
            std::iter::once((now.token.clone(), now.read.clone())).chain(lineages).collect()
        };
        let document_of = |token: &str| match known
            .iter()
            .find(|(own, document)| own == token && document.is_some())
        {
            Some((_, document)) => Ok(document.clone()),
            None => past.document(token),
        };
        let named = outline
            .token()
            .map(|token| document_of(token).map(|document| Some(token).zip(document)))
            .transpose()?
            .flatten();
        let is_whole = named.is_some();
        let Some((token, document)) = named.or_else(|| likeliest(outline, &known, past)) else {
            return Ok(Choice::default());
        };
        let (own, last, is_doubtful, inherited) = {
            let mut table = self.0.lock();
            let lineage = table.lineage(place, token);
            let earlier = earlier
                .filter(|text| text.token == token)
                .and_then(|text| Some((text.saved.clone()?, false)));
            let is_doubtful = lineage.looks_like_one_writer()
                || matches!(lineage.held_by(author.process.as_ref()), Some(Held::Several));
            let last = lineage.last_save.clone().map(|(text, _)| text);
            (
                earlier.or_else(|| lineage.text_of(author)),
                last,
                is_doubtful,
                lineage.inherited.clone(),
            )
        };
        let stands =
            |text: &Edited| past.went_back_since(text.revision).is_ok_and(|went_back| !went_back);
        let own = own.filter(|(text, _)| stands(text));
        let last =
            last.filter(|text| own.as_ref().is_none_or(|(_, is_weak)| *is_weak) && stands(text));
        let read = Some((document.clone(), Base::of(&document, place.node)));
        Ok(Choice { token: Some(token.into()), read, is_whole, own, last, is_doubtful, inherited })
    }
}

/// For an outline without its own comment, the reading that its lines are most like, newest first.
fn likeliest<'a>(
    outline: &Outline,
    known: &'a [(String, Option<Arc<Document>>)],
    past: &impl Past,
) -> Option<(&'a str, Arc<Document>)> {
    let (mut best, mut is_nearing) = (None::<(usize, &str, Arc<Document>)>, true);
    for (token, document) in known.iter().take_while(|_| !outline.has_no_ids()) {
        let Some(document) =
            document.clone().or_else(|| is_nearing.then(|| past.document(token).ok())??)
        else {
            continue;
        };
        let distance = outline.distance_to(&document);
        is_nearing = distance
            .is_some_and(|distance| best.as_ref().is_none_or(|(least, ..)| distance <= *least));
        if let Some(distance) =
            distance.filter(|distance| best.as_ref().is_none_or(|(least, ..)| distance < least))
        {
            best = Some((distance, token, document));
        }
    }
    best.map(|(_, token, document)| (token, document))
}

impl Choice {
    pub fn read_document(&self) -> Option<Arc<Document>> {
        self.read.as_ref().map(|(document, _)| document.clone())
    }

    /// The edits that the outline asks of the document, and what its writer should be told.
    pub fn plan(
        &self,
        document: &Document,
        branch: Parent,
        outline: &Outline,
    ) -> Result<(Plan, Option<Error>)> {
        let against = |base| {
            let origin = Origin { base, is_whole: self.is_whole, inherited: Some(&self.inherited) };
            outline::plan(document, branch, origin, outline)
        };
        let Some((read_document, read)) = &self.read else { return Ok((against(None)?, None)) };
        match &self.own {
            Some((own, false)) => return Ok((against(Some(&own.base))?, None)),
            Some((own, true)) => {
                if let Some(plan) = against(Some(&own.base))
                    .ok()
                    .filter(|plan| own.base.is_continued_by(read, &plan.written))
                {
                    return Ok((plan, None));
                }
            }
            None => {}
        }
        let plan = against(Some(read))?;
        if !self.is_whole && outline.distance_to(read_document) < outline.distance_to(document) {
            return if plan.edits.is_empty() {
                Err(Error::OutlineGoesBack)
            } else {
                Ok((plan, Some(Error::OutlineWithoutComment)))
            };
        }
        let Some(last) = &self.last else { return Ok((plan, None)) };
        // To a merge this is no edit at all, but its writer means to take the earlier save back.
        if !last.base.says_the_same(read)
            && plan.written.says_the_same(read)
            && !Base::of(document, branch).says_the_same(read)
        {
            return Err(Error::OutlineGoesBack);
        }
        let kept = self.is_doubtful.then(|| {
            last.base.typed_line_not_in(outline).or(last.base.change_not_in(read, &plan.written))
        });
        match kept.flatten() {
            // All that is new in it is what a merge cannot do.
            Some(_) if plan.edits.is_empty() => Err(Error::OutlineGoesBack),
            kept => Ok((plan, kept.map(|title| Error::OutlineKept(title.into())))),
        }
    }
}
