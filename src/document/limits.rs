//! The sizes past which a map or a value is refused.

const MIB: usize = 1 << 20;

pub const LEVELS: usize = 50;
pub const NODES: usize = 200_000;
/// After unzipping, and after expanding what the file shares.
pub const FILE_BYTES: usize = 256 * MIB;
pub const TITLE_BYTES: usize = 64 << 10;
pub const NOTE_BYTES: usize = MIB;
pub const IMAGE_BYTES: usize = 64 * MIB;
/// A tag's name must also be a file name.
pub const TAG_BYTES: usize = 255;
