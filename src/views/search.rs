//! `search/WORDS`: the nodes whose title, note or tags hold all of the words.

use super::table::row;
use super::{Scope, safe_name};
use crate::document::text::{excerpt, fold};
use crate::document::{Document, Node, NodeId};

const SNIPPET_BYTES: usize = 160;
const LEAD_CHARS: usize = 30;

pub struct Query(Vec<String>);

/// The folded text of a map in one string, so that a search is one scan for a word.
pub struct Index {
    text: String,
    /// Each node, in document order, and where its text ends.
    ends: Vec<(NodeId, usize)>,
}

impl Query {
    pub fn new(name: &str) -> Self {
        let mut words: Vec<_> =
            fold(&safe_name::to_title(name)).split_whitespace().map(String::from).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        Self(words)
    }
}

impl Index {
    pub fn new(document: &Document) -> Self {
        let mut index =
            Self { text: String::new(), ends: Vec::with_capacity(document.node_count()) };
        for (_, node) in document.walk(None) {
            let tags = document.tags_of(node).map(|tag| format!("#{}", tag.name()));
            for part in [fold(node.title()), fold(node.note())]
                .into_iter()
                .chain(tags.map(|tag| fold(&tag)))
            {
                index.text.extend([&part, "\n"]);
            }
            index.ends.push((node.id, index.text.len()));
        }
        index
    }

    fn matches(&self, Query(words): &Query) -> Vec<NodeId> {
        let Some((longest, others)) = words.split_first() else { return Vec::new() };
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(at) = self.text[from..].find(longest) {
            let index = self.ends.partition_point(|&(_, end)| end <= from + at);
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous].1);
            let (id, end) = self.ends[index];
            found.extend(
                others.iter().all(|word| self.text[start..end].contains(word)).then_some(id),
            );
            from = end;
        }
        found
    }
}

/// One row a node: path, ID, snippet.
pub fn render(scope: &mut Scope<'_>, index: &Index, query: &Query) -> String {
    let (document, branch) = (scope.document, scope.branch);
    let hits = index.matches(query).into_iter().filter(|&id| document.is_within(id, branch));
    hits.filter_map(|id| document.get(id))
        .map(|node| {
            row(&[
                &scope.path(node.id),
                &document.short_id(node.id),
                &snippet(document, node, query),
            ])
        })
        .collect()
}

/// The text around the first of the words that the title lacks, or else around the first in the title.
fn snippet(document: &Document, node: &Node, Query(words): &Query) -> String {
    let title = fold(node.title());
    let word = words
        .iter()
        .find(|word| !title.contains(*word))
        .or(words.first())
        .map_or("", String::as_str);
    let tags = document
        .tag_names(node)
        .iter()
        .map(|name| format!("#{name}"))
        .collect::<Vec<_>>()
        .join(" ");
    let mut lines = node.title().lines().chain(node.note().lines()).chain([tags.as_str()]);
    let Some((line, folded)) =
        lines.find_map(|line| Some((line, fold(line))).filter(|(_, folded)| folded.contains(word)))
    else {
        return excerpt(node.title(), SNIPPET_BYTES);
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
