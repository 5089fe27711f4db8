//! The numbered objects of a binary plist, each read by itself.

pub const MAGIC: &[u8] = b"bplist00";
pub const TRAILER: usize = 32;
pub const ARRAY: u8 = 0xa;
pub const DICTIONARY: u8 = 0xd;

/// An object's place in the table of offsets, by which containers refer to it.
pub type Number = usize;

#[derive(Clone, Copy)]
pub struct Objects<'a> {
    /// All that comes before the table.
    pub body: &'a [u8],
    pub table: &'a [u8],
    pub offset_size: usize,
    pub ref_size: usize,
}

pub struct Object<'a> {
    pub kind: u8,
    /// As its header states it.
    pub length: usize,
    pub offset: usize,
    /// The bytes from its content on, to the end of the body.
    pub content: &'a [u8],
}

pub fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

impl<'a> Objects<'a> {
    /// With the number of the top object. Objects are looked for in all of `bytes`, as readers do.
    pub fn of(bytes: &'a [u8]) -> Option<(Self, Number)> {
        let trailer = bytes.strip_prefix(MAGIC)?.last_chunk::<TRAILER>()?;
        let (offset_size, ref_size) =
            (usize::from(trailer[6]).max(1), usize::from(trailer[7]).max(1));
        let size = big_endian(&trailer[8..16]).checked_mul(offset_size)?;
        let table = bytes.get(big_endian(&trailer[24..])..)?.get(..size)?;
        Some((Self { body: bytes, table, offset_size, ref_size }, big_endian(&trailer[16..24])))
    }

    /// The same for a file whose trailer is as Apple's reader wants it.
    pub fn strictly_of(bytes: &'a [u8]) -> Option<(Self, Number)> {
        let (objects, top) = Self::of(bytes)?;
        let table_offset = big_endian(bytes.last_chunk::<8>()?);
        let is_sound = table_offset + objects.table.len() + TRAILER == bytes.len()
            && objects.offset_size.max(objects.ref_size) <= 4
            && fits(objects.count(), objects.ref_size)
            && fits(table_offset, objects.offset_size)
            && top < objects.count();
        is_sound.then_some((Self { body: &bytes[..table_offset], ..objects }, top))
    }

    pub fn count(&self) -> usize {
        self.table.len() / self.offset_size
    }

    pub fn get(&self, number: Number) -> Option<Object<'a>> {
        let offset = big_endian(self.table.chunks_exact(self.offset_size).nth(number)?);
        let (&marker, rest) = self.body.get(offset..)?.split_first()?;
        let (kind, length) = (marker >> 4, usize::from(marker & 0xf));
        if length != 0xf {
            return Some(Object { kind, length, offset, content: rest });
        }
        let (&size, rest) = rest.split_first()?;
        let (length, content) = rest.split_at_checked(1 << (size & 3))?;
        Some(Object { kind, length: big_endian(length), offset, content })
    }

    /// All the bytes of an object, unless it is cut short or of a type that maps do not have.
    pub fn bytes(&self, number: Number) -> Option<&'a [u8]> {
        let object = self.get(number)?;
        let size = match object.kind {
            0 => 0,
            1..=3 if object.length <= 4 => 1 << object.length,
            4 | 5 => object.length,
            6 => object.length.checked_mul(2)?,
            8 if object.length < 8 => object.length + 1,
            ARRAY | DICTIONARY => object.reference_count().checked_mul(self.ref_size)?,
            _ => return None,
        };
        self.body.get(object.offset..(self.body.len() - object.content.len()).checked_add(size)?)
    }

    /// The items of an array, or the keys and then the values of a dictionary.
    pub fn references(
        &self,
        object: &Object<'a>,
    ) -> impl Iterator<Item = Number> + Clone + use<'a> {
        object.content.chunks_exact(self.ref_size).take(object.reference_count()).map(big_endian)
    }

    /// The value in a dictionary for a short key in ASCII.
    pub fn value(&self, dictionary: Number, key: &str) -> Option<Number> {
        let object = self.get(dictionary).filter(|object| object.kind == DICTIONARY)?;
        let is_key = |number| {
            self.get(number).is_some_and(|text| {
                text.kind == 5 && text.content.get(..text.length) == Some(key.as_bytes())
            })
        };
        let index = self.references(&object).take(object.length).position(is_key)?;
        self.references(&object).nth(object.length + index)
    }

    pub fn items(&self, array: Number) -> Option<Vec<Number>> {
        self.get(array)
            .filter(|object| object.kind == ARRAY)
            .map(|array| self.references(&array).collect())
    }
}

impl Object<'_> {
    pub fn is_container(&self) -> bool {
        matches!(self.kind, ARRAY | DICTIONARY)
    }

    pub fn reference_count(&self) -> usize {
        match self.kind {
            ARRAY => self.length,
            DICTIONARY => self.length.saturating_mul(2),
            _ => 0,
        }
    }
}

/// Whether a number can be written in so many bytes.
pub fn fits(number: usize, bytes: usize) -> bool {
    bytes >= 8 || (number as u64) >> (8 * bytes) == 0
}
