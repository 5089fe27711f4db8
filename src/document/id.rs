//! What identifies a node, in full and for short.

use std::collections::HashMap;
use std::ops::Bound;

use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::format::Fact;
use super::{Document, Node, Result};

/// The fewest hex digits in a short ID.
const SHORT: usize = 6;

/// Unique in a map, and the same each time that the map is read.
///
/// It is the node's own UUID. An ID of another form is hashed, and so is each repeat of an ID,
/// together with its number in document order. A node without one is known by what it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId([u64; 2]);

impl NodeId {
    pub(super) const MIN: Self = Self([0; 2]);
    pub(super) const MAX: Self = Self([u64::MAX; 2]);

    pub fn from_bits(bits: u128) -> Self {
        Self([(bits >> 64) as u64, bits as u64])
    }

    pub fn bits(self) -> u128 {
        u128::from(self.0[0]) << 64 | u128::from(self.0[1])
    }

    /// The ID for a stored one of no known form, or for a repeat of any.
    pub fn hashed(stored: &str, repeat: u64) -> Self {
        Self::from_bits(xxh3_128_with_seed(stored.as_bytes(), repeat))
    }

    /// Whether `text` has the form of a short ID.
    pub fn is_short(text: &str) -> bool {
        (SHORT..=32).contains(&text.len())
            && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
            && !is_like_a_date(text)
    }

    fn shared_digits(self, other: Self) -> usize {
        (self.bits() ^ other.bits()).leading_zeros() as usize / 4
    }
}

/// People end titles with `[20270115]`, which an outline would drop as an unknown ID.
fn is_like_a_date(digits: &str) -> bool {
    digits.len() == 8 && matches!(digits.parse(), Ok(1900_0101..=2099_1231))
}

/// A new ID in upper case, for a tag, a connection or a file.
pub fn new_uuid() -> String {
    format!("{:X}", Uuid::new_v4().hyphenated())
}

impl Document {
    /// The first six hex digits of the ID, or as many as tell it from every other.
    pub fn short_id(&self, id: NodeId) -> String {
        let digits = (self.digits_shared_with_others(id) + 1).clamp(SHORT, 32);
        let mut hex = format!("{:032x}", id.bits());
        hex.truncate(digits + usize::from(is_like_a_date(&hex[..digits])));
        hex
    }

    fn digits_shared_with_others(&self, id: NodeId) -> usize {
        let below = self.nodes.ids(..id).next_back();
        let above = self.nodes.ids((Bound::Excluded(id), Bound::Unbounded)).next();
        below.into_iter().chain(above).map(|other| id.shared_digits(other)).max().unwrap_or(0)
    }

    /// The IDs in the map that are not less than `bits`, in rising order.
    pub fn ids_from(&self, bits: u128) -> impl Iterator<Item = NodeId> {
        self.nodes.ids(NodeId::from_bits(bits)..)
    }

    /// An ID for a new node that lengthens no short ID in use.
    pub fn fresh_id(&self) -> NodeId {
        loop {
            let id = NodeId::from_bits(Uuid::new_v4().as_u128());
            if self.digits_shared_with_others(id) < SHORT {
                return id;
            }
        }
    }

    /// An ID for a new node that starts with a short ID from another map, if that is free here.
    pub fn fresh_id_with(&self, short: &str) -> Option<NodeId> {
        let random = format!("{:032x}", self.fresh_id().bits());
        let digits = format!("{short}{}", random.get(short.len()..)?);
        let id = NodeId::from_bits(u128::from_str_radix(&digits, 16).ok()?);
        let is_free = self.get(id).is_none() && self.digits_shared_with_others(id) < SHORT;
        (NodeId::is_short(short) && is_free).then_some(id)
    }

    /// The node with this short ID, or with this ID as it is stored.
    pub fn find(&self, text: &str) -> Option<&Node> {
        let lower = text.to_ascii_lowercase();
        let by_prefix = || {
            let low = u128::from_str_radix(&format!("{lower:0<32}"), 16).ok()?;
            let high = u128::from_str_radix(&format!("{lower:f<32}"), 16).ok()?;
            let mut found = self.nodes.ids(NodeId::from_bits(low)..=NodeId::from_bits(high));
            found.next().filter(|_| found.next().is_none()).and_then(|id| self.get(id))
        };
        (self.get(self.format.id_of(text)))
            .or_else(|| self.get(self.format.id_of(&text.to_ascii_uppercase())))
            .or_else(|| NodeId::is_short(&lower).then(by_prefix)?)
    }

    /// Stores a node's ID if it has none or repeats another's.
    pub fn make_id_unique(&mut self, id: NodeId) -> Result<()> {
        if self.format.id_of(self.node(id)?.stored_id()) != id {
            let mut node = Node { repeats_an_id: false, ..self.node(id)?.clone() };
            self.set_in(&mut node, Fact::Id(id), None)?;
            self.nodes.insert(node);
        }
        Ok(())
    }

    /// Repeats are told apart by their order. Where an edit changed it, this keeps each one's ID.
    pub(super) fn pin_repeated_ids(&mut self) -> Result<()> {
        if self.nodes.repeats == 0 {
            return Ok(());
        }
        let mut seen = HashMap::<&str, u64>::new();
        let mut displaced = Vec::new();
        for (_, node) in self.walk(None).filter(|(_, node)| !node.stored_id().is_empty()) {
            let repeat = seen.entry(node.stored_id()).or_default();
            let stored = node.stored_id();
            if node.id
                == if *repeat == 0 {
                    self.format.id_of(stored)
                } else {
                    NodeId::hashed(stored, *repeat)
                }
            {
                *repeat += 1;
            } else {
                displaced.push(node.id);
            }
        }
        displaced.into_iter().try_for_each(|id| self.make_id_unique(id))
    }
}
