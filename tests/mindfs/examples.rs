//! The examples in the documentation and in `scripts/`, run as they stand.

use crate::harness::Home;

/// The fenced blocks of one language.
fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect()
}

/// Whether the text is the pattern, in which `…` stands for anything.
fn matches(pattern: &str, text: &str) -> bool {
    let pattern = pattern.split('…').map(regex_lite::escape).collect::<Vec<_>>().join(".*");
    regex_lite::Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(text)
}

/// Runs the `$` lines of a page's `console` blocks in one shell, in a mount of an empty library,
/// and compares what each prints with the lines under it. One that fails must show a message.
fn run_transcript(page: &str) {
    let mut steps: Vec<(String, String)> = Vec::new();
    let mut lines = blocks(page, "console").into_iter().flat_map(str::lines);
    while let Some(line) = lines.next() {
        match line.strip_prefix("$ ") {
            Some(command) if command.ends_with("<<'END'") => {
                let body: Vec<_> = lines.by_ref().take_while(|line| *line != "END").collect();
                steps.push((format!("{command}\n{}\nEND", body.join("\n")), String::new()));
            }
            Some(command) => steps.push((command.into(), String::new())),
            None => steps.last_mut().unwrap().1 += &format!("{line}\n"),
        }
    }
    let home = Home::new();
    std::fs::remove_dir_all(home.package("M")).unwrap();
    let _mount = home.mount_at("MindMaps", &[]);
    let script: String =
        steps.iter().map(|(command, _)| format!("{command}\nprintf '\\036%s\\036' $?\n")).collect();
    let start = format!(
        "exec 2>&1; cd ~/MindMaps; LIBRARY=~/library; PATH+=':{}/scripts'",
        env!("CARGO_MANIFEST_DIR")
    );
    let printed = String::from_utf8(home.run(&format!("{start}\n{script}")).stdout).unwrap();
    let results: Vec<_> = printed.split('\u{1e}').collect();
    assert!(steps.len() > 3 && results.len() == 2 * steps.len() + 1, "{printed}");
    for ((command, expected), result) in steps.iter().zip(results.chunks(2)) {
        assert!(
            matches(expected, result[0]),
            "`{command}` printed:\n{}\nand not:\n{expected}",
            result[0]
        );
        assert_eq!(result[1] != "0", expected.starts_with("…: "), "the exit status of `{command}`");
    }
}

#[test]
fn the_readme_is_true() {
    run_transcript(include_str!("../../README.md"));
}

#[test]
fn the_guide_for_newcomers_is_true() {
    run_transcript(include_str!("../../docs/guide.md"));
}

#[test]
fn the_page_on_semantics_is_true() {
    run_transcript(include_str!("../../docs/semantics.md"));
}

#[test]
fn the_page_on_the_outline_is_true() {
    run_transcript(include_str!("../../docs/outline.md"));
}

#[test]
fn the_page_on_markdown_is_true() {
    run_transcript(include_str!("../../docs/markdown.md"));
}

#[test]
fn the_page_on_views_is_true() {
    run_transcript(include_str!("../../docs/views.md"));
}

#[test]
fn the_page_on_tasks_is_true() {
    run_transcript(include_str!("../../docs/tasks.md"));
}

#[test]
fn the_page_on_formats_is_true() {
    run_transcript(include_str!("../../docs/formats.md"));
}

#[test]
fn the_page_on_history_is_true() {
    run_transcript(include_str!("../../docs/history.md"));
}

#[test]
fn the_examples_of_merging_hold() {
    run_transcript(include_str!("../../docs/merging.md"));
}

#[test]
fn the_page_on_names_and_drafts_is_true() {
    run_transcript(include_str!("../../docs/team.md"));
}

#[test]
fn the_guides_examples_build_a_plan_work_on_it_and_take_that_back() {
    let home = Home::new();
    let mount = home.mount(&[]);
    let guide = mount.sh("cat README.md");
    let mut examples = blocks(&guide, "sh");
    let undo = examples.pop().unwrap();
    mount.sh(&examples.concat());
    assert_eq!(
        (
            home.shape("Plan").as_str(),
            mount.sh("cut -f1 Plan/.mindfs/ready; cat .mindfs/errors").as_str()
        ),
        ("Launch(API Docs Announcement)", "Launch/Docs\n")
    );
    mount.sh(&format!("cd .mindfs/as/ana\n{undo}"));
    assert_eq!(home.sh("mindfs log Plan | cut -f4 | head -3"), "undo\nundo\nchange\n");
}

#[test]
fn the_shell_scripts_capture_and_claim() {
    let home = Home::new();
    let said = home.mount(&[]).sh(
        r#"echo why | "$SCRIPTS/examples/capture.sh" M/Main/C '-a/b $HOME'
        for name in ana bob; do "$SCRIPTS/examples/claim-next.sh" M $name > ~/$name & done; wait
        fails '[Nn]o task|[Nn]othing' "$SCRIPTS/examples/claim-next.sh" M eve; grep -h '^# ' ~/ana ~/bob | cut -d[ -f1 | sort"#,
    );
    assert_eq!((said.as_str(), home.note("-a/b $HOME").as_str()), ("# -a/b $HOME \n# B \n", "why"));
}

#[test]
fn the_script_that_claims_leaves_a_task_to_its_assignee() {
    let said = Home::new().mount(&[]).sh(r#"put M/Main/B/tags @Anabel
        fails 'No task' "$SCRIPTS/examples/claim-next.sh" M ana
        "$SCRIPTS/examples/claim-next.sh" M anabel > /dev/null; cut -f1,4 M/.mindfs/doing"#);
    assert_eq!(said, "Main/B\t@Anabel\n");
}

#[test]
#[ignore = "needs Python"]
fn the_python_script_lists_deadlines() {
    let said = Home::new().mount(&[]).sh(r#"put M/Main/B/tags '@ana, due:2027-03-01'; put M/Main/tags due:2027-01-01; "$SCRIPTS/examples/deadlines.py" M"#);
    assert_eq!(said, "2027-01-01\t-\tM/Main\n2027-03-01\t@ana\tM/Main/B\n");
}
