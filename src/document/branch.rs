//! Taking a branch out of one map and putting it into another, of any version or format.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::edit::Pending;
use super::format::Fact;
use super::image::{self, Attachment};
use super::text::excerpt;
use super::{
    Document, Ends, Error, Losses, More, Node, NodeId, Parent, Result, dependencies, new_uuid,
};

/// A branch on its way to another map, with the IDs and file names that it will have there.
#[derive(Clone, Debug)]
pub struct Branch {
    pub(super) source: Arc<Document>,
    /// With none, it is the whole map.
    pub(super) top: Parent,
    /// By old ID. They differ where the target, a copy perhaps, has the ID already.
    pub ids: HashMap<NodeId, NodeId>,
    /// The new name of each image, by its old one.
    pub images: HashMap<String, String>,
    /// By old name, what each image is in a map of another format, if that can take it.
    pub(super) attachments: HashMap<String, Option<Attachment>>,
    /// What the target cannot hold is dropped, where otherwise the branch would be refused.
    pub is_lossy: bool,
    /// The target has, or will get, all of the source's attachments that the branch needs.
    pub has_attachments: bool,
}

/// A node as it comes into a map of its own format.
pub struct Arrival<'a> {
    pub source: &'a Document,
    /// The node as it is there.
    pub old: &'a Node,
    /// The target is the source itself, and so has all that the node refers to.
    pub is_at_home: bool,
    pub has_attachments: bool,
    ids: &'a HashMap<NodeId, NodeId>,
    salt: u64,
    losses: &'a RefCell<Losses>,
}

impl Arrival<'_> {
    /// The new ID of a node, if it comes along.
    pub fn node(&self, old: NodeId) -> Option<NodeId> {
        self.ids.get(&old).copied()
    }

    /// A new ID for something that is no node. All the nodes of the branch get the same answer.
    pub fn other(&self, stored: &str) -> NodeId {
        NodeId::hashed(stored, self.salt)
    }

    /// Notes that something cannot come along.
    pub fn lose(&self, lost: More) {
        self.losses.borrow_mut().note(lost, self.old);
    }
}

impl Branch {
    /// A branch that moves. It is refused if it is connected to the rest of its map.
    pub fn new(source: Arc<Document>, top: NodeId, target: &Document) -> Result<Self> {
        let branch = Self::taken(source, Some(top), target, |id| target.get(id).is_none())?;
        let is_cut = |ends: &Ends| {
            branch.ids.contains_key(&ends.start) != branch.ids.contains_key(&ends.end)
        };
        let source = &branch.source;
        let links = source.walk(None).filter_map(|(_, node)| {
            Some(Ends { start: node.id, end: source.get(source.format.link_target(node)?)?.id })
        });
        let connections = source.connections().into_iter().map(|connection| connection.ends);
        let mut all = connections.chain(links).chain(dependencies::planned(source));
        if let Some(ends) = all.find(is_cut) {
            let [start, end] =
                [ends.start, ends.end].map(|id| excerpt(branch.source.title(id), 60));
            return Err(Error::WouldCutConnection { start, end });
        }
        drop(all);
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
                let extension = image::extension(name);
                let new = if taken.contains(name) {
                    format!("{}.{extension}", new_uuid())
                } else {
                    name.into()
                };
                images.insert(name.into(), new);
            }
        }
        Ok(Self {
            source,
            top,
            ids,
            images,
            attachments: HashMap::new(),
            is_lossy: false,
            has_attachments: false,
        })
    }

    /// Shows it the bytes of one of its images, and gives the name that they will have in `target`.
    pub fn carry(&mut self, name: &str, bytes: &[u8], target: &Document) -> Option<String> {
        let new = if target.is_of_format_of(&self.source) {
            let named = target.format.image_name(bytes, image::extension(name));
            named.or_else(|| self.images.get(name).cloned())?
        } else {
            let attachment = target.attachment(bytes).ok();
            self.attachments.insert(name.into(), attachment.clone());
            attachment?.file_name
        };
        self.images.insert(name.into(), new.clone());
        Some(new)
    }

    pub(super) fn new_id(&self, old: NodeId) -> NodeId {
        self.ids.get(&old).copied().unwrap_or(old)
    }

    /// The parent that a node will have, if the branch goes below `parent`.
    pub(super) fn new_parent(&self, old: &Node, parent: Parent) -> Parent {
        old.parent.filter(|_| Some(old.id) != self.top).map(|id| self.new_id(id)).or(parent)
    }

    pub(super) fn holds(&self, ends: Ends) -> bool {
        self.ids.contains_key(&ends.start) && self.ids.contains_key(&ends.end)
    }
}

impl Document {
    pub(super) fn graft(
        &mut self,
        parent: Parent,
        branch: &Branch,
        pending: &mut Pending,
    ) -> Result<()> {
        let losses = if self.is_of_format_of(&branch.source) {
            self.graft_slots(parent, branch, pending)?
        } else {
            self.graft_facts(parent, branch, pending)?
        };
        if losses.is_empty() || branch.is_lossy {
            return Ok(());
        }
        Err(Error::WouldLose { format: self.capabilities.name.clone(), losses })
    }

    /// Within one format, a node keeps all that it was read from.
    fn graft_slots(
        &mut self,
        parent: Parent,
        branch: &Branch,
        pending: &mut Pending,
    ) -> Result<Losses> {
        let Branch { source, top, ids, images, .. } = branch;
        let new_id = |old: NodeId| branch.new_id(old);
        let (losses, salt) = (RefCell::default(), self.fresh_id().bits() as u64);
        let keeps_its_place = top.is_none() && parent.is_none() && self.roots.is_empty();
        let is_at_home = source.roots.first() == self.roots.first()
            && ids.keys().all(|&id| self.get(id).is_some());
        for (_, old) in source.walk(*top) {
            let parent = branch.new_parent(old, parent);
            let children = old.children.iter().copied().map(new_id).collect();
            let mut node = Node {
                id: new_id(old.id),
                parent,
                children,
                before_children: None,
                repeats_an_id: false,
                ..old.clone()
            };
            self.editing().arrive(self, &mut node, source)?;
            self.editing().repoint(
                &mut node,
                &Arrival {
                    source,
                    old,
                    is_at_home,
                    has_attachments: is_at_home || branch.has_attachments,
                    ids,
                    salt,
                    losses: &losses,
                },
            )?;
            for remark in source.remarks_on(old.id) {
                losses.borrow_mut().note(remark.clone(), old);
            }
            node.facts = self.format.facts(&node.slots)?;
            if self.format.id_of(old.stored_id()) != node.id {
                self.set_in(&mut node, Fact::Id(new_id(old.id)), None)?;
            }
            if let Some(name) = old.image().and_then(|name| images.get(name)) {
                self.set_in(&mut node, Fact::ImageOfModel(name), None)?;
            }
            if !self.nodes.insert(node) {
                return Err(Error::Conflict("the branch is in the target map already".into()));
            }
            let tags = source.all_tags_of(old).map(|tag| self.adopt_tag(tag));
            let tags = tags.collect::<Result<_>>()?;
            self.set_tag_ids(new_id(old.id), tags)?;
        }
        for old in source.stored_connections().into_iter().filter(|c| branch.holds(c.ends)) {
            let (ends, mut model) =
                (Ends { start: new_id(old.ends.start), end: new_id(old.ends.end) }, old.clone());
            if ends != old.ends {
                self.editing().copy_connection(&mut model.slots);
            }
            let connection = self.new_connection(Some(&model), ends, old.label(), old.arrows())?;
            self.connections.push(connection);
        }
        for top in source.tops(*top) {
            self.attach(new_id(top), parent, pending)?;
            // A whole map on an empty canvas has nothing to make room for.
            if keeps_its_place {
                pending.unplaced.remove(&new_id(top));
            }
        }
        Ok(losses.into_inner())
    }
}
