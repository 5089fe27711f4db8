use crate::document::{Arrows, Branch, Edit, Ends, Task};
use crate::formats::XMIND;
use crate::formats::tests::{Editor, XMIND_JSON, XMIND_XML, says};

fn both() -> [Editor; 2] {
    [XMIND_JSON, XMIND_XML].map(|text| Editor::new(XMIND, text))
}

/// The ranges of the boundaries and summaries, in the order of the file.
fn ranges(map: &Editor, edits: &[Edit]) -> String {
    let text = map.with(edits).unwrap().text();
    text.split('"').filter(|part| part.starts_with('(')).collect()
}

#[test]
fn every_topic_is_a_node() {
    let expected = "Trip
  Book 🚆 [/] #soon #@ana <https://example.org/> > Leave on Friday. ~before~ Boots
  Pack\n    Map\n    Boots\n    Tent\n    Stove\n    Heavy\n    Careful
  Pay [ ]\nIdea\nHome\n  Wash ~~ Unpack\n  Unpack\n";
    both().iter().for_each(|map| assert_eq!(says(&map.0), expected));
}

#[test]
fn ranges_follow_their_topics() {
    for map in both() {
        assert_eq!(ranges(&map, &[map.add(Some("Pack"), "Hat")]), "(1,2)(2,3)");
        assert_eq!(ranges(&map, &[map.remove("Map")]), "(0,1)(1,2)");
        assert_eq!(ranges(&map, &[map.move_to("Tent", Some("Pay"))]), "(1,1)(2,2)");
        assert_eq!(
            ranges(&map, &[map.arrange("Pack", &["Boots", "Tent", "Stove", "Map"])]),
            "(0,1)(1,2)"
        );
        assert_eq!(
            ranges(
                &map,
                &[map.move_to("Pay", Some("Pack")), map.arrange("Pack", &["Map", "Boots", "Pay"])]
            ),
            "(1,3)(3,4)"
        );
        assert_eq!(ranges(&map, &[map.remove("Heavy")]), "(1,2)");
        assert_eq!(ranges(&map, &[map.move_to("Heavy", Some("Pay"))]), "(1,2)");
        map.refuses(&[map.arrange("Pack", &["Heavy"])], "a summary or a callout before");
    }
}

#[test]
fn what_loses_all_its_topics_goes_but_no_topic_with_it() {
    for map in both() {
        let left = map.with(&["Boots", "Tent", "Stove"].map(|title| map.remove(title))).unwrap();
        assert!(
            !["summar", "fence", "xmind:#"].iter().any(|word| left.text().contains(word)),
            "{}",
            left.text()
        );
        assert!(left.text().contains("master") && says(&left.0).contains("Map\n    Heavy\n"));
        assert!(!map.with(&[map.remove("Tent")]).unwrap().text().contains("xmind:#"));
    }
}

#[test]
fn the_branches_on_the_right_stay_there() {
    for map in both() {
        let text = map.with(&[map.remove("Book 🚆")]).unwrap().text();
        assert!(
            text.contains("\"right-number\",\"content\":\"1\"")
                || text.contains("<right-number>1<"),
            "{text}"
        );
    }
}

#[test]
fn a_copy_has_summaries_and_links_of_its_own() {
    for map in both() {
        let branch = Branch::copy(map.0.clone(), Some(map.id("Pack")), &map.0).unwrap();
        let [heavy, tent] = ["Heavy", "Tent"].map(|title| branch.ids[&map.id(title)]);
        let copied = map.with(&[Edit::Graft { parent: Some(map.id("Home")), branch }]).unwrap();
        for id in [heavy, tent] {
            assert_eq!(copied.text().matches(copied.0.get(id).unwrap().stored_id()).count(), 2);
        }
        assert_eq!(copied.text().matches("\"brace\"").count(), 1);
    }
}

#[test]
fn main_nodes_keep_to_sheets() {
    for map in both() {
        let floating = map.with(&[map.add(None, "New")]).unwrap().text();
        let home = &floating[floating.find("Home").unwrap()..];
        assert!(home.contains("detached") && home.contains("position"), "{home}");
        let promoted = map.with(&[map.remove("Trip")]).unwrap().text();
        assert!(
            promoted.contains("Plan")
                && !promoted.contains("detached")
                && !promoted.contains("300"),
            "{promoted}"
        );
        assert!(!map.with(&[map.remove("Home")]).unwrap().text().contains("Later"));
        let ends = Ends { start: map.id("Pay"), end: map.id("Wash") };
        map.refuses(
            &[Edit::Connect { old: None, ends, label: String::new(), arrows: Arrows::FORWARD }],
            "between two sheets",
        );
        map.refuses(&[map.move_to("Boots", Some("Home"))], "between two sheets");
    }
}

#[test]
fn a_topic_that_repeats_an_id_keeps_its_relationship() {
    for map in both() {
        assert!(says(&map.with(&[map.remove("Map")]).unwrap().0).contains("Wash ~~ Unpack"));
    }
}

#[test]
fn twins_of_a_text_are_written_or_dropped() {
    let [map, _] = both();
    let book = map.id("Book 🚆");
    let text = map
        .with(&[Edit::title(book, "Go"), Edit::note(book, "Leave on Friday.\n\n<i>")])
        .unwrap()
        .text();
    assert!(!text.contains("attributedTitle") && !text.contains("titleUnedited"));
    assert!(
        text.contains(
            "<div>Leave on <strong>Friday</strong>.</div><div><br></div><div>&lt;i&gt;</div>"
        ),
        "{text}"
    );
}

#[test]
fn a_check_box_is_updated_where_there_is_one() {
    let [map, _] = both();
    let done = map.with(&[Edit::task(map.id("Pay"), Some(Task::Done))]).unwrap().text();
    assert_eq!(done, XMIND_JSON.replace("\"todo\"", "\"done\""));
}

#[test]
fn a_parent_shows_its_own_task_until_there_is_one_below() {
    for map in both() {
        let parent = map.with(&[map.add(Some("Pay"), "Card")]).unwrap();
        assert!(says(&parent.0).contains("Pay [ ]\n    Card\n"));
        let summed = parent.with(&[Edit::task(parent.id("Card"), Some(Task::Done))]).unwrap();
        assert_eq!(summed.0.task(summed.0.get(summed.id("Pay")).unwrap()), Some(Task::Done));
    }
}
