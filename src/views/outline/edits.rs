//! The edits that turn a document into what a saved outline says. A line that is as it was in the
//! base changes nothing.

use std::collections::{HashMap, HashSet};

use super::base::{Lines, Link, Row};
use super::identify::{Context, How, Identity};
use super::parse::Entry;
use super::{Detail, Error, Origin, Outline, ambiguous, as_written};
use crate::document::text::excerpt;
use crate::document::{Document, Edit, Ends, Node, NodeId, Parent, Part, Task, Tasks, diff};

#[derive(Default)]
pub struct Edits {
    pub edits: Vec<Edit>,
    /// The line behind each edit.
    pub lines: Vec<usize>,
    pub written: Lines,
    pub unknown_ids: Vec<(usize, String)>,
    pub dropped: Vec<(usize, String)>,
    pub has_partial_lines: bool,
}

/// A node's line in the outline.
struct Line<'a> {
    id: NodeId,
    how: How,
    entry: &'a Entry,
    /// What the base's line said or, without one, what the node has. A new node has nothing.
    was: Option<Row>,
    says: Row,
}

impl Line<'_> {
    /// Whether the line says this part otherwise than it did.
    fn changes<T: PartialEq + ?Sized>(&self, part: impl Fn(&Row) -> &T) -> bool {
        self.was.as_ref().is_some_and(|was| part(was) != part(&self.says))
    }
}

struct Planner<'a> {
    document: &'a Document,
    branch: Parent,
    origin: Origin<'a>,
    outline: &'a Outline,
    with_lines: HashSet<NodeId>,
    closing_line: usize,
    result: Edits,
    /// Nodes that this save gives a new place among their siblings.
    movers: HashSet<NodeId>,
    /// For each line with boxes below it, their sum.
    sums: HashMap<NodeId, Task>,
}

/// `ends` has, for each line, the node that each of its `~` lines leads to.
pub fn of(
    document: &Document,
    &Context { branch, origin }: &Context<'_>,
    outline: &Outline,
    identities: &[Identity],
    ends: &[Vec<NodeId>],
) -> Result<Edits, Error> {
    let mut planner = Planner {
        document,
        branch,
        origin,
        outline,
        with_lines: identities.iter().map(|identity| identity.id).collect(),
        closing_line: outline.closing.as_ref().map_or(0, |(_, line)| *line),
        result: Edits { dropped: outline.dropped.clone(), ..Edits::default() },
        movers: HashSet::new(),
        sums: HashMap::new(),
    };
    let mut lines = Vec::new();
    for ((entry, &identity), ends) in outline.entries.iter().zip(identities).zip(ends) {
        lines.push(planner.read(entry, identity, ends));
    }
    planner.sums = sums(&lines);
    lines.iter().for_each(|line| planner.node(line));
    let pasted = planner.revive_branches(&lines);
    planner.deletions(&lines)?;
    planner.order(&lines);
    planner.tasks(&lines);
    planner.connections(&lines, &pasted);
    planner.remember(lines);
    Ok(planner.result)
}

fn sums(lines: &[Line<'_>]) -> HashMap<NodeId, Task> {
    let mut sums = HashMap::<NodeId, Task>::new();
    for Line { id, says, .. } in lines.iter().rev() {
        if let Some((parent, task)) = says.parent.zip(sums.get(id).copied().or(says.task)) {
            let sum = sums.entry(parent).or_insert(Task::Done);
            *sum = if task.is_open() { Task::Todo } else { *sum };
        }
    }
    sums
}

impl Planner<'_> {
    fn push(&mut self, line: usize, edit: Edit) {
        self.result.edits.push(edit);
        self.result.lines.push(line);
    }

    fn was_read(&self, id: NodeId) -> bool {
        self.origin.base.lines.rows.contains_key(&id)
    }

    /// What a node's line is compared with.
    fn row_before(&self, id: NodeId) -> Option<Row> {
        let Origin { base, last_saved, .. } = self.origin;
        // The line may have come with an earlier save of this text, and the node have changed since.
        let typed_before = last_saved.filter(|saved| saved.typed.contains(&id));
        let in_text = base.lines.rows.get(&id).or_else(|| typed_before?.rows.get(&id));
        let row_in = |document: &Document| Some(Row::of(document, document.get(id)?));
        in_text
            .cloned()
            .or_else(|| row_in(self.document))
            .or_else(|| row_in(self.origin.last_with(id)?))
    }

    fn read<'e>(&mut self, entry: &'e Entry, identity: Identity, ends: &[NodeId]) -> Line<'e> {
        let Identity { id, parent, how } = identity;
        let was = (how != How::New).then(|| self.row_before(id)).flatten();
        let links =
            entry.links.iter().map(|link| Link { label: link.label.clone(), arrows: link.arrows });
        let item = &entry.item;
        let mut says = Row {
            parent,
            title: item.title.clone(),
            task: item.task,
            tags: item.tags.clone(),
            note: self.note(entry, identity, was.as_ref().map_or("", |was| &was.note)),
            links: ends.iter().copied().zip(links).collect(),
        };
        if let Some(was) = &was {
            // A line without an ID may be typed from memory or cut short, so it only adds.
            if how == How::ByTitle {
                says.title.clone_from(&was.title);
                says.task = says.task.or(was.task);
                let is_new = |name: &&String| {
                    let stored = self.document.tag(name).map_or(name.as_str(), |tag| tag.name());
                    !was.tags.iter().any(|own| own == stored)
                };
                says.tags =
                    was.tags.iter().chain(item.tags.iter().filter(is_new)).cloned().collect();
            }
            if how == How::ByTitle || !self.was_read(id) || !self.origin.is_whole {
                says.links.extend(was.links.iter().filter(|(end, _)| !ends.contains(end)).cloned());
            }
        }
        Line { id, how, entry, was, says }
    }

    /// Whether the text is from scratch, and the base is what its own first lines made.
    fn goes_on(&self) -> bool {
        self.origin.is_whole && self.outline.closing.is_none()
    }

    /// The note that a line gives its node, which had `was`.
    fn note(&mut self, entry: &Entry, Identity { id, how, .. }: Identity, was: &str) -> String {
        let is_full = self.outline.detail == Detail::Full;
        let was_shown = self.origin.is_whole
            && self.was_read(id)
            && (is_full || self.origin.base.lines.with_notes.contains(&id));
        let is_last = self.outline.entries.last().is_some_and(|last| last.line == entry.line);
        let may_be_cut = is_full && how == How::ById && is_last && self.outline.closing.is_none();
        match &entry.note {
            None if was_shown && how != How::ByTitle => String::new(),
            None => was.into(),
            Some(note) if *note == as_written(was) => was.into(),
            Some(note) if may_be_cut && as_written(was).starts_with(note) => {
                let what = "the change to the last note, since the text seems cut short there";
                self.result.dropped.push((entry.line, what.into()));
                was.into()
            }
            Some(note) if self.outline.has_prose && how == How::ByTitle && !self.was_read(id) => {
                self.joined(entry, note, was)
            }
            Some(note) => note.clone(),
        }
    }

    /// Prose, and after it the other paragraphs of a note that its writer cannot have seen.
    fn joined(&mut self, entry: &Entry, prose: &str, unseen: &str) -> String {
        let mut known: HashSet<_> = prose.split("\n\n").collect();
        let others = unseen.split("\n\n").filter(|old| !old.is_empty() && known.insert(old));
        let note = [prose].into_iter().chain(others).collect::<Vec<_>>().join("\n\n");
        if note != prose && note != unseen {
            let title = excerpt(&entry.item.title, 60);
            let what =
                format!("replacing the note of {title:?}; its other paragraphs follow yours");
            self.result.dropped.push((entry.line, what));
        }
        note
    }

    fn node(&mut self, line: &Line<'_>) {
        let Line { id, how, entry, ref says, .. } = *line;
        let parent = says.parent;
        let is_new = line.was.is_none();
        let placing = match self.origin.last_with(id).filter(|_| how == How::Pasted) {
            Some(from) => Some(Edit::Revive { id, parent, from: from.clone() }),
            None if is_new => Some(Edit::Add { id, parent, title: says.title.clone() }),
            None if line.changes(|row| &row.parent) => Some(Edit::Move { id, parent }),
            None => None,
        };
        if let Some(edit) = placing {
            self.push(entry.line, edit);
            self.movers.insert(id);
        }
        if says.task.is_some() && self.keeps_its_box(line) {
            self.push(entry.line, Edit::task(id, says.task));
        }
        if line.changes(|row| &row.title) {
            self.push(entry.line, Edit::title(id, &says.title));
        }
        if is_new && !says.note.is_empty() || line.changes(|row| &row.note) {
            self.push(entry.line, Edit::note(id, &says.note));
        }
        let [in_title, in_note] = &entry.urls;
        // The node may keep another spelling of its title, and more paragraphs in its note.
        if !in_title.is_empty() && says.title == entry.item.title {
            self.push(entry.line, Edit::Link { id, part: Part::Title, links: in_title.clone() });
        }
        if !in_note.is_empty() && says.note.starts_with(entry.note.as_deref().unwrap_or_default()) {
            self.push(entry.line, Edit::Link { id, part: Part::Note, links: in_note.clone() });
        }
        if is_new && !says.tags.is_empty() || line.changes(|row| &row.tags) {
            self.push(entry.line, Edit::SetTags { id, names: says.tags.clone() });
        }
    }

    /// Gives a line that is pasted by itself the branch that went with it. With lines below it, those
    /// say what its children are. The result is all the nodes that come back.
    fn revive_branches(&mut self, lines: &[Line<'_>]) -> HashSet<NodeId> {
        let pasted_lines = || lines.iter().filter(|line| line.how == How::Pasted);
        let mut pasted: HashSet<_> = pasted_lines().map(|line| line.id).collect();
        let parents: HashSet<_> = lines.iter().filter_map(|line| line.says.parent).collect();
        for line in pasted_lines().filter(|line| !parents.contains(&line.id)) {
            for edit in self.origin.revive_below(line.id, &mut pasted) {
                self.push(line.entry.line, edit);
            }
        }
        pasted
    }

    fn is_deleted(&self, id: NodeId) -> bool {
        self.origin.is_whole
            && self.was_read(id)
            && !self.with_lines.contains(&id)
            && Some(id) != self.branch
    }

    fn deletions(&mut self, lines: &[Line<'_>]) -> Result<(), Error> {
        let nodes = self.document.walk(self.branch).map(|(_, node)| node);
        let deleted: Vec<_> = nodes.filter(|node| self.is_deleted(node.id)).collect();
        self.check_ids_are_intact(&deleted, lines)?;
        // From the last, so that each is found at once among its siblings.
        for node in deleted.into_iter().rev() {
            let is_unseen =
                |child: &NodeId| !self.is_deleted(*child) && !self.movers.contains(child);
            if node.children().iter().any(is_unseen) {
                let title = excerpt(node.title(), 60);
                let cause = format!(
                    "{title:?} has no line, so it would be deleted, but it has children that this text lacks"
                );
                return Err(Error::Conflict { line: self.closing_line, cause });
            }
            if !node.parent.is_some_and(|parent| self.is_deleted(parent)) {
                self.push(self.closing_line, Edit::Remove { id: node.id });
            }
        }
        Ok(())
    }

    /// A line whose ID was mangled would be a new node, and the old one would go with its note.
    fn check_ids_are_intact(&self, deleted: &[&Node], lines: &[Line<'_>]) -> Result<(), Error> {
        /// How many of a parent's deleted children each new line is compared with.
        const NEAREST: usize = 64;
        let mut by_parent = HashMap::<Parent, Vec<(String, &str)>>::new();
        for node in deleted {
            let short_id = self.document.short_id(node.id);
            by_parent.entry(node.parent).or_default().push((short_id, node.title()));
        }
        for Line { entry, says, .. } in lines.iter().filter(|line| line.was.is_none()) {
            let mut siblings = by_parent.get(&says.parent).into_iter().flatten().take(NEAREST);
            if let Some((id, title)) =
                siblings.find(|(id, title)| entry.item.may_be_mangled(id, title))
            {
                let cause = format!(
                    "its ID seems damaged, and {:?} [{id}] would be deleted; put the ID back, or end a new line without one",
                    excerpt(title, 60)
                );
                return ambiguous(entry.line, cause);
            }
        }
        Ok(())
    }

    fn order(&mut self, lines: &[Line<'_>]) {
        let mut families = HashMap::<Parent, Vec<NodeId>>::new();
        lines.iter().for_each(|line| families.entry(line.says.parent).or_default().push(line.id));
        for line in lines {
            let parent = line.says.parent;
            let Some(wanted) = families.remove(&parent) else { continue };
            let current = self.document.children(parent);
            let read = self.origin.base.lines.children(parent);
            let before = if read.is_empty() || self.goes_on() { current } else { read };
            self.movers.extend(diff::out_of_order(before, &wanted));
            let movers: HashSet<_> =
                wanted.iter().copied().filter(|id| self.movers.contains(id)).collect();
            if !movers.is_empty() {
                let order = diff::interleave(current, &wanted, &movers, diff::Trailing::Last);
                self.push(line.entry.line, Edit::Arrange { parent, order });
            }
        }
    }

    /// Whether a new node keeps its box when it gets children, as it does in most formats.
    fn keeps_its_box(&self, line: &Line<'_>) -> bool {
        self.document.capabilities().tasks == Tasks::Any
            && line.was.is_none()
            && !self.sums.contains_key(&line.id)
    }

    /// These come after the structure, which decides what is a leaf.
    fn tasks(&mut self, lines: &[Line<'_>]) {
        for line @ Line { id, entry, was, says, .. } in lines {
            let is_changed = line.changes(|row| &row.task) || was.is_none() && says.task.is_some();
            // A box on a line with boxes below it sums them up, unless it was put on a parent that was read.
            let sum = self.sums.get(id).copied();
            let was_a_parent =
                entry.item.id.is_some() && !self.document.children(Some(*id)).is_empty();
            let only_sums_up = sum.is_some() && !was_a_parent;
            if is_changed && !only_sums_up && !self.keeps_its_box(line) {
                self.push(entry.line, Edit::task(*id, says.task));
            } else if was.is_none()
                && says.task.zip(sum).is_some_and(|(own, sum)| own.is_open() != sum.is_open())
            {
                let title = excerpt(&says.title, 60);
                let what =
                    format!("the box of {title:?}, since a parent's sums up the tasks below it");
                self.result.dropped.push((entry.line, what));
            }
        }
    }

    fn connections(&mut self, lines: &[Line<'_>], pasted: &HashSet<NodeId>) {
        let stays = |id: NodeId| self.document.get(id).is_some() && !self.is_deleted(id);
        let mut restored = HashSet::new();
        for edit in self.origin.reconnect(pasted, stays) {
            if let Edit::Reconnect { ends, .. } = edit {
                restored.insert(ends);
            }
            self.push(self.closing_line, edit);
        }
        lines.iter().for_each(|line| self.links(line, pasted, &restored));
    }

    fn links(&mut self, line: &Line<'_>, pasted: &HashSet<NodeId>, restored: &HashSet<Ends>) {
        fn by_end(row: Option<&Row>) -> HashMap<NodeId, &Link> {
            row.into_iter().flat_map(|row| &row.links).map(|(end, link)| (*end, link)).collect()
        }
        let Line { id, entry, was, says, .. } = line;
        let read = by_end(was.as_ref());
        let written = by_end(Some(says));
        let gone =
            was.iter().flat_map(|was| &was.links).filter(|(end, _)| !written.contains_key(end));
        for (index, (end, _)) in says.links.iter().chain(gone).enumerate() {
            let number = entry.links.get(index).map_or(entry.line, |link| link.line);
            let ends = Ends { start: *id, end: *end };
            let is_there = restored.contains(&ends) || self.document.connection(ends).is_some();
            let is_cut = self.document.get(*end).is_none()
                && !self.with_lines.contains(end)
                && !pasted.contains(end);
            match written.get(end) {
                wanted if wanted == read.get(end) => {}
                None => self.push(number, Edit::Disconnect { ends }),
                Some(_) if is_cut => {
                    let what = "this connection, since its target has been deleted".into();
                    self.result.dropped.push((number, what));
                }
                Some(Link { label, arrows }) => {
                    let old = is_there.then_some(ends);
                    self.push(
                        number,
                        Edit::Connect { old, ends, label: label.clone(), arrows: *arrows },
                    );
                }
            }
        }
    }

    /// Notes what the text says, for an edit of it.
    fn remember(&mut self, lines: Vec<Line<'_>>) {
        // An outline that was read from another map is full of unknown IDs, and they are no text.
        let may_have_text_like_ids = self.origin.is_whole || self.outline.closing.is_none();
        for Line { id, how, entry, mut says, .. } in lines {
            says.links.truncate(entry.links.len());
            self.result.has_partial_lines |= how == How::ByTitle;
            // A node that a line met by its title alone was not seen, so an edit of the text cannot delete it.
            if how == How::ByTitle && !self.was_read(id) {
                continue;
            }
            let written = &mut self.result.written;
            for (link, (end, _)) in entry.links.iter().zip(&says.links) {
                if link.id.is_none() {
                    written.typed_targets.insert((id, link.title.clone()), *end);
                }
            }
            written.push(id, says);
            written.with_notes.extend(entry.note.as_ref().map(|_| id));
            match (&entry.item.id, how) {
                (None, How::New | How::AsTyped) => written.typed.push(id),
                (None, _) => {}
                (Some(short), _) => drop(written.ids.insert(short.clone(), id)),
            }
            if how == How::New && may_have_text_like_ids {
                self.result.unknown_ids.extend(entry.item.id.clone().map(|id| (entry.line, id)));
            }
        }
    }
}
