//! Taking a branch out of one map and putting it into another, of any version.

use std::collections::HashMap;
use std::sync::Arc;

use super::edit::Loose;
use super::id::new_uuid;
use super::text::excerpt;
use super::{Document, Ends, Error, NodeId, Parent, Result};

/// A branch on its way to another map, with the IDs and file names that it will have there.
#[derive(Clone, Debug)]
pub struct Branch {
    source: Arc<Document>,
    top: NodeId,
    /// By old ID. They differ where the target, a copy perhaps, has the ID already.
    pub ids: HashMap<NodeId, NodeId>,
    /// The new name of each image, by its old one.
    pub images: HashMap<String, String>,
}

impl Branch {
    /// Refuses a branch that is connected to the rest of its map.
    pub fn new(source: Arc<Document>, top: NodeId, target: &Document) -> Result<Self> {
        let (mut ids, mut images) = (HashMap::new(), HashMap::new());
        let taken = target.images();
        source.node(top)?;
        for (_, node) in source.walk(Some(top)) {
            ids.insert(
                node.id,
                if target.get(node.id).is_some() { target.fresh_id() } else { node.id },
            );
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
        let is_cut = |ends: &Ends| ids.contains_key(&ends.start) != ids.contains_key(&ends.end);
        if let Some(ends) =
            source.connections().iter().map(|connection| connection.ends).find(is_cut)
        {
            let [start, end] = [ends.start, ends.end].map(|id| excerpt(source.title(id), 60));
            return Err(Error::WouldCutConnection { start, end });
        }
        Ok(Self { source, top, ids, images })
    }

    /// Refuses if the branch is not in `now` as it was taken, since removing it would lose the change.
    pub fn check_unchanged(&self, now: &Document) -> Result<()> {
        let same = self
            .source
            .walk(Some(self.top))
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
        loose: &mut Loose,
    ) -> Result<()> {
        let Branch { source, top, ids, images } = branch;
        let new_id = |old: NodeId| ids.get(&old).copied().unwrap_or(old);
        for (_, old) in source.walk(Some(*top)) {
            let mut node = old.clone();
            node.id = new_id(old.id);
            node.parent = if old.id == *top { parent } else { old.parent.map(new_id) };
            node.children = old.children.iter().copied().map(new_id).collect();
            node.before_children = None;
            if node.id != old.id || std::mem::take(&mut node.repeats_an_id) {
                node.keys.set("nodeID", node.id.stored().as_str());
            }
            if let Some(name) = old.image().and_then(|name| images.get(name)) {
                node.keys.set_at(&["attachment", "fileName"], name.as_str());
            }
            let tags =
                source.all_tags_of(old).map(|tag| self.define_tag(tag.name(), Some(tag.colour())));
            node.set_tag_ids(&tags.collect::<Result<Vec<_>>>()?);
            if source.version != self.version {
                self.version.conform_node(&mut node.keys);
            }
            self.version.conform_rank(&mut node, None);
            if !self.nodes.insert(node) {
                return Err(Error::Conflict("the branch is in the target map already".into()));
            }
        }
        for connection in
            source.connections().into_iter().filter(|c| ids.contains_key(&c.ends.start))
        {
            let ends =
                Ends { start: new_id(connection.ends.start), end: new_id(connection.ends.end) };
            let mut keys = connection.keys.clone();
            if ends != connection.ends {
                keys.remove("connectionID");
            }
            let connection = self.aim(keys, ends)?;
            Arc::make_mut(&mut self.connections).push(connection);
        }
        self.attach(new_id(*top), parent, loose)
    }
}
