//! Redefinitions that add and remove fields, methods, lambdas and interfaces.

use std::fs;
use std::path::{Path, PathBuf};

use fathom_debugger::protocol::commands::virtual_machine;
use serde_json::json;
use tempfile::TempDir;

use crate::scripts::{debug, events, texts};
use crate::support::{Program, jdk_tool, run};

/// Writes the second version of `tests/java/reshape/NAME.java` into `folder`, with the same line numbers.
fn second_version(name: &str, folder: &Path) -> PathBuf {
    let file = format!("{name}.java");
    let first = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java/reshape").join(&file);
    let edit = |line: &str| match line.trim_start().strip_prefix("//2") {
        _ if line.ends_with("// 1") => "\n".to_owned(),
        added => format!("{}\n", added.unwrap_or(line)),
    };
    let text: String = fs::read_to_string(first).unwrap().lines().map(edit).collect();
    fs::write(folder.join(&file), text).unwrap();
    folder.join(file)
}

/// The folder has the agent's jar.
fn shapes(scenes: &[&str]) -> (Program, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let manifest = "Premain-Class: Shapes\nCan-Redefine-Classes: true\n";
    fs::write(folder.path().join("manifest"), manifest).unwrap();
    let mut jar = jdk_tool("jar");
    jar.current_dir(&folder).args(["cfm", "agent.jar", "manifest"]);
    run(jar).expect_status(0);
    let first = Program::compile("reshape/Shapes");
    let second = Program::of_source(&second_version("Shapes", folder.path()));
    let classes = [first.classes(), second.classes()];
    let agent = format!("-javaagent:{}/agent.jar", folder.path().display());
    let program = classes.into_iter().fold(first.option(agent), Program::arg);
    (scenes.iter().fold(program, Program::arg), folder)
}

/// Each scene checks itself, and then prints its name. Returns the standard error.
fn play(program: &Program, scenes: &[&str]) -> String {
    let run = program.run().expect_status(0);
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), scenes);
    run.stderr
}

const CHANGES: [&str; 7] =
    ["fields", "statics", "methods", "frames", "lambdas", "sites", "interfaces"];

#[test]
fn an_agent_changes_fields_methods_lambdas_and_interfaces() {
    let (program, _jar) = shapes(&CHANGES);
    assert_eq!(play(&program, &CHANGES), "");
}

#[test]
fn a_refusal_names_its_reason_and_changes_no_class() {
    let (program, _jar) = shapes(&["refusals"]);
    let reasons = [
        "Shapes$Colour: the constants of an enum cannot change",
        "Shapes$Child: it would override the final method java.lang.String Shapes$Parent.show()",
        "Shapes$Moved: its superclass cannot change",
        "Shapes$Faulty: the initialiser of a new static field threw \
         java.lang.NumberFormatException: For input string: \"x\"",
    ];
    let expected = reasons.map(|reason| format!("fathom: warning: cannot redefine {reason}\n"));
    assert_eq!(play(&program, &["refusals"]), expected.concat());
}

#[test]
fn no_call_fails_while_its_class_changes_shape() {
    let (program, _jar) = shapes(&["load", "waiting"]);
    let warnings = play(&program, &["load", "waiting"]);
    assert_eq!(
        warnings.lines().count(),
        1,
        "only the first change of `waiting` is refused: {warnings}"
    );
}

#[test]
fn changes_of_shape_are_replayed() {
    let (program, _jar) = shapes(&["fields", "statics", "frames", "lambdas", "load", "waiting"]);
    program.record(0).replay(&[]);
}

#[test]
fn a_script_redefines_from_source_or_a_folder_and_is_told_what_changed() {
    let program = Program::compile("reshape/Till");
    let folder = tempfile::tempdir().unwrap();
    let source = second_version("Till", folder.path());
    for path in [Program::of_source(&source).classes(), source] {
        let script = format!(
            "break Till:{}\nrun\nredefine {}\nbreak Till:{}\ncontinue\nassert peak == 0 && total == 5\ncontinue",
            program.line("pause"),
            path.display(),
            program.line("changed"),
        );
        let run = debug(&script, &[], &program.java_arguments()).expect_status(0);
        assert_eq!(texts(&run, "output", "text"), ["other\n", "5 kr 0 fresh5\n", "days\n"]);
        let answers = events(&run, "ok");
        let answer = answers.iter().find(|answer| answer["command"] == "redefine").unwrap();
        assert_eq!(answer["defined"], json!(["Till$Fresh"]));
        let till = answer["classes"].as_array().unwrap().iter().find(|it| it["class"] == "Till");
        let expected = json!({
            "class": "Till",
            "added": ["field long peak", "static field java.lang.String UNIT", "static initialiser"],
            "removed": ["method void unused()"],
            "modified": [],
        });
        assert_eq!(till, Some(&expected));
    }
}

#[tokio::test]
async fn source_that_does_not_compile_gives_the_compilers_message() {
    let mut session = Program::compile("reshape/Till").debug_to("pause").await;
    let able = session.connection().send(virtual_machine::CapabilitiesNew {}).await.unwrap();
    assert!(able.can_add_method && able.can_unrestrictedly_redefine_classes);
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Till.java");
    fs::write(&source, "class Till { int total = missing; }").unwrap();
    let error = session.redefine_path(&source).await.unwrap_err().to_string();
    assert!(error.contains("Till.java:1:") && error.contains("missing"), "{error}");
    fs::write(&source, "public class Till extends Thread {}").unwrap();
    let error = session.redefine_path(&source).await.unwrap_err().to_string();
    assert!(error.ends_with("(cannot redefine Till: its superclass cannot change)"), "{error}");
    assert!(session.finish().await.ends_with("other\nother\ndays\n"));
}
