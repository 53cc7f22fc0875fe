//! `fathom debug`: objects as text, on a thread that cannot call, and virtual threads.

use fathom_test_jdk::needs_jdk;

use crate::scripts::{debug, events, texts};
use crate::support::{Program, Run};

fn on_blocked_thread(commands: &str) -> Run {
    let script = format!("break Holdings.ready\nrun\nthread holder\n{commands}");
    debug(&script, &[], &Program::compile("debug/Holdings").java_arguments()).expect_status(0)
}

#[test]
fn the_jdks_objects_read_as_they_describe_themselves() {
    let script = "let $i = 0\nwhile $i < samples.length\nprint samples[$i]\nlet $i = $i + 1\nend";
    let run = on_blocked_thread(script);
    let described = texts(&run, "output", "text");
    let described: Vec<_> = described.iter().map(|line| line.trim_end()).collect();
    assert!(described.len() > 60);
    assert_eq!(texts(&run, "value", "value"), described);
}

#[test]
fn the_programs_classes_show_what_they_inherit_and_capture() {
    let run = on_blocked_thread(
        "print named\nprint shadowing\nprint anonymous\nprint local\nprint date\nprint thread",
    );
    let expected = [
        r#"Stock {"plums"=7}"#,
        r#"Queue{size="own"} [1]"#,
        "Holdings$1 [9]",
        "Tag{captured=5}",
        "LocalDate{year=2020, month=1, day=2}",
        "Thread[holder]",
    ];
    assert_eq!(texts(&run, "value", "value"), expected);
}

#[test]
fn a_collection_that_computes_its_elements_is_asked_for_the_first() {
    let target = Program::compile("debug/Holdings").java_arguments();
    let run = debug("break Holdings.ready\nrun\nprint squares", &[], &target).expect_status(0);
    let shown = &texts(&run, "value", "value")[0];
    assert!(shown.starts_with("Squares [0, 1, 4, 9, "), "{shown}");
    assert!(shown.ends_with("9801, … 2147483547 more]"), "{shown}");
}

#[test]
fn no_value_is_shown_at_any_length() {
    let run = on_blocked_thread("print huge\nprint error\nprint wide\nlocals");
    let mut values = events(&run, "value");
    assert!(values.iter().all(|value| value["shortened"] == true));
    assert!(values[0]["value"].as_str().unwrap().ends_with(" more"));
    values.extend(events(&run, "locals")[0]["locals"].as_array().unwrap().clone());
    assert!(values.iter().all(|value| value.to_string().len() < 11_000));
}

#[test]
fn a_native_frame_has_no_locals() {
    let target = crate::jni::dive().java_arguments();
    let run = debug("break Dive.callback\nrun\nframe 1\nlocals", &[], &target).expect_status(0);
    assert_eq!(texts(&run, "frame", "method"), ["inC"]);
    assert_eq!(events(&run, "locals")[0]["locals"], serde_json::json!([]));
}

#[needs_jdk(21..)]
#[test]
fn live_virtual_threads_are_listed_and_can_be_chosen() {
    let script = "break Flock.ready\nrun\nthreads\nthread waiter\nwhere";
    let run = debug(script, &[], &Program::compile("modern/Flock").java_arguments());
    let run = run.expect_status(0);
    let holder = &texts(&run, "stop", "thread")[0];
    assert!(holder.starts_with("VirtualThread[#"), "{holder}");
    let mut threads = events(&run, "threads")[0]["threads"].as_array().unwrap().clone();
    threads.retain(|thread| thread["virtual"] == true);
    let rows = threads.iter().map(|it| serde_json::json!([it["name"], it["state"], it["owner"]]));
    let expected = serde_json::json!([[holder, "runnable", null], ["waiter", "waiting", holder]]);
    assert_eq!(serde_json::Value::from_iter(rows), expected);
    assert_eq!(texts(&run, "frame", "thread"), ["waiter"]);
}
