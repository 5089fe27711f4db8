//! What a file reads, leaving aside what is being written to it.

use xxhash_rust::xxh3::xxh3_128;

use super::echoes::{Content, Echoes};
use super::location::{Location, conflict_copies};
use super::views::ViewCache;
use crate::document::{Document, Parent};
use crate::library::outlines::OutlineFile;
use crate::library::warnings::{Warning, warnings};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::error_log::Line;
use crate::vfs::guide;
use crate::vfs::tree::inodes::{File, Place, Role, View};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::{control, lookup};

#[derive(Default)]
pub struct Contents {
    pub echoes: Echoes,
    pub views: ViewCache,
    /// What the root's `.mindfs/.mount` reads.
    description: String,
}

/// What a field, a property or a tag's file reads in this document. Other files have no value.
pub fn value_in(document: &Document, node: Parent, role: &Role) -> Result<Option<String>> {
    Ok(match (role, node) {
        (Role::Field(field), Some(id)) => Some(field.read(document, document.node(id)?)),
        (Role::Property(property), Some(id)) => Some(property.read(document, document.node(id)?)),
        (Role::Tag(name), _) => Some(
            control::listed_tag(document, name)
                .map(|tag| tag.colour().hex() + "\n")
                .unwrap_or_default(),
        ),
        _ => None,
    })
}

pub fn value(tree: &mut Tree<'_>, file: &File) -> Result<Option<String>> {
    let Place { map, node } = tree.place(file.dir)?;
    value_in(&*tree.document(map).map_err(|_| Error::Gone)?, node, &file.role)
}

/// What an echo of the file would have to spell now.
pub fn fingerprint(tree: &mut Tree<'_>, file: &File) -> Result<u128> {
    let text = match value(tree, file)? {
        Some(value) => value,
        None => tree.snapshot(tree.place(file.dir)?.map)?.revision().to_string(),
    };
    Ok(xxh3_128(text.as_bytes()))
}

impl Contents {
    pub fn new(description: String) -> Self {
        Self { description, ..Self::default() }
    }

    /// The value as it was last written, while that still holds.
    pub fn echo(&self, tree: &mut Tree<'_>, file: &File) -> Option<Content> {
        let (content, spells) = self.echoes.get(file, tree.now())?;
        (fingerprint(tree, file).ok()? == spells).then_some(content)
    }

    pub fn size(&self, tree: &mut Tree<'_>, file: &File) -> Result<u64> {
        match file.role {
            Role::Image(_) => Ok(lookup::image(tree, file.dir).map_or(0, |(_, size)| size)),
            _ => Ok(self.read(tree, file)?.bytes.len() as u64),
        }
    }

    pub fn read(&self, tree: &mut Tree<'_>, file: &File) -> Result<Content> {
        if let Some(echo) = self.echo(tree, file) {
            return Ok(echo);
        }
        let bytes = match &file.role {
            Role::Field(_) | Role::Property(_) | Role::Tag(_) => {
                value(tree, file)?.unwrap_or_default().into_bytes()
            }
            Role::Image(_) => image(tree, file.dir)?,
            Role::Scratch | Role::Remover => Vec::new(),
            Role::View(View::Guide) => guide::for_mount(tree.library.policy()).into_bytes(),
            Role::View(View::Mount) => self.description.clone().into_bytes(),
            Role::View(View::Location) => {
                let about = lookup::parent(tree, file.dir)?;
                serde_json::to_vec(&Location::of(tree, about)?).map_err(|_| Error::NameNotUtf8)?
            }
            Role::View(View::Errors) => {
                let about = lookup::parent(tree, file.dir)?;
                tree.maps.visited().into_iter().for_each(|(map, _)| report_news(tree, map));
                let folder = lookup::path_of(tree, about, None);
                // These come first, since the last line is read as the last refusal.
                let standing = standing_lines(tree, about, &folder);
                tree.errors.render(&folder, &standing).into_bytes()
            }
            Role::View(View::Unreadable) => {
                let error = tree.snapshot(file.dir).err().ok_or(Error::Gone)?;
                format!(
                    "mindfs has left this map as it is, because {error}.\n\nWhat to do: {}.\n",
                    error.advice().hint
                )
                .into_bytes()
            }
            Role::View(_) | Role::Search(..) => {
                return Ok(Content { bytes: self.views.read(tree, file)?, text: None });
            }
            &Role::Outline(detail) => {
                let Place { map, node: branch } = tree.place(file.dir)?;
                let snapshot = &tree.snapshot(map)?;
                let text = OutlineFile { map: &tree.slot(map)?.map, snapshot, branch, detail }
                    .current_text();
                return Ok(Content { bytes: self.views.read(tree, file)?, text: Some(text) });
            }
        };
        Ok(Content { bytes: bytes.into(), text: None })
    }
}

/// The warnings that hold for as long as their cause does. `path` is that of the folder `dir`.
fn standing_lines(tree: &mut Tree<'_>, dir: Ino, path: &str) -> Vec<Line> {
    let cap = tree.library.cap_warning().map(|(time, cause, hint)| Line {
        path: path.into(),
        time,
        cause,
        hint: hint.into(),
    });
    let time = tree.library.clock().timestamp();
    let copies = conflict_copies(tree, dir).into_iter().map(|Warning { cause, hint }| Line {
        path: path.into(),
        time,
        cause,
        hint,
    });
    cap.into_iter().chain(copies).chain(fate_of_work(tree)).collect()
}

/// Below a name, what others have done to its work in the maps that it has visited.
fn fate_of_work(tree: &mut Tree<'_>) -> Vec<Line> {
    /// Refusals must not be lost among these.
    const SHOWN: usize = 20;
    let mut lines = Vec::new();
    for (map, slot) in tree.maps.visited().into_iter().filter(|(_, slot)| slot.past.is_none()) {
        if slot.map.is_held_back() {
            lines.push(Line {
                path: path_of_map(tree, map),
                time: tree.library.clock().timestamp(),
                cause: "the draft is in conflict with the real map, and so lacks its later changes"
                    .into(),
                hint: "`mindfs draft diff NAME` names the conflicts; make the two agree there"
                    .into(),
            });
        }
        for (time, Warning { cause, hint }) in
            slot.map.fate_of_work(&tree.library.name_of(&slot.map.path()))
        {
            lines.push(Line { path: path_of_map(tree, map), time, cause, hint });
        }
    }
    lines.sort_by_key(|line| line.time);
    lines.split_off(lines.len().saturating_sub(SHOWN))
}

fn path_of_map(tree: &mut Tree<'_>, map: Ino) -> String {
    Some(lookup::path_of(tree, map, None))
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| ".".into())
}

fn image(tree: &mut Tree<'_>, dir: Ino) -> Result<Vec<u8>> {
    let Some((name, _)) = lookup::image(tree, dir) else { return Ok(Vec::new()) };
    tree.slot(tree.place(dir)?.map)?.image(&name)
}

/// Reports the outside saves of a map that overwrote changes of ours, their merges, and damage to its history.
pub fn report_news(tree: &mut Tree<'_>, map: Ino) {
    let Some(slot) = tree.maps.get(map).ok().filter(|slot| slot.past.is_none()) else { return };
    let news = slot.map.take_news();
    let last_mend = news.iter().rfind(|entry| entry.mend.is_some()).map(|entry| entry.seq);
    // The merge of a stale save tells of that save too.
    for entry in news.iter().filter(|entry| entry.base.is_none() || Some(entry.seq) > last_mend) {
        for Warning { cause, hint } in warnings(&tree.library.name_of(&slot.map.path()), entry) {
            let path = path_of_map(tree, map);
            log::warn!("{path}: {cause}; {hint}");
            tree.errors.push(Line { path, time: entry.time, cause, hint });
        }
    }
    if slot.map.take_damage() {
        let (path, time) = (path_of_map(tree, map), tree.library.clock().timestamp());
        let (cause, hint) = (
            "some of its history is damaged".into(),
            "`mindfs doctor` says which versions that costs, if any".into(),
        );
        tree.errors.push_once(Line { path, time, cause, hint });
    }
}
