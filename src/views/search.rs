//! `search/WORDS`: the nodes whose title, note, URLs, tags or further things hold all of the words.

use std::collections::{HashMap, HashSet};

use super::table::row;
use super::{Scope, safe_name};
use crate::document::text::{excerpt, fold_accents};
use crate::document::{Document, Node, NodeId, Parent};

const SNIPPET_BYTES: usize = 160;
const LEAD_CHARS: usize = 30;

pub struct Query {
    /// Words and phrases, folded, the longest first.
    terms: Vec<String>,
    typed: String,
}

/// The folded text of a map in one string, so that a search is one scan for a word. The new text of
/// a node that is edited goes at the end, and its old text is passed over.
struct Index {
    /// The version that it is up to date with.
    document: Document,
    text: String,
    /// The node of each piece of the text, and where that ends.
    ends: Vec<(NodeId, usize)>,
    /// For each node that has been touched since the index was made, which piece is its own, if any.
    latest: HashMap<NodeId, Option<usize>>,
    /// How long the text was when the index was made.
    first_length: usize,
}

impl Query {
    pub fn new(name: &str) -> Self {
        Self::of(
            fold_accents(&safe_name::to_title(name)).split_whitespace().map(String::from).collect(),
        )
    }

    /// Words between double quotes must stand together.
    pub fn with_phrases(name: &str) -> Self {
        let folded = fold_accents(&safe_name::to_title(name));
        let terms = folded.split(['"', '“', '”']).enumerate().flat_map(|(index, stretch)| {
            let words: Vec<_> = stretch.split_whitespace().map(String::from).collect();
            if index % 2 == 1 && !words.is_empty() { vec![words.join(" ")] } else { words }
        });
        Self::of(terms.collect())
    }

    fn of(mut terms: Vec<String>) -> Self {
        let typed = terms.join(" ");
        terms.sort_by_key(|term| std::cmp::Reverse(term.len()));
        Self { terms, typed }
    }

    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    /// Its terms in their own order.
    pub fn as_typed(&self) -> &str {
        &self.typed
    }
}

/// All the text of a node but its title.
pub fn others(document: &Document, node: &Node) -> String {
    let tags: Vec<_> = document.tags_of(node).map(|tag| format!("#{}", tag.name())).collect();
    let more = document.more_to_show(node).into_iter().map(|more| more.text);
    let all =
        [node.note().into()].into_iter().chain(node.urls()).chain([tags.join(" ")]).chain(more);
    all.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

impl Index {
    fn new(document: &Document) -> Self {
        let (text, latest, first_length) = Default::default();
        let ends = Vec::with_capacity(document.node_count());
        let mut index =
            Self { document: document.without_memo(), text, ends, latest, first_length };
        document.walk(None).for_each(|(_, node)| index.add(document, node));
        Self { first_length: index.text.len(), ..index }
    }

    fn add(&mut self, document: &Document, node: &Node) {
        self.text.extend([
            &fold_accents(node.title()),
            "\n",
            &fold_accents(&others(document, node)),
            "\n",
        ]);
        self.ends.push((node.id, self.text.len()));
    }

    /// The index of another version, unless it is better made afresh.
    fn brought_up_to(mut self, document: &Document) -> Option<Self> {
        /// What a small map may gather before it counts as too much.
        const SLACK: usize = 64;
        let old = std::mem::replace(&mut self.document, document.without_memo());
        // A tag that gets another name changes its nodes without touching them.
        let names: HashMap<_, _> = old.tags().iter().map(|tag| (tag.id(), tag.name())).collect();
        if document
            .tags()
            .iter()
            .any(|tag| names.get(tag.id()).is_some_and(|name| *name != tag.name()))
        {
            return None;
        }
        for touch in document.touched_since(&old) {
            if self.latest.len() > SLACK + document.node_count() / 2
                || self.text.len() > SLACK * 1024 + 2 * self.first_length
            {
                return None;
            }
            self.latest.insert(touch.id, touch.new.map(|_| self.ends.len()));
            touch.new.into_iter().for_each(|node| self.add(document, node));
        }
        Some(self)
    }

    fn matches(&self, Query { terms: words, .. }: &Query) -> HashSet<NodeId> {
        let (mut found, mut from) = (HashSet::new(), 0);
        let Some((longest, others)) = words.split_first() else { return found };
        while let Some(at) = self.text[from..].find(longest) {
            let index = self.ends.partition_point(|&(_, end)| end <= from + at);
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous].1);
            let (id, end) = self.ends[index];
            let is_current = self.latest.get(&id).is_none_or(|own| *own == Some(index));
            found.extend(
                (is_current && others.iter().all(|word| self.text[start..end].contains(word)))
                    .then_some(id),
            );
            from = end;
        }
        found
    }
}

/// Those of the nodes that are in the branch, in document order. It visits only the way to them.
fn in_order<'a>(document: &'a Document, branch: Parent, ids: &HashSet<NodeId>) -> Vec<&'a Node> {
    let mut on_the_way = HashSet::new();
    for &id in ids {
        document.lineage(id).find(|node| !on_the_way.insert(node.id));
    }
    let (mut ahead, mut found) = (document.tops(branch), Vec::new());
    ahead.reverse();
    while let Some(id) = ahead.pop() {
        if let Some(node) = on_the_way.get(&id).and_then(|&id| document.get(id)) {
            found.extend(ids.contains(&id).then_some(node));
            ahead.extend(node.children().iter().rev());
        }
    }
    found
}

/// One row a node, in document order: path, ID, snippet.
pub fn render(scope: &mut Scope<'_>, query: &Query) -> String {
    let document = scope.document;
    let index = document.recall().and_then(|old: Index| old.brought_up_to(document));
    let index = index.unwrap_or_else(|| Index::new(document));
    let hits = in_order(document, scope.branch, &index.matches(query));
    document.remember(index);
    let line = |node: &Node| {
        let snippet = snippet(node.title(), &others(document, node), query);
        row(&[&scope.path(node.id), &document.short_id(node.id), &snippet])
    };
    hits.into_iter().map(line).collect()
}

/// The text around the first of the words that the title lacks, or else around the first in the title.
pub fn snippet(title: &str, others: &str, Query { terms, .. }: &Query) -> String {
    let folded_title = fold_accents(title);
    let word = terms
        .iter()
        .find(|term| !folded_title.contains(*term))
        .or(terms.first())
        .map_or("", String::as_str);
    let mut lines = title.lines().chain(others.lines());
    let Some((line, folded)) = lines.find_map(|line| {
        Some((line, fold_accents(line))).filter(|(_, folded)| folded.contains(word))
    }) else {
        return excerpt(title, SNIPPET_BYTES);
    };
    // Folding can change the number of characters, but not by enough to lose the word from view.
    let chars_before = folded.split(word).next().unwrap_or_default().chars().count();
    match line.char_indices().nth(chars_before.saturating_sub(LEAD_CHARS)) {
        Some((start, _)) if start > 0 && line.len() > SNIPPET_BYTES => {
            format!("…{}", excerpt(&line[start..], SNIPPET_BYTES))
        }
        _ => excerpt(line, SNIPPET_BYTES),
    }
}
