//! Which text is a saved outline an edit of?

use std::sync::Arc;

use super::OutlineFile;
use super::readings::{Authorship, Program, Save, Text};
use super::tokens::Tokens;
use crate::document::{Document, Parent};
use crate::library::ancestry;
use crate::library::session::Purpose;
use crate::library::{Error, Result};
use crate::views::outline::{self, Base, Origin, Outline, Plan};

/// What the same open file has saved of the text that is being written.
pub struct Start {
    pub(super) token: Option<String>,
    pub(super) text: Base,
}

impl Start {
    /// Whether the text is from scratch, and so has no base but these, its own first lines.
    pub fn is_from_scratch(&self) -> bool {
        self.token.is_none()
    }
}

/// The answer for one outline.
pub struct Choice {
    branch: Parent,
    /// That of the text which was read, unless the outline is from scratch or from another file.
    pub token: Option<String>,
    /// The outline has that token itself.
    pub is_whole: bool,
    read: Option<Base>,
    /// The texts that were saved as edits of the same one and have not been taken back, newest first.
    saved: Vec<(Base, Authorship)>,
    before_cuts: Vec<Arc<Document>>,
}

impl OutlineFile<'_> {
    pub(super) fn tokens(&self) -> Tokens {
        Tokens::of(self.map, self.branch)
    }

    /// The outline as mindfs would write it now.
    pub fn current_text(&self) -> Text {
        let token = self.tokens().of_outline(self.snapshot.revision());
        Text { token, document: self.snapshot.document.clone(), lines: None }
    }

    /// The present text and those that were read last, each from memory or else from history.
    fn recent(&self) -> impl Iterator<Item = Text> {
        let load = |(token, text): (String, Option<Text>)| {
            text.or_else(|| self.in_history(&token).ok()?)
        };
        let earlier = self.map.readings.recent(self.branch).into_iter().filter_map(load);
        std::iter::once(self.current_text()).chain(earlier)
    }

    fn in_history(&self, token: &str) -> Result<Option<Text>> {
        let document = self.tokens().document(self.map, token)?;
        Ok(document.map(|document| Text { token: token.into(), document, lines: None }))
    }

    fn named(&self, token: &str) -> Result<Option<Text>> {
        let current = || Some(self.current_text()).filter(|text| text.token == token);
        match self.map.readings.text(self.branch, token).or_else(current) {
            Some(text) => Ok(Some(text)),
            None => self.in_history(token),
        }
    }

    /// For an outline that has IDs and not its own comment, the text that its lines are most like.
    fn likeliest(&self, outline: &Outline) -> Option<Text> {
        if outline.has_no_ids() {
            return None;
        } else if outline.distance_to(&self.snapshot.document) == Some(0) {
            return Some(self.current_text());
        }
        let measured =
            self.recent().filter_map(|text| Some((outline.distance_to(&text.document)?, text)));
        measured.min_by_key(|(distance, _)| *distance).map(|(_, text)| text)
    }

    /// An outline with this map's IDs and another file's comment is of a copy of the map, or is from before
    /// the map was renamed. It is an edit of the version in history that its lines are most like.
    fn of_another_copy(&self, outline: &Outline) -> Result<Option<Text>> {
        let current = &self.snapshot.document;
        if outline.token().is_none()
            || !outline.is_mostly_of(current, self.branch)
            || outline.distance_to(current) == Some(0)
        {
            return Ok(None);
        } else if self.map.has_a_conflict_copy() {
            return Err(Error::OutlineOfACopy);
        }
        self.map.session(Purpose::Look, |session| {
            let versions: Vec<_> = session.history.newest_first().collect();
            let measure = |entry: &_| outline.distance_to(&*session.document(entry).ok()?);
            let nearest = ancestry::nearest(&versions, &[], measure);
            let nearest = nearest.and_then(|entry| session.past(entry).ok());
            Ok(nearest.map(|past| Text {
                token: self.tokens().of_outline(past.entry.contents.revision()),
                document: past.document,
                lines: None,
            }))
        })
    }

    pub(super) fn choose(
        &self,
        outline: &Outline,
        saving: &Program,
        start: Option<&Start>,
    ) -> Result<Choice> {
        let named = outline.token().map(|token| self.named(token)).transpose()?.flatten();
        let is_whole = named.is_some();
        let text = match named {
            None => self.of_another_copy(outline)?.or_else(|| self.likeliest(outline)),
            named => named,
        };
        let token = text.as_ref().map(|text| text.token.clone());
        let read = text.map(|Text { document, lines, .. }| match lines {
            Some(lines) => Base { document, lines },
            None => Base::of(document, self.branch),
        });
        let saved = match (start.filter(|start| start.token == token), &token) {
            (Some(start), _) => vec![(start.text.clone(), Authorship::Same)],
            (None, Some(token)) => self.standing_saves(token, saving),
            (None, None) => Vec::new(),
        };
        // An editor's own save lacks what it has cut, although the text that it read has that.
        let current = &self.snapshot.document;
        let own = saved.iter().find(|(_, authorship)| *authorship != Authorship::Unknown);
        let base = own.map(|(text, _)| text).or(read.as_ref());
        let unknown = outline.unknown_ids([current, base.map_or(current, |base| &base.document)]);
        let before_cuts = self.map.before_cuts(&unknown)?;
        Ok(Choice { branch: self.branch, token, is_whole, read, saved, before_cuts })
    }

    /// The saves of a token that no undo, restore or stale save may have taken back.
    fn standing_saves(&self, token: &str, saving: &Program) -> Vec<(Base, Authorship)> {
        let stands =
            |save: &Save| self.map.went_back_since(save.revision).is_ok_and(|went_back| !went_back);
        let saves = self.map.readings.saves(self.branch, token, saving).into_iter();
        saves
            .take_while(|(save, _)| stands(save))
            .map(|(save, authorship)| {
                (save.text, if self.map.author.is_some() { Authorship::Same } else { authorship })
            })
            .collect()
    }
}

impl Choice {
    /// The change that the outline asks of the map as it is.
    pub fn plan(&self, current: &Arc<Document>, outline: &Outline) -> Result<Plan> {
        let last_saved = self.saved.first().map(|(text, _)| &*text.lines);
        let against = |base: &Base, is_whole: bool| {
            let origin =
                Origin { base, is_whole, current, before_cuts: &self.before_cuts, last_saved };
            outline::plan(self.branch, origin, outline)
        };
        let Some(read) = &self.read else {
            return match self.saved.first() {
                // In Markdown, later lines can give the first ones another meaning, so it is an edit of those.
                Some((start, _)) => Ok(against(start, outline.token().is_none())?),
                None => Ok(against(&Base::unseen(current.clone()), false)?),
            };
        };
        if let Some((own, _)) =
            self.saved.iter().find(|(_, authorship)| *authorship == Authorship::Same)
        {
            return Ok(against(own, self.is_whole)?);
        }
        for (own, _) in
            self.saved.iter().filter(|(_, authorship)| *authorship == Authorship::Likely)
        {
            if let Ok(plan) = against(own, self.is_whole)
                && own.lines.are_continued_by(&read.lines, &plan.written)
            {
                return Ok(plan);
            }
        }
        let plan = against(read, self.is_whole)?;
        let is_stale =
            !self.is_whole && outline.distance_to(&read.document) < outline.distance_to(current);
        let says_otherwise = |lines: &outline::Lines| !lines.say_the_same(&read.lines);
        let means_to_go_back = || {
            last_saved.is_some_and(says_otherwise)
                && says_otherwise(&Base::of(current.clone(), self.branch).lines)
        };
        // To a merge this is no edit at all, but its writer wants the map to be as the text has it.
        if plan.edits.is_empty() && (is_stale || means_to_go_back()) {
            return Err(outline::Error::GoesBack.into());
        }
        let is_in_doubt =
            self.saved.iter().any(|(_, authorship)| *authorship == Authorship::Likely);
        Ok(match (is_stale, is_in_doubt) {
            (true, _) => plan.with_notice(outline::Notice::WithoutComment),
            (_, true) => plan.with_notice(outline::Notice::TwoWriters),
            _ => plan,
        })
    }
}
