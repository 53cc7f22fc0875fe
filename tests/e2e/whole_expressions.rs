//! Lambdas, method references, switches and assignments in `fathom debug`, against what `javac` makes of them.

use std::fs;
use std::io::{self, Write};

use fathom_test_jdk::needs_jdk;
use tempfile::TempDir;

use crate::scripts::{debugger, texts};
use crate::support::{Ended, Program, jdk_tool, run};

const SHOP: &str = include_str!("../java/expressions/Shop.java");
/// These change nothing, so they work on a recording too.
const ANYWHERE: &str = include_str!("../java/expressions/anywhere.txt");
const LAMBDAS: &str = include_str!("../java/expressions/lambdas.txt");
const PATTERNS: &str = include_str!("../java/expressions/patterns.txt");

const IN_TILL: &str = "break Shop.ready\nrun\nframe 1\n";

#[derive(Clone, Copy)]
enum Target {
    Fathom,
    HotSpot,
    Recording,
}

impl Target {
    /// The commands come through a pipe that stays open, so the session goes on after an error.
    fn debug(self, program: &Program, commands: &str) -> Ended {
        let hotspot = format!("'{}'", jdk_tool("java").get_program().display());
        let recording = matches!(self, Self::Recording).then(|| program.record(0));
        let mut debugger = match (self, &recording) {
            (_, Some(recording)) => {
                debugger(&["--recording", recording.path().to_str().unwrap()], &[])
            }
            (Self::HotSpot, _) => debugger(&["--vm", &hotspot], &program.java_arguments()),
            _ => debugger(&[], &program.java_arguments()),
        };
        let (input, mut writer) = io::pipe().unwrap();
        writeln!(writer, "{commands}\nquit").unwrap();
        debugger.stdin(input);
        run(debugger)
    }
}

/// The type and the value of each expression, compiled into the program and run on HotSpot.
fn as_java_has_them(expressions: &str) -> String {
    let shows: String = expressions.lines().map(|text| format!("show({text});\n")).collect();
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("Shop.java");
    fs::write(&source, SHOP.replace("// EXPRESSIONS", &shows)).unwrap();
    let mut hotspot = jdk_tool("java");
    hotspot.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]).arg(source);
    run(hotspot).expect_status(0).stdout
}

/// The program that is debugged lacks the expressions, so it has loaded no class for them.
fn check(expressions: &str, targets: &[Target]) {
    let expected = as_java_has_them(expressions);
    let prints: String = expressions.lines().map(|text| format!("print {text}\n")).collect();
    let program = Program::compile("expressions/Shop");
    for target in targets {
        let run = target.debug(&program, &format!("{IN_TILL}{prints}")).expect_status(0);
        let types = texts(&run, "value", "type");
        let values = texts(&run, "value", "value");
        assert_eq!(values.len(), expected.lines().count());
        for (index, (expression, expected)) in expressions.lines().zip(expected.lines()).enumerate()
        {
            assert_eq!(format!("{} {}", types[index], values[index]), expected, "{expression}");
        }
    }
}

#[test]
fn they_have_the_types_and_values_that_javac_gives_them() {
    check(&format!("{ANYWHERE}{LAMBDAS}"), &[Target::Fathom, Target::HotSpot]);
}

#[test]
fn so_they_do_on_a_recording() {
    check(ANYWHERE, &[Target::Recording]);
}

#[needs_jdk(21..)]
#[test]
fn so_do_patterns() {
    check(PATTERNS, &[Target::Fathom]);
}

#[test]
fn lambdas_work_in_conditions_messages_and_frames_of_every_kind() {
    let program = Program::compile("expressions/Frames");
    let [lambda, plugin, twice] = ["lambda", "plugin", "twice"].map(|mark| program.line(mark));
    let script = format!(
        "log Frames.java:{lambda} \"{{seen.stream().map(x -> {{ return x + n; }}).toList()}}\" \
             if n > 0 && seen.stream().allMatch(x -> x < limit - 1)
         break Frames.java:{plugin}\nrun
         assert parts.stream().mapToInt(Part::weight).sum() == 3
         assert weigh(part -> part.weight * parts.size()) == 42
         break Frames.java:{twice}\ncontinue\nframe 3
         assert $method.equals(\"forEach\")
         assert Arrays.stream(elementData).filter(e -> e != null).count() == size
         frame 0\ncall IntStream.of(20).map(Frames::twice).sum() + 2\nassert $level == 1 && n == 20
         continue"
    );
    let run = Target::Fathom.debug(&program, &script).expect_status(0);
    assert_eq!(texts(&run, "log", "text"), ["[1]", "[2, 3]"]);
    assert_eq!(texts(&run, "value", "value"), ["42"]);
}

/// Each expression must fail with its message, in one session.
fn check_failures(target: Target, failures: &[(&str, &str)]) {
    let program = Program::compile("expressions/Shop");
    let prints: String = failures.iter().map(|(text, _)| format!("print {text}\n")).collect();
    let run = target.debug(&program, &format!("{IN_TILL}{prints}")).expect_status(1);
    let messages = texts(&run, "error", "message");
    assert_eq!(messages.len(), failures.len(), "{run:?}");
    for (message, (_, expected)) in messages.iter().zip(failures) {
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn what_throws_or_cannot_be_done_is_named() {
    check_failures(
        Target::Fathom,
        &[
            (
                "words.stream().map(w -> 1 / (w.length() - 3)).toList()",
                "threw java.lang.ArithmeticException: / by zero",
            ),
            (
                "mixed.stream().map(o -> o.hashCode()).toList()",
                "threw java.lang.NullPointerException",
            ),
            (
                "run(() -> { throw new java.io.IOException(\"disk\"); })",
                "threw java.io.IOException: disk",
            ),
            (
                "words.stream().map(w -> w.lenght()).toList()",
                "java.lang.String has no method `lenght`",
            ),
            ("words.stream().map(w -> w + lest).count()", "did you mean `least`?"),
            ("words.forEach(w -> least++)", "a lambda cannot assign the local `least`"),
            ("w -> w", "needs an interface here"),
            (
                "animals.stream().map(a -> a).map(a -> kind(a)).toList()",
                "depends on a type argument",
            ),
            (
                "words.stream().map(w -> none).map(x -> x + x).toList()",
                "depends on a type argument",
            ),
            (
                "words.stream().map(w -> (Object) w.toCharArray()).map(String::valueOf).toList()",
                "depends on a type argument",
            ),
            (
                "words.stream().map(w -> (Object) w.split(w)).map(Arrays::asList).toList()",
                "whether the array is spread",
            ),
            ("switch (least) { case 1 -> 1; }", "no case of the switch matches 3"),
            ("switch (size) { case HUGE -> 1; default -> 2; }", "has no constant `HUGE`"),
            ("TEN++", "`TEN` is final"),
        ],
    );
}

#[test]
fn a_recording_refuses_assignments_and_classes_that_it_lacks() {
    let unchanged = "a replay cannot be changed";
    let assignments =
        ["secret += 1", "words.forEach(w -> total++)", "switch (i) { default -> i++; }"];
    let mut failures = assignments.map(|text| (text, unchanged)).to_vec();
    failures.push(("run(() -> unused(null))", "that the run has yet to load"));
    check_failures(Target::Recording, &failures);
}

#[test]
fn nesting_is_bounded() {
    let deepest = format!("{}least{}", "run(() -> ".repeat(30), ")".repeat(30));
    let too_deep = ["x -> ", "i = ", "() -> { if (true) ", "switch (i) { default -> "];
    let mut commands = format!("{IN_TILL}print {deepest}\n");
    commands.extend(too_deep.map(|unit| format!("print {}\n", unit.repeat(500))));
    let run =
        Target::Fathom.debug(&Program::compile("expressions/Shop"), &commands).expect_status(2);
    assert_eq!(texts(&run, "value", "value"), ["Supplier ".repeat(30) + "3"]);
    let messages = texts(&run, "error", "message");
    assert_eq!(messages.iter().filter(|text| text.contains("too deeply nested")).count(), 4);
}
