//! Files that are being written. A writer gathers the bytes of one handle, and a sink knows what they
//! mean. Shells ignore errors from `close`, so whatever can be refused is refused in `write`.

pub mod field;
pub mod handles;
pub mod image;
pub mod outline;
pub mod recorder;
pub mod saved;
pub mod scratch;
pub mod sink;
pub mod sinks;
pub mod special;
pub mod unsaved;
pub mod writer;
