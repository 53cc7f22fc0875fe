//! `fathom debug`: where breakpoints, watches, catches and traces land, and what names mean.

use std::fs;

use serde_json::json;

use crate::scripts::{debug, events, texts};
use crate::support::{Program, Run, jdk_tool, run};

fn places() -> Program {
    Program::compile("debug/Places")
}

/// Runs a script that must hold. `@mark@` stands for the number of a marked line.
fn holds(program: &Program, script: &str) -> Run {
    let number = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => program.line(part).to_string(),
    };
    let script: String = script.split('@').enumerate().map(number).collect();
    debug(&script, &[], &program.java_arguments()).expect_status(0)
}

#[test]
fn each_copy_of_a_line_is_hit_once_for_each_run() {
    let script = "log Places:@finally@ \"way {way}\"\nlog Places.java:@header@ \"header\"\n\
                  log Places.Cart:@initialiser@ \"field\"\nlog Places:@anonymous@ \"nested\"\nrun";
    let expected = "way 1,way 2,way 3,header,header,header,header,field,field,nested";
    assert_eq!(texts(&holds(&places(), script), "log", "text").join(","), expected);
}

#[test]
fn a_count_passes_over_the_earlier_arrivals() {
    holds(&places(), "break Places:@body@ hit 2\nrun\nassert turn == 1\nrun\nassert $exit == 0");
}

#[test]
fn a_bridge_is_never_stopped_in() {
    let script = "break Places:@call@\nrun\nstep\nassert $line == @apply@\npop\n\
                  assert $method.equals(\"main\")\nstep\nfinish\n\
                  assert $method.equals(\"main\") && $return == 3";
    holds(&places(), script);
    let run = holds(&places(), "trace Cart.apply\nbreak Cart.apply\nrun\nnext\nrun");
    assert_eq!(texts(&run, "stop", "method"), ["apply", "main"]);
    assert_eq!(texts(&run, "trace", "kind"), ["entry", "exit"]);
}

#[test]
fn a_class_and_its_members_are_named_as_in_source() {
    let names = [
        ("Places$Cart.<init>", 2),
        ("Places.Cart.Cart", 2),
        ("Cart::new", 2),
        ("Cart#apply", 1),
        ("Places.Cart#apply()", 1),
        ("Node.size", 1),
        ("Places.Label.Label", 2),
        ("Places$1.getAsInt", 1),
    ];
    let logs: String = names.map(|(name, _)| format!("log {name} \"\" # why\n")).concat();
    let run = holds(&places(), &format!("{logs}run\nbreaks"));
    for (index, (name, hits)) in names.into_iter().enumerate() {
        assert_eq!(events(&run, "breakpoints")[0]["breakpoints"][index]["hits"], hits, "{name}");
    }

    let run = holds(&places(), "catch IllegalStateException\ntrace Cart.Cart\nrun\ndelete 1\nrun");
    assert_eq!(texts(&run, "stop", "reason"), ["exception"]);
    assert_eq!(texts(&run, "trace", "kind"), ["entry", "exit", "entry", "exit"]);
}

#[test]
fn a_watch_takes_a_simple_name_and_a_near_miss_is_suggested() {
    let run = holds(&places(), "watch Cart#count\nbreak ConcurrentHashMap.put\nrun");
    assert_eq!(texts(&run, "stop", "detail"), ["count becomes 1"]);
    assert_eq!(texts(&run, "unhit", "suggestion"), ["java.util.concurrent.ConcurrentHashMap"]);
}

#[test]
fn a_local_class_hides_a_member_class_only_in_its_scope() {
    let script = "break Places:@before local@\nbreak Places:@after local@\nrun\n\
                  assert member instanceof Label\nrun\n\
                  assert local instanceof Label && !(member instanceof Label)";
    holds(&places(), script);
    let script = format!("break Places:{}\nrun\nprint Node.class", places().line("after block"));
    let run = debug(&script, &[], &places().java_arguments()).expect_status(1);
    assert!(texts(&run, "error", "message")[0].ends_with("Places$1Node, Places$Node"), "{run:?}");
}

#[test]
fn a_failing_condition_or_message_names_its_point() {
    for (point, reason) in [
        ("break Places.leave if 1 / (way - 2) > 0", "its condition failed"),
        ("log Places.leave \"{1 / (way - 1)}\"", "its message failed"),
    ] {
        let run = debug(&format!("{point}\nrun"), &[], &places().java_arguments()).expect_status(1);
        let message = &texts(&run, "error", "message")[0];
        assert!(message.contains(point) && message.contains("ArithmeticException"), "{message}");
        assert_eq!(texts(&run, "stop", "reason"), ["error"]);
        assert_eq!(texts(&run, "unhit", "reason"), [reason]);
    }
}

#[test]
fn a_breakpoint_survives_an_agents_changes_to_its_class() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Rewoven.java");
    let longer = "int level = round * round * round + 1;";
    let text = include_str!("../java/debug/Rewoven.java").replace("int level = round;", longer);
    fs::write(&source, text).unwrap();
    let changed = Program::of_source(&source).classes().join("Rewoven$Gauge.class");

    let manifest =
        "Premain-Class: Rewoven\nCan-Retransform-Classes: true\nCan-Redefine-Classes: true\n";
    fs::write(folder.path().join("manifest"), manifest).unwrap();
    let mut jar = jdk_tool("jar");
    jar.current_dir(&folder).args(["cfm", "agent.jar", "manifest"]);
    run(jar).expect_status(0);

    let agent = format!("-javaagent:{}/agent.jar", folder.path().display());
    let program = Program::compile("debug/Rewoven").option(agent).arg(changed);
    let script = "log Gauge.read \"{round}\"\nlog Gauge:@read@ \"{level} {$line == @read@}\" if level > 0\nrun";
    let logged = texts(&holds(&program, script), "log", "text");
    assert_eq!(logged, ["1", "1 true", "2", "2 true", "3", "28 true"]);
}

#[test]
fn a_stop_and_a_stack_give_the_source_file() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/debug");
    let script = "break Places.loop\nrun\nwhere\nlist";
    let run =
        debug(script, &["--source-path", folder], &places().java_arguments()).expect_status(0);
    let expected = json!(["Places.java", format!("{folder}/Places.java")]);
    let caller = events(&run, "stack")[0]["frames"][1].clone();
    for event in [&events(&run, "stop")[0], &caller, &events(&run, "source")[0]] {
        assert_eq!(json!([event["file"], event["path"]]), expected);
    }
}
