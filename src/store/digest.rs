//! Names for content.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The XXH3-128 hash of some bytes. It guards against accidents, not against an adversary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest(u128);

/// The short name of a version of a map: the first twelve hex digits of its main file's digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Revision(u64);

/// Names a part of a map, such as a node. The store only keeps and compares these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Key(pub u128);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(bytes))
    }

    pub fn revision(self) -> Revision {
        Revision((self.0 >> 80) as u64)
    }
}

impl Revision {
    /// Mixes in the top of `key`. Doing so twice gives the revision back.
    pub fn keyed(self, key: u128) -> Self {
        Self(self.0 ^ (key >> 80) as u64)
    }
}

macro_rules! as_hex {
    ($name:ident, $bits:ty, $digits:literal) => {
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:0width$x}", self.0, width = $digits)
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                let bits =
                    <$bits>::from_str_radix(&text, 16).ok().filter(|_| text.len() == $digits);
                bits.map(Self).ok_or_else(|| format!("{text:?} is not {} hex digits", $digits))
            }
        }
    };
}

as_hex!(Digest, u128, 32);
as_hex!(Revision, u64, 12);
as_hex!(Key, u128, 32);
