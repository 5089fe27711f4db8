//! A package that is a zip: reading its members, and writing it anew.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

use zip::result::{ZipError, ZipResult};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::error::Doing;
use super::package::{MAX_MEMBER_BYTES, MemberStamp, check_member_name, read_capped};
use super::{Error, Package, Result, Update};

/// Each member is a file of the history, and no map has nearly so many.
const MAX_MEMBERS: usize = 50_000;

pub(super) struct Zipped<'a> {
    package: &'a Package,
    archive: ZipArchive<BufReader<File>>,
    size: u64,
    pub main: Option<&'static str>,
    /// Some converters start every name with a slash, that of the main member too.
    is_rooted: bool,
}

impl<'a> Zipped<'a> {
    pub fn open(package: &'a Package, file: File) -> Result<Self> {
        let size = file.metadata().doing("inspect", &package.path)?.len();
        let archive =
            ZipArchive::new(BufReader::new(file)).map_err(|error| package.zip_error(error))?;
        if archive.len() > MAX_MEMBERS {
            return Err(Error::Damaged(format!("the zip has more than {MAX_MEMBERS} members")));
        }
        let find = |root: &str| {
            package
                .shape
                .mains
                .iter()
                .copied()
                .find(|main| archive.index_for_name(&format!("{root}{main}")).is_some())
        };
        let (plain, rooted) = (find(""), find("/"));
        Ok(Self {
            package,
            archive,
            size,
            main: plain.or(rooted),
            is_rooted: plain.is_none() && rooted.is_some(),
        })
    }

    fn index(&self, name: &str) -> Option<usize> {
        let rooted = || self.archive.index_for_name(&format!("/{name}")).filter(|_| self.is_rooted);
        self.archive.index_for_name(name).or_else(rooted)
    }

    fn name(&self, stored: &str) -> String {
        stored.strip_prefix('/').filter(|_| self.is_rooted).unwrap_or(stored).into()
    }

    pub fn has(&self, name: &str) -> bool {
        self.index(name).is_some()
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let member = self
            .index(name)
            .ok_or(ZipError::FileNotFound)
            .and_then(|index| self.archive.by_index(index));
        let member = member.map_err(|error| self.package.zip_error(error))?;
        // A member that has more than it says must not get past the check of their sum.
        let size = member.size();
        let read = read_capped(
            std::io::Read::take(member, size.saturating_add(1)),
            size,
            &self.package.path.join(name),
        );
        match read {
            Ok(bytes) if bytes.len() as u64 > size => {
                Err(Error::Damaged(format!("{name} is larger than the zip says")))
            }
            Err(Error::Io { cause, .. }) if cause.raw_os_error().is_none() => {
                Err(Error::Damaged(format!("{name}: {cause}")))
            }
            other => other,
        }
    }

    /// The stamp of each file but the main member, unless the zip is unsafe to unpack.
    pub fn members(&mut self) -> Result<BTreeMap<String, MemberStamp>> {
        let mut members = BTreeMap::new();
        for index in 0..self.archive.len() {
            let found = self.archive.by_index_raw(index).and_then(|member| {
                let stamp = MemberStamp::Zipped { size: member.size(), checksum: member.crc32() };
                Ok((member.name()?.into_owned(), (!member.is_dir()).then_some(stamp)))
            });
            let (stored, stamp) = found.map_err(|error| self.package.zip_error(error))?;
            let name = self.name(&stored);
            check_member_name(&name.replace('\\', "/"))?;
            members.extend(stamp.map(|stamp| (name, stamp)));
        }
        // A backup unpacks everything.
        let unpacked = members.values().fold(0u64, |sum, stamp| sum.saturating_add(stamp.size()));
        if unpacked > MAX_MEMBER_BYTES + 2 * self.size {
            return Err(Error::TooLarge("the zip".into()));
        }
        self.main.and_then(|main| members.remove(main));
        Ok(members)
    }
}

impl Package {
    pub(super) fn zip_error(&self, error: ZipError) -> Error {
        match error {
            ZipError::Io(cause) if cause.raw_os_error().is_some() => {
                Error::Io { action: "read or write", path: self.path.clone(), cause: cause.into() }
            }
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Error::Encrypted,
            other => Error::Damaged(format!("it is cut short or is not a zip ({other})")),
        }
    }
}

/// Members that stay are copied as they are, and one that changes keeps its place and whether it is
/// compressed. New ones are stored, as the apps mostly do.
pub(super) fn write(file: &File, old: Option<Zipped<'_>>, update: &Update<'_>) -> ZipResult<()> {
    let mut zip = ZipWriter::new(BufWriter::with_capacity(1 << 18, file));
    let now = jiff::ZonedDateTime::now().datetime();
    let [month, day, hour, minute, second] =
        [now.month(), now.day(), now.hour(), now.minute(), now.second()].map(|n| n as u8);
    let time =
        zip::DateTime::from_date_and_time(now.year() as u16, month, day, hour, minute, second);
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let options = options.last_modified_time(time.unwrap_or_default());
    // A higher level would cost more than all the rest of a write.
    let deflated =
        options.compression_method(CompressionMethod::Deflated).compression_level(Some(2));
    let others =
        update.added.iter().chain(update.replaced).map(|(name, bytes)| (name.as_str(), &bytes[..]));
    let mut new: Vec<_> = [(update.main, update.contents)].into_iter().chain(others).collect();
    let removed: BTreeSet<&str> = update.removed.iter().map(String::as_str).collect();
    if let Some(mut old) = old {
        let mut waiting: BTreeMap<_, _> =
            new.iter().map(|&(name, bytes)| (name, Some(bytes))).collect();
        for index in 0..old.archive.len() {
            let stored = old.archive.by_index_raw(index)?.name()?.into_owned();
            let (name, member) = (old.name(&stored), old.archive.by_index_raw(index)?);
            match waiting.get_mut(&*name).map(Option::take) {
                Some(Some(bytes)) => {
                    let is_stored = member.compression() == CompressionMethod::Stored;
                    zip.start_file(&name, if is_stored { options } else { deflated })?;
                    zip.write_all(bytes)?;
                }
                Some(None) => {}
                None if removed.contains(&*name) || name.is_empty() => {}
                None if name == stored => zip.raw_copy_file(member)?,
                None => zip.raw_copy_file_rename(member, name)?,
            }
        }
        new.retain(|(name, _)| waiting[name].is_some());
    }
    for (name, bytes) in new {
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.flush()?)
}
