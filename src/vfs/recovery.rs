//! Finishing the saves that a killed process had acknowledged.

use super::error::{Error, Result};
use super::paths::Paths;
use super::write::recorder::{Heading, hash_of};
use crate::library::Abandoned;

impl Paths<'_> {
    /// Saves what killed processes have recorded for this library. What can no longer be saved goes
    /// to `lost+found`.
    pub fn finish_interrupted_saves(&self) {
        let namespace = &self.0.vfs.namespace;
        let library = &namespace.library;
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
            // What has been reported has been kept too.
            if let Err(error) = self.save_record(&heading, &bytes)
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
