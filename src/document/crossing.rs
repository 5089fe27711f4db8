//! Taking a branch into a map of another format, and telling what cannot come along.

use super::edit::Pending;
use super::format::Fact;
use super::text::cut;
use super::{
    Arrows, Branch, Connection, Deadline, Document, Ends, Error, Feature, Losses, Mark, More, Node,
    NodeId, Parent, Part, Result, Style, Tag, Task, Tasks, image, limits,
};

/// The text with a space for each control character that XML cannot hold.
fn without_controls(text: &str) -> String {
    let is_barred = |c| matches!(c, '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
    text.replace(|c| is_barred(c) && c != '\n' && c != '\t', " ")
}

/// As much of a text as mindfs may write. An app may have written more.
fn within_limit<'a>(text: &'a str, part: Part, node: &Node, losses: &mut Losses) -> &'a str {
    let kept =
        cut(text, if part == Part::Title { limits::TITLE_BYTES } else { limits::NOTE_BYTES });
    if kept.len() < text.len() {
        losses.note(
            More::new("the ends of texts that are past the limit", &text[kept.len()..]),
            node,
        );
    }
    kept
}

impl Document {
    /// What a branch holds beyond its titles, notes, tasks and links.
    pub fn beyond_text(&self, branch: Parent) -> Losses {
        let mut losses = Losses::default();
        for (_, node) in self.walk(branch) {
            let is_inner = |link: &&Connection| self.is_within(link.ends.end, branch);
            let is_shown = |(part, url): &&(Part, String)| {
                node.text(*part).contains(url) || !self.links(node, *part).is_empty()
            };
            let tags = self.tags_of(node).map(|tag| More::new("tags", tag.name()));
            let links = self.stored_connections_from(node.id).into_iter().filter(is_inner);
            let urls = node.facts.urls.iter().filter(|url| !is_shown(url));
            let plan = node
                .facts
                .plan
                .iter()
                .filter(|plan| plan.due.is_some() || !plan.waits_for.is_empty());
            let found = tags
                .chain(node.image().map(|_| More::new("images", "")))
                .chain(links.map(|link| More::new("connections", link.label())))
                .chain(urls.map(|(_, url)| More::new("links", url)))
                .chain(
                    plan.map(|_| More::new("the deadlines and dependencies of planned tasks", "")),
                )
                .chain(self.more(node));
            found.for_each(|lost| losses.note(lost, node));
        }
        self.note_more_of_map(branch, &mut losses);
        losses
    }

    /// The same beyond its titles alone.
    pub fn beyond_titles(&self, branch: Parent) -> Losses {
        let mut losses = self.beyond_text(branch);
        for (_, node) in self.walk(branch) {
            let note = (!node.note().is_empty()).then(|| More::new("notes", node.note()));
            let task = self.own_task(node).map(|_| More::new("tasks", ""));
            let links =
                [Part::Title, Part::Note].into_iter().flat_map(|part| self.links(node, part));
            let links =
                links.filter_map(|mark| mark.link.filter(|url| !node.title().contains(url)));
            let found =
                note.into_iter().chain(task).chain(links.map(|url| More::new("links", url)));
            found.for_each(|lost| losses.note(lost, node));
        }
        losses
    }

    /// What is stored around the nodes counts only if all of the map is copied.
    fn note_more_of_map(&self, branch: Parent, losses: &mut Losses) {
        if let Some(main) = self.stored_mains().next().filter(|_| branch.is_none()) {
            self.format.more_of_map(self).into_iter().for_each(|lost| losses.note(lost, main));
        }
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
            let mut place = branch.new_parent(old, parent);
            if place != parent && self.capabilities.check(Feature::Children).is_err() {
                losses.note(More::new("the nesting of nodes", ""), old);
                place = parent;
            }
            self.add(branch.new_id(old.id), place, "", pending)?;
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
            source.more(old).into_iter().for_each(|lost| losses.note(lost, old));
        }
        source.note_more_of_map(branch.top, &mut losses);
        for old in source.stored_connections().into_iter().filter(|old| branch.holds(old.ends)) {
            if !source.connection(old.ends).is_some_and(|shown| std::ptr::eq(shown, old)) {
                let lost = More::new("connections that loop or repeat another", old.label());
                losses.note(lost, source.node(old.ends.start)?);
                continue;
            }
            let [start, end] = [old.ends.start, old.ends.end].map(|id| branch.new_id(id));
            let label = without_controls(within_limit(
                old.label(),
                Part::Title,
                source.node(old.ends.start)?,
                &mut losses,
            ));
            let made = self.connect(None, Ends { start, end }, &label, old.arrows());
            losses.unless_held(
                made,
                More::new("connections", label),
                source.node(old.ends.start)?,
            )?;
        }
        for (_, old) in source.walk(branch.top) {
            self.take_dependencies(branch, old, &mut losses)?;
        }
        Ok(losses)
    }

    /// Makes connections of what a planned task waits for.
    fn take_dependencies(
        &mut self,
        branch: &Branch,
        old: &Node,
        losses: &mut Losses,
    ) -> Result<()> {
        for &awaited in
            old.waits_for().iter().filter(|&&id| id != old.id && branch.source.get(id).is_some())
        {
            let lost = More::new("the dependencies of planned tasks", branch.source.title(awaited));
            let ends = Ends { start: branch.new_id(old.id), end: branch.new_id(awaited) };
            match self.connection(ends) {
                Some(own) if own.is_dependency() => {}
                None if branch.ids.contains_key(&awaited) => {
                    losses.unless_held(
                        self.connect(None, ends, "depends_on", Arrows::FORWARD),
                        lost,
                        old,
                    )?;
                }
                _ => losses.note(lost, old),
            }
        }
        Ok(())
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
            let text = within_limit(text, part, old, losses);
            match self.set(id, Fact::Text(part, text), None) {
                Err(Error::NoHome { .. }) => {
                    let plain = without_controls(text);
                    losses.note(
                        More::new(
                            if plain == text {
                                "line breaks in titles"
                            } else {
                                "control characters"
                            },
                            "",
                        ),
                        old,
                    );
                    self.set(id, Fact::Text(part, &plain), None).or_else(|_| {
                        self.set(id, Fact::Text(part, &plain.replace('\n', " ")), None)
                    })?;
                }
                outcome => outcome?,
            }
            let new = self.node(id)?;
            if old.text(part) == new.text(part) {
                self.take_marks(id, part, source.marks(old, part))?;
            }
        }
        let new = self.node(id)?;
        let (has, says) = (new.urls(), [new.title(), new.note()]);
        let is_kept =
            |url: &String| has.contains(url) || says.iter().any(|text| text.contains(url));
        for url in old.urls().into_iter().filter(|url| !is_kept(url)) {
            losses.note(More::new("links", url), old);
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

    /// Sets all the tags or, failing that, each that the format has a home for.
    fn take_tags(
        &mut self,
        id: NodeId,
        tags: Vec<&Tag>,
        old: &Node,
        losses: &mut Losses,
    ) -> Result<()> {
        if self.add_tags(id, &tags).is_ok() {
            return Ok(());
        }
        for tag in tags {
            match self.add_tags(id, &[tag]) {
                Err(Error::NoHome { what, .. }) => losses.note(More::new(what, tag.name()), old),
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn add_tags(&mut self, id: NodeId, tags: &[&Tag]) -> Result<()> {
        let mut ids = self.node(id)?.facts.tags.to_vec();
        for tag in tags {
            ids.push(self.adopt_tag(tag)?);
        }
        self.set_tag_ids(id, ids)
    }

    fn take_fields(
        &mut self,
        id: NodeId,
        branch: &Branch,
        old: &Node,
        losses: &mut Losses,
    ) -> Result<()> {
        let source = &*branch.source;
        let planned = source.due(old).filter(|_| source.tagged_due(old).is_none());
        let planned = planned.map(|due| Tag::inline(&Deadline::tag_name(&due.to_string())));
        let mut tags: Vec<_> = source.tags_of(old).chain(&planned).collect();
        if old.facts.task.is_none()
            && self.capabilities.check(Feature::DeadlineWithoutTask).is_err()
        {
            for tag in tags.extract_if(.., |tag| Deadline::text_in(tag.name()).is_some()) {
                losses.note(More::new(Feature::DeadlineWithoutTask.words(), tag.name()), old);
            }
        }
        self.take_tags(id, tags, old, losses)?;

        let on_a_parent = old.facts.task.filter(|_| source.capabilities.tasks == Tasks::Any);
        match (old.is_leaf(), source.own_task(old).or(on_a_parent)) {
            (_, None) => {}
            (false, _) if self.capabilities.tasks != Tasks::Any => {
                losses.note(More::new("tasks on nodes that have children", ""), old);
            }
            (_, Some(task)) => {
                let outcome = self.set_own_task(id, Some(task), None);
                if outcome.is_err() {
                    let plain = if task.is_open() { Task::Todo } else { Task::Done };
                    self.set_own_task(id, Some(plain), None)?;
                }
                losses.unless_held(
                    outcome,
                    More::new("the states `doing` and `dropped`", ""),
                    old,
                )?;
            }
        }

        let Some(name) = old.image() else { return Ok(()) };
        match branch.attachments.get(name) {
            None => losses
                .note_missing(More::new("images whose file is missing from the map", name), old),
            Some(Some(image)) => self.set_image(id, Some(image))?,
            Some(None) if self.capabilities.check(Feature::Images).is_err() => {
                losses.note(More::new("images", ""), old)
            }
            Some(None) => losses.note(
                More::new(format!("images in {}", image::extension(name).to_uppercase()), ""),
                old,
            ),
        }
        Ok(())
    }
}
