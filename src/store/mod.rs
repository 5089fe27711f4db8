//! Bytes on disk: packages, locks, atomic replacement and history. It knows nothing of nodes.

mod coordinate;
mod digest;
mod drafts;
mod error;
mod files;
pub mod folder;
pub mod history;
mod index;
mod lock;
mod modes;
mod package;
mod pieces;
mod records;
mod replace;
mod seen;
mod shape;
mod state;
mod steps;
mod swap;
mod zipped;

pub use coordinate::{Intention, coordinated, coordinated_move};
pub use digest::{Digest, Key, Revision};
pub use drafts::{CopyFolder, Drafts, LedgerFile, Shelf};
pub use error::{Error, Result};
pub use files::{MARGIN, Space, check_room, space};
pub use index::{Index, Indexed};
pub use lock::Lock;
pub use modes::Modes;
pub use package::{Container, Contents, Member, Package, Stamp};
pub use pieces::Pieces;
pub use records::{Abandoned, Record};
pub use replace::Update;
pub use seen::{LineHashes, SeenFile};
pub use shape::{Naming, Shape};
pub use state::StateFolder;
