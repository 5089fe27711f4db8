//! The socket, and calls that are broken.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::cases;

fn framed(record: &[u8]) -> Vec<u8> {
    [&words(&[0x8000_0000 | record.len() as u32]), record].concat()
}

fn serve(rig: &Rig) -> (Server, impl Fn() -> UnixStream) {
    let socket = rig.folder.path().join("closed/socket");
    let server = Server::start(&rig.export.transport, &socket).unwrap();
    let connect = move || {
        let stream = UnixStream::connect(&socket).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream
    };
    (server, connect)
}

#[test]
fn an_oversized_or_malformed_call_ends_only_its_own_connection() {
    let rig = Rig::new();
    let (_server, connect) = serve(&rig);
    let (mut good, mut silent) = (connect(), connect());
    silent.write_all(&[0x80, 0, 1, 0, 7]).unwrap();
    for bad in [words(&[u32::MAX]), vec![0; 20_000], framed(b"GET / HTTP/1.1\r\n"), framed(&[])] {
        let mut stream = connect();
        drop(stream.write_all(&bad));
        assert!(!stream.read(&mut [0]).is_ok_and(|count| count > 0));
    }
    // A call may come in fragments.
    let call = record(5, NFSPROC3_NULL, &[]);
    good.write_all(&[&words(&[8]), &call[..8], &framed(&call[8..])].concat()).unwrap();
    assert_eq!(rpc::read_record(&mut good).unwrap(), words(&[5, 1, 0, 0, 0, 0]));
}

#[test]
fn the_socket_is_only_in_a_closed_folder_and_takes_the_place_of_no_live_one() {
    let rig = Rig::new();
    let start = |name: &str| Server::start(&rig.export.transport, &rig.folder.path().join(name));
    std::fs::set_permissions(rig.folder.path(), std::fs::Permissions::from_mode(0o755)).unwrap();
    if !is_closed(rig.folder.path()) {
        assert!(start("socket").is_err_and(|error| error.to_string().contains("other users")));
    }
    let live = start("closed/socket").unwrap();
    assert!(start("closed/socket").is_err() && start(&"long/".repeat(30)).is_err());
    drop((live, UnixListener::bind(rig.folder.path().join("closed/dead")).unwrap()));
    start("closed/dead").and(start("closed/socket")).unwrap();
}

#[test]
fn mangled_calls_cause_no_panic_and_each_reply_is_well_formed() {
    let rig = Rig::new();
    let tails = [
        [counted("note"), packed(&with_mode(0o644)), counted("../C")].concat(),
        [packed(&0u64), words(&[3, 2]), counted("ab\n"), words(&[4096])].concat(),
        [counted("A"), rig.name("M/Main/B/New")].concat(),
        [words(&[0, 0, 0, 1]), packed(&3u64), words(&[0, 0, 0])].concat(),
    ];
    let paths =
        ["", "M", "M/Main", NOTE, "M/map.md", "M/.mindfs", "M/.mindfs/history", "M/map.svg"];
    let handles = paths.map(|path| rig.at(path));
    for seed in cases(30_000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let arguments = [&handles[random.usize(..8)][..], &tails[random.usize(..4)]].concat();
        let mut call = record(seed as u32, random.u32(..22).try_into().unwrap(), &arguments);
        for _ in 0..random.usize(..3) {
            let at = random.usize(..call.len());
            call[at] = [0, 1, 0xff, random.u8(..)][random.usize(..4)];
        }
        call.truncate(if random.usize(..8) == 0 { random.usize(..call.len()) } else { call.len() });
        let reply = rig.export.answer(&call);
        if !reply.is_empty() {
            assert_eq!(rpc::read_record(&mut &reply[..]).unwrap().len() + 4, reply.len());
            assert!(
                reply.len().is_multiple_of(4) && reply.get(12..28) != Some(&words(&[0, 0, 0, 5])),
                "seed {seed}"
            );
        }
    }
}
