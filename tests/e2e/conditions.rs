//! Conditions that the VM evaluates itself, interpreted and compiled.

use std::fmt::Write;
use std::path::Path;

use fathom_debugger::Action;
use fathom_debugger::protocol::{ErrorCode, EventKind, Modifier, Operator, Tag, Term, Value};

use crate::compiler::{ITERATIONS, hot};
use crate::scripts::{debug, events, texts};
use crate::support::{FATHOM, Program};

#[test]
fn a_condition_stops_as_often_as_javac_finds_it_true() {
    let template = include_str!("../java/compiler/Conditions.java.in");
    let first_line = 1 + template.lines().position(|line| line.contains("// CONDITIONS")).unwrap();
    let conditions = include_str!("../java/compiler/conditions.txt").lines();
    let both_ways = conditions.flat_map(|text| [format!("({text})"), format!("!({text})")]);
    let mut lines = String::new();
    let mut script = String::new();
    for (index, condition) in both_ways.enumerate() {
        let condition = format!("i % 211 == {index} + 50 && {condition}");
        writeln!(lines, "if ({condition}) hits[{index}]++;").unwrap();
        writeln!(script, "break Conditions:{} if {condition}", first_line + index).unwrap();
    }
    let count = lines.lines().count();
    script += "break Conditions.end\nrun\nwhile $depth == 2 && $line < ";
    writeln!(script, "{}\ncontinue\nend\nbreaks\ncontinue", first_line + count).unwrap();
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("Conditions.java");
    std::fs::write(&source, template.replace("// CONDITIONS", &lines)).unwrap();
    let target = Program::of_source(&source).java_arguments();

    for tier in ["-Xint", "-XX:+CompileEverything"] {
        let run =
            debug(&script, &["--vm", &format!("'{FATHOM}' {tier}")], &target).expect_status(0);
        let states = events(&run, "breakpoints")[0]["breakpoints"].as_array().unwrap().clone();
        for (state, expected) in states[..count].iter().zip(texts(&run, "output", "text")) {
            assert_eq!(
                state["hits"].to_string(),
                expected.trim_end(),
                "{tier}: {}",
                state["command"]
            );
        }
    }
}

/// A debugger that had to be asked at each iteration would run into the script's time-out.
#[test]
fn millions_of_false_conditions_never_reach_the_debugger() {
    let script = format!(
        "break Hot.square if n == turns - 3\nwatch Hot.total if n == turns - 2 && total > 0 | total < 0\n\
         run\nassert n == {ITERATIONS} - 3\ncontinue\nassert n == {ITERATIONS} - 2\ncontinue"
    );
    let run = debug(&script, &[], &hot().java_arguments()).expect_status(0);
    assert_eq!(texts(&run, "stop", "reason"), ["breakpoint", "watch"]);
}

#[test]
fn a_condition_that_throws_is_reported_when_it_does() {
    let script = "break Hot.square if 1 / (n - 500000) == 2\nrun";
    let run = debug(script, &[], &hot().java_arguments()).expect_status(1);
    assert!(texts(&run, "error", "message")[0].contains("/ by zero"), "{run:?}");
}

#[tokio::test]
async fn the_modifier_is_checked_and_then_filters_before_a_count() {
    let program = hot();
    let mut session = program.debug_to("add").await;
    let location = session.stop().unwrap().events[0].location().unwrap();
    let exceeds = |tag| {
        let limit = Term::Constant { tag, bits: (ITERATIONS - 10) as u64 };
        vec![
            Term::Operate { operator: Operator::Greater },
            Term::Local { tag: Tag::Int, slot: 1 },
            limit,
        ]
    };
    let mut request = async |terms| {
        let modifiers = vec![
            Modifier::LocationOnly { location },
            Modifier::Count { count: 3 },
            Modifier::Condition { location, terms },
        ];
        session.request(EventKind::Breakpoint, Action::Stop, modifiers).await
    };
    for (terms, code) in [
        (exceeds(Tag::Long), ErrorCode::TYPE_MISMATCH),
        (exceeds(Tag::Object), ErrorCode::TYPE_MISMATCH),
        (exceeds(Tag::Int)[..2].to_vec(), ErrorCode::ILLEGAL_ARGUMENT),
        (vec![Term::Convert { tag: Tag::Int }; 100_000], ErrorCode::INVALID_LENGTH),
    ] {
        assert_eq!(request(terms).await.unwrap_err().code(), Some(code));
    }
    request(exceeds(Tag::Int)).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.local(0, "n").await.unwrap(), Value::Int(ITERATIONS - 7));
    session.finish().await;
}
