//! The permissions of a package, which come back with a version of it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::Doing;
use super::{Container, Package, Result};

const PERMISSION_BITS: u32 = 0o777;
const OWNERS_BITS: u32 = 0o700;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Modes {
    /// That of its folder, or of the one file that it is.
    pub package: u32,
    /// That of the file which a save replaces.
    pub main: u32,
}

impl Modes {
    /// These modes, without what `other` denies to the group and to everyone else.
    pub fn narrowed_by(self, other: Self) -> Self {
        Self {
            package: self.package & (other.package | OWNERS_BITS),
            main: self.main & (other.main | OWNERS_BITS),
        }
    }
}

impl Package {
    pub fn modes(&self, container: Container) -> Result<Modes> {
        let mode = |path: &Path| {
            let metadata = fs::metadata(path).doing("inspect", path);
            metadata.map(|metadata| metadata.permissions().mode() & PERMISSION_BITS)
        };
        Ok(Modes { package: mode(&self.path)?, main: mode(&self.file(container))? })
    }

    pub fn set_modes(&self, container: Container, modes: Modes) -> Result<()> {
        set_mode(&self.path, modes.package)?;
        set_mode(&self.file(container), modes.main)
    }
}

pub(super) fn set_mode(path: &Path, mode: u32) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode)).doing("set the mode of", path)
}
