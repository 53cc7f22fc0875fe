//! Breakpoints and steps in a program whose other threads are busy, and the habits of other debuggers.

use crate::scripts::{debug, events, texts};
use crate::support::{Program, Run, jdk_tool};

/// Runs a script on both VMs. `@mark` stands for that line of the file.
fn in_crew(script: &str) -> [Run; 2] {
    let program = Program::compile("editor/Crew");
    let marks = ["work", "before", "release", "join", "after"];
    let script = marks.iter().fold(script.to_owned(), |text, mark| {
        text.replace(&format!("@{mark}"), &program.line(mark).to_string())
    });
    let java = jdk_tool("java");
    let options = [&[][..], &["--vm", java.get_program().to_str().unwrap()]];
    options.map(|options| debug(&script, options, &program.java_arguments()).expect_status(0))
}

#[test]
fn a_breakpoint_may_apply_to_one_thread_or_stop_it_alone() {
    for run in in_crew(
        "b Crew:@work thread \"first mate\" alone\nb Crew:@work hit 2 thread main
         c\nassert Crew.awaitTick() == 1\nn\nassert Crew.awaitTick() == 1
         c\nup\nassert $line == @after\ndown\nbt 1",
    ) {
        assert_eq!(texts(&run, "stop", "thread"), ["first mate", "first mate", "main"]);
        assert_eq!(events(&run, "stack")[0]["frames"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_count_for_one_thread_is_kept_for_each_overload() {
    for run in
        in_crew("b Crew.note hit 2 thread main\nc\nassert value == 1\nc\nassert value == 101")
    {
        assert_eq!(texts(&run, "stop", "thread"), ["main", "main"]);
    }
}

#[test]
fn a_step_stays_in_its_thread_unless_it_waits_for_the_other() {
    for run in in_crew(
        "stop at Crew:@release\nrun\nstop in Crew.work\nnext\nassert $line == @join\nnext\nassert $line == @work",
    ) {
        assert_eq!(texts(&run, "stop", "thread"), ["main", "main", "first mate"]);
    }
}
