use super::*;
use crate::library::Reach;

fn undo(rig: &Rig, reach: Reach, by: &str) -> Result<()> {
    Ok(rig.map("P").undo(None, reach, Author::new(by).ok().as_ref()).map(drop)?)
}

#[test]
fn a_step_has_one_author_and_an_undo_by_one_leaves_the_others_theirs_to_undo() {
    let rig = Rig::planned("- R\n");
    let start = rig.vfs.library().clock().timestamp();
    for (name, node) in
        [("ana", "a1"), ("ana", "a2"), ("bob", "b1"), ("Ana", "a3"), ("", "x"), ("ana", "a4")]
    {
        rig.seat(name, "").paths().mkdir(&format!("P/R/{node}")).unwrap();
    }
    let steps = rig.column("P/.mindfs/log", 2);
    assert_eq!(steps[..6], ["step 8", "step 7", "step 6", "step 5", "step 3", "step 3"]);
    undo(&rig, Reach::Step, "bob").unwrap();
    assert_eq!(rig.shape("P"), "R(a1 a2 a3 x a4)");
    assert!(undo(&rig, Reach::Step, "bob").is_err());
    undo(&rig, Reach::Since(start), "ANA").unwrap();
    assert_eq!(rig.shape("P"), "R(x)");
    assert!(undo(&rig, Reach::Step, "ana").is_err());
    undo(&rig, Reach::Step, "").unwrap();
    assert_eq!(rig.shape("P"), "R");
}

#[test]
fn each_name_undoes_its_own_changes_in_any_order() {
    for seed in crate::cases(20) {
        let (mut random, rig) = (fastrand::Rng::with_seed(seed), Rig::planned("- R\n"));
        let names = ["ana", "bob", "cy"];
        let (seats, mut standing) =
            (names.map(|name| rig.seat(name, "")), Vec::<(usize, String)>::new());
        for number in 0..25 {
            let who = random.usize(..3);
            if random.u8(..3) > 0 {
                seats[who].paths().mkdir(&format!("P/R/n{number}")).unwrap();
                standing.push((who, format!("n{number}")));
            } else {
                let last = standing.iter().rposition(|(own, _)| *own == who);
                assert_eq!(
                    undo(&seats[who], Reach::Change, names[who]).is_ok(),
                    last.is_some(),
                    "seed {seed}"
                );
                last.map(|last| standing.remove(last));
            }
            rig.pass(random.f64() * 1.5);
            assert!(rig.ls("P/R").iter().eq(standing.iter().map(|(_, node)| node)), "seed {seed}");
        }
    }
}

#[test]
fn a_names_saves_of_one_reading_build_on_each_other_and_read_back_as_saved() {
    for habits in Habits::ALL {
        let rig = Rig::planned("- R\n  - A\n").under(habits);
        let ana = rig.seat("ana", "");
        let read = ana.read("P/map.md");
        let with = |line: &str| read.replacen("\n<!--", &format!("\n  -   {line}\n<!--"), 1);
        for (index, line) in ["Frist", "First", "[x] First"].into_iter().enumerate() {
            rig.paths().mkdir(&format!("P/R/A/other{index}")).unwrap();
            ana.put("P/map.md", with(line));
            assert_eq!(ana.read("P/map.md"), with(line));
            ana.wait(index as f64 * 3.0);
        }
        assert_eq!(rig.shape("P"), "R(A(other0 other1 other2) First)");
        rig.seat("bob", "").put("P/map.md", with("Bobs"));
        ana.put("P/map.md", &read);
        assert_eq!(rig.shape("P"), "R(A(other0 other1 other2) Bobs)");
    }
}

#[test]
fn replacing_a_note_keeps_just_the_lines_that_the_name_has_not_seen() {
    const NOTE: &str = "P/R/note";
    for seed in crate::cases(30) {
        let (mut random, rig) = (fastrand::Rng::with_seed(seed), Rig::planned("- R\n"));
        let names = ["ana", "bob"];
        let (mut note, mut seen) = (Vec::<String>::new(), [None::<Vec<String>>, None]);
        for number in 0..20 {
            let (who, line) = (random.usize(..2), format!("line {number}"));
            // A command is another process.
            let process = random.bool().then(|| rig.again(Policy::ReadWrite));
            let seat = process.as_ref().unwrap_or(&rig).seat(names[who], "");
            match random.u8(..4) {
                0 => {
                    seat.read(
                        ["P/R/.mindfs/full.md", "P/R/.mindfs/note.md", NOTE][random.usize(..3)],
                    );
                    seen[who] = Some(note.clone());
                }
                1 => {
                    seat.put(NOTE, format!("{line}\n"));
                    let old = seen[who].replace(vec![line.clone()]);
                    note.retain(|own| old.as_ref().is_some_and(|old| !old.contains(own)));
                    note.insert(0, line);
                }
                _ => {
                    seat.append(NOTE, &format!("{line}\n")).unwrap();
                    seen[who].iter_mut().for_each(|seen| seen.push(line.clone()));
                    note.push(line);
                }
            }
            assert!(
                rig.read(NOTE).lines().eq(&note),
                "seed {seed}, step {number}: {note:?} {}",
                rig.read(NOTE)
            );
        }
    }
}

#[test]
fn news_has_what_others_did_since_the_name_wrote_and_stays_small() {
    let rig = Rig::planned("- R\n");
    let (ana, bob) = (rig.seat("ana", ""), rig.seat("bob", ""));
    bob.paths().mkdir("P/R/Before").unwrap();
    rig.pass(1.0);
    ana.paths().mkdir("M/Main/Own").unwrap();
    rig.pass(1.0);
    assert_eq!(ana.read(".mindfs/news"), "");
    bob.paths().mkdir("P/R/After").unwrap();
    assert_eq!(
        [5, 6].map(|column| ana.column(".mindfs/news", column)),
        [[r#"added "After""#], ["bob"]]
    );
    assert_eq!([ana.read("M/.mindfs/news"), ana.read("P/R/Before/.mindfs/news")], ["", ""]);
    (0..200).for_each(|number| bob.paths().mkdir(&format!("P/R/n{number}")).unwrap());
    let news = ana.read("P/.mindfs/news");
    assert!(news.len() <= 8192 && news.contains("n199") && news.contains("left out"));
    assert!(!rig.has(".mindfs/news"));
}

#[test]
fn a_names_errors_has_its_own_refusals_and_who_took_its_work_back() {
    let rig = Rig::planned("- R\n");
    let (ana, bob) = (rig.seat("ana", ""), rig.seat("bob", ""));
    ana.paths().mkdir("P/R/A").unwrap();
    bob.echo("P/R/A/task", "soon\n").unwrap_err();
    undo(&rig.seat("lead", ""), Reach::Step, "ana").unwrap();
    assert_eq!(ana.column(".mindfs/errors", 2), [r#"lead took back your change (added "A")"#]);
    assert_eq!(bob.column(".mindfs/errors", 0), ["P/R/A/task"]);
}

#[test]
fn what_a_kill_cut_short_is_saved_under_its_name_and_in_its_draft() {
    let rig = Rig::planned("- R\n  > old\n");
    let ana = rig.again(Policy::ReadWrite).seat("ana", "tidy");
    ana.try_open("P/R/note", TRUNCATE).unwrap().flush().unwrap();
    drop(ana);
    rig.paths().finish_interrupted_saves();
    let draft = rig.seat("", "tidy");
    assert_eq!([rig.read("P/R/note"), draft.read("P/R/note")], ["old\n", ""]);
    assert!(draft.read("P/.mindfs/log").lines().next().unwrap().ends_with("\tana"));
}
