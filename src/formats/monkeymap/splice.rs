//! Writing a change that leaves all edges alone, by replacing only its own nodes in the old bytes.

use std::collections::BTreeMap;

use memchr::memmem;

use super::codec::STRAYS;
use super::edges::{BRANCH, BRANCH_LEAD};
use super::node::NOTE;
use crate::document::{Document, Node, Result};
use crate::formats::shared::{LEAD, SOURCE, encoding, pieces, slot, within_limit};

/// Each node is looked for in all of the manifest, so for more it is quicker to write that anew.
const FEW: usize = 8;

fn has_same_place(old: &Node, new: &Node) -> bool {
    let has_same = |key| slot(&old.slots, key) == slot(&new.slots, key);
    (old.stored_id(), old.children()) == (new.stored_id(), new.children())
        && [LEAD, BRANCH, BRANCH_LEAD].into_iter().all(has_same)
}

/// Nothing if the change is of another kind.
pub fn encode_after(
    document: &Document,
    (before, bytes): (&Document, &[u8]),
) -> Option<Result<Vec<u8>>> {
    let touches = document.touched_since(before).take(FEW + 1);
    let pairs: Vec<_> = touches.map(|touch| touch.old.zip(touch.new)).collect::<Option<_>>()?;
    let keeps_all_else = pairs.len() <= FEW
        && pairs.iter().all(|(old, new)| has_same_place(old, new))
        && document.children(None) == before.children(None)
        && document.connections_touched_since(before).is_empty()
        && document.envelope == before.envelope
        && encoding::is_plain_utf8(&document.envelope);
    let (manifest, lines) = keeps_all_else.then(|| pieces::halves(bytes))?;
    let (mut manifest, mut notes) = (manifest.to_vec(), BTreeMap::new());
    for (old, new) in pairs {
        let [from, to] = [old, new].map(|node| slot(&node.slots, SOURCE));
        if from != to {
            let found: Vec<_> = memmem::find_iter(&manifest, from).take(2).collect();
            let [start] = found[..] else { return None };
            manifest.splice(start..start + from.len(), to.bytes());
        }
        let name = format!("{}.md", new.stored_id());
        let stray = || document.envelope.dict(STRAYS)?.text(&name);
        let note = new.slots.text(NOTE).or_else(stray);
        notes.insert(name, note);
    }
    Some(match lines {
        Some(lines) => pieces::amend(manifest, lines, notes),
        None => within_limit(manifest),
    })
}
