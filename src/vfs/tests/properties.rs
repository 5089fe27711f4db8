//! The files in a node's `.mindfs` that can be written.

use libc::{EEXIST, EINVAL, EPERM};

use super::*;
use crate::library::Reach;

#[test]
fn a_text_with_its_marks_is_read_and_written_in_one_change() {
    let rig = Rig::new();
    assert_eq!(
        rig.read("M/Main/A/.mindfs/note.md"),
        "plain **bold** and [link](https://example.com/?a=1&b=2)\n"
    );
    rig.put("M/Main/B/.mindfs/text.md", "__New__ *[it's](<u v>)* 2 * 3\r\n");
    let again = rig.again(Policy::ReadOnly);
    assert_eq!(
        again.read("M/Main/New it's 2 * 3/.mindfs/text.md"),
        "**New** [*it's*](<u v>) 2 \\* 3\n"
    );
    assert_eq!((rig.read("M/Main/B/text").as_str(), rig.changes("M")), ("New it's 2 * 3\n", 1));
    let stored = rig.stored_node("New it&apos;s 2 * 3");
    let html = fixture::at(&stored, "title.text").unwrap().as_string().unwrap();
    assert!(html.contains(r#"<span style='color: rgba(10, 20, 30, 1.000000); font: bold 20px "Georgia"; '>New</span>"#), "{html}");
    rig.put("M/Main/A/.mindfs/note.md", "plain bold and link\n");
    assert_eq!(
        rig.again(Policy::ReadOnly).read("M/Main/A/.mindfs/note.md"),
        "plain bold and link\n"
    );
    rig.paths()
        .remove("M/Main/A/.mindfs/note.md")
        .and(rig.paths().remove("M/Main/A/.mindfs/text.md"))
        .unwrap();
    assert_eq!(rig.read("M/Main/A/text") + &rig.read("M/Main/A/note"), "A\n");
}

#[test]
fn another_url_is_a_change_that_undo_takes_back_and_will_not_overwrite() {
    let (rig, path) = (Rig::new(), "M/Main/A/.mindfs/note.md");
    let original = rig.read(path);
    rig.put(path, original.replace("example.com", "mine.org"));
    assert_eq!(rig.map("M").entries().unwrap().pop().unwrap().summary, "changed the note of \"A\"");
    let (package, saved) = (rig.package("M"), rig.stored());
    fixture::edit(&package, "A", |node| {
        fixture::set(node, "note", fixture::note("plain bold and <a href='theirs'>link</a>"))
    });
    assert!(rig.map("M").undo(None, Reach::Change, None).is_err());
    fixture::save(&package, &saved);
    rig.map("M").undo(None, Reach::Change, None).unwrap();
    assert_eq!(rig.read(path), original);
}

#[test]
fn a_colour_goes_down_the_branch_as_far_as_the_old_one_did() {
    let rig = Rig::new();
    let colours = || {
        ["A", "A/A1", "A/A2", "B"]
            .map(|node| rig.again(Policy::ReadOnly).read(&format!("M/Main/{node}/.mindfs/color")))
            .concat()
    };
    rig.put("M/Main/A/A2/.mindfs/color", "00FF00");
    rig.put("M/Main/A/.mindfs/color", "#ff0000\n");
    assert_eq!(colours(), "#ff0000\n#ff0000\n#00ff00\n#336699\n");
    assert_eq!(errno(rig.echo("M/Main/A/.mindfs/color", "red\n")), EINVAL);
    rig.paths().remove("M/Main/A/A2/.mindfs/color").unwrap();
    assert_eq!(colours(), "#ff0000\n#ff0000\n#ff0000\n#336699\n");
}

#[test]
fn folding_is_yes_or_no_and_survives_an_editors_rename() {
    let rig = Rig::new();
    assert_eq!(rig.read("M/Main/A/.mindfs/folded"), "no\n");
    rig.put("M/Main/A/.mindfs/folded.tmp", "Yes\n");
    rig.rename("M/Main/A/.mindfs/folded.tmp", "M/Main/A/.mindfs/folded").unwrap();
    assert_eq!(fixture::at(&rig.stored_node("A"), "hasFoldedSubnodes"), Some(&true.into()));
    assert_eq!(errno(rig.echo("M/Main/A/.mindfs/folded", "maybe\n")), EINVAL);
    rig.paths().remove("M/Main/A/.mindfs/folded").unwrap();
    assert_eq!(fixture::at(&rig.stored_node("A"), "hasFoldedSubnodes"), Some(&false.into()));
}

#[test]
fn a_deadline_and_an_assignee_are_one_tag_each() {
    let rig = Rig::planned("- [ ] T #x #due:2027-03-01 #@ana\n");
    assert_eq!(
        rig.read("P/T/.mindfs/due") + &rig.read("P/T/.mindfs/assignee"),
        "2027-03-01\nana\n"
    );
    rig.put("P/T/.mindfs/due", "2027/1/15 9:05\n");
    rig.put("P/T/.mindfs/assignee", "@ben\n");
    assert_eq!(rig.read("P/T/tags"), "x\ndue:2027-01-15T09:05\n@ben\n");
    for (file, value) in
        [("due", "soon"), ("due", "2027-01-15T25:00"), ("due", "01/02/2027"), ("assignee", "a, b")]
    {
        assert_eq!(errno(rig.echo(&format!("P/T/.mindfs/{file}"), value)), EINVAL, "{value}");
    }
    rig.paths().remove("P/T/.mindfs/due").and(rig.echo("P/T/.mindfs/assignee", "")).unwrap();
    assert_eq!(rig.read("P/T/tags"), "x\n");
}

#[test]
fn a_deadline_with_a_time_is_overdue_from_that_minute() {
    let rig = Rig::planned(
        "- [ ] Awaited #due:2027-01-17\n- [ ] Timed\n- [ ] Waits\n  ~ depends_on -> Awaited\n",
    );
    let soon =
        rig.vfs.library().clock().minute().checked_add(jiff::SignedDuration::from_mins(5)).unwrap();
    rig.put("P/Timed/.mindfs/due", soon.to_string());
    assert_eq!(rig.column("P/.mindfs/ready", 0), ["Awaited", "Timed"]);
    rig.pass(400.0);
    assert_eq!(rig.column("P/.mindfs/ready", 0), ["Timed", "Awaited"]);
}

#[test]
fn tags_keep_a_claim_unless_they_name_someone_or_are_emptied() {
    let rig = Rig::planned("- [/] T #@ana\n- [ ] U #@ana\n");
    let written = |node: &str, text: &str| {
        rig.put(&format!("P/{node}/tags"), text);
        rig.again(Policy::ReadOnly).read(&format!("P/{node}/tags"))
    };
    assert_eq!(
        [written("T", "urgent\n"), written("U", "urgent\n")],
        ["urgent\n@ana\n", "urgent\n"]
    );
    assert_eq!(errno(rig.echo("P/T/task", "doing @ben")), EEXIST);
    assert_eq!(
        rig.read(".mindfs/doing").split('\t').step_by(3).collect::<Vec<_>>(),
        ["P/T", "@ana"]
    );
    assert_eq!([written("T", "@cy\n"), written("T", "")], ["@cy\n", ""]);
}

#[test]
fn an_append_only_mount_restyles_only_what_it_added() {
    let rig = Rig::new().again(Policy::AppendOnly);
    let (before, note) = (rig.stored(), rig.read("M/Main/A/.mindfs/note.md"));
    let writes = [
        ("color", "#000000".into()),
        ("folded", "yes".into()),
        ("text.md", "**A**".into()),
        ("text.md", "[A](u)".into()),
        ("note.md", note.replace("**", "")),
        ("note.md", note.replace("example", "other")),
    ];
    for (file, text) in writes {
        assert_eq!(errno(rig.echo(&format!("M/Main/A/.mindfs/{file}"), &text)), EPERM, "{text}");
    }
    assert_eq!(rig.stored(), before);
    rig.append("M/Main/A/.mindfs/note.md", "[more](u)\n")
        .and(rig.paths().mkdir("M/Main/Own"))
        .unwrap();
    rig.put("M/Main/Own/.mindfs/color", "#000000");
    rig.put("M/Main/Own/.mindfs/text.md", "*Own*");
}
