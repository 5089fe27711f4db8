use libc::EPERM;

use super::*;

fn guarded() -> Rig {
    let rig = Rig::new();
    rig.put("M/Main/B/tags", "old");
    rig.paths().mkdir("Empty").unwrap();
    rig.again(Policy::AppendOnly)
}

#[test]
fn what_was_there_is_safe_on_every_route_and_a_shell_hears_of_it() {
    let rig = guarded();
    let (before, paths, outline) = (rig.stored(), rig.paths(), rig.read("M/map.md"));
    rig.put("M/Main/A/note.tmp", "other");
    let refusals = [
        rig.echo("M/Main/A/note", "other\n"),
        rig.echo("M/Main/A/note", "plain\n"),
        rig.echo("M/Main/A/text", "other\n"),
        rig.append("M/Main/A/text", "more\n"),
        rig.echo("M/Main/B/tags", "other\n"),
        rig.echo("M/Main/B/task", "none\n"),
        rig.echo("M/Main/C/image.png", "%PDF-"),
        rig.call().truncate(rig.ino("M/Main/A/note"), None, 0).map(drop),
        rig.call().truncate(rig.ino("M/Main/A/note"), None, 3).map(drop),
        rig.try_open("M/Main/A/note", TRUNCATE).and_then(File::close),
        rig.rename("M/Main/A/note.tmp", "M/Main/A/note"),
        paths.remove("M/Main/A/note"),
        paths.remove("M/Main/B/task"),
        paths.remove("M/Main/C/image.png"),
        paths.remove("M/Main/B/calls"),
        paths.remove("M/Main/A/A1"),
        paths.remove("Empty"),
        paths.remove("M/.mindfs/tags/old"),
        rig.echo("M/.mindfs/tags/old", "#000000"),
        rig.rename("M/.mindfs/tags/old", "M/.mindfs/tags/new"),
        rig.rename("M/Main/B/calls@A", "M/Main/B/uses"),
        rig.rename("M/Main/C", "M/Main/D"),
        rig.rename("M/Main/C", "M/Main/A/C"),
        rig.rename("M/Main/C", "Empty/C"),
        rig.rename("M", "N"),
        rig.echo("M/map.md", outline.replace("- A1", "- Z")),
        rig.echo(
            "M/map.md",
            outline.split_inclusive('\n').filter(|line| !line.contains("A1")).collect::<String>(),
        ),
    ];
    for (index, refusal) in refusals.into_iter().enumerate() {
        assert_eq!(refusal.map_err(|error| error.advice().errno), Err(EPERM), "route {index}");
    }
    assert_eq!((rig.stored(), rig.shape("Empty").as_str()), (before, ""));
}

#[test]
fn adding_is_allowed_and_so_is_changing_what_was_added() {
    let rig = guarded();
    let paths = rig.paths();
    rig.append("M/Main/A/note", "more\n").unwrap();
    rig.rename("M/Main/A/note", "M/Main/A/note~").unwrap();
    rig.put("M/Main/A/note", "plain bold and link\nan editor's\n");
    rig.append("M/Main/B/tags", "new\n")
        .and(rig.echo("M/Main/B/task", "doing @ana"))
        .and(rig.echo("M/Main/B/task", "done"))
        .unwrap();
    rig.put("M/map.md", rig.read("M/map.md").replace("    - A1", "    - First\n    - A1"));
    paths.mkdir("M/Main/B/Step").and_then(|()| paths.symlink("../C", "M/Main/A/C")).unwrap();
    rig.put("M/Main/A/a.png", fixture::PNG);
    paths
        .mkdir("M/Main/Own")
        .and_then(|()| rig.echo("M/Main/Own/text", "Renamed"))
        .and_then(|()| rig.remove_tree("M/Main/Own"))
        .unwrap();
    paths
        .mkdir("Own")
        .and_then(|()| rig.rename("Own", "Mine"))
        .and_then(|()| rig.remove_tree("Mine"))
        .unwrap();
    assert_eq!(
        (rig.shape("M").as_str(), rig.stored_note("A").as_str()),
        ("Main(A(First A1 A2) B(Step) C)", "plain bold and link\nan editor&apos;s")
    );
    assert_eq!(rig.read(".mindfs/errors"), "");
}
