//! Boundaries, summaries and the count of branches on the right: what a topic says of its children by
//! their index.

use std::collections::{HashMap, HashSet};

use super::{ATTACHED, LIST, SUMMARY, XMind, list_of};
use crate::document::{Arrival, Document, Format, Node, NodeId, Result, diff};
use crate::formats::shared::{Item, SOURCE, Source, Syntax, slot};

const BOUNDARIES: &str = "boundaries";
const SUMMARIES: &str = "summaries";
const RIGHT_NUMBER: &str = "right-number";

fn children_in<'a>(
    document: &'a Document,
    parent: NodeId,
    list: &'a str,
) -> impl Iterator<Item = &'a Node> {
    let children = document.children(Some(parent)).iter().filter_map(|&id| document.get(id));
    children.filter(move |child| list_of(child) == list)
}

/// Reads `(0,2)`. A boundary around the topic itself has `master` instead.
fn range_of(item: Item<'_>) -> Option<(usize, usize)> {
    let range = item.attribute("range")?;
    let (first, last) = range.trim_matches(['(', ')']).split_once(',')?;
    first.trim().parse().ok().zip(last.trim().parse().ok())
}

/// The IDs of a topic's boundaries and summaries, on which a relationship may end.
pub fn ids_of(format: &XMind, node: &Node) -> Vec<NodeId> {
    if ![BOUNDARIES, SUMMARIES].iter().any(|list| slot(&node.slots, SOURCE).contains(list)) {
        return Vec::new();
    }
    let ids = |topic: Item<'_>| {
        let ranges = topic.list(&[BOUNDARIES]).chain(topic.list(&[SUMMARIES]));
        ranges.filter_map(|range| Some(format.id_of(&range.attribute("id")?))).collect()
    };
    format.read_topic(&node.slots, ids).unwrap_or_default()
}

/// How the ordinary children of a topic have changed.
struct Shift {
    old: Vec<NodeId>,
    new: Vec<NodeId>,
    places: HashMap<NodeId, usize>,
    moved: HashSet<NodeId>,
}

impl Shift {
    fn new(old: Vec<NodeId>, new: Vec<NodeId>) -> Self {
        let (places, moved) =
            (new.iter().copied().zip(0..).collect(), diff::out_of_order(&old, &new));
        Self { old, new, places, moved: moved.into_iter().collect() }
    }

    /// The range that holds what is left of this one, if anything is.
    fn follow(&self, (first, last): (usize, usize)) -> Option<(usize, usize)> {
        let members = self.old.iter().take(last.saturating_add(1)).skip(first);
        let place = |id| self.places.get(id).copied();
        let mut stayed = members.clone().filter(|id| !self.moved.contains(id)).filter_map(place);
        let mut first = stayed.next().or_else(|| members.clone().find_map(place))?;
        let mut last = stayed.next_back().unwrap_or(first);
        // A member that changed places with another is still one.
        let members: HashSet<_> = members.collect();
        while first > 0 && members.contains(&self.new[first - 1]) {
            first -= 1;
        }
        while self.new.get(last + 1).is_some_and(|id| members.contains(id)) {
            last += 1;
        }
        Some((first, last))
    }
}

impl XMind {
    pub(super) fn keep_ranges_right(
        &self,
        document: &mut Document,
        before: &Document,
        id: NodeId,
    ) -> Result<()> {
        let (node, Some(old)) = (document.node(id)?, before.get(id)) else { return Ok(()) };
        let mentions = |node: &Node| {
            [BOUNDARIES, SUMMARIES, RIGHT_NUMBER]
                .iter()
                .any(|word| slot(&node.slots, SOURCE).contains(word))
        };
        if !mentions(node) && !mentions(old) && children_in(document, id, SUMMARY).next().is_none()
        {
            return Ok(());
        }
        let attached =
            |document| children_in(document, id, ATTACHED).map(|child| child.id).collect();
        let shift = Shift::new(attached(before), attached(document));
        let (mut topic, was) = (self.source(&node.slots), self.source(&old.slots));
        let dropped = self.follow_ranges(&mut topic, &was, &shift, (document, before, id))?;
        self.follow_right_number(&mut topic, &was, &shift)?;

        // A summary's topic that has nothing left to sum up becomes an ordinary child.
        let summed = |topic: &Source| {
            topic.read(|topic| {
                let ids = topic
                    .list(&[SUMMARIES])
                    .filter_map(|item| item.get(self.names().summary_topic));
                ids.map(String::from).collect::<HashSet<_>>()
            })
        };
        let (is_summed, was_summed) = (summed(&topic)?, summed(&was)?);
        let was_stray = |child: &Node| {
            before
                .get(child.id)
                .is_some_and(|old| list_of(old) == SUMMARY && !was_summed.contains(old.stored_id()))
        };
        let strays = children_in(document, id, SUMMARY)
            .filter(|child| !is_summed.contains(child.stored_id()) && !was_stray(child));
        for stray in strays.map(|child| child.id).collect::<Vec<_>>() {
            document.slots_mut(stray)?.remove(LIST);
        }
        for gone in dropped.iter().map(|stored| self.id_of(stored)) {
            if document.get(gone).is_none() {
                document.disconnect_all_at(gone);
            }
        }
        self.rewrite(document, id, |own| {
            *own = topic;
            Ok(())
        })
    }

    /// Has each range follow its members, and gives the IDs of those that are left with none. One
    /// that is not as it `was` has been brought back by an undo, together with its members.
    fn follow_ranges(
        &self,
        topic: &mut Source,
        was: &Source,
        shift: &Shift,
        (document, before, id): (&Document, &Document, NodeId),
    ) -> Result<Vec<String>> {
        let old_topics: HashMap<_, _> =
            children_in(before, id, SUMMARY).map(|child| (child.stored_id(), child.id)).collect();
        let mut dropped = Vec::new();
        for list in [BOUNDARIES, SUMMARIES] {
            let key = |item: Item<'_>| {
                (item.attribute("id").unwrap_or_default().into_owned(), range_of(item))
            };
            let unchanged: HashSet<_> = was.read(|was| was.list(&[list]).map(key).collect())?;
            let count = dropped.len();
            topic.change(&[list], |item| {
                let mut source = Source::new(self.0, item.raw());
                let range = range_of(item).map(|range| match unchanged.contains(&key(item)) {
                    true if shift.old == shift.new || range.0 >= shift.old.len() => Some(range),
                    true => shift.follow(range),
                    false => Some((range.0, range.1.min(shift.new.len().checked_sub(1)?)))
                        .filter(|(first, last)| first <= last),
                });
                let own_topic = item
                    .get(self.names().summary_topic)
                    .and_then(|stored| old_topics.get(&*stored).copied());
                let own_topic = own_topic.map(|own| {
                    document
                        .get(own)
                        .filter(|own| own.parent == Some(id) && list_of(own) == SUMMARY)
                });
                if range == Some(None) || own_topic.is_some_and(|own| own.is_none()) {
                    dropped.push(key(item).0);
                    return Ok(None);
                }
                if let Some((first, last)) =
                    range.flatten().filter(|&range| Some(range) != range_of(item))
                {
                    source.put(&["@range"], Some(&format!("({first},{last})")))?;
                }
                if let Some(own) = own_topic.flatten() {
                    source.put(self.names().summary_topic, Some(own.stored_id()))?;
                }
                Ok(Some(source.text))
            })?;
            if dropped.len() > count {
                topic.prune(&[list])?;
            }
        }
        Ok(dropped)
    }

    fn follow_right_number(&self, topic: &mut Source, was: &Source, shift: &Shift) -> Result<()> {
        let number_in = |extension: Item<'_>| match self.0 {
            Syntax::Xml => extension.get(&["content", RIGHT_NUMBER])?.parse::<usize>().ok(),
            Syntax::Json => extension
                .list(&["content"])
                .find(|item| item.has("name", RIGHT_NUMBER))?
                .get(&["content"])?
                .parse()
                .ok(),
        };
        let number =
            |topic: &Source| topic.read(|topic| topic.list(&["extensions"]).find_map(number_in));
        let Some(old) = number(was)?.filter(|_| shift.old != shift.new) else { return Ok(()) };
        if number(topic)? != Some(old) {
            return Ok(());
        }
        let on_the_right = old.checked_sub(1).and_then(|last| shift.follow((0, last)));
        let new =
            on_the_right.map_or(old.min(1), |(_, last)| last + 1).min(shift.new.len()).to_string();
        topic.edit_each(
            &["extensions"],
            |item| number_in(item).is_some(),
            |extension| match self.0 {
                Syntax::Xml => extension.put(&["content", RIGHT_NUMBER], Some(&new)),
                Syntax::Json => extension.edit_each(
                    &["content"],
                    |item| item.has("name", RIGHT_NUMBER),
                    |item| item.put(&["content"], Some(&new)),
                ),
            },
        )
    }

    /// Gives the boundaries and summaries of a topic that arrives new IDs, and each summary its topic's.
    pub(super) fn repoint_ranges(&self, topic: &mut Source, arrival: &Arrival<'_>) -> Result<()> {
        let topics = children_in(arrival.source, arrival.old.id, SUMMARY);
        let ids: HashMap<_, _> =
            topics.filter_map(|own| Some((own.stored_id(), arrival.node(own.id)?))).collect();
        for list in [BOUNDARIES, SUMMARIES] {
            topic.edit_each(
                &[list],
                |item| item.attribute("id").is_some(),
                |item| {
                    let id = arrival.other(&item.get(&["@id"]).unwrap_or_default());
                    item.put(&["@id"], Some(&self.stored(id)))?;
                    let old = item.get(self.names().summary_topic).unwrap_or_default();
                    match ids.get(&*old).filter(|&&new| new != self.id_of(&old)) {
                        Some(&new) => item.put(self.names().summary_topic, Some(&self.stored(new))),
                        None => Ok(()),
                    }
                },
            )?;
        }
        Ok(())
    }
}
