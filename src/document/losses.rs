//! What a copy into another map or format would drop.

use std::collections::BTreeMap;

use super::text::excerpt;
use super::{Error, More, Node, Result};

/// Why something cannot come along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// The target has no home for it.
    Target,
    /// The source itself does not have it whole.
    Source,
}

/// One thing that would be dropped.
#[derive(Clone, Debug, PartialEq)]
struct Loss {
    /// The title of its node.
    at: String,
    text: String,
}

/// By cause and by kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Losses(BTreeMap<(Cause, String), Vec<Loss>>);

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes something that the target has no home for.
    pub fn note(&mut self, lost: More, node: &Node) {
        self.add(Cause::Target, lost, node);
    }

    /// Notes something that the source names and does not have.
    pub fn note_missing(&mut self, lost: More, node: &Node) {
        self.add(Cause::Source, lost, node);
    }

    fn add(&mut self, cause: Cause, More { kind, text }: More, node: &Node) {
        let title = if node.title().is_empty() { "untitled" } else { node.title() };
        self.0.entry((cause, kind)).or_default().push(Loss { at: excerpt(title, 40), text });
    }

    /// Notes it if the target had no home for it, and passes any other failure on.
    pub(super) fn unless_held(
        &mut self,
        outcome: Result<()>,
        lost: More,
        node: &Node,
    ) -> Result<()> {
        match outcome {
            Err(Error::NoHome { .. }) => self.note(lost, node),
            other => other?,
        }
        Ok(())
    }

    /// Each kind of thing, with where it first is and how often, for a target in this format.
    pub fn summary(&self, format: &str) -> String {
        let kinds = |wanted: Cause| {
            let own = self.0.iter().filter(|((cause, _), _)| *cause == wanted);
            let kinds = own.filter_map(|((_, kind), all)| {
                Some(match (&all.first()?.at, all.len() - 1) {
                    (at, 0) => format!("{kind} (at {at:?})"),
                    (at, others) => format!("{kind} (at {at:?} and {others} more)"),
                })
            });
            Some(kinds.collect::<Vec<_>>().join(", ")).filter(|kinds| !kinds.is_empty())
        };
        let of_target =
            kinds(Cause::Target).map(|kinds| format!("what {format} cannot take: {kinds}"));
        of_target.into_iter().chain(kinds(Cause::Source)).collect::<Vec<_>>().join("; and ")
    }

    /// The kind, the node's title and the words of each thing that has words.
    pub fn words(&self) -> impl Iterator<Item = [&str; 3]> {
        let all =
            self.0.iter().flat_map(|((_, kind), all)| all.iter().map(move |loss| (kind, loss)));
        all.filter(|(_, loss)| !loss.text.is_empty())
            .map(|(kind, loss)| [&**kind, &loss.at, &loss.text])
    }
}
