//! The IDs of nodes, which are ULIDs: 48 bits of time and 80 of chance, in 26 letters and digits.

use crate::document::NodeId;

const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 26;
/// The bits of time go last in a node's ID, or all short IDs would start alike.
const TIME_BITS: u32 = 48;

pub fn is_one(text: &str) -> bool {
    text.len() == LENGTH && text.bytes().all(|byte| ALPHABET.contains(&byte))
}

pub fn id_of(text: &str) -> NodeId {
    let add = |sum: u128, byte| {
        Some(sum.checked_mul(32)? + ALPHABET.iter().position(|&own| own == byte)? as u128)
    };
    let bits = text.bytes().try_fold(0, add).filter(|_| text.len() == LENGTH);
    bits.map_or_else(
        || NodeId::hashed(text, 0),
        |bits| NodeId::from_bits(bits.rotate_left(TIME_BITS)),
    )
}

pub fn stored(id: NodeId) -> String {
    let bits = id.bits().rotate_right(TIME_BITS);
    (0..LENGTH)
        .rev()
        .map(|place| char::from(ALPHABET[(bits >> (5 * place)) as usize % 32]))
        .collect()
}
