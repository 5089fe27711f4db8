//! Copying a branch or a whole map, as one change: into a map, as a new map, or to and from a file
//! outside the library.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::apply::checked;
use super::commit::{NewPackage, RecordAs};
use super::kinds::FileKind;
use super::map::decode_package;
use super::members::PREVIEW;
use super::rendering::Rendering;
use super::session::Purpose;
use super::{Applied, Change, Entry, Error, Map, Result, Snapshot};
use crate::document::{self, Branch, Document, Edit, Parent};
use crate::formats;
use crate::store::history::Kind;
use crate::store::{Container, Intention, Member, Package, folder};
use crate::views::fields::{self, Extent};
use crate::views::{diagram, outline};

/// What to do about something that the target cannot hold.
#[derive(Clone, Copy, PartialEq)]
pub enum OnLoss {
    Refuse,
    Drop,
}

/// What is to be copied.
pub struct Original {
    document: Arc<Document>,
    /// With none, it is all of the map.
    top: Parent,
    pub(super) images: Vec<Member>,
    /// Where the other members of its map are.
    package: Option<Package>,
    /// The file outside the library that it was read from, as it was then.
    bytes: Option<Vec<u8>>,
}

fn images_of(
    document: &Document,
    top: Parent,
    mut read: impl FnMut(&str) -> Option<Result<Vec<u8>>>,
) -> Result<Vec<Member>> {
    let names: BTreeSet<_> = document.walk(top).filter_map(|(_, node)| node.image()).collect();
    names
        .into_iter()
        .filter_map(|name| Some(read(name)?.map(|bytes| (name.into(), bytes))))
        .collect()
}

/// The images under the names that they will have in `target`, without those that it cannot take.
pub(super) fn carried(branch: &mut Branch, images: &[Member], target: &Document) -> Vec<Member> {
    let carry = |(name, bytes): &Member| Some((branch.carry(name, bytes, target)?, bytes.clone()));
    images.iter().filter_map(carry).collect()
}

impl Original {
    /// A branch of a map or, with an entry, of that past version of it.
    pub fn of(map: &Map, past: Option<&Entry>, snapshot: &Snapshot, top: Parent) -> Result<Self> {
        let images = images_of(&snapshot.document, top, |name| {
            snapshot.image_size(name)?;
            Some(past.map_or_else(|| map.image(name), |entry| map.past_image(entry, name)))
        })?;
        Ok(Self {
            document: snapshot.document.clone(),
            top,
            images,
            package: Some(map.package()),
            bytes: None,
        })
    }

    /// A map or a Markdown file outside the library. With it comes what of the Markdown is no node.
    pub fn of_file(path: &Path) -> Result<(Self, Vec<String>)> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some((shape, own @ (Rendering::Markdown | Rendering::Diagram(_)))) =
            Rendering::named(&name)
        {
            let bytes = Package { path: path.into(), shape }.read()?.bytes;
            let is_a_diagram = |text: String| diagram::read(&text).is_some();
            if own != Rendering::Markdown
                && fields::decode(&bytes, Extent::Whole).is_ok_and(|text| !is_a_diagram(text))
            {
                return Err(Error::Markdown(
                    "it starts with neither `mindmap` nor `@startmindmap`".into(),
                ));
            }
            return Self::of_markdown(&bytes);
        }
        let kind = FileKind::named(&name).or_else(|| FileKind::marking(path));
        let package = kind.ok_or_else(|| Error::CannotImport(name.into()))?.package(path);
        let bytes = package.read()?.bytes;
        let (document, members) = (Arc::new(decode_package(&package, &bytes)?), package.members()?);
        let images = images_of(&document, None, |name| {
            let member = format!("{}{name}", document.format().attachments());
            members.contains_key(&member).then(|| Ok(package.member(&member)?))
        })?;
        Ok((
            Self { document, top: None, images, package: Some(package), bytes: Some(bytes) },
            Vec::new(),
        ))
    }

    /// It is read into a map of the one format that holds all that Markdown can say, unless it is an
    /// export with a parent that is claimed, which that format cannot have.
    fn of_markdown(bytes: &[u8]) -> Result<(Self, Vec<String>)> {
        match Self::of_markdown_in(formats::DEFAULT, bytes) {
            Err(Error::Edit { cause: document::Error::NotALeaf, .. }) => {
                Self::of_markdown_in(formats::XMIND, bytes)
            }
            read => read,
        }
    }

    fn of_markdown_in(
        format: &'static dyn document::Format,
        bytes: &[u8],
    ) -> Result<(Self, Vec<String>)> {
        let (blank, mut parser) = (format.blank()?, outline::Parser::default());
        let text = fields::decode(bytes, Extent::Whole)
            .map_err(|error| Error::Markdown(error.to_string()))?;
        parser.feed(&text, &blank);
        let read = if parser.is_ours() {
            parser.into_outline()
        } else {
            outline::markdown::read(&text, blank.capabilities())
        };
        let plan = read.and_then(|outline| outline::plan_from_scratch(&blank, &outline));
        let plan = plan.map_err(|error| Error::Markdown(error.to_string()))?;
        let dropped =
            plan.dropped.iter().map(|(line, what)| format!("line {line}: {what}")).collect();
        let document = Arc::new(checked(&blank, &plan.edits)?);
        Ok((Self { document, top: None, images: Vec::new(), package: None, bytes: None }, dropped))
    }

    /// What a map that is made of this file is called, unless it is given a name.
    pub fn name_for(path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Rendering::named(&name)
            .and_then(|(shape, _)| shape.stem(&name))
            .map_or_else(|| FileKind::of(path).stem(path), String::from)
    }

    /// The change that puts a copy into `target`. A `title` is that of the copy's top, or of a new
    /// node that holds the main nodes of a map.
    fn change_for(
        &self,
        target: &Document,
        mut parent: Parent,
        title: Option<&str>,
        mut branch: Branch,
    ) -> Change {
        let (images, mut edits) = (carried(&mut branch, &self.images, target), Vec::new());
        let top = self.top.and_then(|top| branch.ids.get(&top).copied());
        if let (Some(title), None) = (title, top) {
            let id = target.fresh_id();
            edits.push(Edit::Add { id, parent: parent.replace(id), title: title.into() });
        }
        edits.push(Edit::Graft { parent, branch });
        edits.extend(top.zip(title).map(|(id, title)| Edit::title(id, title)));
        Change { edits, images, ..Change::default() }
    }

    /// Whether it has more main nodes than the target's format allows.
    fn needs_a_root(&self, target: &Document) -> Result<bool> {
        Ok(!target.editing().has_many_mains() && self.document.tops(self.top).len() > 1)
    }

    fn branch(&self, target: &Document, on_loss: OnLoss) -> Result<Branch> {
        let mut branch = Branch::copy(self.document.clone(), self.top, target)?;
        branch.is_lossy = on_loss == OnLoss::Drop;
        Ok(branch)
    }

    /// Adds a copy as the last child of `parent`.
    pub fn copy_into(
        &self,
        target: &Map,
        parent: Parent,
        title: Option<&str>,
        on_loss: OnLoss,
    ) -> Result<Applied> {
        target.apply(|now| {
            let needs_a_root =
                now.document.children(None).is_empty() && self.needs_a_root(&now.document)?;
            let root = needs_a_root.then(|| Self::name_for(&target.path()));
            Ok(self.change_for(
                &now.document,
                parent,
                title.or(root.as_deref()),
                self.branch(&now.document, on_loss)?,
            ))
        })
    }

    /// Makes `target` a map with only the copy. In the format of the original, it has its version,
    /// canvas and theme too.
    pub fn copy_as(&self, target: &Map, on_loss: OnLoss) -> Result<()> {
        target.shared.policy.check_may_write()?;
        let new = self.package_for(&target.path(), on_loss, target.shared.clock.now())?;
        target.session(Purpose::Write(Intention::Change), |session| {
            let record_as = RecordAs::of(Kind::Created);
            folder::create_all(session.package.path.parent().unwrap_or(&session.package.path))?;
            session.create(&new, &record_as, "created the map as a copy".into())
        })
    }

    /// Writes a new file, in the format of its extension.
    pub fn export(&mut self, path: &Path, on_loss: OnLoss) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some((shape, rendering)) = Rendering::named(&name) {
            let (losses, format) = rendering.losses(&self.document, self.top);
            if !losses.is_empty() && on_loss == OnLoss::Refuse {
                return Err(document::Error::WouldLose { format: format.into(), losses }.into());
            }
            let text =
                rendering.render(&self.document, self.top, &Self::name_for(path), &self.images);
            let package = Package { path: path.into(), shape };
            return Ok(package.create(Container::File, "", text.as_bytes(), &[], None)?);
        }
        let kind = FileKind::named(&name).ok_or_else(|| Error::CannotExport(name.into()))?;
        self.bytes = self.document.format().encode(&self.document).ok();
        self.package_for(path, on_loss, SystemTime::now())?.write(&kind.package(path))
    }

    fn package_for(&self, path: &Path, on_loss: OnLoss, now: SystemTime) -> Result<NewPackage> {
        let (kind, source) = (FileKind::of(path), &self.document);
        let own = self.package.as_ref().filter(|own| *own.shape == kind.shape);
        let container = own.map_or(Ok(kind.shape.containers[0]), Package::container)?;
        // A whole map needs no new IDs outside its library, and one that is only read can get none.
        let is_only_read = source.capabilities().read_only.is_some() && own.is_some();
        let bytes = self
            .bytes
            .clone()
            .or_else(|| is_only_read.then(|| source.format().encode(source).ok())?);
        if let Some((own, bytes)) = own.zip(bytes).filter(|_| self.top.is_none()) {
            let mut members = members_of(own, |_| true)?;
            members.extend(attached(source, &self.images));
            return Ok(NewPackage {
                container,
                main: source.format().main_member(),
                bytes,
                members: members.into_iter().collect(),
                modes: None,
            });
        }

        let own = own.filter(|_| source.capabilities().read_only.is_none());
        let empty = own.map_or_else(|| kind.blank(path), |_| self.emptied())?;
        let (format, mut branch) = (empty.format(), self.branch(&empty, on_loss)?);
        branch.has_attachments = own.is_some();
        let root = self.needs_a_root(&empty)?.then(|| kind.stem(path));
        let Change { edits, images, .. } = self.change_for(&empty, None, root.as_deref(), branch);
        let mut copy = empty.edited(&edits).map_err(|(_, cause)| cause)?;
        format.repack(&mut copy, container == Container::Zip);

        let goes_along = |name: &str| match name.strip_prefix(format.attachments()) {
            Some(name) => format.needs_attachment(&copy, name),
            None => name != PREVIEW && (self.top.is_none() || !format.is_about_the_whole(name)),
        };
        let (had, mut members): (Vec<String>, BTreeMap<String, Vec<u8>>) = match own {
            Some(own) => (own.members()?.into_keys().collect(), members_of(own, goes_along)?),
            None => {
                let members: BTreeMap<_, _> = format.members(now)?.into_iter().collect();
                (members.keys().cloned().collect(), members)
            }
        };
        let images =
            images.into_iter().filter(|(name, _)| copy.uses_image(name)).collect::<Vec<_>>();
        members.extend(attached(&copy, &images));
        let came: Vec<_> = members
            .keys()
            .filter(|name| had.binary_search(name).is_err())
            .map(String::as_str)
            .collect();
        let went: Vec<_> =
            had.iter().filter(|name| !members.contains_key(*name)).map(String::as_str).collect();
        let changed =
            format.members_after(&copy, &came, &went, &mut |name| members.get(name).cloned())?;
        members.extend(changed);
        Ok(NewPackage {
            container,
            main: format.main_member(),
            bytes: format.encode(&copy)?,
            members: members.into_iter().collect(),
            modes: None,
        })
    }

    /// The original's map without its nodes. A branch brings the tags that it uses, and no others.
    fn emptied(&self) -> Result<Document> {
        let source = &self.document;
        let nodes = source.children(None).iter().rev().map(|&id| Edit::Remove { id });
        let empty =
            source.without_memo().edited(&nodes.collect::<Vec<_>>()).map_err(|(_, cause)| cause)?;
        let tags = empty.tags().iter().filter(|_| self.top.is_some());
        let tags: Vec<_> = tags.map(|tag| Edit::DeleteTag { name: tag.name().into() }).collect();
        Ok(empty.edited(&tags).map_err(|(_, cause)| cause)?)
    }
}

fn members_of(
    package: &Package,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, Vec<u8>>> {
    let (names, mut read) = (package.members()?.into_keys(), package.reader()?);
    names.filter(|name| is_wanted(name)).map(|name| Ok((name.clone(), read(&name)?))).collect()
}

/// Images as members of the package of a map.
fn attached(document: &Document, images: &[Member]) -> Vec<Member> {
    let folder = document.format().attachments();
    images.iter().map(|(name, bytes)| (format!("{folder}{name}"), bytes.clone())).collect()
}
