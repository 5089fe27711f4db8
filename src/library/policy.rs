//! What a mount may do. It is judged from the map before and after, so it holds on every route.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Error, Result};
use crate::document::diff::{self, Aspect, Difference};
use crate::document::text::{cut, excerpt, is_word_char};
use crate::document::{Colour, Document, Ends, Mark, Node, NodeId, Part};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Policy {
    #[default]
    ReadWrite,
    ReadOnly,
    /// Whatever this process did not add itself cannot be rewritten, moved or deleted.
    AppendOnly,
}

/// What an append-only process has added to a map, and so may change.
#[derive(Default)]
pub struct Additions {
    pub is_whole_map: bool,
    nodes: HashSet<NodeId>,
    connections: HashSet<Ends>,
    images: HashSet<String>,
    tasks: HashSet<NodeId>,
    /// Tags that it defined, by ID, and tags that it put on a node, by name.
    tags: HashSet<String>,
    tagged: HashSet<(NodeId, String)>,
    /// Each note as it last left it, and how many bytes of that were there before.
    notes: HashMap<NodeId, (String, usize)>,
}

impl Policy {
    pub fn check_may_write(self) -> Result<()> {
        if self == Self::ReadOnly { Err(Error::ReadOnly) } else { Ok(()) }
    }

    pub(super) fn check_may_rearrange(self, what: &str, is_own: bool) -> Result<()> {
        self.check_may_write()?;
        if self == Self::AppendOnly && !is_own {
            Err(Error::AppendOnly(what.into()))
        } else {
            Ok(())
        }
    }

    pub(super) fn check(self, own: &Additions, before: &Document, after: &Document) -> Result<()> {
        self.check_may_write()?;
        if self != Self::AppendOnly {
            return Ok(());
        }
        let offence = diff::between(before, after)
            .iter()
            .find_map(|difference| own.offence(before, after, difference));
        offence
            .or_else(|| own.offence_of_style(before, after))
            .map_or(Ok(()), |what| Err(Error::AppendOnly(what)))
    }

    /// Remembers what a change that was saved has added.
    pub(super) fn note(
        self,
        own: &mut Additions,
        before: &Document,
        after: &Document,
        differences: &[Difference],
    ) {
        if self != Self::AppendOnly {
            return;
        }
        own.tags.extend(
            after
                .tags()
                .iter()
                .filter(|tag| before.tag(tag.name()).is_none())
                .map(|tag| tag.id().to_owned()),
        );
        for difference in differences {
            match *difference {
                Difference::Added(id) => drop(own.nodes.insert(id)),
                Difference::Connected(ends) => drop(own.connections.insert(ends)),
                // All of its own nodes is its own, so nothing in them needs protecting.
                Difference::Changed(id, _) if own.nodes.contains(&id) => {}
                Difference::Changed(id, aspect) => {
                    if let (Some(old), Some(new)) = (before.get(id), after.get(id)) {
                        own.note_change(aspect, (before, old), (after, new));
                    }
                }
                _ => {}
            }
        }
    }
}

impl Additions {
    fn note_change(
        &mut self,
        aspect: Aspect,
        (before, old): (&Document, &Node),
        (after, new): (&Document, &Node),
    ) {
        match aspect {
            Aspect::Title => {}
            Aspect::Note => {
                drop(self.notes.insert(new.id, (new.note().into(), self.protected_note(old).len())))
            }
            Aspect::Task => self.tasks.extend(before.own_task(old).is_none().then_some(new.id)),
            Aspect::Image => self.images.extend(new.image().map(String::from)),
            Aspect::Tags => {
                let had = before.tag_names(old);
                self.tagged.extend(
                    after
                        .tag_names(new)
                        .into_iter()
                        .filter(|name| !had.contains(name))
                        .map(|name| (new.id, name.into())),
                );
            }
        }
    }

    /// The start of the note that must stay. If someone else has edited it, that is all of it.
    fn protected_note<'a>(&self, node: &'a Node) -> &'a str {
        match self.notes.get(&node.id) {
            Some((left, protected)) if left == node.note() => cut(node.note(), *protected),
            _ => node.note(),
        }
    }

    /// What [`diff::between`] leaves out, and can be set all the same.
    fn offence_of_style(&self, before: &Document, after: &Document) -> Option<String> {
        if before.capabilities().version != after.capabilities().version {
            return Some("upgrade a map".into());
        }
        let mut touched =
            after.touched_since(before).filter(|touch| !self.nodes.contains(&touch.id));
        touched.find_map(|touch| {
            let (old, new) = touch.old.zip(touch.new)?;
            let [was, is] = [before.look(old), after.look(new)];
            let is_remarked =
                |part, kept| !Mark::agree(kept, &before.marks(old, part), &after.marks(new, part));
            // A word that is made longer takes the style of its start, so only whole words count.
            let note = self.protected_note(old);
            let goes_on =
                new.note().get(note.len()..).is_some_and(|rest| rest.starts_with(is_word_char));
            let note = if goes_on { note.trim_end_matches(is_word_char) } else { note };
            let offences = [
                (was.branch.map(Colour::hex) != is.branch.map(Colour::hex), "recolour"),
                (was.is_folded != is.is_folded, "fold or unfold"),
                (is_remarked(Part::Title, old.title()), "restyle the title of"),
                (is_remarked(Part::Note, note), "restyle the note of"),
            ];
            let (_, what) = offences.into_iter().find(|(applies, _)| *applies)?;
            Some(format!("{what} {:?}", excerpt(old.title(), 60)))
        })
    }

    fn offence(
        &self,
        before: &Document,
        after: &Document,
        difference: &Difference,
    ) -> Option<String> {
        let named =
            |what: &str, id: NodeId| Some(format!("{what} {:?}", excerpt(before.title(id), 60)));
        match *difference {
            Difference::Added(_) | Difference::Connected(_) => None,
            Difference::Removed(id) | Difference::Moved(id) | Difference::Changed(id, _)
                if self.nodes.contains(&id) =>
            {
                None
            }
            Difference::Removed(id) => named("delete", id),
            Difference::Moved(id) => {
                // Of two siblings that swap, either can be said to have moved.
                let parent = before.get(id)?.parent;
                let others = |document: &Document| {
                    document
                        .children(parent)
                        .iter()
                        .copied()
                        .filter(|id| !self.nodes.contains(id))
                        .collect::<Vec<_>>()
                };
                let stays = after.get(id)?.parent == parent
                    && diff::out_of_order(&others(before), &others(after)).is_empty();
                named("move", id).filter(|_| !stays)
            }
            Difference::Changed(id, aspect) => {
                let (old, new) = (before.get(id)?, after.get(id)?);
                let (is_allowed, what) = match aspect {
                    Aspect::Title => (false, "retitle"),
                    Aspect::Note => (
                        new.note().starts_with(self.protected_note(old)),
                        "rewrite or clear the note of",
                    ),
                    Aspect::Task => (
                        after.task(new).is_some() || self.tasks.contains(&id),
                        "remove the task of",
                    ),
                    Aspect::Image => (
                        old.image().is_none_or(|name| self.images.contains(name)),
                        "replace or remove the image of",
                    ),
                    Aspect::Tags => {
                        let has = after.tag_names(new);
                        // A claim names a new assignee, and a first child takes the claim along.
                        let follows_task = |name: &str| {
                            name.starts_with('@')
                                && Aspect::Task.differs((before, old), (after, new))
                        };
                        let may_go = |name: &str| {
                            follows_task(name) || self.tagged.contains(&(id, name.into()))
                        };
                        (
                            before
                                .tag_names(old)
                                .into_iter()
                                .all(|name| has.contains(&name) || may_go(name)),
                            "remove a tag of",
                        )
                    }
                };
                named(what, id).filter(|_| !is_allowed)
            }
            Difference::Disconnected(ends) | Difference::Relabelled(ends) => {
                named("change a connection from", ends.start)
                    .filter(|_| !self.connections.contains(&ends))
            }
            Difference::TagChanged(ref id) => {
                (!self.tags.contains(id)).then(|| "change a tag".into())
            }
        }
    }
}
