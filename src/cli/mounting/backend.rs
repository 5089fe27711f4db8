//! The ways to mount, and which of them this system has.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::nfs_mount::NfsMount;
use super::system::{self, ask, numbers};
use crate::cli::Failure;
use crate::fuse::{self, Invalidation};
use crate::library::discovery;
use crate::transport::Transport;
use crate::vfs::Habits;

const NO_MOUNT: &str = "`mindfs ls|cat|write|mkdir|mv|rm|ln` work with no mount";
const MACFUSE: &str = "Library/Filesystems/macfuse.fs/Contents";
/// The FSKit modules that are turned on, below the home folder.
const ENABLED_MODULES: &str =
    "Library/Group Containers/group.com.apple.fskit.settings/enabledModules.plist";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Backend {
    /// macFUSE's kernel extension
    Kext,
    /// macFUSE's FSKit module
    Fskit,
    /// The system's NFS client, with a server in mindfs
    Nfs,
    /// Linux's FUSE.
    #[value(skip)]
    Fuse,
}

/// A tree that is mounted.
pub enum Mount {
    Fuse(fuse::Mount),
    Nfs(NfsMount),
}

impl Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

fn kext_helper() -> PathBuf {
    system::path(MACFUSE).join("Resources/mount_macfuse")
}

fn require(holds: bool, otherwise: impl Display) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| otherwise.to_string())
}

impl Backend {
    /// Those to try, in order.
    pub fn candidates(asked: Option<Self>) -> Vec<Self> {
        match asked {
            Some(backend) => vec![backend],
            None if system::is_a_mac() => vec![Self::Kext, Self::Fskit, Self::Nfs],
            None => vec![Self::Fuse],
        }
    }

    pub fn habits(self) -> Habits {
        match self {
            Self::Kext => Habits::KEXT,
            Self::Fskit => Habits::MACFUSE,
            Self::Nfs => Habits::NFS,
            Self::Fuse => Habits::LINUX,
        }
    }

    /// Says why it is not to be tried. One that `is_asked` for may have macOS ask for consent.
    pub fn check(self, is_asked: bool) -> Result<(), String> {
        let needs_macos = |oldest: &str| {
            let own = system::macos_version();
            require(
                numbers(&own) >= numbers(oldest),
                format_args!("it needs macOS {oldest}, and this is {own}"),
            )
        };
        match self {
            Self::Fuse => Ok(()),
            _ if !system::is_a_mac() => Err("it is for macOS".into()),
            Self::Kext => {
                require(kext_helper().exists(), "macFUSE is not installed")?;
                require(is_asked || system::path("dev/macfuse0").exists(), "it is not loaded")
            }
            Self::Fskit => {
                needs_macos("27")?;
                let info = system::path(MACFUSE).join("Info");
                let read = ["read", &info.to_string_lossy(), "CFBundleVersion"];
                let version = ask(system::path("usr/bin/defaults"), &read)
                    .ok_or("macFUSE is not installed")?;
                require(
                    numbers(&version) >= vec![5, 5],
                    format_args!("it needs macFUSE 5.5, and this is {version}"),
                )?;
                require(
                    is_asked || may_have_fskit_enabled(),
                    "it is not enabled in System Settings",
                )
            }
            // Before this, the client could not send a large write through a Unix socket.
            Self::Nfs => needs_macos("13.3"),
        }
    }

    pub fn mount(
        self,
        transport: &Arc<Transport>,
        point: &Path,
        invalidation: Invalidation,
    ) -> io::Result<Mount> {
        match self {
            Self::Kext => {
                fuse::Mount::through_kext(transport, point, &kext_helper()).map(Mount::Fuse)
            }
            Self::Fskit if !cfg!(target_os = "macos") => {
                Err(io::Error::other("Linux has no FSKit"))
            }
            Self::Fskit | Self::Fuse => {
                fuse::Mount::new(transport, point, invalidation).map(Mount::Fuse)
            }
            Self::Nfs => NfsMount::new(transport, point).map(Mount::Nfs),
        }
    }
}

/// A list that may not be read leaves it to the mount to find out.
fn may_have_fskit_enabled() -> bool {
    match discovery::home().map(|home| std::fs::read(home.join(ENABLED_MODULES))) {
        Ok(Ok(list)) => memchr::memmem::find(&list, b"io.macfuse.app.fsmodule").is_some(),
        Ok(Err(error)) => error.kind() != io::ErrorKind::NotFound,
        Err(_) => false,
    }
}

/// What to install or to change where no back end can mount.
pub fn remedy() -> String {
    let what = match (system::is_a_mac(), numbers(&system::macos_version()) >= vec![13, 3]) {
        (false, _) => "install the package fuse3, and check that this user may open /dev/fuse",
        (true, false) => {
            "install macFUSE (`brew install --cask macfuse`), allow its kernel extension in the system's settings, and mount with `--backend kext`; or upgrade to macOS 13.3, which needs nothing installed"
        }
        (true, true) => {
            "leave out --backend, do not use sudo, and let your terminal use network volumes in System Settings > Privacy & Security; or install macFUSE (`brew install --cask macfuse`)"
        }
    };
    format!("{what}; until then, {NO_MOUNT}")
}

/// The failure of a mount for which each back end had one of these reasons.
pub fn none_could(point: &Path, reasons: &[String]) -> Failure {
    Failure::new(format_args!("cannot mount {}: {}", point.display(), reasons.join("; ")), remedy())
}

impl Mount {
    /// Whether another program has unmounted it.
    pub fn has_ended(&self) -> bool {
        match self {
            Self::Fuse(mount) => mount.has_ended(),
            Self::Nfs(mount) => mount.has_ended(),
        }
    }

    /// Unmounts it, even if it is in use.
    pub fn end(self) -> io::Result<()> {
        match self {
            Self::Fuse(mount) => mount.end(),
            Self::Nfs(mount) => mount.end(),
        }
    }
}
