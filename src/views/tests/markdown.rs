//! Properties of reading and writing Markdown, on random texts.

use std::collections::HashSet;

use crate::cases;
use crate::document::{Document, Edit, Mark, Node, Part, Style, Task};
use crate::formats::DEFAULT;
use crate::views::export;
use crate::views::outline::{self, markdown};
use crate::views::properties::Property;

/// Pieces of text that mean something in Markdown or in an outline.
const PIECES: [&str; 72] = [
    " ",
    " ",
    "  ",
    "    ",
    "\t",
    "\n",
    "\n",
    "\n",
    "\n\n",
    "\n- ",
    "\n  - ",
    "\n# ",
    "\n> ",
    "\n1. ",
    "\n~ ",
    "\n```",
    "\n---",
    "\n===",
    "\n[r]: u",
    "\n|-|-|",
    "- ",
    "#",
    "# ",
    ">",
    "|",
    "`",
    "``",
    "~~~",
    "$",
    "$$",
    "\\",
    "\\\\",
    "*",
    "**",
    "_",
    "__",
    "[",
    "]",
    "(",
    ")",
    "](u)",
    "](u \"",
    "\")",
    "[r]",
    "[x]",
    "[ ] ",
    "[^1]",
    "![",
    "!",
    "<",
    "</",
    "<b>",
    "</b>",
    "<br>",
    "<div>",
    "<!--",
    "-->",
    "<a@b.c>",
    "<http://a\\b>",
    "&",
    "&amp;",
    "&#32;",
    ";",
    "¶",
    "漢",
    "。",
    "\u{a0}",
    "\u{85}",
    "\u{b}",
    "2.",
    "[123456]",
    "•",
];

/// With words that each come once, so that one which is lost can be told.
fn text(random: &mut fastrand::Rng, most: usize) -> String {
    let piece = |index| match PIECES.get(random.usize(..PIECES.len() * 4 / 3)) {
        Some(piece) => (*piece).to_owned(),
        None => format!("W{index}W"),
    };
    (0..most).map(piece).collect()
}

fn words(text: &str) -> HashSet<&str> {
    text.split('W')
        .filter(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
        .collect()
}

fn imported(text: &str) -> Result<(Document, String), outline::Error> {
    let blank = DEFAULT.blank().unwrap();
    let plan = outline::plan_from_scratch(&blank, &markdown::read(text, blank.capabilities())?)?;
    let document = blank
        .edited(&plan.edits)
        .map_err(|(line, cause)| outline::Error::Refused { line, cause })?;
    Ok((document, format!("{:?}", plan.dropped)))
}

fn marks(random: &mut fastrand::Rng, text: &str) -> Vec<Mark> {
    let (mut marks, mut look) = (Vec::new(), Mark::default());
    for (at, c) in text.char_indices() {
        if random.u8(..4) == 0 {
            let link = ["u", "a (b) <\\&amp;`$'"].get(random.usize(..6)).map(|url| (*url).into());
            look = Mark {
                range: 0..0,
                is_bold: random.u8(..3) == 0,
                is_italic: random.u8(..3) == 0,
                link,
            };
        }
        look.extend(&mut marks, at, c.encode_utf8(&mut [0; 4]));
    }
    marks
}

fn marked_map(random: &mut fastrand::Rng, size: usize) -> Document {
    let (mut document, mut ids) = (DEFAULT.blank().unwrap(), Vec::new());
    for _ in 0..size {
        let (id, parent) = (document.fresh_id(), ids.get(random.usize(..=ids.len())).copied());
        let lengths = [random.usize(..6), random.usize(..10)];
        let [title, note] = lengths.map(|length| text(random, length));
        let marks = [(Part::Title, &title), (Part::Note, &note)].map(|(part, text)| {
            Edit::Restyle { id, style: Style::Marks(part, marks(random, text)) }
        });
        let task = Edit::task(id, Task::ALL.get(random.usize(..6)).copied());
        let edits = [Edit::Add { id, parent, title }, Edit::note(id, note), task];
        document = document.edited(&[&edits[..], &marks].concat()).unwrap();
        ids.push(id);
    }
    document
}

#[test]
fn any_markdown_is_refused_or_loses_no_word_unreported() {
    let mut accepted = 0;
    for seed in cases(3000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let typed = ["# ", "- ", ""][random.usize(..3)].to_owned() + &text(&mut random, 40);
        let Ok((document, mut kept)) = imported(&typed) else { continue };
        for (_, node) in document.walk(None) {
            kept += &format!(
                " {} {} {:?} {:?}",
                node.title(),
                node.note(),
                node.urls(),
                document.tag_names(node)
            );
        }
        let lost: Vec<_> = words(&typed)
            .into_iter()
            .filter(|word| {
                !kept.contains(&format!("W{word}W")) && typed.contains(&format!("W{word}W"))
            })
            .collect();
        assert!(lost.is_empty(), "seed {seed} lost {lost:?} of {typed:?}");
        accepted += 1;
    }
    assert!(accepted > 2000, "only {accepted} were accepted");
}

#[test]
fn an_export_gives_back_the_titles_notes_tasks_and_links() {
    let said = |document: &Document| -> Vec<String> {
        let links = |node| [Part::Title, Part::Note].map(|part| document.links(node, part));
        let line = |(depth, node)| {
            format!(
                "{depth} {:?} {:?} {:?}",
                [Part::Title, Part::Note].map(|part| Node::text(node, part)),
                document.own_task(node),
                links(node)
            )
        };
        document.walk(None).map(line).collect()
    };
    for seed in cases(1000) {
        let document = marked_map(&mut fastrand::Rng::with_seed(seed), 4);
        let exported = export::render(&document, None);
        let (back, dropped) =
            imported(&exported).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{exported}"));
        assert_eq!((said(&back), &*dropped), (said(&document), "[]"), "seed {seed}:\n{exported}");
    }
}

#[test]
fn a_text_with_its_marks_reads_back_as_it_was_written() {
    let visible = |document: &Document, id| {
        let node = document.get(id).unwrap();
        let (marks, plain) = (document.marks(node, Part::Note), Mark::default());
        let look = |(at, c): (usize, char)| {
            let Mark { is_bold, is_italic, link, .. } =
                Mark::at(&marks, at).filter(|_| !c.is_whitespace()).unwrap_or(&plain).clone();
            (c, is_bold, is_italic, link)
        };
        node.note().char_indices().map(look).collect::<Vec<_>>()
    };
    for seed in cases(2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let ([source, target], note) =
            ([(); 2].map(|()| marked_map(&mut random, 1)), Property::Marked(Part::Note));
        let [from, to] = [&source, &target].map(|document| document.walk(None).next().unwrap().1);
        let written = note.read(&source, from);
        let after = target.edited(&note.write(&target, to, &written, None).unwrap().edits).unwrap();
        assert_eq!(visible(&after, to.id), visible(&source, from.id), "seed {seed}: {written:?}");
        // Whatever is typed, it is saved.
        target
            .edited(&note.write(&target, to, &text(&mut random, 30), None).unwrap().edits)
            .unwrap();
    }
}
