use libc::{EEXIST, EINVAL, ENOENT, EPERM};

use super::*;
use crate::fixture::at;

#[test]
fn each_way_to_link_gives_the_listed_name() {
    for (target, path, listed) in [
        ("../B", "C/uses", "uses@B"),
        ("../B/", "C/uses@B", "uses@B"),
        ("../B", "C/B", "@B"),
        ("/mnt/M/Main/B", "C/a∕b@c", "a∕b@c@B"),
        ("../B/calls/A1", "C/@A1", "@A1"),
    ] {
        let rig = Rig::new();
        rig.paths().symlink(target, &format!("M/Main/{path}")).unwrap();
        assert_eq!(rig.again(Policy::ReadOnly).ls("M/Main/C"), ["image.png", listed]);
        assert_eq!(
            at(&rig.stored(), "canvas.crossConnections.1.arrowStyle.endArrow"),
            Some(&1.into())
        );
    }
}

#[test]
fn a_link_is_relative_and_follows_its_target() {
    let rig = Rig::new();
    let target = |path: &str| rig.call().readlink(rig.ino(path)).unwrap();
    assert_eq!(target("M/Main/B/calls"), "../A");
    rig.rename("M/Main/A", "M/Main/C/Z").unwrap();
    assert_eq!(target("M/Main/B/calls@Z"), "../C/Z");
}

#[test]
fn a_bare_label_resolves_while_it_is_unambiguous_but_never_for_dependencies() {
    let rig = Rig::new();
    assert!(rig.has("M/Main/B/calls"));
    rig.paths().symlink("../C", "M/Main/B/calls@C").unwrap();
    assert!(!rig.has("M/Main/B/calls"));
    for target in ["../A/A1", "../A/A2"] {
        rig.paths().symlink(target, "M/Main/B/depends_on").unwrap();
    }
    assert_eq!(rig.ls("M/Main/B"), ["calls@A", "calls@C", "depends_on@A1", "depends_on@A2"]);
}

#[test]
fn bad_links_are_refused_with_the_documented_errnos() {
    let rig = Rig::planned("- Other\n");
    let refusal = |target: &str| errno(rig.paths().symlink(target, "M/Main/B/x"));
    assert_eq!(refusal("../Nowhere"), ENOENT);
    assert_eq!(
        [".", "note", "../..", "../../../P/Other", "/etc", "../../../../.."].map(refusal),
        [EINVAL; 6]
    );
    assert_eq!(refusal("../A"), EEXIST);
    assert_eq!(errno(rig.paths().symlink("Main", "M/x")), EPERM);
    assert_eq!(rig.changes("M"), 0);
}

#[test]
fn retargeting_and_relabelling_keep_the_connections_style() {
    let rig = Rig::new();
    rig.paths().symlink("../C", "M/Main/B/CuXy12ab").unwrap();
    rig.rename("M/Main/B/CuXy12ab", "M/Main/B/calls@A").unwrap();
    assert_eq!(rig.ls("M/Main/B"), ["calls@C"]);
    rig.rename("M/Main/B/calls@C", "M/Main/A/uses").unwrap();
    assert_eq!(
        (rig.ls("M/Main/B"), rig.ls("M/Main/A").pop().unwrap().as_str()),
        (vec![], "uses@C")
    );
    let stored = rig.stored();
    assert_eq!(at(&stored, "canvas.crossConnections.0.arrowStyle.endArrow"), Some(&2.into()));
    assert_eq!((at(&stored, "canvas.crossConnections.1"), rig.changes("M")), (None, 2));
    // BSD's `ln -sfh` removes the link and makes it again.
    rig.paths()
        .remove("M/Main/A/uses@C")
        .and_then(|()| rig.paths().symlink("../B", "M/Main/A/uses@C"))
        .unwrap();
    assert_eq!(rig.ls("M/Main/A").pop().unwrap(), "uses@B");
}

#[test]
fn a_link_that_went_with_its_target_can_still_be_unlinked_for_a_moment() {
    let rig = Rig::new();
    rig.paths().symlink("../A/A1", "M/Main/B/too").unwrap();
    rig.remove_tree("M/Main/A").unwrap();
    assert_eq!((rig.ls("M/Main/B"), at(&rig.stored(), "canvas.crossConnections")), (vec![], None));
    rig.paths().remove("M/Main/B/calls@A").unwrap();
    rig.wait(2.0);
    assert_eq!(errno(rig.paths().remove("M/Main/B/too@A1")), ENOENT);
}
