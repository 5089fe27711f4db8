//! Measures a binary plist without expanding it.
//!
//! The format lets a container be referred to many times, and the plist crate expands each
//! reference, so 300 bytes can stand for gigabytes. This visits each object once. It judges only
//! size: anything malformed counts for little here and is reported by the real reader.

use super::objects::{Number, Objects};
use crate::document::{Error, Result, limits};

/// Tiny values take far more memory than bytes. This allows a map of the most nodes 100 each.
const MAX_VALUES: usize = 100 * limits::NODES;
/// What a container weighs, in values.
const CONTAINER: u32 = 4;
const MAX_NESTING: usize = 128;

/// What a value comes to once all that it shares is expanded.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    bytes: u32,
    values: u32,
    nodes: u32,
}

impl Weight {
    const SCALAR: Self = Self { bytes: 1, values: 1, nodes: 0 };
    pub const CONTAINER: Self = Self { bytes: 1, values: CONTAINER, nodes: 0 };

    /// That of a string or of data with this content.
    pub fn of(content: &[u8]) -> Self {
        let bytes = u32::try_from(1 + content.len()).unwrap_or(u32::MAX);
        Self { bytes, values: 1, nodes: (content == b"nodeID").into() }
    }

    /// It is refused if the sum is past a limit.
    pub fn add(&mut self, other: Self) -> Result<()> {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.values += other.values;
        self.nodes += other.nodes;
        if self.nodes as usize > limits::NODES {
            Err(Error::TooManyNodes)
        } else if self.bytes as usize > limits::FILE_BYTES || self.values as usize > MAX_VALUES {
            Err(Error::TooLarge)
        } else {
            Ok(())
        }
    }
}

struct Census<'a> {
    objects: Objects<'a>,
    /// By object number. No values means not yet weighed.
    known: Vec<Weight>,
}

pub fn check(bytes: &[u8]) -> Result<Weight> {
    if bytes.len() > limits::FILE_BYTES {
        return Err(Error::TooLarge);
    }
    let Some((objects, top)) = Objects::of(bytes) else { return Ok(Weight::default()) };
    Census { objects, known: vec![Weight::default(); objects.count().min(MAX_VALUES)] }
        .weigh(top, 0)
}

impl Census<'_> {
    fn weigh(&mut self, number: Number, depth: usize) -> Result<Weight> {
        let Some(object) = self.objects.get(number) else { return Ok(Weight::SCALAR) };
        let known = *self.known.get(number).ok_or(Error::TooLarge)?;
        if known.values > 0 {
            return Ok(known);
        } else if (0x4..=0x6).contains(&object.kind) {
            return Ok(Weight::of(object.content.get(..object.length).unwrap_or(object.content)));
        } else if !object.is_container() {
            return Ok(Weight::SCALAR);
        } else if depth == MAX_NESTING {
            return Err(Error::TooDeep);
        }
        // A container that holds itself finds this, and is left to the reader.
        self.known[number] = Weight::SCALAR;
        let mut weight = Weight::CONTAINER;
        for inner in self.objects.references(&object) {
            weight.add(self.weigh(inner, depth + 1)?)?;
        }
        self.known[number] = weight;
        Ok(weight)
    }
}
