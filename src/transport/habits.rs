//! The habits of each back end. Any of them can be had on Linux, for testing.

use crate::vfs::Habits;

impl Habits {
    pub const LINUX: Self = Self {
        name: "linux",
        names_callers: true,
        takes_invalidation: true,
        masks_modes: false,
        truncates_apart: false,
        rewrites_create_flags: false,
        exchanges_on_rename: false,
    };
    /// From a published trace of macFUSE 5.5, and a report on 5.3.
    pub const MACFUSE: Self = Self {
        name: "macfuse",
        names_callers: false,
        takes_invalidation: false,
        masks_modes: true,
        truncates_apart: true,
        rewrites_create_flags: true,
        exchanges_on_rename: true,
    };
    /// From the last source that was published of macFUSE's kernel extension.
    pub const KEXT: Self = Self { name: "kext", ..Self::MACFUSE };
    /// From the source of Apple's client.
    pub const NFS: Self = Self { name: "nfs", exchanges_on_rename: false, ..Self::MACFUSE };
    pub const ALL: [Self; 4] = [Self::LINUX, Self::MACFUSE, Self::NFS, Self::KEXT];
}
