//! Measures a binary plist without expanding it.
//!
//! The format lets a container be referred to many times, and the plist crate expands each
//! reference, so 300 bytes can stand for gigabytes. This visits each object once. It judges only
//! size: anything malformed counts for little here and is reported by the real reader.

use crate::document::{Error, Result, limits};

/// Tiny values take far more memory than bytes. This allows a map of the most nodes 100 each.
const MAX_VALUES: u64 = 100 * limits::NODES as u64;
/// What a container weighs, in values.
const CONTAINER: u64 = 4;
const MAX_NESTING: usize = 128;

#[derive(Clone, Copy, Default)]
struct Weight {
    bytes: u32,
    values: u32,
    nodes: u32,
}

struct Census<'a> {
    bytes: &'a [u8],
    offsets: &'a [u8],
    offset_size: usize,
    ref_size: usize,
    /// By object number. No values means not yet weighed.
    known: Vec<Weight>,
}

pub fn check(bytes: &[u8]) -> Result<()> {
    if bytes.len() > limits::FILE_BYTES {
        return Err(Error::TooLarge);
    }
    match Census::new(bytes) {
        Some((mut census, root)) => census.weigh(root, 0).map(drop),
        None => Ok(()),
    }
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

impl<'a> Census<'a> {
    fn new(bytes: &'a [u8]) -> Option<(Self, usize)> {
        let trailer = bytes.strip_prefix(b"bplist00")?.last_chunk::<32>()?;
        let (offset_size, ref_size) =
            (usize::from(trailer[6]).max(1), usize::from(trailer[7]).max(1));
        let count = big_endian(&trailer[8..16]);
        let offsets =
            bytes.get(big_endian(&trailer[24..])..)?.get(..count.checked_mul(offset_size)?)?;
        let known = vec![Weight::default(); count.min(MAX_VALUES as usize)];
        Some((Self { bytes, offsets, offset_size, ref_size, known }, big_endian(&trailer[16..24])))
    }

    /// The type of an object, its stated length, and the bytes from its content on.
    fn header(&self, object: usize) -> Option<(u8, usize, &'a [u8])> {
        let offset = self.offsets.chunks_exact(self.offset_size).nth(object)?;
        let (&marker, rest) = self.bytes.get(big_endian(offset)..)?.split_first()?;
        if marker & 0xf != 0xf {
            return Some((marker >> 4, usize::from(marker & 0xf), rest));
        }
        let (&size, rest) = rest.split_first()?;
        let (length, rest) = rest.split_at_checked(1 << (size & 3))?;
        Some((marker >> 4, big_endian(length), rest))
    }

    fn weigh(&mut self, object: usize, depth: usize) -> Result<Weight> {
        const SCALAR: Weight = Weight { bytes: 1, values: 1, nodes: 0 };
        let Some((kind, length, content)) = self.header(object) else { return Ok(SCALAR) };
        let known = *self.known.get(object).ok_or(Error::TooLarge)?;
        if known.values > 0 {
            return Ok(known);
        }
        let references = match kind {
            0xa => length,
            0xd => length.saturating_mul(2),
            0x4..=0x6 => {
                let is_node_key = length == 6 && content.starts_with(b"nodeID");
                let bytes = 1 + length.min(content.len()) as u32;
                return Ok(Weight { bytes, values: 1, nodes: is_node_key.into() });
            }
            _ => return Ok(SCALAR),
        };
        if depth == MAX_NESTING {
            return Err(Error::TooDeep);
        }
        // A container that holds itself finds this, and is left to the reader.
        self.known[object] = SCALAR;
        let (mut bytes, mut values, mut nodes) = (1, CONTAINER, 0);
        for reference in content.chunks_exact(self.ref_size).take(references) {
            let inner = self.weigh(big_endian(reference), depth + 1)?;
            bytes += u64::from(inner.bytes);
            values += u64::from(inner.values);
            nodes += u64::from(inner.nodes);
            if nodes > limits::NODES as u64 {
                return Err(Error::TooManyNodes);
            }
            if bytes > limits::FILE_BYTES as u64 || values > MAX_VALUES {
                return Err(Error::TooLarge);
            }
        }
        self.known[object] =
            Weight { bytes: bytes as u32, values: values as u32, nodes: nodes as u32 };
        Ok(self.known[object])
    }
}
