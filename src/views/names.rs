//! The names of a map's folders and links.
//!
//! A name comes from a title, but also from what was there first, so names are remembered: one stays
//! with its node until that node is retitled, moved or deleted.

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::fields::Field;
use super::safe_name;
use crate::document::text::fold;
use crate::document::{Document, NodeId, Parent};

pub const OUTLINE: &str = "map.md";
pub const FULL_OUTLINE: &str = "full.md";
pub const PICTURE: &str = "map.svg";
pub const UNREADABLE: &str = "UNREADABLE.txt";
pub const IMAGE_EXTENSIONS: [&str; 11] =
    ["png", "jpg", "jpeg", "pdf", "gif", "tif", "tiff", "heic", "webp", "bmp", "svg"];
/// A folder with more children than this gets an index.
const SMALL: usize = 16;

/// Whether a file of the folder has this name, or would have it if the node got an image.
pub fn is_file_name(parent: Parent, name: &str) -> bool {
    match parent {
        None => [OUTLINE, PICTURE, UNREADABLE].contains(&name),
        Some(_) => {
            Field::named(name).is_some() || is_image_name(name) && name == name.to_ascii_lowercase()
        }
    }
}

/// As [`is_file_name`], in any case.
fn is_fixed(parent: Parent, name: &str) -> bool {
    is_file_name(parent, &name.to_ascii_lowercase())
        || parent.is_none() && name.eq_ignore_ascii_case(UNREADABLE)
}

/// Whether the name is `image.EXT`.
pub fn is_image_name(name: &str) -> bool {
    has_image_extension(name)
        && name.rsplit_once('.').is_some_and(|(stem, _)| stem.eq_ignore_ascii_case("image"))
}

/// A map's own picture, which a copy of its folder brings along, is no image of a node.
pub fn has_image_extension(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    name != PICTURE && IMAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// The name under which an attachment with this file name is listed.
pub fn image_name(resource: &str) -> String {
    match resource.rsplit_once('.') {
        Some((_, extension)) if has_image_extension(resource) => {
            format!("image.{}", extension.to_ascii_lowercase())
        }
        _ => "image.png".into(),
    }
}

#[derive(Clone, Debug)]
pub struct Child {
    pub id: NodeId,
    pub name: Box<str>,
    /// Rises in document order, and stays while others come and go, so a listing can be resumed.
    pub cookie: u32,
    /// A hash of the title that the name goes with, unless it only stands in for a reserved one.
    title: Option<u64>,
}

/// A connection as its start's folder lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub end: NodeId,
    pub name: String,
    /// The part of its name before the `@`.
    pub label: String,
    /// The relative path of the target.
    pub target: String,
}

#[derive(Default)]
struct Listing {
    children: Vec<Child>,
    index: Option<Box<Index>>,
}

struct Index {
    by_name: HashMap<Box<str>, usize>,
    by_id: HashMap<NodeId, usize>,
}

#[derive(Default)]
pub struct Names {
    listings: HashMap<Parent, Listing>,
    /// Names given to `mkdir` and `mv`, until the node is listed under them.
    given: HashMap<NodeId, String>,
}

fn hash(title: &str) -> u64 {
    xxh3_64(title.as_bytes())
}

impl Names {
    /// Has the node go by `name` when its folder is next refreshed.
    pub fn give(&mut self, id: NodeId, name: &str) {
        self.given.insert(id, name.into());
    }

    /// The folders whose names have been worked out.
    pub fn listed(&self) -> Vec<Parent> {
        self.listings.keys().copied().collect()
    }

    /// The names that a folder had when they were last worked out.
    pub fn last_listed(&self, parent: Parent) -> Vec<String> {
        self.listings
            .get(&parent)
            .into_iter()
            .flat_map(|listing| &listing.children)
            .map(|child| child.name.to_string())
            .collect()
    }

    pub fn children(&mut self, document: &Document, parent: Parent) -> &[Child] {
        self.listing(document, parent).map_or(&[], |listing| &listing.children)
    }

    pub fn find(&mut self, document: &Document, parent: Parent, name: &str) -> Option<NodeId> {
        let Listing { children, index } = self.listing(document, parent)?;
        match index {
            Some(index) => index.by_name.get(name).map(|&at| children[at].id),
            None => children.iter().find(|child| &*child.name == name).map(|child| child.id),
        }
    }

    pub fn name(&mut self, document: &Document, id: NodeId) -> &str {
        let mut child = || {
            let Listing { children, index } = self.listing(document, document.get(id)?.parent)?;
            match index {
                Some(index) => index.by_id.get(&id).copied(),
                None => children.iter().position(|child| child.id == id),
            }
        };
        let found = child().zip(document.get(id));
        found.map_or("", |(at, node)| &self.listings[&node.parent].children[at].name)
    }

    /// The relative path from the folder of a node, or of the map, to that of another.
    pub fn path(&mut self, document: &Document, from: Parent, to: NodeId) -> String {
        let lineage = |id: Parent| {
            id.into_iter()
                .flat_map(|id| document.lineage(id))
                .map(|node| node.id)
                .collect::<Vec<_>>()
        };
        let (mut up, mut down) = (lineage(from), lineage(Some(to)));
        while up.last().is_some() && up.last() == down.last() {
            up.pop();
            down.pop();
        }
        let mut path = "../".repeat(up.len());
        for id in down.into_iter().rev() {
            path.extend([self.name(document, id), "/"]);
        }
        if path.pop().is_some() { path } else { ".".into() }
    }

    pub fn links(&mut self, document: &Document, start: NodeId) -> Vec<Link> {
        let connections = document.connections_from(start);
        if connections.is_empty() {
            return Vec::new();
        }
        let mut taken: HashSet<_> =
            self.children(document, Some(start)).iter().map(|child| fold(&child.name)).collect();
        let mut links = Vec::new();
        for connection in connections {
            let end = connection.ends.end;
            let target = self.name(document, end).to_owned();
            let label = safe_name::cleaned(connection.label());
            let label = if label.starts_with('.') { format!("_{label}") } else { label };
            let mut name = format!("{label}@{target}");
            if name.len() > safe_name::MAX_BYTES {
                name = [&label, &target]
                    .map(|part| safe_name::fitted(part.clone(), safe_name::MAX_BYTES / 2))
                    .join("@");
            }
            let name = unique(name, &mut taken, || document.short_id(end), Some(start));
            links.push(Link { end, name, label, target: self.path(document, Some(start), end) });
        }
        links
    }

    /// Brings a folder up to date, and gives the names that no longer lead where they did. No node
    /// takes a name that is `reserved` for another.
    pub fn refresh(
        &mut self,
        document: &Document,
        parent: Parent,
        reserved: &[(String, NodeId)],
    ) -> Vec<String> {
        let old = self.listings.remove(&parent);
        let has_given = || document.children(parent).iter().any(|id| self.given.contains_key(id));
        if old.is_none() && (self.given.is_empty() || !has_given()) {
            return Vec::new();
        }
        let old = old.unwrap_or_default().children;
        let new = self.build(document, parent, &old, reserved);
        let now: HashMap<_, _> = new.children.iter().map(|child| (child.id, &child.name)).collect();
        let stale = old.into_iter().filter(|child| now.get(&child.id) != Some(&&child.name));
        let stale = stale.map(|child| child.name.into()).collect();
        if !new.children.is_empty() {
            self.listings.insert(parent, new);
        }
        stale
    }

    fn listing(&mut self, document: &Document, parent: Parent) -> Option<&Listing> {
        if !self.listings.contains_key(&parent) && !document.children(parent).is_empty() {
            let listing = self.build(document, parent, &[], &[]);
            self.listings.insert(parent, listing);
        }
        self.listings.get(&parent)
    }

    fn build(
        &mut self,
        document: &Document,
        parent: Parent,
        old: &[Child],
        reserved: &[(String, NodeId)],
    ) -> Listing {
        let mut last_cookie = old.last().map_or(0, |child| child.cookie);
        let old: HashMap<_, _> = old.iter().map(|child| (child.id, child)).collect();
        let mut children = Vec::with_capacity(document.children(parent).len());
        let mut previous_cookie = 0;
        for &id in document.children(parent) {
            let (title, old) = (hash(document.title(id)), old.get(&id));
            let name = match (self.given.remove(&id), old) {
                (Some(given), _) => given.into(),
                (None, Some(old)) if old.title == Some(title) => old.name.clone(),
                (None, _) => Box::default(),
            };
            previous_cookie = old
                .map(|old| old.cookie)
                .filter(|&cookie| cookie > previous_cookie)
                .unwrap_or_else(|| {
                    last_cookie += 1;
                    last_cookie
                });
            children.push(Child { id, name, cookie: previous_cookie, title: Some(title) });
        }
        if children.iter().any(|child| child.name.is_empty()) {
            let mut taken: HashSet<_> = children.iter().map(|child| fold(&child.name)).collect();
            for child in children.iter_mut().filter(|child| child.name.is_empty()) {
                let name = safe_name::from_title(document.title(child.id));
                let is_anothers =
                    |(own, id): &(String, NodeId)| *id != child.id && fold(own) == fold(&name);
                if reserved.iter().any(is_anothers) {
                    taken.insert(fold(&name));
                    child.title = None;
                }
                child.name =
                    unique(name, &mut taken, || document.short_id(child.id), parent).into();
            }
        }
        let index = (children.len() > SMALL).then(|| {
            let by_name = children.iter().map(|child| child.name.clone()).zip(0..).collect();
            Box::new(Index {
                by_name,
                by_id: children.iter().map(|child| child.id).zip(0..).collect(),
            })
        });
        Listing { children, index }
    }
}

fn unique(
    name: String,
    taken: &mut HashSet<String>,
    id: impl Fn() -> String,
    parent: Parent,
) -> String {
    let mut candidate = name.clone();
    let mut attempt = 0;
    while is_fixed(parent, &candidate) || !taken.insert(fold(&candidate)) {
        attempt += 1;
        // Someone may have used even the name with the ID as a title.
        candidate = safe_name::with_id(
            &name,
            &if attempt == 1 { id() } else { format!("{}-{attempt}", id()) },
        );
    }
    candidate
}
