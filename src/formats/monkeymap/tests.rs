use crate::formats::MONKEY_MAP;
use crate::formats::tests::{Editor, GRAPH, says};

#[test]
fn second_parents_cycles_and_sideways_edges_are_connections() {
    let expected =
        "Trip\n  Book > Leave on Friday. ~~ Tent\n  Pack\n    Tent ~~ Trip\nBudget ~limits~ Pack\n";
    assert_eq!(says(&Editor::new(MONKEY_MAP, GRAPH).0), expected);
}

#[test]
fn a_note_in_a_file_counts_only_if_its_node_says_so() {
    let said = says(
        &Editor::new(
            MONKEY_MAP,
            &format!("{GRAPH}\0{}", r#"{"pack.md":"Light","tent.md":"Stale"}"#),
        )
        .0,
    );
    assert!(said.contains("Pack > Light") && !said.contains("Stale"), "{said}");
}

#[test]
fn a_long_chain_goes_on_in_another_tree() {
    let nodes: Vec<_> = (0..120).map(|n| format!(r#"{{"id":"{n}"}}"#)).collect();
    let edges: Vec<_> =
        (1..120).map(|n| format!(r#"{{"source":"{}","target":"{n}"}}"#, n - 1)).collect();
    let map = Editor::new(
        MONKEY_MAP,
        &format!(r#"{{"nodes":[{}],"edges":[{}]}}"#, nodes.join(","), edges.join(",")),
    )
    .0;
    assert_eq!((map.node_count(), map.children(None).len(), map.connections().len()), (120, 3, 2));
}
