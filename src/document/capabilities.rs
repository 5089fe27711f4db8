//! What a map can hold. That depends on its format, and on the version of that.

use super::{Error, Result};

/// Something that not every map has a home for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Tags,
    Marks,
    Colours,
    Folding,
    Images,
    Pdf,
    Svg,
    Connections,
    Children,
    DeadlineWithoutTask,
}

/// How a format stores tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tasks {
    /// Only on leaves, and only as open or closed. Tags add `doing` and `dropped`.
    OpenOrClosedOnLeaves,
    /// In all four states, on any node. A parent's own counts while there is no task below it.
    Any,
}

/// How a format stores tags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tagging {
    /// The map has a list of them, each with a colour, and nodes refer to that.
    Listed,
    /// Each node spells out its own. A tag's name is its ID, and it exists while a node has it.
    Inline,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Capabilities {
    /// As messages call it, such as "MindNode's format version 6".
    pub name: String,
    pub version: i64,
    /// If the map cannot be written at all, the way out.
    pub read_only: Option<&'static str>,
    /// What it has no home for, each with the way out.
    pub lacks: &'static [(Feature, &'static str)],
    pub tasks: Tasks,
    pub tagging: Tagging,
}

impl Feature {
    pub fn words(self) -> &'static str {
        match self {
            Self::Tags => "tags",
            Self::Marks => "links, bold or italics within a text",
            Self::Colours => "colours",
            Self::Folding => "folding",
            Self::Images => "images",
            Self::Pdf => "a PDF as an image",
            Self::Svg => "an SVG as an image",
            Self::Connections => "connections",
            Self::Children => "a node below another",
            Self::DeadlineWithoutTask => "a deadline on a node that is no task",
        }
    }
}

impl Capabilities {
    pub fn check_writable(&self) -> Result<()> {
        self.read_only
            .map_or(Ok(()), |hint| Err(Error::ReadOnly { format: self.name.clone(), hint }))
    }

    pub fn check(&self, feature: Feature) -> Result<()> {
        match self.lacks.iter().find(|(lacking, _)| *lacking == feature) {
            Some(&(_, hint)) => Err(self.refusal(feature.words(), hint)),
            None => Ok(()),
        }
    }

    /// The refusal of something that the format has no home for.
    pub fn refusal(&self, what: impl Into<String>, hint: &'static str) -> Error {
        Error::NoHome { what: what.into(), format: self.name.clone(), hint }
    }
}
