//! `suggestions`: connections that the text implies and the map lacks.

use std::cell::LazyCell;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::Scope;
use super::table::row;
use crate::document::text::{excerpt, fold, is_wide, is_word_char};
use crate::document::{Document, Ends, Node, NodeId, Parent};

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

/// A node's title and note, folded and with a line break between them. In a large map, going from
/// node to node costs more than the search, so that is done once.
struct Texts<'a> {
    node: &'a Node,
    folded: String,
    /// The length of the title in that.
    title: usize,
    is_in_branch: bool,
}

impl<'a> Texts<'a> {
    fn of_all(document: &'a Document, branch: Parent) -> Vec<Self> {
        let mut top_depth = None;
        let of = |(depth, node): (usize, &'a Node)| {
            top_depth = top_depth.filter(|&top| top < depth);
            top_depth = top_depth.or((Some(node.id) == branch).then_some(depth));
            let mut folded = fold(node.title());
            let title = folded.len();
            folded.extend(["\n", &fold(node.note())]);
            Self { node, folded, title, is_in_branch: branch.is_none() || top_depth.is_some() }
        };
        document.walk(None).map(of).collect()
    }

    /// Each line, as it is and folded.
    fn lines(&self) -> impl Iterator<Item = (&'a str, &str)> {
        let (title, note) = (&self.folded[..self.title], &self.folded[self.title + 1..]);
        let title = self.node.title().lines().zip(title.lines());
        title.chain(self.node.note().lines().zip(note.lines()))
    }
}

fn words(folded: &str) -> impl Iterator<Item = &str> {
    folded.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

/// Folded titles that are unique and long enough to be meant when they occur. One with a word that
/// occurs nowhere else in the map is left out, which keeps the automaton small.
///
/// They are in the map's order, so that the search walks its automaton in order too.
fn distinctive_titles<'a>(texts: &'a [Texts<'_>]) -> Vec<(&'a str, NodeId)> {
    let mut recurs = HashMap::with_capacity(texts.len());
    for word in texts.iter().flat_map(|texts| words(&texts.folded)) {
        recurs.entry(word).and_modify(|again| *again = true).or_insert(false);
    }
    let may_recur = |title: &str| words(title).all(|word| recurs.get(word) == Some(&true));
    let is_long = |title: &str| {
        let is_cjk = title.chars().any(|c| is_wide(c) && c.is_alphabetic());
        title.chars().count() >= if is_cjk { MIN_WIDE_CHARS } else { MIN_CHARS }
    };
    let folded = texts.iter().map(|texts| (texts.folded[..texts.title].trim(), texts.node.id));
    let mut titles: Vec<_> =
        folded.filter(|(title, _)| is_long(title) && may_recur(title)).collect();
    let mut seen = HashSet::with_capacity(titles.len());
    let repeats = titles.iter().map(|&(title, _)| title).filter(|&title| !seen.insert(title));
    let repeats: HashSet<_> = repeats.collect();
    titles.retain(|(title, _)| !repeats.contains(title));
    titles
}

fn references(line: &str) -> impl Iterator<Item = &str> {
    line.split("[[")
        .skip(1)
        .filter_map(|rest| rest.split_once("]]")?.0.split('|').next())
        .filter(|name| !name.trim().is_empty())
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
    let all = Texts::of_all(document, branch);
    let in_branch = || all.iter().filter(|texts| texts.is_in_branch);
    for texts @ Texts { node, .. } in in_branch().filter(|texts| texts.folded.contains("[[")) {
        for name in texts.lines().flat_map(|(line, _)| references(line)) {
            if let Some((end, kind)) = titles.referred_to(name, node.id) {
                propose(node.id, end, kind, &format!("[[{name}]]"));
            }
        }
    }
    let distinctive = distinctive_titles(&all);
    let patterns = distinctive.iter().map(|(title, _)| title);
    // It is used once, so the kind that is quickest to build is the best.
    // Building fails only past billions of bytes, which the limit on a main file rules out.
    let Ok(finder) =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(patterns)
    else {
        return out;
    };
    for texts @ Texts { node, .. } in in_branch().filter(|texts| finder.is_match(&texts.folded)) {
        for (line, folded) in texts.lines() {
            for hit in finder.find_overlapping_iter(folded) {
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
