//! Where macFUSE and the NFS client send something other than what Linux would.

use libc::{EEXIST, EINVAL, ENOTEMPTY, EPERM};

use super::saving::Program;
use super::*;

const MACS: [Habits; 2] = [Habits::MACFUSE, Habits::NFS];
const NOTE: &str = "M/Main/B/note";
const TASK: &str = "M/Main/B/task";

#[test]
fn an_image_is_attached_as_one_change() {
    for (habits, name) in MACS
        .into_iter()
        .flat_map(|habits| ["photo.png", "image.png", "tmpab12cd34.png"].map(|name| (habits, name)))
    {
        let rig = Rig::new().under(habits);
        let program = Program { rig: &rig };
        let file = program.open(&format!("M/Main/B/{name}"));
        program.write(&file, fixture::PNG);
        file.close().unwrap();
        rig.wait(3.0);
        assert_eq!(rig.paths().read("M/Main/B/image.png").unwrap(), fixture::PNG, "{name}");
        assert_eq!((rig.changes("M"), rig.read(".mindfs/errors")), (1, String::new()), "{name}");
    }
}

#[test]
fn a_title_that_is_created_again_is_never_stored_empty_unless_nothing_is_written() {
    let rig = Rig::new().under(Habits::MACFUSE);
    let program = Program { rig: &rig };
    program.try_rename("M/Main/B/text", "M/Main/B/text~").unwrap();
    let file = program.open("M/Main/B/text");
    rig.wait(5.0);
    program.write(&file, "New\n");
    file.close().unwrap();
    assert_eq!((rig.shape("M").as_str(), rig.changes("M")), ("Main(A(A1 A2) New C)", 1));
    rig.paths().remove("M/Main/C/text").unwrap();
    program.open("M/Main/C/text").close().unwrap();
    assert_eq!(rig.shape("M"), "Main(A(A1 A2) New )");
}

#[test]
fn a_rename_onto_an_existing_name_swaps_nothing() {
    let rig = Rig::new().under(Habits::MACFUSE);
    let program = Program { rig: &rig };
    rig.paths().mkdir("M/Main/B/A1").unwrap();
    assert_eq!(errno(program.try_rename("M/Main/A/A1", "M/Main/B/A1")), ENOTEMPTY);
    rig.put(NOTE, "of B\n");
    program.try_rename("M/Main/A/note", NOTE).unwrap();
    program.try_rename("M/Main/C/text", "M/Main/B/text").unwrap();
    assert_eq!(
        (rig.shape("M").as_str(), rig.stored_note("A").as_str()),
        ("Main(A(A1 A2) C(A1) C)", "plain bold and link")
    );
}

#[test]
fn a_program_that_really_swaps_its_temporary_file_can_remove_it() {
    let rig = Rig::new().under(Habits::MACFUSE);
    rig.put("M/Main/B/note.tmp", "new\n");
    rig.rename_with("M/Main/B/note.tmp", NOTE, Replacing::Exchanged).unwrap();
    assert!(!rig.ls("M/Main/B").contains(&"note.tmp".into()));
    rig.paths().remove("M/Main/B/note.tmp").unwrap();
    assert_eq!(rig.stored_note("B"), "new");
}

#[test]
fn a_folders_time_moves_after_a_link_whose_name_leads_nowhere() {
    let rig = Rig::new().under(Habits::NFS);
    let time = || rig.paths().resolve("M/Main/B").unwrap().modified;
    rig.paths().symlink("../C", "M/Main/B/depends_on").unwrap();
    let noted_by_the_client = time();
    rig.pass(0.001);
    assert_ne!(time(), noted_by_the_client);
    rig.wait(3.0);
    let settled = time();
    rig.wait(3.0);
    assert_eq!(time(), settled);
}

#[test]
fn the_flags_of_a_create_make_no_stray_file_scratch() {
    for habits in MACS {
        let rig = Rig::new().under(habits);
        let create = |name: &str, mode| {
            rig.try_open(
                &format!("M/Main/B/{name}"),
                Opening { is_exclusive: true, mode: Some(mode), ..IN_PLACE },
            )
        };
        for (name, mode) in ["README", "Makefile", "notes.backup", "id_ed25519"]
            .into_iter()
            .flat_map(|name| [(name, 0o644), (name, 0o600), (name, 0)])
        {
            assert_eq!(errno(create(name, mode)), EPERM, "{name}");
        }
        create("anyQ7xZ2a", 0o600).unwrap();
    }
}

#[test]
fn a_file_that_mv_brings_into_a_new_folder_is_no_placeholder_for_a_link() {
    let rig = Rig::new().under(Habits::NFS);
    rig.paths().mkdir("M/Main/New").unwrap();
    let file = rig.try_open("M/Main/New/README", Opening { mode: Some(0), ..EXCLUSIVE }).unwrap();
    assert_eq!(errno(file.write(0, "the only copy")), EPERM);
}

#[test]
fn a_private_umask_or_mkdir_m_hides_no_field() {
    let rig = Rig::new().under(Habits::MACFUSE);
    let mkdir =
        |name, umask| rig.call().mkdir(rig.ino("M/Main"), name, 0o700, umask).unwrap().attr.ino;
    mkdir("Private", 0o077);
    rig.call().note_mode_set(mkdir("Moded", 0o022));
    mkdir("Copied", 0o022);
    assert_eq!(
        ["Private", "Moded", "Copied"].map(|name| rig.has(&format!("M/Main/{name}/text"))),
        [true, true, false]
    );
}

#[test]
fn finders_probes_read_no_map_and_a_link_to_a_backup_is_no_error() {
    let rig = Rig::new().under(Habits::MACFUSE);
    for name in [".DS_Store", "Icon\r", ".localized"] {
        assert_eq!(errno(rig.call().lookup(rig.ino("M"), name)), libc::ENOENT);
    }
    assert_eq!(rig.vfs.nodes_in_memory(), 0);
    for name in ["note.bak", "other"] {
        assert_eq!(rig.call().refuse_special(rig.ino("M/Main"), name).advice().errno, EPERM);
    }
    assert_eq!(rig.column(".mindfs/errors", 0), ["M/Main/other"]);
}

#[test]
fn over_nfs_a_losers_truncation_does_not_clear_the_claim() {
    let rig = Rig::new().under(Habits::NFS);
    let program = Program { rig: &rig };
    let shared = program.open(TASK);
    shared.write(0, "doing @a\n").and(shared.sync()).and(shared.truncate(0)).unwrap();
    assert_eq!(errno(shared.write(0, "doing @b\n")), EEXIST);
    shared.truncate(0).and(shared.close()).unwrap();
    rig.wait(3.0);
    assert_eq!([rig.read(TASK), rig.read("M/Main/B/tags")], ["doing\n", "@a\n"]);
}

#[test]
fn over_nfs_no_refusal_has_an_errno_that_the_client_would_change() {
    for (habits, errnos) in
        [(Habits::LINUX, [EEXIST, libc::ENOENT]), (Habits::NFS, [EPERM, EINVAL])]
    {
        let rig = Rig::new().under(habits);
        rig.paths().symlink("../C", "M/Main/B/one").unwrap();
        rig.paths().symlink("../Missing", "M/Main/B/CuXy12ab").unwrap();
        let again = errno(rig.call().symlink(rig.ino("M/Main/B"), "two", "../C"));
        assert_eq!([again, errno(rig.rename("M/Main/B/CuXy12ab", "M/Main/B/one"))], errnos);
    }
}
