//! Choosing among a Mac's back ends, with stand-ins for the programs of macOS and of macFUSE.

use crate::harness::Home;

/// Makes `~/mac` the root of a Mac. `program PATH SCRIPT` puts a program there.
const MAC: &str = r#"export MINDFS_MAC_ROOT=~/mac VERSION=26.1
program() { mkdir -p ~/mac/"$(dirname "$1")"; printf '#!/bin/bash\n%s\n' "$2" > ~/mac/"$1"; chmod +x ~/mac/"$1"; }
helper() { program Library/Filesystems/macfuse.fs/Contents/Resources/mount_macfuse "$1"; }
program usr/bin/sw_vers 'echo $VERSION'
# fusermount3 sends a real /dev/fuse in the same way as macFUSE's helper.
DEVICE='[ "$1 $_FUSE_CALL_BY_LIB $_FUSE_COMMVERS" = "-o 1 2" ] && [ -x "$_FUSE_DAEMON_PATH" ] && fusermount3 -- "$3" && stat -f "$3"'
status() { echo "printf '\\$1\\0\\0\\0' >&\$_FUSE_COMMFD"; }
"#;

fn on_a_mac(script: &str) -> String {
    Home::new().sh(&format!("{MAC}{script}"))
}

#[test]
fn where_no_back_end_can_mount_each_reason_is_given_with_what_to_install() {
    on_a_mac(
        r#"VERSION=12.7 fails 'kext: macFUSE is not installed; fskit: it needs macOS 27, and this is 12.7; nfs: it needs macOS 13.3' mindfs mount mount 2> said
        grep -q 'brew install --cask macfuse' said
        helper 'exit 1'; program usr/bin/defaults 'echo 5.5.0'; program sbin/mount_nfs 'echo "$@" > ~/asked; echo No consent >&2; exit 1'
        VERSION=27.0 fails 'kext: it is not loaded; fskit: it is not enabled.*; nfs: No consent' mindfs mount --background mount
        grep -E '^-o vers=3,proto=ticotsord,.*,sync,hard,.*,port=(/.*socket),mountport=\1 <>:/ /' asked
        test -z "$(find .mindfs-mounts -type s)"
        VERSION=12.7 fails failed mindfs doctor > report; grep -q 'FAIL  back ends: kext: it is not loaded' report
        unset MINDFS_MAC_ROOT; fails 'nfs: it is for macOS' mindfs mount --backend nfs mount"#,
    );
}

#[test]
#[ignore = "needs fusermount3"]
fn the_kernel_extension_mounts_below_a_closed_folder_and_the_given_path_leads_there() {
    on_a_mac(
        r#"chmod 755 .; helper "$DEVICE && $(status 0)"; program dev/macfuse0 ''
        mindfs mount --background mount | grep -x 'Back end: kext'
        [[ $(readlink mount) = ~/.mindfs-mounts/*/mount ]]; is <(stat -c %a .mindfs-mounts) 700
        (cd mount/M/Main; echo Written > B/note; ln -s ~/mount/M/Main/B C/uses; mindfs undo . --one)
        is <(mindfs cat M/Main/B/note) Written
        mindfs unmount mount; test ! -e mount/M
        mindfs mount --background mount; is mount/M/Main/B/note Written
        mindfs doctor | grep -x 'ok    back end: kext'"#,
    );
}

#[test]
#[ignore = "needs fusermount3"]
fn each_way_in_which_the_handshake_can_fail_is_named_and_leaves_no_mount() {
    on_a_mac(
        r#"chmod 700 .
        refused() { helper "$1"; fails "kext: $2" mindfs mount --backend kext mount; lacks "$HOME/mount " /proc/mounts; }
        refused 'echo The extension is blocked >&2' '.*sent no device \(The extension is blocked\)'
        refused 'echo >&$_FUSE_COMMFD' '.*sent no device'
        refused 'exec sleep 60' '.*sent no device in time'
        refused "$DEVICE" '.*sent no status'
        refused "$DEVICE && $(status 5)" '.*failed with status 5'
        refused 'python3 -c "import os, socket; socket.send_fds(socket.socket(fileno=int(os.environ[\"_FUSE_COMMFD\"])), [b\"x\"], [0])"' 'the device did not start'
        chmod -x mac/Library/Filesystems/macfuse.fs/Contents/Resources/mount_macfuse
        fails 'kext: cannot run' mindfs mount --backend kext mount"#,
    );
}

/// As a stand-in for the NFS client, this mounts the same library again. The client itself is in the rig.
const CLIENT: &str = r#"program sbin/mount_nfs 'env -u MINDFS_MAC_ROOT mindfs mount --background "$4" && sleep 0.2'
"#;

#[test]
fn a_back_end_that_fails_is_followed_by_the_next() {
    let said = on_a_mac(&format!(
        r#"{CLIENT}helper 'echo Blocked >&2'; program dev/macfuse0 ''
        timeout 20 mindfs mount mount > said & soon grep -q Mounted: said
        mindfs unmount mount; wait $!; cat said"#
    ));
    assert!(
        said.contains("Back end: nfs (kext: macFUSE's helper sent no device (Blocked); fskit: "),
        "{said}"
    );
}
