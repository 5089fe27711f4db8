//! Writing the text of a map, with each branch that an edit has not touched copied from the last text.

use foldhash::{HashMap, HashSet};

use super::encoding;
use crate::document::{Document, Node, NodeId, Result};

/// Where the text of a branch is. It counts from that of its parent, or from the start of the file.
#[derive(Clone, Copy)]
struct Span {
    offset: usize,
    length: usize,
}

/// What is remembered of the text that was last written.
struct Written {
    document: Document,
    digest: u64,
    spans: HashMap<NodeId, Span>,
}

/// The text that an edit started from.
struct Last<'a> {
    document: &'a Document,
    text: &'a str,
    /// The nodes that were touched since, and those above them.
    stale: HashSet<NodeId>,
}

#[derive(Default)]
pub struct Writing<'a> {
    last: Option<Last<'a>>,
    spans: HashMap<NodeId, Span>,
    new_spans: Vec<(NodeId, Span)>,
    /// Where the branch starts that is being written.
    start: usize,
}

fn digest(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// The bytes of the text that `write` gives. `old` is the version that it is an edit of, with its bytes.
pub fn encode(
    document: &Document,
    old: Option<(&Document, &[u8])>,
    write: impl FnOnce(&mut String, &mut Writing<'_>) -> Result<()>,
) -> Result<Vec<u8>> {
    if let Some(bytes) = encoding::kept_bytes(&document.envelope) {
        return Ok(bytes);
    }
    let old = old.filter(|_| encoding::is_plain_utf8(&document.envelope));
    let mut writing = old.and_then(|old| Writing::after(document, old)).unwrap_or_default();
    let mut text = String::with_capacity(old.map_or(0, |(_, bytes)| bytes.len() + 4096));
    write(&mut text, &mut writing)?;
    if old.is_some() {
        let Writing { mut spans, new_spans, .. } = writing;
        spans.extend(new_spans);
        let digest = digest(text.as_bytes());
        document.remember(Written { document: document.without_memo(), digest, spans });
    }
    encoding::encode(&document.envelope, text)
}

impl<'a> Writing<'a> {
    fn after(document: &Document, (old, bytes): (&'a Document, &'a [u8])) -> Option<Self> {
        let Written { mut spans, .. } = document.recall().filter(|written: &Written| {
            old.touched_since(&written.document).next().is_none() && written.digest == digest(bytes)
        })?;
        let mut stale = HashSet::default();
        for touch in document.touched_since(old) {
            document.lineage(touch.id).find(|node| !stale.insert(node.id));
        }
        if spans.len() > 2 * document.node_count() {
            spans.retain(|id, _| old.get(*id).is_some());
        }
        let last = Last { document: old, text: str::from_utf8(bytes).ok()?, stale };
        Some(Self { last: Some(last), spans, ..Self::default() })
    }

    fn unchanged(&self, node: &Node) -> Option<&'a str> {
        // What a main node holds may depend on the other main nodes.
        let last = self
            .last
            .as_ref()
            .filter(|last| node.parent.is_some() && !last.stale.contains(&node.id))?;
        let offsets =
            last.document.lineage(node.id).map(|own| Some(self.spans.get(&own.id)?.offset));
        let start: usize = offsets.sum::<Option<_>>()?;
        last.text.get(start..start + self.spans.get(&node.id)?.length)
    }

    /// Adds the text of a branch, which `write` gives if it is needed.
    pub fn branch(
        &mut self,
        out: &mut String,
        node: &Node,
        write: impl FnOnce(&mut String, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let start = out.len();
        match self.unchanged(node) {
            Some(text) => out.push_str(text),
            None => {
                let outer = std::mem::replace(&mut self.start, start);
                write(out, self)?;
                self.start = outer;
            }
        }
        let offset = if node.parent.is_some() { start - self.start } else { start };
        self.new_spans.push((node.id, Span { offset, length: out.len() - start }));
        Ok(())
    }
}
