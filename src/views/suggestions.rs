//! `suggestions`: connections that the text implies and the map lacks.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::Scope;
use super::table::row;
use crate::document::text::{excerpt, fold, is_wide, is_word_char};
use crate::document::{Document, Ends, Node, NodeId};

const MIN_CHARS: usize = 8;
const MIN_WIDE_CHARS: usize = 4;

/// The nodes with each form of a title.
struct Titles<'a> {
    exact: HashMap<&'a str, Vec<NodeId>>,
    loose: HashMap<String, Vec<NodeId>>,
    /// Folded titles that are unique and long enough to be meant when they occur.
    distinctive: Vec<(String, NodeId)>,
}

fn without_punctuation(text: &str) -> String {
    fold(text).chars().filter(|c| c.is_alphanumeric()).collect()
}

impl<'a> Titles<'a> {
    fn new(document: &'a Document) -> Self {
        let mut titles =
            Self { exact: HashMap::new(), loose: HashMap::new(), distinctive: Vec::new() };
        let mut folded = HashMap::<String, Vec<NodeId>>::new();
        for (_, node) in document.walk(None) {
            titles.exact.entry(node.title().trim()).or_default().push(node.id);
            titles.loose.entry(without_punctuation(node.title())).or_default().push(node.id);
            folded.entry(fold(node.title().trim())).or_default().push(node.id);
        }
        titles.loose.remove("");
        let is_long = |title: &str| {
            let is_cjk = title.chars().any(|c| is_wide(c) && c.is_alphabetic());
            title.chars().count() >= if is_cjk { MIN_WIDE_CHARS } else { MIN_CHARS }
        };
        let unique = folded.into_iter().filter(|(title, ids)| ids.len() == 1 && is_long(title));
        titles.distinctive = unique.map(|(title, ids)| (title, ids[0])).collect();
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
    let titles = Titles::new(document);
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
    let patterns = titles.distinctive.iter().map(|(title, _)| title);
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
                let (title, end) = &titles.distinctive[hit.pattern().as_usize()];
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
