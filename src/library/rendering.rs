//! The files that a map can be exported to, and that are no maps.

use crate::document::{Document, Losses, Parent};
use crate::store::{Member, Shape};
use crate::views::diagram::{self, Language};
use crate::views::images::Images;
use crate::views::{export, html, svg};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rendering {
    Markdown,
    Diagram(Language),
    Handout,
    Picture,
}

static ALL: [(Shape, Rendering); 7] = [
    (Shape::file(".md"), Rendering::Markdown),
    (Shape::file(".mmd"), Rendering::Diagram(Language::Mermaid)),
    (Shape::file(".mermaid"), Rendering::Diagram(Language::Mermaid)),
    (Shape::file(".puml"), Rendering::Diagram(Language::PlantUml)),
    (Shape::file(".plantuml"), Rendering::Diagram(Language::PlantUml)),
    (Shape::file(".html"), Rendering::Handout),
    (Shape::file(".svg"), Rendering::Picture),
];

impl Rendering {
    /// The one whose extension a name has.
    pub fn named(name: &str) -> Option<(&'static Shape, Self)> {
        ALL.iter().find(|(shape, _)| shape.stem(name).is_some()).map(|(shape, own)| (shape, *own))
    }

    /// What it would drop, and what it is called. What is only for looking at drops nothing.
    pub fn losses(self, document: &Document, top: Parent) -> (Losses, &'static str) {
        match self {
            Self::Markdown => (document.beyond_text(top), "Markdown"),
            Self::Diagram(Language::Mermaid) => (document.beyond_titles(top), "Mermaid"),
            Self::Diagram(Language::PlantUml) => (document.beyond_titles(top), "PlantUML"),
            Self::Handout | Self::Picture => Default::default(),
        }
    }

    pub fn render(self, document: &Document, top: Parent, name: &str, images: &[Member]) -> String {
        let bytes = |name: &str| images.iter().find(|(own, _)| own == name).map(|(_, bytes)| bytes);
        let images = || {
            Images::of(
                document,
                top,
                |name| Some(bytes(name)?.len() as u64),
                |name| bytes(name).cloned(),
            )
        };
        let name = top.map_or(name, |id| document.title(id));
        match self {
            Self::Markdown => export::render(document, top),
            Self::Diagram(language) => diagram::render(language, document, top, name),
            Self::Handout => html::render(document, top, name, &images()),
            Self::Picture => svg::render(document, top, name, &images()),
        }
    }
}
