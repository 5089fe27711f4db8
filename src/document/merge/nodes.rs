//! Merging what each node holds, and whether it is there at all.

use std::collections::BTreeSet;

use super::{Attempt, Conflict, Thing, extras, lines};
use crate::document::diff::Aspect;
use crate::document::format::Fact;
use crate::document::{Colour, Document, Node, Part, Result, Style, Tasks, Touch};

/// One node, as each of the three documents has it.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub base: &'a Node,
    pub winner: &'a Node,
    pub loser: &'a Node,
}

/// Which sides have changed a thing.
#[derive(Clone, Copy, PartialEq)]
pub enum ChangedBy {
    /// Only the winner has, or neither, or both in the same way.
    NotTheLoserAlone,
    Loser,
    Both,
}

impl ChangedBy {
    pub fn of<T: PartialEq>(base: T, winner: T, loser: T) -> Self {
        if loser == base || loser == winner {
            Self::NotTheLoserAlone
        } else if winner == base {
            Self::Loser
        } else {
            Self::Both
        }
    }
}

/// Something of a node that has changed, and that would be lost with it. Its looks do not count.
fn changed_content(before: &Document, old: &Node, after: &Document, new: &Node) -> Option<Thing> {
    let aspect = Aspect::ALL.into_iter().find(|aspect| aspect.differs((before, old), (after, new)));
    aspect.map(Thing::Aspect).or_else(|| {
        let changed = extras::changed(after.format, &old.slots, &new.slots);
        changed.into_iter().find(|extra| !extra.is_style).map(|extra| Thing::Extra(extra.name))
    })
}

impl Attempt<'_> {
    pub(super) fn merge_nodes(&mut self) -> Result<()> {
        for &id in self.left_out.removals.iter().filter(|id| !self.left_out.nodes.contains(id)) {
            self.add_node(self.loser.node(id)?)?;
        }
        for Touch { id, old: base, new: loser } in self.loser.touched_since(self.base) {
            if self.left_out.nodes.contains(&id) {
                continue;
            }
            match (base, self.winner.get(id), loser) {
                (None, None, Some(loser)) => self.add_node(loser)?,
                (None, Some(winner), Some(loser)) => {
                    let base = &Node::new(id, None, Default::default(), Default::default());
                    self.merge_node(Versions { base, winner, loser })?;
                }
                (Some(base), Some(winner), Some(loser)) => {
                    self.merge_node(Versions { base, winner, loser })?;
                }
                (Some(base), Some(winner), None) => {
                    if let Some(thing) = changed_content(self.base, base, self.winner, winner) {
                        let by = self.terms.winning_side.other();
                        self.report(Conflict::Removed { node: id, by, thing });
                        self.next_left_out.nodes.insert(id);
                    }
                    self.result.nodes.remove(&id);
                }
                (Some(base), None, Some(loser)) => {
                    let moved = (loser.parent != base.parent).then_some(Thing::Parent);
                    if let Some(thing) =
                        changed_content(self.base, base, self.loser, loser).or(moved)
                    {
                        self.report(Conflict::Removed {
                            node: id,
                            by: self.terms.winning_side,
                            thing,
                        });
                        self.keep_despite_removal(id);
                    }
                }
                (_, None, None) | (None, _, None) => {}
            }
        }
        Ok(())
    }

    /// Its place among its parent's children is left for [`Self::merge_structure`].
    fn add_node(&mut self, loser: &Node) -> Result<()> {
        let mut node = Node { children: Vec::new(), ..loser.clone() };
        if self.loser.capabilities != self.result.capabilities {
            self.result.editing().arrive(&self.result, &mut node, self.loser)?;
        }
        self.result.nodes.insert(node);
        Ok(())
    }

    pub(super) fn who_changed(&self, aspect: Aspect, versions: Versions<'_>) -> ChangedBy {
        // A task that is hidden by those below it is still stored.
        if aspect == Aspect::Task && self.result.capabilities.tasks == Tasks::Any {
            let Versions { base, winner, loser } = versions;
            return ChangedBy::of(base.facts.task, winner.facts.task, loser.facts.task);
        }
        let base = (self.base, versions.base);
        let winner = (self.winner, versions.winner);
        let loser = (self.loser, versions.loser);
        if !aspect.differs(base, loser) || !aspect.differs(winner, loser) {
            ChangedBy::NotTheLoserAlone
        } else if aspect.differs(base, winner) {
            ChangedBy::Both
        } else {
            ChangedBy::Loser
        }
    }

    fn merge_node(&mut self, versions: Versions<'_>) -> Result<()> {
        let Versions { base, winner, loser } = versions;
        if loser.slots == base.slots && loser.frame == base.frame || loser.is_stored_like(winner) {
            return Ok(());
        }
        let mut node = self.merge_slots(versions)?;
        let mut new_marks = Vec::new();
        for aspect in [Aspect::Title, Aspect::Note, Aspect::Task, Aspect::Image] {
            let is_in_conflict = match self.who_changed(aspect, versions) {
                ChangedBy::NotTheLoserAlone => false,
                ChangedBy::Loser => self.take(&mut node, aspect, versions).map(|()| false)?,
                ChangedBy::Both if aspect == Aspect::Note && winner.note() != loser.note() => {
                    let start = match self.base.get(base.id) {
                        Some(base) => base.note().into(),
                        None => lines::in_common(winner.note(), loser.note()),
                    };
                    let merged = lines::merge(&start, winner.note(), loser.note());
                    self.result.set_in(&mut node, Fact::Text(Part::Note, &merged.text), None)?;
                    let marks = self.loser.marks(loser, Part::Note);
                    new_marks =
                        lines::marks_of_new_lines(node.note(), winner.note(), loser.note(), &marks);
                    merged.has_conflict
                }
                ChangedBy::Both => true,
            };
            if is_in_conflict {
                self.report(Conflict::Changed { node: node.id, thing: Thing::Aspect(aspect) });
            }
        }
        self.result.nodes.insert(node);
        self.result.add_marks_if_held(winner.id, Part::Note, new_marks)?;
        self.merge_styles(versions)?;
        self.merge_tags_of(versions)
    }

    /// The winner's node with each slot that only the loser changed, and with the loser's extras.
    fn merge_slots(&mut self, Versions { base, winner, loser }: Versions<'_>) -> Result<Node> {
        let format = self.result.format;
        let mut node = winner.clone();
        let keys: BTreeSet<_> = base.slots.keys().chain(loser.slots.keys()).collect();
        for key in keys.into_iter().filter(|key| winner.slots.get(key) == base.slots.get(key)) {
            node.slots.set_or_remove(key, loser.slots.get(key).cloned());
        }
        let mut conflicts = extras::merge(format, &base.slots, &mut node.slots, &loser.slots)?;
        // A frame with other keys gives its node another role, which its format works out anew.
        if let (Some(base), Some(winner), Some(loser)) =
            (&base.frame, &mut node.frame, &loser.frame)
            && [&*winner, loser].iter().all(|frame| frame.keys().eq(base.keys()))
        {
            conflicts.extend(extras::merge(format, base, winner, loser)?);
        }
        for name in conflicts {
            self.report(Conflict::Changed { node: node.id, thing: Thing::Extra(name) });
        }
        node.facts = format.facts(&node.slots)?;
        Ok(node)
    }

    /// Makes the node say what the loser's does, unless one of the loser's slots has brought that.
    fn take(&self, node: &mut Node, aspect: Aspect, versions: Versions<'_>) -> Result<()> {
        let loser = versions.loser;
        let part = if aspect == Aspect::Title { Part::Title } else { Part::Note };
        let mut model = Some(loser);
        let fact = match aspect {
            Aspect::Title | Aspect::Note if !node.has_text_of(loser, part) => {
                // The winner may have restyled the text, and the loser only changed its words.
                if self.loser.marks(loser, part).is_empty() && node.urls_in(part).next().is_none() {
                    model = model.filter(|_| !self.has_restyled(part, versions));
                }
                Fact::Text(part, loser.text(part))
            }
            Aspect::Task if node.facts.task != loser.facts.task => Fact::Task(loser.facts.task),
            Aspect::Image if node.image() != loser.image() => {
                loser.image().map_or(Fact::Image(None), Fact::ImageOfModel)
            }
            _ => return Ok(()),
        };
        self.result.set_in(node, fact, model)
    }

    /// Whether the winner has changed the marks of a text.
    fn has_restyled(&self, part: Part, Versions { base, winner, .. }: Versions<'_>) -> bool {
        self.winner.marks(winner, part) != self.base.marks(base, part)
    }

    /// Sets the styles that only the loser changed, where they share a slot with the winner's changes.
    fn merge_styles(&mut self, versions: Versions<'_>) -> Result<()> {
        let Versions { base, winner, loser } = versions;
        let id = winner.id;
        let [was, is, wanted] = [base, winner, loser].map(|node| self.result.look(node));
        if ChangedBy::of(was.is_folded, is.is_folded, wanted.is_folded) == ChangedBy::Loser {
            self.result.restyle_if_held(id, &Style::Folded(wanted.is_folded))?;
        }
        let [old_colour, colour, wanted_colour] =
            [was, is, wanted].map(|look| look.branch.map(Colour::hex));
        // Two new colours are a conflict between extras.
        if ChangedBy::of(old_colour, colour, wanted_colour) == ChangedBy::Loser {
            self.result.restyle_if_held(id, &Style::Colour(wanted.branch))?;
        }
        for part in [Part::Title, Part::Note] {
            let [was, is, wanted] = [base, winner, loser].map(|node| self.result.marks(node, part));
            let has_their_words = self.result.node(id)?.text(part) == loser.text(part);
            let is_only_restyled = loser.has_text_of(base, part);
            match ChangedBy::of(&was, &is, &wanted) {
                ChangedBy::NotTheLoserAlone => {}
                ChangedBy::Loser if has_their_words => {
                    self.result.restyle_if_held(id, &Style::Marks(part, wanted))?;
                }
                _ if is_only_restyled => {
                    self.report(Conflict::Changed { node: id, thing: Thing::Style });
                }
                _ => {}
            }
        }
        Ok(())
    }
}
