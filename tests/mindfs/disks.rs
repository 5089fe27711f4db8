//! Full disks, missing permissions and other users.

use std::fs;
use std::os::unix::process::CommandExt;

use crate::fixture::{self, Kind};
use crate::harness::{Home, MINDFS, Mount, SHAPE};

const NOBODY: u32 = 65534;

/// A small disk in place of a folder of the home.
struct SmallDisk<'a>(&'a Home, &'a str);

impl<'a> SmallDisk<'a> {
    fn under(home: &'a Home, folder: &'a str) -> Self {
        home.sh(&format!("mkdir -p {folder}; mv {folder} was; mkdir {folder}; mount -t tmpfs -o size=1m,mode=700 tmpfs {folder}; cp -R was/. {folder}"));
        Self(home, folder)
    }
}

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        self.0.run(&format!("umount -l {}", self.1));
    }
}

#[test]
#[ignore = "needs root"]
fn on_a_full_disk_echo_fails_and_nothing_is_lost() {
    for (folder, kind) in
        [("library", Kind::Folder), ("library", Kind::Zip), ("state", Kind::Folder)]
    {
        let home = Home::with(kind);
        let _disk = SmallDisk::under(&home, folder);
        let mount = home.mount(&[]);
        mount.sh(&format!(
            r#"put M/Main/note before; exec 3>> M/Main/B/note
            fails ENOSPC cat /dev/zero > ~/{folder}/filler
            fails ENOSPC put M/Main/note after; fails ENOSPC echo late >&3; fails ENOSPC mkdir M/X; fails ENOSPC mkdir N; fails ENOSPC put M/Main/B/task done; fails ENOSPC rm M/Main/note
            is M/Main/note before; grep -q 'free some space' .mindfs/errors"#
        ));
        assert_eq!((home.note("Main").as_str(), home.shape("M").as_str()), ("before", SHAPE));
        mount.sh(&format!("rm ~/{folder}/filler; sleep 1.1; put M/Main/note after; mindfs undo M; [ -z \"$(find ~/library -name '.mindfs*')\" ]"));
        assert_eq!(home.note("Main"), "before");
    }
}

#[test]
#[ignore = "needs root"]
fn what_was_accepted_before_the_disk_filled_is_in_lost_and_found() {
    use std::io::Write;
    let home = Home::new();
    let _disk = SmallDisk::under(&home, "library");
    let mount = home.mount(&[]);
    let mut file = fs::File::create(mount.point.join("M/Main/A/note")).unwrap();
    file.write_all(b"precious").unwrap();
    // No child process: it would close its copy of the file, and so save it.
    fs::write(home.path("library/filler"), vec![0; 2 << 20]).unwrap_err();
    file.sync_all().unwrap_err();
    assert_eq!(
        (home.sh("cat state/lost+found/*").as_str(), home.note("A").as_str()),
        ("precious", "plain bold and link")
    );
}

/// A script to run as another user.
fn as_nobody(home: &Home, script: &str) -> std::process::Command {
    let mut command = home.command("bash");
    command.args(["-c", script]).uid(NOBODY).gid(NOBODY);
    command
}

#[test]
#[ignore = "needs root, and /dev/fuse open to all"]
fn without_permission_to_write_echo_fails_and_without_permission_to_read_the_map_says_so() {
    let home = Home::new();
    fixture::write(&home.package("Closed"), Kind::Zip, fixture::sample(9));
    home.sh(&format!("cp {MINDFS} .; chown -R {NOBODY} .; chmod -R a-w library; chmod 0 library/Closed.mindnode; mkdir library/Shut; chmod 700 library/Shut"));
    let _mount = Mount::start(&home, "mount", as_nobody(&home, "exec ./mindfs mount mount"));
    let script = "cd mount; ! echo x > M/Main/note && ! mkdir N && ! ls Shut && grep -q permissions .mindfs/errors && grep -q Privacy Closed/UNREADABLE.txt";
    assert!(as_nobody(&home, script).status().unwrap().success());
    assert_eq!(fixture::load(&home.package("M")), fixture::sample(9));
}

#[test]
#[ignore = "needs root"]
fn another_user_can_read_neither_the_mount_nor_the_history() {
    let home = Home::new();
    home.sh("chmod 755 .; mkdir -m 755 state");
    home.mount(&[]).sh("put M/Main/note secret; grep -rq secret .");
    let mount = home.mount(&[]);
    mount.sh("grep -r . . > /dev/null");
    let can = |script: &str| as_nobody(&home, script).output().unwrap().status.success();
    assert_eq!(
        [
            "ls library",
            "ls mount",
            "cat mount/M/Main/note",
            "ls state",
            "cat state/history/*/journal"
        ]
        .map(can),
        [true, false, false, false, false]
    );
    assert_eq!(home.sh("find state -perm /077"), "");
}
