//! Taking a branch out of one map and putting it into another, of any version.

use std::collections::HashMap;
use std::sync::Arc;

use super::edit::Pending;
use super::format::Fact;
use super::text::excerpt;
use super::{Document, Ends, Error, Node, NodeId, Parent, Result, new_uuid};

/// A branch on its way to another map, with the IDs and file names that it will have there.
#[derive(Clone, Debug)]
pub struct Branch {
    source: Arc<Document>,
    /// With none, it is the whole map.
    top: Parent,
    /// By old ID. They differ where the target, a copy perhaps, has the ID already.
    pub ids: HashMap<NodeId, NodeId>,
    /// The new name of each image, by its old one.
    pub images: HashMap<String, String>,
}

impl Branch {
    /// A branch that moves. It is refused if it is connected to the rest of its map.
    pub fn new(source: Arc<Document>, top: NodeId, target: &Document) -> Result<Self> {
        let branch = Self::taken(source, Some(top), target, |id| target.get(id).is_none())?;
        let is_cut = |ends: &Ends| {
            branch.ids.contains_key(&ends.start) != branch.ids.contains_key(&ends.end)
        };
        if let Some(ends) =
            branch.source.connections().iter().map(|connection| connection.ends).find(is_cut)
        {
            let [start, end] =
                [ends.start, ends.end].map(|id| excerpt(branch.source.title(id), 60));
            return Err(Error::WouldCutConnection { start, end });
        }
        Ok(branch)
    }

    /// A copy of a branch or of a whole map, with fresh IDs and only its inner connections.
    pub fn copy(source: Arc<Document>, top: Parent, target: &Document) -> Result<Self> {
        Self::taken(source, top, target, |_| false)
    }

    fn taken(
        source: Arc<Document>,
        top: Parent,
        target: &Document,
        keeps: impl Fn(NodeId) -> bool,
    ) -> Result<Self> {
        let (mut ids, mut images) = (HashMap::new(), HashMap::new());
        let taken = target.images();
        top.map(|top| source.node(top)).transpose()?;
        for (_, node) in source.walk(top) {
            ids.insert(node.id, if keeps(node.id) { node.id } else { target.fresh_id() });
            if let Some(name) = node.image() {
                let extension = name.rsplit('.').next().unwrap_or_default();
                let new = if taken.contains(name) {
                    format!("{}.{extension}", new_uuid())
                } else {
                    name.into()
                };
                images.insert(name.into(), new);
            }
        }
        Ok(Self { source, top, ids, images })
    }

    /// Refuses if the branch is not in `now` as it was taken, since removing it would lose the change.
    pub fn check_unchanged(&self, now: &Document) -> Result<()> {
        let same = self
            .source
            .walk(self.top)
            .all(|(_, then)| now.get(then.id).is_some_and(|n| n.is_stored_like(then)));
        let touching = |document: &Document| {
            let touches =
                |ends: Ends| self.ids.contains_key(&ends.start) || self.ids.contains_key(&ends.end);
            document
                .connections()
                .into_iter()
                .filter(|c| touches(c.ends))
                .cloned()
                .collect::<Vec<_>>()
        };
        if same && touching(now) == touching(&self.source) {
            return Ok(());
        }
        Err(Error::Conflict("the branch changed while it was being moved".into()))
    }
}

impl Document {
    pub(super) fn graft(
        &mut self,
        parent: Parent,
        branch: &Branch,
        pending: &mut Pending,
    ) -> Result<()> {
        let Branch { source, top, ids, images } = branch;
        let new_id = |old: NodeId| ids.get(&old).copied().unwrap_or(old);
        for (_, old) in source.walk(*top) {
            let parent = if Some(old.id) == *top || old.parent.is_none() {
                parent
            } else {
                old.parent.map(new_id)
            };
            let children = old.children.iter().copied().map(new_id).collect();
            let mut node = Node {
                id: new_id(old.id),
                parent,
                children,
                before_children: None,
                repeats_an_id: false,
                ..old.clone()
            };
            self.format.arrive(self, &mut node, source)?;
            if self.format.id_of(old.stored_id()) != node.id {
                self.set_in(&mut node, Fact::Id(new_id(old.id)), None)?;
            }
            if let Some(name) = old.image().and_then(|name| images.get(name)) {
                self.set_in(&mut node, Fact::ImageOfModel(name), None)?;
            }
            if !self.nodes.insert(node) {
                return Err(Error::Conflict("the branch is in the target map already".into()));
            }
            let tags =
                source.all_tags_of(old).map(|tag| self.define_tag(tag.name(), Some(tag.colour())));
            let tags = tags.collect::<Result<_>>()?;
            self.set_tag_ids(new_id(old.id), tags)?;
        }
        let is_inner = |ends: Ends| ids.contains_key(&ends.start) && ids.contains_key(&ends.end);
        for old in source.connections().into_iter().filter(|c| is_inner(c.ends)) {
            let (ends, mut model) =
                (Ends { start: new_id(old.ends.start), end: new_id(old.ends.end) }, old.clone());
            if ends != old.ends {
                self.format.copy_connection(&mut model.slots);
            }
            let connection = self.new_connection(Some(&model), ends, old.label(), old.arrows())?;
            self.connections.push(connection);
        }
        source.tops(*top).into_iter().try_for_each(|top| self.attach(new_id(top), parent, pending))
    }
}
