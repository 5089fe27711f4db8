//! Changing several files of a package as one.
//!
//! The new files are first written to a folder in the package, and then a plan that lists them. Once
//! the plan is there, the save counts: a reader takes what is outstanding from that folder, and the
//! next writer finishes it. Each step exchanges a file with its new one, as in [`super::swap`], so a
//! save by the app that comes just before is found and put back.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::{Doing, if_there};
use super::files::{self, REPLACEMENT, parent, sync_folder};
use super::{Container, Digest, Error, Package, Result, Stamp, folder};

const PLAN: &str = "plan";

/// The change of one file. With no bytes, it is not there.
pub(super) struct Step<'a> {
    pub name: String,
    pub old: Option<&'a [u8]>,
    pub new: Option<&'a [u8]>,
}

#[derive(Serialize, Deserialize)]
struct Planned {
    name: String,
    old: Option<Digest>,
    new: Option<Digest>,
}

/// The save that is under way in a package. Mostly it has no steps.
pub(super) struct Steps<'a> {
    package: &'a Package,
    plan: Vec<Planned>,
}

fn bytes_at(path: &Path) -> Result<Option<Vec<u8>>> {
    if path.is_symlink() {
        return Err(Error::Damaged(format!("{} is a symlink", path.display())));
    }
    if_there(fs::read(path).doing("read", path))
}

fn digest_at(path: &Path) -> Result<Option<Digest>> {
    Ok(bytes_at(path)?.as_deref().map(Digest::of))
}

/// Gives each of two names what the other has, if anything. A filesystem that cannot do so loses `target`.
fn exchange(aside: &Path, target: &Path) -> Result<()> {
    match (aside.exists(), target.exists()) {
        (true, true) if files::exchange(aside, target)? => Ok(()),
        (true, true) => fs::rename(aside, target).doing("replace", target),
        (true, false) => files::rename_new(aside, target),
        (false, _) => files::rename_new(target, aside),
    }
}

impl<'a> Steps<'a> {
    fn folder(&self) -> PathBuf {
        self.package.path.join(REPLACEMENT)
    }

    pub fn plan_of(package: &Package) -> PathBuf {
        package.path.join(REPLACEMENT).join(PLAN)
    }

    pub fn of(package: &'a Package) -> Result<Self> {
        let is_own = !package.path.join(REPLACEMENT).is_symlink();
        let bytes = if is_own { bytes_at(&Self::plan_of(package))? } else { None };
        // A plan that is cut short was never begun.
        let plan = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Self { package, plan: plan.unwrap_or_default() })
    }

    /// Each step, with where its other file is and where its own.
    fn places(&self) -> Result<Vec<(&Planned, PathBuf, PathBuf)>> {
        let steps = self.plan.iter().enumerate();
        steps
            .map(|(index, step)| {
                let aside = self.folder().join(index.to_string());
                Ok((step, aside, self.package.member_path(&step.name)?))
            })
            .collect()
    }

    /// Whether the file that is aside belongs in the place. It is ours, or a save that ours displaced.
    fn belongs(step: &Planned, aside: &Path, target: &Path) -> Result<bool> {
        let (aside, there) = (digest_at(aside)?, digest_at(target)?);
        let is_anothers = aside.is_some() && aside != step.old && aside != step.new;
        Ok((aside, there) == (step.new, step.old) || is_anothers && there == step.new)
    }

    /// The files that are not yet as they are to be, with their bytes.
    pub fn outstanding(&self) -> Result<Vec<(String, Option<Vec<u8>>)>> {
        let mut found = Vec::new();
        for (step, aside, target) in self.places()? {
            if Self::belongs(step, &aside, &target)? {
                found.push((step.name.clone(), bytes_at(&aside)?));
            }
        }
        Ok(found)
    }

    /// The caller has the package's lock.
    pub fn finish(&self) -> Result<()> {
        for (step, aside, target) in self.places()? {
            if Self::belongs(step, &aside, &target)? {
                exchange(&aside, &target)?;
            }
        }
        self.close()
    }

    fn close(&self) -> Result<()> {
        let places = self.places()?;
        let folders: BTreeSet<_> = places.iter().map(|(_, _, target)| parent(target)).collect();
        folders.into_iter().try_for_each(sync_folder)?;
        // A plan must not outlast its files, or a file that is missing would pass for one that is to go.
        if !self.plan.is_empty() {
            files::remove(&Self::plan_of(self.package))?;
        }
        files::remove(&self.folder())
    }

    /// Takes all of the steps or none, unless the package no longer has the stamp `old`.
    pub fn take(package: &'a Package, steps: &[Step<'_>], old: Stamp) -> Result<Stamp> {
        let planned = |Step { name, old, new }: &Step<'_>| Planned {
            name: name.clone(),
            old: old.map(Digest::of),
            new: new.map(Digest::of),
        };
        let own = Self { package, plan: steps.iter().map(planned).collect() };
        own.prepare(steps, old)
            .inspect_err(|_| drop(own.close().or(files::remove(&own.folder()))))?;
        let earlier = package.pieces_among(steps);
        let closed = match own.exchange_all() {
            Ok(true) => own.close(),
            Ok(false) => return own.take_back().and(Err(Error::Overtaken)),
            Err(error) => Err(error),
        };
        closed.unwrap_or_else(|error| log::warn!("the next write finishes this one: {error}"));
        // The stamp may be that of a later save by the app, which must not pass for ours.
        let stamp = package.stamp_after(old, steps, earlier);
        Ok(if own.is_whole().unwrap_or(false) { stamp } else { old })
    }

    fn prepare(&self, steps: &[Step<'_>], old: Stamp) -> Result<()> {
        let (folder, main) = (self.folder(), self.package.file(Container::Folder));
        let mode = self.package.modes(Container::Folder)?.main & 0o666;
        files::check_writable(&main)?;
        files::make_private_folders(&folder)?;
        for (step, (_, aside, target)) in steps.iter().zip(self.places()?) {
            let there = bytes_at(&target)?;
            if there.as_deref() != step.old {
                let is_text = there.is_none_or(|bytes| str::from_utf8(&bytes).is_ok());
                let not_text = Error::Damaged(format!("{} is not in UTF-8", step.name));
                return Err(if is_text { Error::Overtaken } else { not_text });
            }
            folder::create_all(parent(&target))?;
            files::check_writable(parent(&target))?;
            let Some(bytes) = step.new else { continue };
            let original = fs::File::open(&target).ok();
            let like = original.as_ref().and_then(|file| file.metadata().ok());
            let mut file = files::create(&aside, mode, like.as_ref())?;
            original.iter().for_each(|original| files::copy_attributes(original, &file));
            file.write_all(bytes).and_then(|()| files::sync(&file)).doing("write", &aside)?;
        }
        if !self.package.has_frame_of(old) {
            return Err(Error::Overtaken);
        }
        // One file is replaced in one step, but its plan also tells what a displaced file was.
        let plan = serde_json::to_vec(&self.plan).doing("write", &folder)?;
        files::write_synced(&Self::plan_of(self.package), 0o600, &plan)?;
        sync_folder(&folder).and_then(|()| sync_folder(&self.package.path))
    }

    /// It says whether no other program came between.
    fn exchange_all(&self) -> Result<bool> {
        for (step, aside, target) in self.places()? {
            if target.exists() != step.old.is_some() {
                return Ok(false);
            }
            exchange(&aside, &target)?;
            if digest_at(&aside)?.is_some_and(|displaced| Some(displaced) != step.old) {
                return Ok(false);
            }
        }
        // Monkey Map deletes a note whose node it has not yet heard of.
        Ok(self.places()?.iter().all(|(step, _, target)| target.exists() == step.new.is_some()))
    }

    fn is_whole(&self) -> Result<bool> {
        let is_new = |(step, _, target): &(&Planned, PathBuf, PathBuf)| {
            digest_at(target).is_ok_and(|digest| digest == step.new)
        };
        Ok(self.places()?.iter().all(is_new))
    }

    fn take_back(&self) -> Result<()> {
        for (step, aside, target) in self.places()?.into_iter().rev() {
            let can_go_back = aside.exists() || step.old.is_none();
            if can_go_back && digest_at(&target)? == step.new && digest_at(&aside)? != step.new {
                exchange(&aside, &target)?;
            }
        }
        self.close()
    }
}
