//! `fathom dap`, as an editor uses it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Editor, FATHOM, Program, jdk_tool, run};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/editor");

fn shop() -> Program {
    Program::compile("editor/Shop")
}

fn keys(program: &Program, main: &str, mut more: Value) -> Value {
    more["mainClass"] = main.into();
    more["classPaths"] = json!([program.classes()]);
    more["sourcePaths"] = json!([FOLDER]);
    more
}

fn break_in(editor: &mut Editor, class: &str, breakpoints: Value) -> Value {
    let source = json!({"path": format!("{FOLDER}/{class}.java")});
    editor.ask("setBreakpoints", json!({"source": source, "breakpoints": breakpoints}))["breakpoints"].take()
}

/// Launches the shop, and runs it to a line.
fn shop_at(mark: &str, more: Value) -> Editor {
    let program = shop();
    let mut editor = Editor::start("launch", keys(&program, "Shop", more));
    break_in(&mut editor, "Shop", json!([{"line": program.line(mark)}]));
    assert_eq!(editor.go("configurationDone"), program.line(mark));
    editor
}

fn on_both_vms() -> [Value; 2] {
    [json!({}), json!({"javaExec": jdk_tool("java").get_program().to_str()})]
}

#[test]
fn variables_are_shown_paged_and_set_on_both_vms() {
    for mut more in on_both_vms() {
        more["args"] = "'a b' c".into();
        more["env"] = json!({"SHOP": "open"});
        let mut editor = shop_at("calls", more);
        let locals = editor.locals();
        let items = editor.child(&locals, "items");
        let jam = editor.child(&items, "[1]");
        assert_eq!(editor.child(&jam, "name")["evaluateName"], "items.get(1).name");
        let stock = editor.child(&locals, "stock");
        assert_eq!(editor.child(&stock, "[0]")["value"], "\"tea\" → 7");
        let shelf = editor.child(&locals, "shelf");
        assert_eq!(shelf["indexedVariables"], 50_000);
        assert_eq!(editor.child(&shelf, "…")["value"], "49000 more");
        let page = json!({"variablesReference": shelf["variablesReference"], "filter": "indexed", "start": 49_999, "count": 9});
        assert_eq!(editor.ask("variables", page)["variables"][0]["value"], "42");

        let cart = editor.child(&locals, "cart");
        for (parent, name, value) in
            [(&cart, "total", "20 + 1"), (&shelf, "[0]", "5"), (&items, "[0]", "items.get(2)")]
        {
            editor.ask("setVariable", json!({"variablesReference": parent["variablesReference"], "name": name, "value": value}));
        }
        assert_eq!(editor.evaluate("shelf[0] + items.get(0).price"), "14");
        let typed = json!({"frameId": editor.frames[0]["id"], "text": "1 + items.get(0).getCl", "column": 23});
        assert_eq!(editor.ask("completions", typed)["targets"][0]["label"], "getClass");
        assert_eq!(editor.run_to_exit(), 4);
        assert_eq!(editor.output, "a b c 21 open\n");
        assert!(
            editor
                .refusal("variables", json!({"variablesReference": cart["variablesReference"]}))
                .contains("has run since")
        );
    }
}

#[test]
fn a_step_enters_the_chosen_call_and_shows_what_it_returns() {
    for more in on_both_vms() {
        let mut editor = shop_at("calls", more);
        let targets =
            editor.ask("stepInTargets", json!({"frameId": editor.frames[0]["id"]}))["targets"]
                .take();
        assert_eq!([&targets[0]["label"], &targets[1]["label"]], ["Shop.twice", "Shop.half"]);
        editor.ask(
            "stepIn",
            json!({"threadId": editor.stop["threadId"], "targetId": targets[1]["id"]}),
        );
        assert_eq!(editor.await_stop(), shop().line("half"));
        editor.ask("restartFrame", json!({"frameId": editor.frames[0]["id"]}));
        assert_eq!(editor.await_stop(), shop().line("half"));
        editor.go("stepOut");
        let locals = editor.locals();
        assert_eq!(editor.child(&locals, "$return")["value"], "17");
    }
}

#[test]
fn breakpoints_count_log_watch_one_object_and_say_why_they_are_not_placed() {
    let program = shop();
    let mut editor = Editor::start("launch", keys(&program, "Shop", json!({"stopOnEntry": true})));
    let add = program.line("add");
    let answers = break_in(
        &mut editor,
        "Shop",
        json!([
            {"line": add, "hitCondition": "2"}, {"line": add, "logMessage": "{item.name} of {new int[] {3}[0]}"},
            {"line": 1}, {"line": add, "condition": "1 +"},
        ]),
    );
    assert!(answers[3]["message"].as_str().unwrap().starts_with("`1 +`"));
    assert_eq!(editor.go("configurationDone"), program.line("first"));
    assert_eq!(editor.stop["reason"], "entry");
    let changed = editor.take(|message| message["body"]["breakpoint"]["id"] == answers[2]["id"]);
    assert_eq!(changed["body"]["breakpoint"]["message"], "no code on that line");
    assert_eq!(editor.go("continue"), add);
    assert_eq!(editor.output, "tea of 3\njam of 3\n");

    let locals = editor.locals();
    let cart = editor.child(&locals, "cart");
    let info = editor.ask(
        "dataBreakpointInfo",
        json!({"variablesReference": cart["variablesReference"], "name": "total"}),
    );
    editor.ask(
        "setDataBreakpoints",
        json!({"breakpoints": [{"dataId": info["dataId"], "hitCondition": ">1"}]}),
    );
    assert_eq!(editor.go("continue"), program.line("write"));
    assert_eq!([editor.stop["reason"].clone(), editor.evaluate("total")], ["data breakpoint", "8"]);

    editor.ask("setFunctionBreakpoints", json!({"breakpoints": [{"name": "Shop#twice"}]}));
    editor.ask("setExceptionBreakpoints", json!({"filters": ["caught"]}));
    assert_eq!(editor.go("continue"), program.line("twice"));
    editor.go("continue");
    let thrown = editor.ask("exceptionInfo", json!({"threadId": editor.stop["threadId"]}));
    assert_eq!(thrown["exceptionId"], "java.lang.NumberFormatException");

    editor.go("restart");
    assert_eq!(editor.go("continue"), add);
    editor.ask("terminate", json!({}));
    assert_eq!(editor.event("exited")["exitCode"], 143);
}

#[test]
fn a_class_is_replaced_when_its_file_changes() {
    let folder = tempfile::tempdir().unwrap();
    let source = fs::read_to_string(format!("{FOLDER}/Shop.java")).unwrap();
    let compile = |text: &str| {
        fs::write(folder.path().join("Shop.java"), text).unwrap();
        let mut javac = jdk_tool("javac");
        javac.args(["-g", "Shop.java"]).current_dir(&folder);
        run(javac).expect_status(0);
    };
    compile(&source);
    let mut editor = Editor::start("launch", json!({"mainClass": "Shop", "cwd": folder.path()}));
    break_in(&mut editor, "Shop", json!([{"line": shop().line("calls")}]));
    editor.go("configurationDone");
    compile(&source.replace("2 * n;", "10 * n;"));
    assert_eq!(editor.event("output")["output"], "Redefined Shop\n");
    editor.run_to_exit();
    assert!(editor.output.ends_with(" 85 null\n"), "{}", editor.output);
}

#[test]
fn a_recording_goes_back_from_its_end_to_a_write() {
    let program = shop();
    let mut editor = Editor::start("launch", keys(&program, "Shop", json!({"record": true})));
    assert_eq!(editor.event("capabilities")["capabilities"]["supportsStepBack"], true);
    editor.go("configurationDone");
    assert_eq!(editor.stop["description"], "The recording has ended with status 4");
    break_in(&mut editor, "Shop", json!([{"line": program.line("calls")}]));
    assert_eq!(editor.go("reverseContinue"), program.line("calls"));
    let locals = editor.locals();
    let other = editor.child(&locals, "other");
    assert_eq!(editor.evaluate("history other.total").as_str().unwrap().lines().count(), 3);
    editor.ask(
        "lastWrite",
        json!({"variablesReference": other["variablesReference"], "name": "total"}),
    );
    assert_eq!(editor.await_stop(), program.line("write"));
    assert_eq!(editor.evaluate("total"), "8");
    editor.go("stepBack");
    assert_eq!(editor.go("stepBack"), program.line("add") - 1);
    assert_eq!(editor.go("continue"), program.line("calls"));
    editor.go("continue");
    assert_eq!(editor.run_to_exit(), 4);
}

#[test]
fn bad_messages_and_a_cancelled_call_leave_the_program_where_it_was() {
    let mut editor = shop_at("calls", json!({}));
    editor.write(b"junk Content-Length: 3\r\n\r\n{]}Content-Length: 999999999999\r\n\r\n{}");
    assert!(
        editor.refusal("stackTrace", json!({"threadId": "one"})).contains("arguments are wrong")
    );
    assert!(editor.refusal("disassemble", json!({})).contains("does not offer"));
    assert!(
        editor
            .refusal("stepBack", json!({"threadId": editor.stop["threadId"]}))
            .contains("only a recording")
    );
    assert_eq!(editor.output.lines().count(), 3, "{}", editor.output);

    let sleep = editor.send("evaluate", json!({"expression": "Thread.sleep(Long.MAX_VALUE)"}));
    editor.ask("cancel", json!({"requestId": sleep}));
    assert!(editor.response(sleep)["message"].as_str().unwrap().contains("cancelled"));
    assert_eq!(editor.evaluate("cart.total"), "17");
    assert!(
        Editor::new()
            .refusal("launch", json!({"mainClass": "Shop", "args": 3}))
            .starts_with("`args`")
    );
}

#[test]
fn a_program_runs_in_the_editors_terminal() {
    let mut editor = Editor::new();
    let launch = editor.send(
        "launch",
        keys(&shop(), "Shop", json!({"console": "integratedTerminal", "args": ["$(x)"]})),
    );
    let asked = editor.take(|message| message["command"] == "runInTerminal");
    let words: Vec<String> = serde_json::from_value(asked["arguments"]["args"].clone()).unwrap();
    let child = Command::new(&words[0]).args(&words[1..]).stdout(Stdio::piped()).spawn().unwrap();
    assert_eq!(editor.response(launch)["success"], true);
    editor.ask("configurationDone", json!({}));
    editor.event("terminated");
    assert_eq!(child.wait_with_output().unwrap().stdout, b"$(x) 17 null\n");
}

#[test]
fn a_crash_shows_c_frames_and_the_locals_below_them() {
    let arguments = crate::native_faults::mishap("crash").java_arguments();
    let words: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap()).collect();
    let folder = tempfile::tempdir().unwrap();
    let keys = json!({"vmArgs": words[..words.len() - 2], "mainClass": "Mishaps", "args": "crash", "cwd": folder.path()});
    let mut editor = Editor::start("launch", keys);
    editor.go("configurationDone");
    assert!(editor.stop["text"].as_str().unwrap().contains("SIGSEGV"));
    let frames = editor.frames.as_array().unwrap().clone();
    assert!(
        frames[0]["name"].as_str().unwrap().starts_with("C: store_through_null"),
        "{frames:#?}"
    );
    editor.frames = json!([frames.last()]);
    assert_eq!(editor.evaluate("arguments[0]"), "\"crash\"");
    assert_eq!(editor.run_to_exit(), 70);
}

#[test]
fn a_port_serves_editors_but_no_web_page() {
    let mut adapter =
        Command::new(FATHOM).args(["dap", "--listen", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(adapter.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let answer_to = |prefix: &str| {
        let body = r#"{"seq":1,"type":"request","command":"disconnect"}"#;
        let mut stream = TcpStream::connect(line.rsplit(' ').next().unwrap()).unwrap();
        stream
            .write_all(format!("{prefix}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
        let mut answer = String::new();
        // A connection that is turned away may be reset.
        let _ = stream.read_to_string(&mut answer);
        answer
    };
    let answers = [answer_to("POST / HTTP/1.1\r\n"), answer_to("")];
    adapter.kill().unwrap();
    adapter.wait().unwrap();
    assert!(answers[0].is_empty() && answers[1].contains(r#""success":true"#), "{answers:?}");
}
