//! Finishing the saves that a killed process had acknowledged.

use super::attr::Ino;
use super::error::{Error, Result};
use super::paths::Paths;
use super::tree::namespace::Namespace;
use super::whole::Vfs;
use super::write::recorder::{Heading, hash_of};
use crate::library::Abandoned;

impl Paths<'_> {
    /// Saves what killed processes have recorded for this library, each under its name and in its draft. What can no longer be saved goes
    /// to `lost+found`.
    pub fn finish_interrupted_saves(&self) {
        let namespace = &self.0.vfs.namespace;
        let library = &namespace.library;
        library.finish_accepts().unwrap_or_else(|error| log::warn!("{error}"));
        let records = library.abandoned_records().unwrap_or_else(|error| {
            log::warn!("{error}");
            Vec::new()
        });
        for Abandoned { record, heading, bytes } in records {
            let Ok(heading) = serde_json::from_slice::<Heading>(&heading) else { continue };
            if heading.policy != library.policy()
                || !heading.folder.path.starts_with(library.root())
            {
                continue;
            }
            let seated = library.seated(heading.author.clone(), heading.draft.clone());
            let other = Vfs::over(
                Namespace::new(seated, namespace.habits, Ino::ROOT, None),
                String::new(),
                Vec::new(),
            );
            let is_own = [library.author(), heading.author.as_ref(), heading.draft.as_ref()]
                == [None; 3]
                && library.draft().is_none();
            let paths =
                if is_own { self.clone() } else { Paths(other.request(self.0.caller.clone())) };
            // What has been reported has been kept too.
            if let Err(error) = paths.save_record(&heading, &bytes)
                && !matches!(error, Error::Reported(_))
            {
                let path = format!("{}/{}", library.name_of(&heading.folder.path), heading.name);
                namespace.keep_lost(path, &bytes, &error);
            }
            record.remove().unwrap_or_else(|error| log::warn!("{error}"));
        }
    }

    fn save_record(&self, heading: &Heading, bytes: &[u8]) -> Result<()> {
        let path = format!("{}/{}", self.locate(&heading.folder)?, heading.name);
        if heading
            .replaces
            .is_some_and(|old| self.read(&path).is_ok_and(|value| hash_of(&value) != old))
        {
            return Err(Error::ChangedSinceOpen);
        }
        self.write(&path, bytes, heading.appends)
    }
}
