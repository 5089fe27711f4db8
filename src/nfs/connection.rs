//! One client's calls. Each is answered on the thread that read it, while another reads the next.

use std::collections::HashMap;
use std::io::{self, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

use parking_lot::Mutex;

use super::procedures::{Export, written_file};
use super::rpc::{Call, read_record};
use crate::transport::threads;

/// How many calls may be under way. Any of them may wait for a slow map.
const MAX_THREADS: usize = 256;
/// How many threads stay when there is nothing to do.
const SPARE_THREADS: usize = 3;

pub struct Connection {
    export: Arc<Export>,
    reader: Mutex<Reader>,
    writer: Mutex<UnixStream>,
    /// How many threads are free to read a call.
    free: AtomicUsize,
    clients: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
}

struct Reader {
    stream: BufReader<UnixStream>,
    /// For each file handle, what ends when the last write to it has been answered.
    last_writes: HashMap<Vec<u8>, Receiver<()>>,
}

/// A write's place among those to its file, which are made in the order in which they came.
#[derive(Default)]
struct Turn {
    earlier: Option<Receiver<()>>,
    /// Dropping it lets the next one go.
    _own: Option<Sender<()>>,
}

impl Reader {
    fn next(&mut self) -> io::Result<(Vec<u8>, Turn)> {
        let record = read_record(&mut self.stream)?;
        let call = Call::parse(&record)
            .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it sent what is no call"))?;
        let turn = written_file(&call).map(|file| {
            self.last_writes.retain(|_, last| last.try_recv() == Err(TryRecvError::Empty));
            let (own, ends) = channel();
            Turn { earlier: self.last_writes.insert(file.into(), ends), _own: Some(own) }
        });
        Ok((record, turn.unwrap_or_default()))
    }
}

impl Connection {
    pub fn new(
        stream: UnixStream,
        export: &Arc<Export>,
        clients: &Arc<AtomicUsize>,
        is_over: &Arc<AtomicBool>,
    ) -> io::Result<Arc<Self>> {
        let reader =
            Reader { stream: BufReader::new(stream.try_clone()?), last_writes: HashMap::new() };
        clients.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Self {
            export: export.clone(),
            reader: Mutex::new(reader),
            writer: Mutex::new(stream),
            free: AtomicUsize::new(0),
            clients: clients.clone(),
            is_over: is_over.clone(),
        }))
    }

    /// Answers calls until the client has gone, or enough other threads are free.
    pub fn serve(self: Arc<Self>) {
        while self.free.fetch_add(1, Ordering::AcqRel) < SPARE_THREADS {
            let Some((record, turn)) = self.next_call() else { return };
            // Each thread has one reference.
            if self.free.fetch_sub(1, Ordering::AcqRel) == 1
                && Arc::strong_count(&self) < MAX_THREADS
            {
                let connection = self.clone();
                threads::spawn("nfs", move || connection.serve());
            }
            turn.earlier.as_ref().map(Receiver::recv);
            let reply = self.export.answer(&record);
            drop(turn);
            // If the client has gone, the next read says so.
            drop(self.writer.lock().write_all(&reply));
        }
        self.free.fetch_sub(1, Ordering::AcqRel);
    }

    fn next_call(&self) -> Option<(Vec<u8>, Turn)> {
        let mut reader = self.reader.lock();
        let next = reader.next();
        if let Err(error) = &next
            && error.kind() == io::ErrorKind::InvalidData
        {
            log::warn!("dropped an NFS client, since {error}");
        }
        // What comes while the tree is put away would be acknowledged and not saved.
        let next = next.ok().filter(|_| !self.is_over.load(Ordering::Relaxed));
        if next.is_none() {
            drop(reader.stream.get_ref().shutdown(Shutdown::Read));
            // The other threads must not take what is left in the buffer for a call.
            drop(io::copy(&mut reader.stream, &mut io::sink()));
        }
        next
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.clients.fetch_sub(1, Ordering::Relaxed);
    }
}
