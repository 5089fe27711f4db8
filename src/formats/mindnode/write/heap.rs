//! A binary plist as a heap of objects with counted references, which can be changed in place.
//!
//! An object that loses its last reference is overwritten with zeros, so no deleted text stays in the
//! file, and its number and its room are used again. Whatever goes wrong here is `None`, and the
//! caller then writes the file afresh.

use std::collections::BTreeSet;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::holes::Holes;
use crate::formats::mindnode::objects::{MAGIC, Number, Objects, TRAILER, fits};

/// How much larger than a fresh encoding the file may get, in percent. The promise is 25, and the
/// rest is room for values that another writer stored wider than the plist crate would.
const SLACK: usize = 20;

/// What is known of a file's objects. It holds none of their bytes.
#[derive(Default)]
pub struct Ledger {
    /// How many references lead to each object. An unused number has none.
    uses: Vec<u32>,
    unused: BTreeSet<Number>,
    holes: Holes,
    /// One object for each content, by its hash, to be shared by all that have that content.
    shared: HashMap<u64, u32>,
    /// An object that always stays. Every number needs a valid offset, so unused ones take its.
    anchor: Number,
    needed: Needed,
}

/// The least that a fresh encoding would hold.
#[derive(Default)]
struct Needed {
    objects: isize,
    references: isize,
    other_bytes: isize,
}

pub struct Heap {
    ledger: Ledger,
    body: Vec<u8>,
    table: Vec<u8>,
    offset_size: usize,
    ref_size: usize,
    pub top: Number,
}

impl Heap {
    /// Takes up a file whose ledger is known.
    pub fn resume(bytes: &[u8], ledger: Ledger) -> Option<Self> {
        let (Objects { body, table, offset_size, ref_size }, top) = Objects::strictly_of(bytes)?;
        let mut own = Vec::with_capacity(bytes.len() + (16 << 10));
        own.extend_from_slice(body);
        Some(Self { ledger, body: own, table: table.into(), offset_size, ref_size, top })
    }

    /// Takes up any file, and wipes what its top does not lead to. `anchor` must be among the rest.
    pub fn survey(bytes: &[u8], anchor: Number) -> Option<Self> {
        let mut heap = Self::resume(bytes, Ledger { anchor, ..Ledger::default() })?;
        let (objects, top) = Objects::strictly_of(bytes)?;
        heap.ledger.uses = vec![0; objects.count()];
        let (mut stack, mut extents) = (vec![top, anchor], Vec::with_capacity(objects.count()));
        while let Some(number) = stack.pop() {
            if heap.retain(number)? == 1 {
                let object = objects.get(number)?;
                extents.push((object.offset, objects.bytes(number)?.len()));
                stack.extend(objects.references(&object));
                heap.enter(number)?;
            }
        }
        extents.sort_unstable();
        let mut end = MAGIC.len();
        for (offset, size) in extents.into_iter().chain([(objects.body.len(), 0)]) {
            // Objects that overlap could not be freed one by one.
            heap.wipe(end, offset.checked_sub(end)?)?;
            end = offset + size;
        }
        for number in 0..objects.count() {
            if heap.uses(number) == 0 {
                heap.retire(number)?;
            }
        }
        Some(heap)
    }

    pub fn objects(&self) -> Objects<'_> {
        Objects {
            body: &self.body,
            table: &self.table,
            offset_size: self.offset_size,
            ref_size: self.ref_size,
        }
    }

    pub fn uses(&self, number: Number) -> u32 {
        self.ledger.uses.get(number).copied().unwrap_or(0)
    }

    /// Counts one more reference, and gives the count.
    pub fn retain(&mut self, number: Number) -> Option<u32> {
        let uses = self.ledger.uses.get_mut(number)?;
        *uses = uses.checked_add(1)?;
        Some(*uses)
    }

    /// Drops these references, and frees all that only they led to.
    pub fn release(&mut self, mut numbers: Vec<Number>) -> Option<()> {
        while let Some(number) = numbers.pop() {
            let uses = self.ledger.uses.get_mut(number)?;
            *uses = uses.checked_sub(1)?;
            if *uses == 0 {
                numbers.extend(self.empty(number)?);
                self.retire(number)?;
            }
        }
        Some(())
    }

    /// A reference to an object with these bytes. It takes over the `references` that are in them.
    pub fn share(&mut self, bytes: &[u8], references: Vec<Number>) -> Option<Number> {
        let known = self.ledger.shared.get(&xxh3_64(bytes)).map(|&number| number as Number);
        let number = match known.filter(|&number| self.objects().bytes(number) == Some(bytes)) {
            Some(number) => self.release(references).map(|()| number)?,
            None => {
                let number = self.reserve()?;
                self.fill(number, bytes).map(|()| number)?
            }
        };
        self.retain(number).map(|_| number)
    }

    /// Keeps a container from being shared, so that it can be changed under its number.
    pub fn unshare(&mut self, number: Number) -> Option<bool> {
        let hash = xxh3_64(self.objects().bytes(number)?);
        let is_shared = self.ledger.shared.get(&hash) == Some(&(number as u32));
        Some(is_shared && self.ledger.shared.remove(&hash).is_some())
    }

    /// A number for an object that is yet to be filled.
    pub fn reserve(&mut self) -> Option<Number> {
        self.ledger.unused.pop_first().or_else(|| {
            self.ledger.uses.push(0);
            self.table.resize(self.table.len() + self.offset_size, 0);
            fits(self.ledger.uses.len(), self.ref_size).then(|| self.ledger.uses.len() - 1)
        })
    }

    pub fn fill(&mut self, number: Number, bytes: &[u8]) -> Option<()> {
        let offset = self.ledger.holes.take(bytes.len()).unwrap_or_else(|| {
            let start =
                self.ledger.holes.take_ending_at(self.body.len()).unwrap_or(self.body.len());
            self.body.resize(start + bytes.len(), 0);
            start
        });
        let room = self.body.get_mut(offset..offset + bytes.len())?;
        room.iter().all(|&byte| byte == 0).then(|| room.copy_from_slice(bytes))?;
        self.point(number, offset)?;
        self.enter(number)
    }

    /// Frees the room of an object but not its number, and hands over the references that it held.
    pub fn empty(&mut self, number: Number) -> Option<Vec<Number>> {
        let was_shared = self.unshare(number)?;
        self.account(number, was_shared, -1)?;
        let (objects, object) = (self.objects(), self.objects().get(number)?);
        let references = objects.references(&object).collect();
        self.wipe(object.offset, objects.bytes(number)?.len()).map(|()| references)
    }

    /// The bytes of a container of `length` items or entries.
    pub fn container(&self, kind: u8, length: usize, references: &[Number]) -> Vec<u8> {
        let mut bytes = vec![kind << 4 | length.min(0xf) as u8];
        if length >= 0xf {
            bytes.push(0x10 | width(length).ilog2() as u8);
            bytes.extend(last_bytes(length, width(length)));
        }
        bytes.extend(references.iter().flat_map(|&number| last_bytes(number, self.ref_size)));
        bytes
    }

    /// The file, unless it has grown too loose.
    pub fn finish(mut self) -> Option<(Vec<u8>, Ledger)> {
        let end = self.ledger.holes.take_ending_at(self.body.len()).unwrap_or(self.body.len());
        let mut bytes = self.body;
        bytes.truncate(end);
        bytes.extend_from_slice(&self.table);
        bytes.extend([0, 0, 0, 0, 0, 0, self.offset_size as u8, self.ref_size as u8]);
        bytes.extend(
            [self.ledger.uses.len(), self.top, end].into_iter().flat_map(|n| last_bytes(n, 8)),
        );
        (bytes.len() * 100 <= self.ledger.needed.file_size() * (100 + SLACK))
            .then_some((bytes, self.ledger))
    }

    fn enter(&mut self, number: Number) -> Option<()> {
        let hash = xxh3_64(self.objects().bytes(number)?);
        let is_shared = *self.ledger.shared.entry(hash).or_insert(number as u32) == number as u32;
        self.account(number, is_shared, 1)
    }

    /// A fresh encoding has each container, but no twin of any other value.
    fn account(&mut self, number: Number, is_shared: bool, sign: isize) -> Option<()> {
        let object = self.objects().get(number)?;
        if is_shared || object.is_container() {
            let references = object.reference_count();
            let other_bytes = self.objects().bytes(number)?.len() - references * self.ref_size;
            let needed = &mut self.ledger.needed;
            needed.objects += sign;
            needed.references += sign * references as isize;
            needed.other_bytes += sign * other_bytes as isize;
        }
        Some(())
    }

    fn wipe(&mut self, offset: usize, size: usize) -> Option<()> {
        if size > 0 {
            self.body.get_mut(offset..offset + size)?.fill(0);
            self.ledger.holes.add(offset, size);
        }
        Some(())
    }

    fn retire(&mut self, number: Number) -> Option<()> {
        self.ledger.unused.insert(number);
        self.point(number, self.objects().get(self.ledger.anchor)?.offset)
    }

    fn point(&mut self, number: Number, offset: usize) -> Option<()> {
        let size = self.offset_size;
        let entry = self.table.chunks_exact_mut(size).nth(number).filter(|_| fits(offset, size))?;
        entry.iter_mut().zip(last_bytes(offset, size)).for_each(|(place, byte)| *place = byte);
        Some(())
    }
}

impl Needed {
    fn file_size(&self) -> usize {
        let [objects, references, other_bytes] =
            [self.objects, self.references, self.other_bytes].map(|n| n.max(0) as usize);
        let body = MAGIC.len() + other_bytes + references * width(objects);
        body + objects * width(body) + TRAILER
    }
}

/// The bytes that a number takes: 1, 2, 4 or 8.
fn width(number: usize) -> usize {
    [1, 2, 4].into_iter().find(|&bytes| fits(number, bytes)).unwrap_or(8)
}

fn last_bytes(number: usize, count: usize) -> impl Iterator<Item = u8> {
    (number as u64).to_be_bytes().into_iter().skip(8 - count)
}
