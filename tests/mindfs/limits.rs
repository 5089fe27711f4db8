//! Documents and values past each limit, under a cap of 1 GiB of memory.

use crate::fixture::{self, Kind};
use crate::harness::{Home, Mount};

/// A binary plist of these objects, the first being the root. References have one byte.
fn binary_plist(objects: &[Vec<u8>]) -> Vec<u8> {
    let (mut bytes, mut offsets) = (b"bplist00".to_vec(), Vec::new());
    for object in objects {
        offsets.extend((bytes.len() as u32).to_be_bytes());
        bytes.extend(object);
    }
    let trailer = [
        [0, 0, 0, 0, 0, 0, 4, 1],
        (objects.len() as u64).to_be_bytes(),
        [0; 8],
        (bytes.len() as u64).to_be_bytes(),
    ];
    [bytes, offsets, trailer.concat()].concat()
}

fn array_of(reference: u8, count: u32) -> Vec<u8> {
    [&[0xaf, 0x12][..], &count.to_be_bytes(), &vec![reference; count as usize]].concat()
}

fn hostile_library(home: &Home) {
    let write = |name: &str, kind, bytes: &[u8]| {
        fixture::write_members(&home.package(name), kind, &[("contents.xml", bytes)])
    };
    let doubling: Vec<_> = (1..=60).map(|next| array_of(next, 2)).chain([vec![0x09]]).collect();
    write("Shared", Kind::Folder, &binary_plist(&doubling));
    let long_string =
        [&[0x5f, 0x12][..], &(1u32 << 20).to_be_bytes(), &vec![b'x'; 1 << 20]].concat();
    write("SharedText", Kind::Folder, &binary_plist(&[array_of(1, 300), long_string]));
    write(
        "Nodes",
        Kind::Folder,
        &binary_plist(&[
            array_of(1, 200_001),
            vec![0xd1, 2, 2 + 1],
            b"\x56nodeID".into(),
            b"\x51x".into(),
        ]),
    );
    write("Deep", Kind::Folder, format!("<plist>{}", "<array>".repeat(1_000_000)).as_bytes());
    write("Zip", Kind::Zip, &vec![0; 257 << 20]);
    write("Sparse", Kind::Folder, b"");
    std::fs::File::create(home.package("Sparse").join("contents.xml"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    // The same zip, but it says that it holds little.
    let mut lying = std::fs::read(home.package("Zip")).unwrap();
    let size = (257u32 << 20).to_le_bytes();
    (0..lying.len() - 4)
        .filter(|at| *at < 100 || *at > lying.len() - 200)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|at| {
            if lying[at..at + 4] == size {
                lying[at + 3] = 0;
            }
        });
    std::fs::write(home.package("Lying"), &lying).unwrap();
    std::fs::write(home.package("CutZip"), &lying[..lying.len() / 2]).unwrap();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a cap on memory that is enforced")]
fn each_limit_is_refused_by_name_and_the_other_maps_stay_usable() {
    let home = Home::new();
    hostile_library(&home);
    let mut command = home.command("bash");
    command.args(["-c", "ulimit -v 1048576; exec mindfs mount mount"]);
    Mount::start(&home, "mount", command).sh(
        r#"says() { grep -q "$2" "$1/UNREADABLE.txt" || { cat "$1/UNREADABLE.txt" >&2; false; }; }
        says Shared '256 MiB'; says SharedText '256 MiB'; says Zip '256 MiB'; says Sparse '256 MiB'; says Nodes 200,000; says Deep '50 levels'
        says Lying 'damaged\|256 MiB'; says CutZip 'cut short'
        refused() { fails EFBIG cp ~/big "$1"; tail -1 .mindfs/errors | grep -q "$2"; }
        head -c 70000 /dev/zero | tr '\0' x > ~/big; refused M/Main/text '64 KiB'
        head -c 1100000 /dev/zero | tr '\0' x > ~/big; refused M/Main/note '1 MiB'
        cp ~/pixel.png ~/big; truncate -s 65M ~/big; refused M/Main/big.png '64 MiB'
        seq -f '- %.0f' 200001 > ~/big; refused M/map.md 200,000
        put M/Main/note fine"#,
    );
    assert_eq!(
        (home.note("Main").as_str(), home.shape("M").as_str()),
        ("fine", crate::harness::SHAPE)
    );
}
