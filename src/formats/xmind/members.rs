//! The members of the zip that say something of the sheets: the manifest and the metadata.

use super::{XMind, names, sheets};
use crate::document::format::{Member, ReadMember};
use crate::document::{Document, Error, Result};
use crate::formats::shared::{Source, Syntax, xml};

const METADATA: &str = "metadata.json";

pub fn of_a_new_map() -> Vec<Member> {
    let manifest = r#"{"file-entries":{"content.json":{},"metadata.json":{}}}"#;
    vec![(METADATA.into(), "{}".into()), (names::JSON.manifest.into(), manifest.into())]
}

pub fn check_not_encrypted(read: ReadMember<'_>) -> Result<()> {
    let mut manifests = [names::JSON.manifest, names::XML.manifest].into_iter().filter_map(read);
    if manifests.any(|manifest| memchr::memmem::find(&manifest, b"encryption-data").is_some()) {
        return Err(Error::Unsupported {
            cause: "the map is encrypted".into(),
            hint: "remove its password in XMind",
        });
    }
    Ok(())
}

/// A member that can be edited. One that the app could not read either is left alone.
fn source(syntax: Syntax, name: &str, read: ReadMember<'_>) -> Option<Source> {
    let text = String::from_utf8(read(name)?).ok()?;
    syntax.parse_file(&text).ok()?;
    Some(Source::new(syntax, text))
}

/// The metadata, if the sheet that it says to open is gone.
pub fn metadata_after(document: &Document, read: ReadMember<'_>) -> Option<Member> {
    let mut metadata = source(Syntax::Json, METADATA, read)?;
    let active = metadata.get(&["@activeSheetId"])?;
    if document.stored_mains().any(|main| sheets::key(main) == active) {
        return None;
    }
    let first =
        document.stored_mains().next().map(sheets::key).filter(|key| !key.starts_with('\0'));
    metadata.put(&["@activeSheetId"], first).ok()?;
    Some((METADATA.into(), metadata.text.into()))
}

impl XMind {
    pub(super) fn manifest_after(
        &self,
        added: &[&str],
        removed: &[&str],
        read: ReadMember<'_>,
    ) -> Result<Option<Member>> {
        let (name, is_changed) = (self.names().manifest, !added.is_empty() || !removed.is_empty());
        let Some(mut manifest) = is_changed.then(|| source(self.0, name, read)).flatten() else {
            return Ok(None);
        };
        for (&file, is_added) in
            removed.iter().map(|file| (file, false)).chain(added.iter().map(|file| (file, true)))
        {
            if self.0 == Syntax::Json {
                manifest.put_item(&["file-entries", file], is_added.then_some("{}"))?;
                continue;
            }
            manifest.remove(&[], |entry| entry.has("full-path", file))?;
            let kind = match file.rsplit('.').next() {
                Some("png") => "image/png",
                Some("jpg" | "jpeg") => "image/jpeg",
                _ => "",
            };
            let entry = xml::element("file-entry", &[("full-path", file), ("media-type", kind)])?;
            manifest.append(&[], is_added.then_some(entry).as_slice())?;
        }
        Ok(Some((name.into(), manifest.text.into())))
    }
}
