//! Taking a branch into a map of another format, and telling what cannot come along.

use std::collections::BTreeMap;
use std::fmt;

use super::edit::Pending;
use super::format::Fact;
use super::text::excerpt;
use super::{
    Branch, Connection, Document, Ends, Error, Mark, Node, NodeId, Parent, Part, Result, Style,
    Task, Tasks,
};

/// What would be dropped: for each kind of thing, how often, and the title of the first node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Losses(BTreeMap<String, (usize, String)>);

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn note(&mut self, what: &str, node: &Node) {
        self.0
            .entry(what.into())
            .or_insert_with(|| {
                (
                    0,
                    excerpt(
                        Some(node.title()).filter(|title| !title.is_empty()).unwrap_or("untitled"),
                        40,
                    ),
                )
            })
            .0 += 1;
    }

    /// Notes it if the target had no home for it, and passes any other failure on.
    fn unless_held(&mut self, outcome: Result<()>, what: &str, node: &Node) -> Result<()> {
        match outcome {
            Err(Error::NoHome { .. }) => self.note(what, node),
            other => other?,
        }
        Ok(())
    }
}

impl fmt::Display for Losses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.0.iter().map(|(what, (count, title))| match count {
            1 => format!("{what} (at {title:?})"),
            _ => format!("{what} (at {title:?} and {} more)", count - 1),
        });
        f.write_str(&kinds.collect::<Vec<_>>().join(", "))
    }
}

/// The text with a space for each control character that XML cannot hold.
fn without_controls(text: &str) -> String {
    let is_barred = |c| matches!(c, '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
    text.replace(|c| is_barred(c) && c != '\n' && c != '\t', " ")
}

impl Document {
    /// What a branch holds beyond its titles, notes, tasks and links.
    pub fn beyond_text(&self, branch: Parent) -> Losses {
        let mut losses = Losses::default();
        for (_, node) in self.walk(branch) {
            let is_inner = |link: &&Connection| self.is_within(link.ends.end, branch);
            let is_shown = |part, url: &str| {
                node.text(part).contains(url) || !self.links(node, part).is_empty()
            };
            let found = [
                (self.tags_of(node).next().is_some(), "tags"),
                (node.image().is_some(), "images"),
                (self.connections_from(node.id).iter().any(is_inner), "connections"),
                (!node.facts.urls.iter().all(|(part, url)| is_shown(*part, url)), "links"),
            ];
            let found = found.into_iter().filter_map(|(is_there, what)| is_there.then_some(what));
            found.chain(self.format.unshown(self, node)).for_each(|what| losses.note(what, node));
        }
        losses
    }

    /// Makes new nodes that say what those of the branch do.
    pub(super) fn graft_facts(
        &mut self,
        parent: Parent,
        branch: &Branch,
        pending: &mut Pending,
    ) -> Result<Losses> {
        let (source, mut losses) = (&*branch.source, Losses::default());
        // Tasks come once all the nodes are there, or a parent would hand its own down.
        for (_, old) in source.walk(branch.top) {
            self.add(branch.new_id(old.id), branch.new_parent(old, parent), "", pending)?;
        }
        for (_, old) in source.walk(branch.top) {
            let id = branch.new_id(old.id);
            self.take_texts(id, (source, old), &mut losses)?;
            self.take_fields(id, branch, old, &mut losses)?;
            let look = source.look(old);
            let colour = look.branch.map(|colour| Style::Colour(Some(colour)));
            for style in colour.into_iter().chain([Style::Folded(look.is_folded)]) {
                self.restyle_if_held(id, &style)?;
            }
            source.format.unshown(source, old).into_iter().for_each(|what| losses.note(what, old));
        }
        for old in source.stored_connections().into_iter().filter(|old| branch.holds(old.ends)) {
            if !source.connection(old.ends).is_some_and(|shown| std::ptr::eq(shown, old)) {
                losses
                    .note("connections that loop or repeat another", source.node(old.ends.start)?);
                continue;
            }
            let [start, end] = [old.ends.start, old.ends.end].map(|id| branch.new_id(id));
            let label = without_controls(old.label());
            let made = self.connect(None, Ends { start, end }, &label, old.arrows());
            losses.unless_held(made, "connections", source.node(old.ends.start)?)?;
        }
        Ok(losses)
    }

    /// Says whether the format had a home for it.
    pub(super) fn restyle_if_held(&mut self, id: NodeId, style: &Style) -> Result<bool> {
        match self.restyle(id, style) {
            Err(Error::NoHome { .. }) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn take_texts(
        &mut self,
        id: NodeId,
        (source, old): (&Document, &Node),
        losses: &mut Losses,
    ) -> Result<()> {
        for (part, text) in [(Part::Title, old.title()), (Part::Note, old.note())] {
            if text.is_empty() {
                continue;
            }
            match self.set(id, Fact::Text(part, text), None) {
                Err(Error::NoHome { .. }) => {
                    losses.note("control characters", old);
                    self.set(id, Fact::Text(part, &without_controls(text)), None)?;
                }
                outcome => outcome?,
            }
            let new = self.node(id)?;
            if text == new.text(part) {
                self.take_marks(id, part, source.marks(old, part))?;
            }
        }
        let new = self.node(id)?;
        let (has, says) = (new.urls(), [new.title(), new.note()]);
        let is_kept =
            |url: &String| has.contains(url) || says.iter().any(|text| text.contains(url));
        if !old.urls().iter().all(is_kept) {
            losses.note("links", old);
        }
        Ok(())
    }

    /// Sets all the marks or, failing that, the links, or else the first link.
    fn take_marks(&mut self, id: NodeId, part: Part, marks: Vec<Mark>) -> Result<()> {
        let plain = |mark: &Mark| Mark { is_bold: false, is_italic: false, ..mark.clone() };
        let links: Vec<_> = marks.iter().filter(|mark| mark.link.is_some()).map(plain).collect();
        let first = links.iter().take(1).cloned().collect();
        for marks in [marks, links, first] {
            if marks.is_empty() || self.restyle_if_held(id, &Style::Marks(part, marks))? {
                break;
            }
        }
        Ok(())
    }

    fn take_fields(
        &mut self,
        id: NodeId,
        branch: &Branch,
        old: &Node,
        losses: &mut Losses,
    ) -> Result<()> {
        let source = &*branch.source;
        let tags: Result<Vec<_>> = source.tags_of(old).map(|tag| self.adopt_tag(tag)).collect();
        let tagged = tags.and_then(|tags| self.set_tag_ids(id, tags));
        losses.unless_held(tagged, "tags", old)?;

        let on_a_parent = old.facts.task.filter(|_| source.capabilities.tasks == Tasks::Any);
        match (old.is_leaf(), source.own_task(old).or(on_a_parent)) {
            (_, None) => {}
            (false, _) if self.capabilities.tasks != Tasks::Any => {
                losses.note("tasks on nodes that have children", old);
            }
            (_, Some(task)) => {
                let outcome = self.set_own_task(id, Some(task), None);
                if outcome.is_err() {
                    let plain = if task.is_open() { Task::Todo } else { Task::Done };
                    self.set_own_task(id, Some(plain), None)?;
                }
                losses.unless_held(outcome, "the states `doing` and `dropped`", old)?;
            }
        }

        match old.image().map(|name| branch.attachments.get(name)) {
            None => {}
            Some(None) => losses.note("images", old),
            Some(image) => losses.unless_held(self.set_image(id, image), "images", old)?,
        }
        Ok(())
    }
}
