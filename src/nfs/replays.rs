//! The replies to recent changes. A client that repeats a call gets its reply again, and nothing runs twice.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use super::rpc::Call;

/// More than a client ever has under way.
const KEPT: usize = 4096;

/// A call is the same if its transaction, its procedure and a hash of its arguments are.
type Key = (u32, u32, u128);

#[derive(Default)]
pub struct Replays(Mutex<Table>);

#[derive(Default)]
struct Table {
    replies: HashMap<Key, Arc<OnceLock<Vec<u8>>>>,
    /// Oldest first.
    order: VecDeque<Key>,
}

impl Replays {
    /// The reply that `run` gave, or gives now. A call that is repeated while it runs waits for that.
    pub fn once(&self, call: &Call<'_>, run: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
        let key = key(call);
        let mut table = self.0.lock();
        if !table.replies.contains_key(&key) {
            table.order.push_back(key);
        }
        let reply = table.replies.entry(key).or_default().clone();
        if table.order.len() > KEPT {
            table.order.pop_front().map(|oldest| table.replies.remove(&oldest));
        }
        drop(table);
        reply.get_or_init(run).clone()
    }

    pub fn has(&self, call: &Call<'_>) -> bool {
        self.0.lock().replies.contains_key(&key(call))
    }
}

fn key(call: &Call<'_>) -> Key {
    (call.xid, call.procedure, xxh3_128(call.arguments.0))
}
