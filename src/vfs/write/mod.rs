//! Files that are being written. A draft gathers the bytes of one handle, and a sink knows what they
//! mean. Shells ignore errors from `close`, so whatever can be refused is refused in `write`.

pub mod bases;
pub mod copying;
pub mod draft;
pub mod field;
pub mod handles;
pub mod image;
pub mod outline;
pub mod parsing;
pub mod scratch;
pub mod sink;
pub mod special;
pub mod writer;
