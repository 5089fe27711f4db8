//! The records, calls and replies of ONC RPC (RFC 5531).

use std::io::{self, Read};

use nfs3_types::rpc::{accept_stat, fragment_header};
use nfs3_types::xdr_codec::{Pack, Unpack};

use crate::vfs::MAX_WRITE;

/// The largest write, with room for its headers.
const MAX_RECORD: usize = MAX_WRITE + 4096;
/// Empty fragments would never reach that limit.
const MAX_FRAGMENTS: usize = 4096;
const VERSION: u32 = 2;
const CALL: u32 = 0;
const REPLY: u32 = 1;
const MAX_CREDENTIALS: usize = 400;

/// The bytes of a call do not spell its arguments.
#[derive(Debug)]
pub struct Garbage;

/// What is left of a call.
#[derive(Clone)]
pub struct Arguments<'a>(pub &'a [u8]);

pub struct Call<'a> {
    pub xid: u32,
    rpc_version: u32,
    pub program: u32,
    pub version: u32,
    pub procedure: u32,
    pub arguments: Arguments<'a>,
}

/// What becomes of a call.
pub enum Outcome {
    Done(Vec<u8>),
    Refused(accept_stat),
    /// The program is served only in this version.
    WrongVersion(u32),
}

/// Reads one record. Its stated length is not trusted with memory until its bytes have come.
pub fn read_record(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut record = Vec::new();
    for _ in 0..MAX_FRAGMENTS {
        let mut header = [0; 4];
        source.read_exact(&mut header)?;
        let header = fragment_header::from(header);
        let length = header.fragment_length() as usize;
        if record.len() + length > MAX_RECORD {
            break;
        }
        if source.take(length as u64).read_to_end(&mut record)? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if header.eof() {
            return Ok(record);
        }
    }
    Err(io::Error::new(io::ErrorKind::InvalidData, format!("a call is past {MAX_RECORD} bytes")))
}

pub fn packed(value: &impl Pack) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(value.packed_size());
    // A vector takes any write, and nothing here is too long for XDR.
    drop(value.pack(&mut bytes));
    bytes
}

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

impl<'a> Arguments<'a> {
    /// A value of a type that has no length in it.
    pub fn fixed<T: Unpack>(&mut self) -> Result<T, Garbage> {
        T::unpack(&mut self.0).map(|(value, _)| value).map_err(|_| Garbage)
    }

    /// Counted bytes. The crate's own reader would allocate whatever the count says.
    pub fn bytes(&mut self) -> Result<&'a [u8], Garbage> {
        let length = self.fixed::<u32>()? as usize;
        let (padded, rest) = self.0.split_at_checked(length.next_multiple_of(4)).ok_or(Garbage)?;
        self.0 = rest;
        Ok(&padded[..length])
    }
}

impl<'a> Call<'a> {
    pub fn parse(record: &'a [u8]) -> Result<Self, Garbage> {
        let mut arguments = Arguments(record);
        let mut header = [0; 6];
        for word in &mut header {
            *word = arguments.fixed()?;
        }
        let [xid, CALL, rpc_version, program, version, procedure] = header else {
            return Err(Garbage);
        };
        // The credentials and the verifier. The socket has said who calls.
        for _ in 0..2 {
            arguments.fixed::<u32>()?;
            if arguments.bytes()?.len() > MAX_CREDENTIALS {
                return Err(Garbage);
            }
        }
        Ok(Self { xid, rpc_version, program, version, procedure, arguments })
    }

    /// The whole record of the reply.
    pub fn reply(&self, run: impl FnOnce() -> Outcome) -> Vec<u8> {
        const DENIED_FOR_ITS_VERSION: [u32; 4] = [1, 0, VERSION, VERSION];
        // Accepted, with an empty verifier.
        let accepted = |status: accept_stat| words(&[0, 0, 0, status as u32]);
        let parts = match (self.rpc_version == VERSION).then(run) {
            None => [words(&DENIED_FOR_ITS_VERSION), Vec::new()],
            Some(Outcome::Done(results)) => [accepted(accept_stat::SUCCESS), results],
            Some(Outcome::Refused(status)) => [accepted(status), Vec::new()],
            Some(Outcome::WrongVersion(only)) => {
                [accepted(accept_stat::PROG_MISMATCH), words(&[only, only])]
            }
        };
        let length = (8 + parts[0].len() + parts[1].len()) as u32;
        let start = words(&[fragment_header::EOF_FLAG | length, self.xid, REPLY]);
        [&start[..], &parts[0], &parts[1]].concat()
    }
}
