//! `best/WORDS`: the hits that are most likely meant, the best first, in a small, fixed size.

use serde::Serialize;

use super::Scope;
use super::canvas::Id;
use super::extract::{self, Folded};
use super::overview::BUDGET;
use super::search::Query;
use super::table::{count, row};
use crate::document::text::fold_accents;

/// More hits than fit.
pub const MOST: usize = 200;

/// The greater is the better. Its fields count in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    is_a_map: bool,
    /// How many of the terms the title has.
    in_title: usize,
    /// How many of the terms are whole words, and no parts of others.
    whole: usize,
    has_them_in_order: bool,
    /// How many the node has itself, and not just the name of its map.
    own: usize,
    shortness_of_title: std::cmp::Reverse<usize>,
}

#[derive(Serialize)]
pub struct Hit {
    #[serde(skip)]
    pub score: Score,
    pub map: String,
    pub path: String,
    /// It is empty if the hit is a map.
    pub id: String,
    pub node: Option<Id>,
    pub title: String,
    pub snippet: String,
}

#[derive(Default, Serialize)]
pub struct Best {
    pub hits: Vec<Hit>,
    pub left_out: usize,
    pub skipped: Vec<Skipped>,
}

/// A map that could not be searched.
#[derive(Serialize)]
pub struct Skipped {
    pub map: String,
    pub cause: String,
}

fn has_word(text: &str, term: &str) -> bool {
    let goes_on = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(term).any(|(at, _)| {
        !text[..at].ends_with(goes_on) && !text[at + term.len()..].starts_with(goes_on)
    })
}

fn score(Folded { title, all }: &Folded<'_>, query: &Query) -> Score {
    let number =
        |test: &dyn Fn(&str) -> bool| query.terms().iter().filter(|term| test(term)).count();
    let in_title = number(&|term| title.contains(term));
    let telling = if in_title == query.terms().len() { title } else { all };
    Score {
        is_a_map: false,
        in_title,
        whole: number(&|term| has_word(telling, term)),
        has_them_in_order: telling.contains(query.as_typed()),
        own: number(&|term| all.contains(term)),
        shortness_of_title: std::cmp::Reverse(title.len()),
    }
}

/// The hit that a map is, if its name has all of the terms.
pub fn map_hit(map: &str, query: &Query) -> Option<Hit> {
    let name = fold_accents(map);
    let own = score(&Folded { title: &name, all: &name }, query);
    (own.own == query.terms().len() && own.own > 0).then(|| {
        let [map, path, title] = [map; 3].map(String::from);
        Hit {
            score: Score { is_a_map: true, ..own },
            map,
            path,
            id: String::new(),
            node: None,
            title,
            snippet: "a map".into(),
        }
    })
}

/// The score and the number of each node that is a hit, in document order. The map's name may have
/// some of the terms.
pub fn scores(folded: &str, map: &str, query: &Query) -> Vec<(Score, usize)> {
    let name = fold_accents(map);
    let mut needed: Vec<_> = query.terms().iter().filter(|term| !name.contains(*term)).collect();
    if needed.is_empty() {
        needed.extend(query.terms());
    }
    let candidates = needed.first().into_iter().flat_map(|term| extract::with_word(folded, term));
    let hits =
        candidates.filter(|(_, node)| needed[1..].iter().all(|term| node.all.contains(*term)));
    hits.map(|(number, node)| (score(&node, query), number)).collect()
}

/// Keeps the best of some scores, in document order.
pub fn keep_best(scores: &mut Vec<(Score, usize)>, most: usize) {
    if scores.len() > most {
        scores.select_nth_unstable_by_key(most, |&(score, number)| {
            (std::cmp::Reverse(score), number)
        });
        scores.truncate(most);
        scores.sort_unstable_by_key(|(_, number)| *number);
    }
}

pub fn hits(
    nodes: &str,
    scores: &[(Score, usize)],
    map: &str,
    prefix: &str,
    query: &Query,
) -> Vec<Hit> {
    let listed = extract::listed(nodes, scores.iter().map(|(_, number)| *number));
    let hit = |(node, (score, _)): (extract::Listed<'_>, &(Score, usize))| Hit {
        score: *score,
        map: map.into(),
        path: format!("{prefix}{}", node.path),
        id: node.short_id.into(),
        node: Some(Id(node.id)),
        title: node.title.into(),
        snippet: node.snippet(query),
    };
    listed.zip(scores).map(hit).collect()
}

impl Best {
    /// Of one map or branch.
    pub fn of(scope: &mut Scope<'_>, map: &str, query: &Query, most: usize) -> Self {
        let mut found = scores(&extract::render(scope, extract::Part::Folded), "", query);
        let total = found.len();
        keep_best(&mut found, most);
        let hits = hits(&extract::render(scope, extract::Part::Nodes), &found, map, "", query);
        Self::among(hits, total, most)
    }

    /// `total` counts also the hits that are known not to be among the best.
    pub fn among(mut hits: Vec<Hit>, total: usize, most: usize) -> Self {
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.score));
        hits.truncate(most);
        Self { left_out: total.saturating_sub(hits.len()), hits, skipped: Vec::new() }
    }

    /// Leaves out the hits that do not fit.
    pub fn fitted(mut self) -> Self {
        /// For the lines on what was left out.
        const RESERVE: usize = 400;
        let mut room = BUDGET - RESERVE;
        let total = self.hits.len();
        let fits = |hit: &Hit| room.checked_sub(hit.line().len()).map(|left| room = left).is_some();
        self.hits = self.hits.into_iter().take_while(fits).collect();
        self.left_out += total - self.hits.len();
        self
    }

    pub fn render(&self) -> String {
        let mut out: String = self.hits.iter().map(Hit::line).collect();
        if self.left_out > 0 {
            out += &format!(
                "({} left out. Add a word, or put a phrase in double quotes.)\n",
                count(self.left_out, "more hit")
            );
        }
        if !self.skipped.is_empty() {
            out += &format!(
                "({} could not be read. The end of .mindfs/search/WORDS says why.)\n",
                count(self.skipped.len(), "map")
            );
        }
        out
    }
}

impl Hit {
    fn line(&self) -> String {
        row(&[&self.path, &self.id, &self.snippet])
    }
}
