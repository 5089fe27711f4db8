//! `suggestions`: connections that the text implies and the map lacks.

use std::cell::LazyCell;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::Scope;
use super::table::row;
use crate::document::text::{excerpt, fold, is_wide, is_word_char};
use crate::document::{Document, Ends, Node, NodeId};

const MIN_CHARS: usize = 8;
const MIN_WIDE_CHARS: usize = 4;

/// The nodes with each form of a title that a reference may have.
struct Titles<'a> {
    exact: HashMap<&'a str, Vec<NodeId>>,
    loose: HashMap<String, Vec<NodeId>>,
}

fn without_punctuation(text: &str) -> String {
    fold(text).chars().filter(|c| c.is_alphanumeric()).collect()
}

impl<'a> Titles<'a> {
    fn new(document: &'a Document) -> Self {
        let mut titles = Self { exact: HashMap::new(), loose: HashMap::new() };
        for (_, node) in document.walk(None) {
            titles.exact.entry(node.title().trim()).or_default().push(node.id);
            titles.loose.entry(without_punctuation(node.title())).or_default().push(node.id);
        }
        titles.loose.remove("");
        titles
    }

    /// The one node other than `from` that `[[name]]` stands for, and how well it fits.
    fn referred_to(&self, name: &str, from: NodeId) -> Option<(NodeId, &'static str)> {
        let only = |ids: &Vec<NodeId>| {
            let mut others = ids.iter().copied().filter(|&id| id != from);
            others.next().filter(|_| others.next().is_none())
        };
        match self.exact.get(name.trim()) {
            Some(ids) => Some((only(ids)?, "reference")),
            None => Some((only(self.loose.get(&without_punctuation(name))?)?, "near miss")),
        }
    }
}

/// Folded titles that are unique and long enough to be meant when they occur.
///
/// They are in the map's order, so that the search walks its automaton in order too.
fn distinctive_titles(document: &Document) -> Vec<(String, NodeId)> {
    let is_long = |title: &str| {
        let is_cjk = title.chars().any(|c| is_wide(c) && c.is_alphabetic());
        title.chars().count() >= if is_cjk { MIN_WIDE_CHARS } else { MIN_CHARS }
    };
    let folded = document.walk(None).map(|(_, node)| (fold(node.title().trim()), node.id));
    let mut titles: Vec<_> = folded.filter(|(title, _)| is_long(title)).collect();
    let mut seen = HashSet::with_capacity(titles.len());
    let repeats = titles.iter().map(|(title, _)| title).filter(|&title| !seen.insert(title));
    let repeats: HashSet<String> = repeats.cloned().collect();
    titles.retain(|(title, _)| !repeats.contains(title));
    titles
}

fn references(line: &str) -> impl Iterator<Item = &str> {
    line.split("[[")
        .skip(1)
        .filter_map(|rest| rest.split_once("]]")?.0.split('|').next())
        .filter(|name| !name.trim().is_empty())
}

fn lines(node: &Node) -> impl Iterator<Item = &str> {
    node.title().lines().chain(node.note().lines())
}

/// One row a proposal: path, the target's path, kind, evidence.
pub fn render(scope: &mut Scope<'_>) -> String {
    let (document, branch) = (scope.document, scope.branch);
    let titles = LazyCell::new(|| Titles::new(document));
    let mut proposed = HashSet::new();
    let mut out = String::new();
    let mut propose = |start: NodeId, end: NodeId, kind: &str, evidence: &str| {
        let is_connected = [Ends { start, end }, Ends { start: end, end: start }]
            .iter()
            .any(|&ends| document.connection(ends).is_some());
        if start != end && !is_connected && proposed.insert((start, end)) {
            out += &row(&[&scope.path(start), &scope.path(end), kind, &excerpt(evidence, 160)]);
        }
    };
    for (_, node) in document.walk(branch) {
        for name in lines(node).flat_map(references) {
            if let Some((end, kind)) = titles.referred_to(name, node.id) {
                propose(node.id, end, kind, &format!("[[{name}]]"));
            }
        }
    }
    let distinctive = distinctive_titles(document);
    let patterns = distinctive.iter().map(|(title, _)| title);
    // It is used once, so the kind that is quickest to build is the best.
    // Building fails only past billions of bytes, which the limit on a plist rules out.
    let Ok(finder) =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(patterns)
    else {
        return out;
    };
    for (_, node) in document.walk(branch) {
        for line in lines(node) {
            let folded = fold(line);
            for hit in finder.find_overlapping_iter(&folded) {
                let (title, end) = &distinctive[hit.pattern().as_usize()];
                let joins = |inside: Option<char>, outside: Option<char>| {
                    inside.zip(outside).is_some_and(|(a, b)| is_word_char(a) && is_word_char(b))
                };
                let is_whole =
                    !joins(title.chars().next(), folded[..hit.start()].chars().next_back())
                        && !joins(title.chars().next_back(), folded[hit.end()..].chars().next());
                // The tree already says that a parent and its child belong together.
                let is_family = node.parent == Some(*end)
                    || document.get(*end).is_some_and(|other| other.parent == Some(node.id));
                if is_whole && !is_family {
                    propose(
                        node.id,
                        *end,
                        "mention",
                        &line[line.floor_char_boundary(hit.start().saturating_sub(50))..],
                    );
                }
            }
        }
    }
    out
}
