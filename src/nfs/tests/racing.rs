//! Writers that race, whose calls arrive in any order.

use super::*;
use crate::cases;

/// The writers in the order in which their calls arrive. Each comes as often as it has calls.
fn shuffled(random: &mut fastrand::Rng, calls: &[usize]) -> Vec<usize> {
    let each =
        calls.iter().enumerate().flat_map(|(writer, &count)| std::iter::repeat_n(writer, count));
    let mut order: Vec<_> = each.collect();
    random.shuffle(&mut order);
    order
}

#[test]
fn appends_lose_no_line_whatever_size_each_has_seen() {
    for seed in cases(40) {
        let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        let (path, mark) =
            [(NOTE, ""), ("M/Main/A/note", ""), ("M/map.md", "- ")][seed as usize % 3];
        let (file, mut seen, mut lines) = (rig.at(path), [None; 4], Vec::new());
        for (turn, writer) in shuffled(&mut random, &[6; 4]).into_iter().enumerate() {
            let line = format!("{mark}line {turn}{}.\n", "x".repeat(random.usize(..4)));
            match seen[writer].take() {
                None => seen[writer] = Some(rig.attr(&file).size as usize),
                // The last writer is another process.
                Some(_) if writer == 3 => {
                    rig.outside(|paths| paths.write(path, line.as_bytes(), true)).unwrap();
                    lines.push(line);
                }
                Some(size) => lines.push(rig.write(&file, size, &line).map(|()| line).unwrap()),
            }
        }
        let stored = rig.stored(path);
        let places: Vec<_> = lines.iter().map(|line| stored.find(line.trim_end())).collect();
        assert!(places.is_sorted() && places[0].is_some(), "seed {seed}: {stored}");
        assert_eq!(stored.matches("line ").count(), lines.len(), "seed {seed}");
    }
}

#[test]
fn redirections_leave_one_whole_value() {
    for seed in cases(60) {
        let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        let piece = [0, 1024][seed as usize % 2];
        let values = [("a", 3), ("b", 40), ("c", 17)]
            .map(|(letter, length)| letter.repeat(piece + length) + "\n");
        let (file, mut steps, mut refused) = (rig.at(NOTE), [0; 3], [false; 3]);
        rig.put(NOTE, "old\n").unwrap();
        for writer in shuffled(&mut random, &[2 + piece.min(1); 3]) {
            let (start, rest) = values[writer].split_at(piece);
            steps[writer] += 1;
            match steps[writer] {
                1 => rig.truncate(&file, 0),
                2 if piece > 0 => refused[writer] |= rig.write(&file, 0, start).is_err(),
                _ => refused[writer] |= rig.write(&file, piece, rest).is_err(),
            }
        }
        (0..2).for_each(|_| rig.wait(20.0));
        let stored = rig.stored(NOTE);
        let is_of = |writer: usize| stored == values[writer] && !refused[writer];
        assert!(
            (0..3).any(is_of) || refused.contains(&true) && stored == "old\n",
            "seed {seed}: {stored}"
        );
        assert!(piece > 0 || refused == [false; 3]);
    }
}

#[test]
fn of_racing_claims_one_wins_and_each_hears_its_own_answer() {
    for seed in cases(20) {
        let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        let (file, mut has_truncated, mut winners) =
            (rig.at("M/Main/B/task"), [false; 4], Vec::new());
        for writer in shuffled(&mut random, &[2; 4]) {
            if !std::mem::replace(&mut has_truncated[writer], true) {
                rig.truncate(&file, 0);
            } else if rig.write(&file, 0, format!("doing @w{writer}\n")).is_ok() {
                winners.push(format!("@w{writer}\n"));
            }
        }
        rig.wait(20.0);
        assert_eq!(winners, [rig.stored("M/Main/B/tags")], "seed {seed}");
    }
}

#[test]
fn a_write_in_place_stays_one() {
    let rig = Rig::new();
    let file = rig.at(NOTE);
    rig.write(&file, 0, "hello\n").and(rig.write(&file, 0, "hi\n")).unwrap();
    rig.truncate(&file, 3);
    assert_eq!(rig.stored(NOTE), "hi\n");
    rig.put(NOTE, "hello\n").unwrap();
    rig.attr(&file);
    rig.write(&file, 0, "howdy\n").and(rig.write(&file, 0, "r")).unwrap();
    assert_eq!(rig.stored(NOTE), "rowdy\n");
}

#[test]
fn a_new_value_ends_the_wait_of_one_that_is_cut_short() {
    let rig = Rig::new();
    rig.put(NOTE, b"abc\xc3").and(rig.put(NOTE, "a\n")).unwrap();
    assert_eq!(rig.read(NOTE), "a\n");
    assert!(rig.read("M/.mindfs/errors").contains("UTF-8"));
}
