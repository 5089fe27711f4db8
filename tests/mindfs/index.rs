//! The stored index is only a cache: no state of it changes an answer.

use crate::harness::Home;

const ANSWERS: &str = "cat .mindfs/search/w .mindfs/best/w .mindfs/ready .mindfs/blocked";

#[test]
fn answers_are_those_without_an_index_whatever_happens_to_it_or_to_the_maps() {
    let home = Home::new();
    home.sh("mindfs mkdir -p A.mm/R B.opml/R C.monkeymap/R");
    let mut random = fastrand::Rng::with_seed(1);
    for step in 0..60 {
        let map = ["A.mm", "B.opml", "C.monkeymap"][random.usize(..3)];
        let (at, length) = (random.usize(..200), random.usize(..300));
        let each = "for file in $(find state/index -type f); do";
        let change = match random.u8(..8) {
            0 | 1 => format!("echo '- [ ] w{step}' | mindfs write {map}/R/.mindfs/map.md"),
            2 => format!("echo w{step} | mindfs --state outside write {map}/R/note"),
            3 => "cp -p library/A.mm old; sed 's/w/v/;s/v\\([0-9]*0\\)/w\\1/' old | sed 's/freevlane/freeplane/' > library/A.mm; touch -r old library/A.mm".into(),
            4 => format!("{each} printf x | dd of=$file bs=1 seek={at} conv=notrunc 2> /dev/null; done"),
            5 => format!("{each} head -c {length} $file > cut; mv cut $file; done"),
            6 => "rm -rf state/index".into(),
            _ => format!("for n in 1 2 3; do mindfs {ANSWERS} > $n & done; wait; cmp 1 2; cmp 2 3"),
        };
        home.sh(&format!(
            "mkdir -p state/index; {change}; sleep 0.03; rm -rf fresh
             mindfs {ANSWERS} | diff - <(mindfs --state fresh {ANSWERS})"
        ));
    }
}

#[test]
fn a_search_opens_no_map_that_is_indexed_and_the_index_is_private_and_forgets() {
    let home = Home::new();
    home.sh("mindfs mkdir -p A.mm/secret; sleep 0.05; mindfs search secret | grep A.mm
         [ -z \"$(find state/index -perm +077 2> /dev/null || find state/index -perm /077)\" ]
         file=$(grep -rl secret state/index); before=$(ls -i $file)
         mindfs search secret | grep A.mm; is <(ls -i $file) \"$before\"
         rm library/A.mm; mindfs search secret; [ ! -e $file ]");
}

#[test]
fn doctor_has_one_line_for_maps_with_the_same_warning() {
    let said = Home::new().sh(r#"for n in 1 2 3; do echo '<opml><body><outline xmlUrl="u"/></body></opml>' > library/$n.opml; done
        mindfs doctor | grep read-only || true"#);
    assert!(said.lines().count() == 1 && said.contains("1.opml and 2 other maps"), "{said}");
}
