//! Outside the VM, no files and no top-level modules import each other in a circle.

use std::collections::BTreeSet;

use crate::imports::{Graph, between_files, between_folders};
use crate::source::Source;

/// By their folders in the workspace.
const CRATES: [&str; 6] = [".", "agent", "benches", "classfile", "debugger", "protocol"];

/// One circle for each edge that leads back in a depth-first search, as `a -> b -> a`.
fn circles(graph: &Graph) -> Vec<String> {
    fn visit<'g>(
        graph: &'g Graph,
        node: &'g str,
        path: &mut Vec<&'g str>,
        seen: &mut BTreeSet<&'g str>,
    ) -> Vec<String> {
        if let Some(start) = path.iter().position(|&earlier| earlier == node) {
            return vec![format!("{} -> {node}", path[start..].join(" -> "))];
        }
        if !seen.insert(node) {
            return Vec::new();
        }
        path.push(node);
        let found = graph[node].iter().flat_map(|next| visit(graph, next, path, seen)).collect();
        path.pop();
        found
    }
    let mut seen = BTreeSet::new();
    graph.keys().flat_map(|node| visit(graph, node, &mut Vec::new(), &mut seen)).collect()
}

#[test]
fn no_imports_form_a_circle() {
    let mut found = Vec::new();
    for folder in CRATES {
        let sources = Source::all_of(folder);
        for graph in [between_files(&sources), between_folders(&sources)] {
            assert!(graph.values().any(|used| !used.is_empty()), "{folder} has no imports");
            found.extend(circles(&graph).iter().map(|circle| format!("{folder}: {circle}")));
        }
    }
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

/// A crate in which `a/x.rs` uses `b.rs`.
fn sample(parent: &str, b: &str) -> [Source; 5] {
    [
        Source::parse("lib.rs", "mod a; mod b; pub use a::{X, X as Renamed}; pub use b::*;"),
        Source::parse(
            "a/mod.rs",
            &format!("mod x; mod y; pub use x::X; pub(crate) use y::Y; {parent}"),
        ),
        Source::parse("a/x.rs", "use super::Shared; use crate::B; pub struct X;"),
        Source::parse("a/y.rs", "pub struct Y;"),
        Source::parse("b.rs", &format!("pub struct B; {b}")),
    ]
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    for text in [
        "use crate::a::x::X;",
        "use crate::X;",
        "use crate::{Renamed as R};",
        "use super::a::{self, Y}; fn f(_: a::X) {}",
        "use crate::a::*; fn f(_: X) {}",
        "fn f() { crate::X::new() }",
        "mod inner { use super::super::X; }",
        "macro_rules! m { () => { $crate::X } }",
    ] {
        let found = circles(&between_files(&sample("pub struct Shared;", text)));
        assert_eq!(found, ["a/x.rs -> b.rs -> a/x.rs"], "{text}");
    }
}

#[test]
fn a_parent_is_in_a_circle_only_if_it_uses_its_child() {
    assert_eq!(circles(&between_files(&sample("pub struct Shared;", ""))), [""; 0]);
    let found = circles(&between_files(&sample("pub struct Shared(x::X);", "")));
    assert_eq!(found, ["a/mod.rs -> a/x.rs -> a/mod.rs"]);
}

#[test]
fn folders_can_form_a_circle_where_their_files_do_not() {
    let sources = sample("pub struct Shared;", "use crate::a::Y;");
    assert_eq!(circles(&between_files(&sources)), [""; 0]);
    assert_eq!(circles(&between_folders(&sources)), ["a -> b.rs -> a"]);
}
