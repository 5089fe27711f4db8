//! The edits that a saved outline asks for, merged three-way with what changed since it was read.

use std::collections::{HashMap, HashSet};

use super::base::{Link, Row};
use super::identify::{Context, How, Identity, Targets};
use super::parse::Entry;
use super::{Base, Detail, Error, Origin, Outline, ambiguous, as_written};
use crate::document::text::excerpt;
use crate::document::{Document, Edit, Ends, Node, NodeId, Parent, Part, Task, Tasks, diff};

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// The line behind each edit.
    pub lines: Vec<usize>,
    /// What the outline says. An edit of this same text is to be compared with it.
    pub written: Base,
    /// The lines of new nodes that ended in an unknown ID, which may have been meant as text.
    pub unknown_ids: Vec<(usize, String)>,
    /// What else the outline has and the map will not, by line.
    pub dropped: Vec<(usize, String)>,
}

pub fn plan(
    document: &Document,
    branch: Parent,
    origin: Origin<'_>,
    outline: &Outline,
) -> Result<Plan, Error> {
    let (context, base) = (Context { document, branch, origin }, origin.base);
    let identities = context.nodes(outline)?;
    let targets = Targets::new(&context, outline, &identities);
    let mut planner = Planner {
        document,
        origin,
        lines: outline
            .entries
            .iter()
            .zip(&identities)
            .map(|(entry, identity)| (identity.id, entry.line))
            .collect(),
        closing_line: outline.closing.as_ref().map_or(0, |(_, line)| *line),
        outline,
        plan: Plan { dropped: outline.dropped.clone(), ..Plan::default() },
        movers: HashSet::new(),
        sums: HashMap::new(),
    };
    let mut lines = Vec::new();
    for (entry, &identity) in outline.entries.iter().zip(&identities) {
        let line = planner.read(entry, identity, &targets)?;
        planner.plan.written.push(identity.id, line.mine.clone());
        lines.push(line);
    }
    // An outline that was read from another map is full of them, and they are no text.
    if origin.is_whole || outline.closing.is_none() {
        let new = outline.entries.iter().zip(&identities).filter(|(_, own)| own.how == How::New);
        planner.plan.unknown_ids =
            new.filter_map(|(entry, _)| Some((entry.line, entry.item.id.clone()?))).collect();
    }
    planner.plan.written.ids = base.map(|base| base.ids.clone()).unwrap_or_default();
    planner.sums = sums(&lines);
    lines.iter().try_for_each(|line| planner.node(line))?;
    planner.deletions(branch, &lines)?;
    planner.order(&lines);
    planner.tasks(&lines)?;
    lines.iter().try_for_each(|line| planner.links(line))?;
    let mut plan = planner.plan;
    // A node that a line met by its title alone was not seen, so a later edit of the text cannot delete it.
    let is_unseen = |own: &&Identity| {
        own.how == How::ByTitle && !base.is_some_and(|base| base.rows.contains_key(&own.id))
    };
    plan.written.remove(&identities.iter().filter(is_unseen).map(|own| own.id).collect());
    let typed = identities.iter().filter(|own| matches!(own.how, How::New | How::AsTyped));
    plan.written.typed = typed.map(|own| own.id).collect();
    if let Some(base) = base.filter(|_| !origin.is_whole) {
        plan.written.fill_from(base);
    }
    Ok(plan)
}

/// One node in the three states that a merge compares.
struct Versions<'a> {
    id: NodeId,
    entry: &'a Entry,
    /// As it was read, or else as it is. A new node has none.
    was: Option<Row>,
    mine: Row,
    now: Option<Row>,
}

struct Planner<'a> {
    document: &'a Document,
    origin: Origin<'a>,
    lines: HashMap<NodeId, usize>,
    closing_line: usize,
    outline: &'a Outline,
    plan: Plan,
    /// Nodes that this save gives a new place among their siblings.
    movers: HashSet<NodeId>,
    /// For each line with boxes below it, their sum.
    sums: HashMap<NodeId, Task>,
}

fn sums(lines: &[Versions<'_>]) -> HashMap<NodeId, Task> {
    let mut sums = HashMap::<NodeId, Task>::new();
    for Versions { id, mine, .. } in lines.iter().rev() {
        if let Some((parent, task)) = mine.parent.zip(sums.get(id).copied().or(mine.task)) {
            let sum = sums.entry(parent).or_insert(Task::Done);
            *sum = if task.is_open() { Task::Todo } else { *sum };
        }
    }
    sums
}

fn conflict<T>(line: usize, title: &str, what: &str) -> Result<T, Error> {
    Err(Error::Conflict {
        line,
        cause: format!("{:?} {what} since the file was read", excerpt(title, 60)),
    })
}

impl Versions<'_> {
    /// Whether this save changes a part of the node. It is a conflict if someone else changed it too.
    fn changes<T: PartialEq + ?Sized>(
        &self,
        what: &str,
        part: impl Fn(&Row) -> &T,
    ) -> Result<bool, Error> {
        let (Some(was), mine) = (&self.was, part(&self.mine)) else { return Ok(false) };
        match &self.now {
            _ if mine == part(was) => Ok(false),
            None => conflict(self.entry.line, &was.title, "was deleted"),
            Some(now) if part(now) == mine => Ok(false),
            Some(now) if part(now) == part(was) => Ok(true),
            Some(_) => conflict(self.entry.line, &was.title, &format!("got another {what}")),
        }
    }
}

impl Planner<'_> {
    fn push(&mut self, line: usize, edit: Edit) {
        self.plan.edits.push(edit);
        self.plan.lines.push(line);
    }

    fn read<'e>(
        &mut self,
        entry: &'e Entry,
        identity: Identity,
        targets: &Targets<'_>,
    ) -> Result<Versions<'e>, Error> {
        let Identity { id, parent, how } = identity;
        let now = self.document.get(id).map(|node| Row::of(self.document, node));
        let read = self.origin.base.and_then(|base| base.rows.get(&id));
        let inherited = self.origin.inherited.filter(|_| how == How::ByTitle);
        let inherited =
            inherited.and_then(|lines| lines.0.get(&(parent, entry.item.title.clone())));
        let inherited = inherited.filter(|(own, _)| *own == id).map(|(_, row)| row);
        let was = read.or(inherited).cloned().or_else(|| now.clone());
        // An earlier save of this same text deleted it, and a line cannot bring back its note or style.
        if how == How::ById && was.is_none() {
            return conflict(entry.line, &entry.item.title, "was deleted");
        }
        let mut links: Vec<(NodeId, Link)> = Vec::new();
        let mut ends = HashSet::new();
        for link in &entry.links {
            let end = targets.find(link, id)?;
            if !ends.insert(end) {
                return ambiguous(link.line, "this node has a connection to that target already");
            }
            links.push((end, Link { label: link.label.clone(), arrows: link.arrows }));
        }
        let item = &entry.item;
        let note = self.note(entry, identity, was.as_ref().map_or("", |was| &was.note));
        let image = was.as_ref().and_then(|was| was.image.clone());
        let mut mine = Row {
            parent,
            title: item.title.clone(),
            task: item.task,
            tags: item.tags.clone(),
            note,
            image,
            links,
        };
        if let Some(was) = &was {
            // A line without an ID may be typed from memory or cut short, so it only adds.
            if how == How::ByTitle {
                mine.title.clone_from(&was.title);
                mine.task = mine.task.or(was.task);
                let is_new = |name: &&String| {
                    !was.tags.iter().any(|own| {
                        self.document.tag(name).map_or(own == *name, |tag| tag.name() == own)
                    })
                };
                mine.tags =
                    was.tags.iter().chain(item.tags.iter().filter(is_new)).cloned().collect();
            }
            if how == How::ByTitle || read.is_none() || !self.origin.is_whole {
                mine.links.extend(was.links.iter().filter(|(end, _)| !ends.contains(end)).cloned());
            }
        }
        Ok(Versions { id, entry, was, mine, now })
    }

    /// Whether the text is from scratch, and the base is what its own first lines made.
    fn goes_on(&self) -> bool {
        self.origin.is_whole && self.outline.closing.is_none()
    }

    /// The note that a line gives its node, which had `was`.
    fn note(&mut self, entry: &Entry, Identity { id, how, .. }: Identity, was: &str) -> String {
        let is_full = self.outline.detail == Detail::Full;
        let shows_notes = self.origin.is_whole && is_full || self.goes_on();
        let is_last = self.outline.entries.last().is_some_and(|last| last.line == entry.line);
        let may_be_cut = is_full && how == How::ById && is_last && self.outline.closing.is_none();
        match &entry.note {
            None if shows_notes && how != How::ByTitle && self.was_read(id) => String::new(),
            None => was.into(),
            Some(note) if *note == as_written(was) => was.into(),
            Some(note) if may_be_cut && as_written(was).starts_with(note) => {
                let what = "the change to the last note, since the text seems cut short there";
                self.plan.dropped.push((entry.line, what.into()));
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
            self.plan.dropped.push((entry.line, what));
        }
        note
    }

    fn node(&mut self, versions: &Versions<'_>) -> Result<(), Error> {
        let Versions { id, entry, was, mine, now } = versions;
        let (id, line, is_new) = (*id, entry.line, was.is_none());
        if is_new || versions.changes("parent", |row| &row.parent)? {
            if let Some(gone) = mine.parent.filter(|&parent| self.is_gone(parent)) {
                return conflict(line, self.old_title(gone), "was deleted");
            }
            let parent = mine.parent;
            self.push(
                line,
                if is_new {
                    Edit::Add { id, parent, title: mine.title.clone() }
                } else {
                    Edit::Move { id, parent }
                },
            );
            self.movers.insert(id);
        }
        if mine.task.is_some() && self.keeps_its_box(versions) {
            self.push(line, Edit::task(id, mine.task));
        }
        if versions.changes("title", |row| &row.title)? {
            self.push(line, Edit::title(id, &mine.title));
        }
        if is_new && !mine.note.is_empty() || versions.changes("note", |row| &row.note)? {
            self.push(line, Edit::note(id, &mine.note));
        }
        let texts = [
            (Part::Title, &*entry.item.title),
            (Part::Note, entry.note.as_deref().unwrap_or_default()),
        ];
        for ((part, text), links) in texts.into_iter().zip(&entry.urls) {
            // The node may keep another spelling, or what someone else has written since.
            let of = |row: &Row| match part {
                Part::Title => row.title == text,
                Part::Note => row.note.starts_with(text),
            };
            let will_say_it =
                of(mine) && (!was.as_ref().is_some_and(of) || now.as_ref().is_some_and(of));
            if !links.is_empty() && will_say_it {
                self.push(line, Edit::Link { id, part, links: links.clone() });
            }
        }
        if is_new && !mine.tags.is_empty() || versions.changes("set of tags", |row| &row.tags)? {
            self.push(line, Edit::SetTags { id, names: mine.tags.clone() });
        }
        Ok(())
    }

    /// Whether the node was there when the file was read, and someone else has deleted it.
    fn is_gone(&self, id: NodeId) -> bool {
        self.document.get(id).is_none() && (self.was_read(id) || !self.lines.contains_key(&id))
    }

    fn was_read(&self, id: NodeId) -> bool {
        self.origin.base.is_some_and(|base| base.rows.contains_key(&id))
    }

    fn is_deleted_here(&self, id: NodeId, branch: Parent) -> bool {
        self.was_read(id) && !self.lines.contains_key(&id) && Some(id) != branch
    }

    fn old_title(&self, id: NodeId) -> &str {
        self.origin.base.and_then(|base| base.rows.get(&id)).map_or("a node", |row| &row.title)
    }

    fn deletions(&mut self, branch: Parent, lines: &[Versions<'_>]) -> Result<(), Error> {
        let (document, Some(base)) =
            (self.document, self.origin.base.filter(|_| self.origin.is_whole))
        else {
            return Ok(());
        };
        let deleted: Vec<_> = document
            .walk(None)
            .map(|(_, node)| node)
            .filter(|node| self.is_deleted_here(node.id, branch))
            .collect();
        self.check_ids_are_intact(base, &deleted, lines)?;
        for node in &deleted {
            let (was, now) = (&base.rows[&node.id], Row::of(document, node));
            let has_newcomer = node.children().iter().any(|&child| {
                !self.is_deleted_here(child, branch) && !self.movers.contains(&child)
            });
            let lost_only_links = now.links.iter().all(|link| was.links.contains(link));
            if has_newcomer || !lost_only_links || *was != (Row { links: was.links.clone(), ..now })
            {
                return conflict(
                    self.closing_line,
                    &was.title,
                    "has no line, so it would be deleted, but it has changed",
                );
            }
        }
        for Ends { start, end } in document.connections().iter().map(|connection| connection.ends) {
            let is_unseen = base
                .rows
                .get(&start)
                .is_some_and(|row| row.links.iter().all(|(known, _)| *known != end));
            if self.is_deleted_here(end, branch) && is_unseen {
                return conflict(
                    self.closing_line,
                    self.old_title(end),
                    "has no line, so it would be deleted, but it got a connection",
                );
            }
        }
        // From the last, so that each is found at once among its siblings.
        for node in deleted.into_iter().rev() {
            if !node.parent.is_some_and(|parent| self.is_deleted_here(parent, branch)) {
                self.push(self.closing_line, Edit::Remove { id: node.id });
            }
        }
        Ok(())
    }

    /// A line whose ID was mangled would be a new node, and the old one would go with its note.
    fn check_ids_are_intact(
        &self,
        base: &Base,
        deleted: &[&Node],
        lines: &[Versions<'_>],
    ) -> Result<(), Error> {
        /// How many of a parent's deleted children each new line is compared with.
        const NEAREST: usize = 64;
        let mut by_parent = HashMap::<Parent, Vec<(String, &str)>>::new();
        for node in deleted {
            let row = &base.rows[&node.id];
            by_parent
                .entry(row.parent)
                .or_default()
                .push((self.document.short_id(node.id), &row.title));
        }
        for Versions { entry, mine, .. } in lines.iter().filter(|line| line.was.is_none()) {
            let mut siblings = by_parent.get(&mine.parent).into_iter().flatten().take(NEAREST);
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

    fn order(&mut self, lines: &[Versions<'_>]) {
        let mut parents = HashSet::new();
        for Versions { mine: Row { parent, .. }, entry, .. } in
            lines.iter().filter(|line| parents.insert(line.mine.parent))
        {
            let (current, wanted) =
                (self.document.children(*parent), self.plan.written.children(*parent));
            let here: HashSet<_> = current.iter().collect();
            let swapped = diff::out_of_order(
                self.origin
                    .base
                    .filter(|_| !self.goes_on())
                    .map_or(current, |base| base.children(*parent)),
                wanted,
            );
            self.movers.extend(swapped.into_iter().filter(|id| here.contains(id)));
            let movers: HashSet<_> =
                wanted.iter().copied().filter(|id| self.movers.contains(id)).collect();
            if !movers.is_empty() {
                let order = diff::interleave(current, wanted, &movers, diff::Trailing::Last);
                self.push(entry.line, Edit::Arrange { parent: *parent, order });
            }
        }
    }

    /// Whether a new node keeps its box when it gets children, as it does in most formats.
    fn keeps_its_box(&self, versions: &Versions<'_>) -> bool {
        self.document.capabilities().tasks == Tasks::Any
            && versions.was.is_none()
            && !self.sums.contains_key(&versions.id)
    }

    /// These come after the structure, which decides what is a leaf.
    fn tasks(&mut self, lines: &[Versions<'_>]) -> Result<(), Error> {
        for versions @ Versions { id, entry, was, mine, now } in lines {
            let is_parent_now = now.is_some() && !self.document.children(Some(*id)).is_empty();
            let changed = if was.is_none() {
                mine.task.is_some()
            } else {
                versions.changes("task", |row| &row.task)?
            };
            // A box on a line with boxes below it sums them up, unless it was put on a parent that was read.
            let sum = self.sums.get(id).copied();
            let only_sums_up = sum.is_some() && !(is_parent_now && entry.item.id.is_some());
            if changed && !only_sums_up && !self.keeps_its_box(versions) {
                self.push(entry.line, Edit::task(*id, mine.task));
            } else if was.is_none()
                && mine.task.zip(sum).is_some_and(|(own, sum)| own.is_open() != sum.is_open())
            {
                let title = excerpt(&mine.title, 60);
                let what =
                    format!("the box of {title:?}, since a parent's sums up the tasks below it");
                self.plan.dropped.push((entry.line, what));
            }
        }
        Ok(())
    }

    fn links(&mut self, versions: &Versions<'_>) -> Result<(), Error> {
        let Versions { id, entry, was, mine, now } = versions;
        fn by_end(row: Option<&Row>) -> HashMap<NodeId, &Link> {
            row.into_iter().flat_map(|row| &row.links).map(|(end, link)| (*end, link)).collect()
        }
        let (read, written, current) =
            (by_end(was.as_ref()), by_end(Some(mine)), by_end(now.as_ref()));
        let dropped =
            was.iter().flat_map(|was| &was.links).filter(|(end, _)| !written.contains_key(end));
        for (index, (end, _)) in mine.links.iter().chain(dropped).enumerate() {
            let line = entry.links.get(index).map_or(entry.line, |link| link.line);
            let (ends, wanted) = (Ends { start: *id, end: *end }, written.get(end));
            if wanted == read.get(end) || wanted == current.get(end) {
                continue;
            } else if current.get(end) != read.get(end) {
                return conflict(line, &mine.title, "has had this connection changed");
            }
            match wanted {
                None => self.push(line, Edit::Disconnect { ends }),
                Some(_) if self.is_gone(*id) => return conflict(line, &mine.title, "was deleted"),
                Some(_) if self.is_gone(*end) => {
                    return conflict(line, self.old_title(*end), "was deleted");
                }
                Some(Link { label, arrows }) => {
                    let old = current.contains_key(end).then_some(ends);
                    self.push(
                        line,
                        Edit::Connect { old, ends, label: label.clone(), arrows: *arrows },
                    );
                }
            }
        }
        Ok(())
    }
}
