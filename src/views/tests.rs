mod markdown;

use super::fields::{self, Extent, Field};
use super::outline::{self, Base, Detail, Parser};
use super::*;
use crate::cases;
use crate::document::diff::{self, Aspect, Difference};
use crate::document::{Arrows, Edit, Ends};
use crate::formats::DEFAULT;

/// Pieces of text that mean something in an outline, in XML or in a name.
const PIECES: [&str; 40] = [
    "a",
    "word",
    " ",
    "  ",
    "\n",
    "\t",
    "\r",
    "\\",
    "\\n",
    "#",
    "#tag",
    "#42",
    "[ ]",
    "[x]",
    "[",
    "]",
    "[abcdef]",
    "¶",
    "-",
    "- ",
    "->",
    "--",
    "~",
    "> ",
    "1.",
    "<!--",
    "-->",
    "<!-- mindfs 0 -->",
    "漢",
    "🎄",
    "\u{a0}",
    "\u{3000}",
    "\u{85}",
    "\u{feff}",
    "\u{301}",
    "&<",
    "```",
    "\\u{41}",
    "@",
    ",",
];

fn text(random: &mut fastrand::Rng, most: usize) -> String {
    (0..random.usize(..=most)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn random_map(random: &mut fastrand::Rng, size: usize) -> Document {
    let mut document = DEFAULT.blank().unwrap();
    let mut ids: Vec<NodeId> = Vec::new();
    for _ in 0..size {
        let (id, parent) = (document.fresh_id(), ids.get(random.usize(..=ids.len())).copied());
        ids.push(id);
        let (ends, arrows) = (
            Ends { start: id, end: ids[random.usize(..ids.len())] },
            Arrows { at_start: random.bool(), at_end: random.bool() },
        );
        let edits = [
            Edit::Add { id, parent, title: text(random, 5) },
            Edit::SetTags { id, names: vec![text(random, 3)] },
            Edit::task(id, crate::document::Task::ALL.get(random.usize(..8)).copied()),
            Edit::Connect { old: None, ends, label: text(random, 3), arrows },
        ];
        document = edits
            .into_iter()
            .fold(document, |document, edit| document.edited(&[edit]).unwrap_or(document));
    }
    document
}

fn saved(document: &Document, text: &str) -> Option<Document> {
    let mut parser = Parser::default();
    parser.feed(&fields::decode(text.as_bytes(), Extent::Whole).ok()?, document);
    let outline = parser.outline().ok()?;
    let plan = match outline.token() {
        Some(_) => {
            let base = Base::of(document.clone().into(), None);
            outline::plan(None, outline::Origin::new(&base, true), outline)
        }
        None => outline::plan_from_scratch(document, outline),
    };
    document.edited(&plan.ok()?.edits).ok()
}

#[test]
fn an_outline_saved_unchanged_changes_nothing_and_one_changed_line_changes_one_node() {
    for seed in cases(1000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let document = random_map(&mut random, 6);
        let written = outline::render(&document, None, Detail::Brief, "0");
        assert!(
            saved(&document, &written).is_some_and(|after| after == document),
            "seed {seed}:\n{written}"
        );

        let (id, title) =
            (document.walk(None).nth(random.usize(..6)).unwrap().1.id, text(&mut random, 5) + "!");
        let written = outline::render(
            &document.edited(&[Edit::title(id, &title)]).unwrap(),
            None,
            Detail::Brief,
            "0",
        );
        let after = saved(&document, &written).unwrap();
        assert_eq!(
            (diff::between(&document, &after), after.title(id)),
            (vec![Difference::Changed(id, Aspect::Title)], &*title),
            "seed {seed}"
        );
    }
}

#[test]
fn a_mangled_outline_is_refused_or_gives_a_map_that_loads() {
    let mut accepted = 0;
    for seed in cases(1500) {
        let mut random = fastrand::Rng::with_seed(seed);
        let document = random_map(&mut random, 5);
        let mut lines: Vec<String> = outline::render(&document, None, Detail::Brief, "0")
            .lines()
            .map(String::from)
            .collect();
        for _ in 0..random.usize(1..4) {
            let [a, b] = [(); 2].map(|()| random.usize(..lines.len()));
            let at = lines[a].floor_char_boundary(random.usize(..=lines[a].len()));
            match random.u8(..5) {
                0 => lines.swap(a, b),
                1 => lines[a].truncate(at),
                2 => lines[a].insert_str(0, "  "),
                3 => lines.insert(a, text(&mut random, 6)),
                _ => lines[a].insert_str(at, &text(&mut random, 2)),
            }
        }
        let Some(after) = saved(&document, &lines.join("\n")) else { continue };
        assert_eq!(after.walk(None).count(), after.node_count(), "seed {seed}");
        assert!(
            after.node_count() < 2
                || DEFAULT.decode(&DEFAULT.encode(&after).unwrap()).unwrap() == after,
            "seed {seed}"
        );
        accepted += 1;
    }
    assert!(accepted > 100, "only {accepted} were accepted");
}

#[test]
fn any_text_in_a_field_is_refused_or_reads_back_as_something_that_saves_unchanged() {
    for seed in cases(2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (document, field) = (random_map(&mut random, 1), Field::ALL[random.usize(..4)]);
        let id = document.children(None)[0];
        let write = |document: &Document, text: &str| {
            let text = fields::decode(text.as_bytes(), Extent::Whole).ok()?;
            document.edited(&[field.edit(document, document.get(id)?, &text, None).ok()?]).ok()
        };
        let read = |document: &Document| field.read(document, document.get(id).unwrap());
        let Some(once) =
            write(&document, &(["", "done"][random.usize(..2)].to_owned() + &text(&mut random, 6)))
        else {
            continue;
        };
        let twice = write(&once, &("\u{feff}".to_owned() + &read(&once))).unwrap();
        assert_eq!(read(&twice), read(&once), "seed {seed}, {field:?}");
    }
}

#[test]
fn any_title_gives_a_name_that_a_filesystem_takes() {
    for seed in cases(2000) {
        let name = safe_name::from_title(&(text(&mut fastrand::Rng::with_seed(seed), 150) + "/"));
        assert!(
            name.len() <= 255
                && !name.starts_with('.')
                && !name.contains(|c: char| c == '/' || c.is_control()),
            "{name:?}"
        );
    }
}

#[test]
fn in_a_picture_no_text_overlaps_and_users_text_stays_text() {
    use crate::document::geometry::Rect;
    for seed in cases(60) {
        let picture = svg::render(
            &random_map(&mut fastrand::Rng::with_seed(seed), 25),
            None,
            "<&>",
            &Default::default(),
        );
        let mut boxes: Vec<Rect> = Vec::new();
        for (tag, rest) in
            picture.split("<text ").skip(1).map(|element| element.split_once('>').unwrap())
        {
            let number = |name: &str| {
                format!(" {tag}")
                    .split(&format!(" {name}=\""))
                    .nth(1)
                    .unwrap()
                    .split('"')
                    .next()
                    .unwrap()
                    .parse::<f64>()
                    .unwrap()
            };
            let (escaped, after) = rest.split_once('<').unwrap();
            assert!(
                after.starts_with("/text>") && !escaped.contains(char::is_control),
                "seed {seed}: {rest:?}"
            );
            let shown = escaped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
            let (height, width) = (
                number("font-size"),
                crate::document::text::width_in_ems(&shown) * number("font-size"),
            );
            let x = number("x") - if tag.contains("middle") { width / 2.0 } else { 0.0 };
            let rect = Rect { x, y: number("y") - height, width, height };
            assert!(boxes.iter().all(|other| !other.overlaps(rect)), "seed {seed}: {shown:?}");
            boxes.push(rect);
        }
        assert!(boxes.len() > 20 && picture.contains("<title>&lt;&amp;&gt;</title>"));
    }
}

#[test]
fn an_overview_fits_shows_every_top_branch_and_counts_the_rest() {
    let document = DEFAULT.blank().unwrap();
    let ids: Vec<_> = (0..3000).map(|_| document.fresh_id()).collect();
    let add = |(index, &id): (usize, &NodeId)| Edit::Add {
        id,
        parent: index.checked_sub(1).map(|n| ids[n / 7]),
        title: format!("長い題名 {index} ").repeat(index % 9 + 1),
    };
    let document = document.edited(&ids.iter().enumerate().map(add).collect::<Vec<_>>()).unwrap();
    let overview = overview::of_map(&document, None, "Big", &[]);
    let lines: Vec<_> =
        overview.lines().filter(|line| line.trim_start().starts_with('-')).collect();
    let hidden: usize = lines
        .iter()
        .filter_map(|line| line.rsplit_once("(+")?.1.strip_suffix(')')?.parse::<usize>().ok())
        .sum();
    assert!((6000..=8000).contains(&overview.len()));
    assert_eq!(
        (lines.len() + hidden, lines.iter().filter(|line| line.starts_with("  -")).count()),
        (3000, 7)
    );
}

#[test]
fn paths_in_a_service_definition_stay_text() {
    let command = ["/a b/mindfs".to_owned(), "100% \"$HOME\"\n<&".into()];
    assert!(
        service::systemd_unit(&command, 0o22)
            .contains(r#"ExecStart="/a b/mindfs" "100%% \"$$HOME\"\x0a<&""#)
    );
    let agent =
        plist::Value::from_reader_xml(service::launch_agent(&command, "/log", 0o22).as_bytes())
            .unwrap();
    assert_eq!(
        crate::fixture::at(&agent, "ProgramArguments.1").unwrap().as_string(),
        Some(&*command[1])
    );
    assert_eq!(
        crate::fixture::at(&agent, "MaterializeDatalessFiles").unwrap().as_boolean(),
        Some(true)
    );
}
