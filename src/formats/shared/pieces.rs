//! The bytes of a map that is several files: its main file, a NUL, and a JSON object with the text of
//! each other file by its name.

use std::collections::BTreeMap;

use crate::document::{Error, Result};

pub type Texts = BTreeMap<String, String>;

/// With no NUL, the bytes are those of the main file alone.
pub fn split(bytes: &[u8]) -> Result<(&[u8], Option<Texts>)> {
    let (main, rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
    Ok((main, rest.get(1..).map(serde_json::from_slice).transpose().map_err(Error::damaged)?))
}

pub fn join(
    mut main: Vec<u8>,
    texts: &BTreeMap<impl Ord + serde::Serialize, &str>,
) -> Result<Vec<u8>> {
    main.push(0);
    serde_json::to_writer(&mut main, texts).map_err(Error::damaged)?;
    super::within_limit(main)
}
