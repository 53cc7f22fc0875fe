//! `fathom dap`, as an editor uses it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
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

        let all = json!({"variablesReference": shelf["variablesReference"], "filter": "indexed", "start": 39_000});
        assert_eq!(editor.ask("variables", all)["variables"].as_array().unwrap().len(), 11_000);

        let sales = editor.child(&locals, "sales");
        assert_eq!(sales["namedVariables"], 1);
        editor.ask("setExpression", json!({"expression": "sales.get(1)", "value": "5"}));
        assert_eq!(editor.evaluate("sales.get(1) instanceof Long"), "true");
        let wrong =
            json!({"variablesReference": items["variablesReference"], "name": "[0]", "value": "5"});
        assert!(editor.refusal("setVariable", wrong).contains("not seen to hold any int"));
        let hover = json!({"expression": "opened++", "context": "hover"});
        assert!(editor.refusal("evaluate", hover).contains("neither assigns nor calls"));
        let copy = json!({"expression": "\"x\".repeat(30000)", "context": "clipboard"});
        assert_eq!(editor.ask("evaluate", copy)["result"], "x".repeat(30_000));

        let cart = editor.child(&locals, "cart");
        for (parent, name, value) in
            [(&cart, "total", "20 + 1"), (&shelf, "[0]", "5"), (&items, "[0]", "items.get(2)")]
        {
            editor.ask("setVariable", json!({"variablesReference": parent["variablesReference"], "name": name, "value": value}));
        }
        assert_eq!(editor.evaluate("shelf[0] + items.get(0).price"), "14");
        let typed = json!({"frameId": editor.frames[0]["id"], "text": "1 + items.get(0).getCl", "column": 23});
        let offered = editor.ask("completions", typed)["targets"][0].take();
        assert_eq!([&offered["label"], &offered["start"]], [&json!("getClass"), &json!(18)]);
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
        assert_eq!(
            [&editor.frames[0]["canRestart"], &editor.frames[1]["canRestart"]],
            [true, false]
        );
        editor.ask("restartFrame", json!({"frameId": editor.frames[0]["id"]}));
        assert_eq!(editor.await_stop(), shop().line("half"));
        editor.go("stepOut");
        let locals = editor.locals();
        assert_eq!(editor.child(&locals, "$return")["value"], "17");

        let sleep = json!({"expression": "Thread.sleep(Long.MAX_VALUE)"});
        editor.send("evaluate", sleep.clone());
        let queued = editor.send("evaluate", sleep);
        editor.ask("disconnect", json!({}));
        assert_eq!(editor.response(queued)["message"], "cancelled");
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
            {"line": 1}, {"line": add, "condition": "1 +"}, {"line": u32::MAX},
        ]),
    );
    assert!(answers[3]["message"].as_str().unwrap().starts_with("`1 +`"));
    assert_eq!(answers[4]["verified"], false);
    assert_eq!(editor.go("configurationDone"), program.line("first"));
    assert_eq!(editor.stop["reason"], "entry");
    let changed = editor.take(|message| message["body"]["breakpoint"]["id"] == answers[2]["id"]);
    assert_eq!(changed["body"]["breakpoint"]["message"], "no code on that line");
    assert_eq!(editor.go("continue"), add);
    assert_eq!(editor.output, "tea of 3\njam of 3\n");
    assert_eq!(editor.stop["hitBreakpointIds"], json!([answers[0]["id"]]));

    let locals = editor.locals();
    let cart = editor.child(&locals, "cart");
    let info = editor.ask(
        "dataBreakpointInfo",
        json!({"variablesReference": cart["variablesReference"], "name": "total"}),
    );
    let by_name = json!({"frameId": editor.frames[0]["id"], "name": "cart.total"});
    assert_eq!(editor.ask("dataBreakpointInfo", by_name), info);
    editor.ask(
        "setDataBreakpoints",
        json!({"breakpoints": [{"dataId": info["dataId"], "hitCondition": ">1"}]}),
    );
    assert_eq!(editor.go("continue"), program.line("write"));
    assert_eq!([editor.stop["reason"].clone(), editor.evaluate("total")], ["data breakpoint", "8"]);

    let functions = json!([{"name": "Shop#twice(int n)"}, {"name": "Shop.half(long)"}]);
    let answers = editor.ask("setFunctionBreakpoints", json!({"breakpoints": functions}));
    assert_eq!(answers["breakpoints"][1]["verified"], false);
    editor.ask("setExceptionBreakpoints", json!({"filters": ["caught"]}));
    assert_eq!(editor.go("continue"), program.line("twice"));
    editor.go("continue");
    let thrown = editor.ask("exceptionInfo", json!({"threadId": editor.stop["threadId"]}));
    assert_eq!(thrown["exceptionId"], "java.lang.NumberFormatException");
    assert_eq!(thrown["details"]["message"], "For input string: \"x\"");

    editor.ask("terminate", json!({}));
    assert_eq!(editor.event("exited")["exitCode"], 143);
    editor.event("terminated");
    editor.go("restart");
    assert_eq!(editor.go("continue"), add);
    let broken = json!({"arguments": {"mainClass": "Shop", "javaExec": "/no/such/java"}});
    assert!(editor.refusal("restart", broken).contains("cannot start"));
    editor.event("terminated");
}

#[test]
fn a_call_that_blocks_is_made_only_on_request_and_does_not_end_the_session() {
    let program = Program::compile("editor/Stall");
    let [_, mut hotspot] = on_both_vms();
    hotspot["args"] = "locked".into();
    let mut editor = Editor::start("launch", keys(&program, "Stall", hotspot));
    break_in(&mut editor, "Stall", json!([{"line": program.line("locked")}]));
    editor.go("configurationDone");
    let locals = editor.locals();
    let gate = editor.child(&locals, "gate");
    assert_eq!(editor.evaluate("asked"), "0");
    let expansion = json!({"variablesReference": gate["variablesReference"]});
    assert!(editor.refusal("variables", expansion).contains("could not cancel"));
    editor.event("continued");
    assert_eq!(editor.await_stop(), program.line("locked"));
    let locals = editor.locals();
    let gate = editor.child(&locals, "gate");
    assert_eq!(editor.child(&gate, "[0]")["value"], "\"open\"");

    // Only the thread that has called is stopped now.
    let threads = editor.ask("threads", json!({}))["threads"].take();
    let other = threads.as_array().unwrap().iter().find(|thread| thread["name"] != "main").unwrap();
    assert!(editor.refusal("continue", json!({"threadId": other["id"]})).contains("is running"));

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let condition = format!("never({})", listener.local_addr().unwrap().port());
    break_in(&mut editor, "Stall", json!([{"line": program.line("free"), "condition": condition}]));
    editor.ask("continue", json!({"threadId": editor.stop["threadId"]}));
    listener.accept().unwrap();
    assert_eq!(editor.go("pause"), program.line("free"));
    editor.ask("continue", json!({"threadId": editor.stop["threadId"]}));
    editor.take(|message| message["body"]["output"] == "Waiting: ");
}

#[test]
fn terminate_ends_the_run_that_is_being_recorded_and_opens_it() {
    let program = Program::compile("editor/Stall");
    let mut editor = Editor::new();
    let launch = editor.send("launch", keys(&program, "Stall", json!({"record": true})));
    editor.take(|message| message["body"]["output"] == "Waiting: ");
    editor.ask("terminate", json!({}));
    assert_eq!(editor.response(launch)["success"], true);
    let line = program.line("free");
    let answers = break_in(
        &mut editor,
        "Stall",
        json!([{"line": line}, {"line": line, "hitCondition": "2"}]),
    );
    assert!(answers[1]["message"].as_str().unwrap().contains("not counted in a recording"));
    assert_eq!(editor.go("configurationDone"), line);
}

#[test]
fn two_files_of_one_name_and_package_keep_their_own_breakpoints() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = Editor::new();
    let mut set = |module: &str, breakpoints: Value| {
        let path = folder.path().join(module).join("Twin.java");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "package p;").unwrap();
        editor.ask("setBreakpoints", json!({"source": {"path": path}, "breakpoints": breakpoints}))
    };
    let first = set("a", json!([{"line": 3}]));
    set("b", json!([]));
    // One that had been dropped would get a new id.
    assert_eq!(set("a", json!([{"line": 3}])), first);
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
    editor
        .write(b"Content-Type: x\r\nContent-Length: 28\r\n\r\n{\"seq\":900,\"type\":\"request\"}");
    assert_eq!(editor.response(900)["success"], false);
    assert_eq!(editor.output.lines().count(), 3, "{}", editor.output);
    assert!(editor.refusal("configurationDone", json!({})).contains("done already"));
    editor.refusal("stackTrace", json!({"threadId": 987_654}));
    assert_eq!(editor.ask("evaluate", json!({"expression": "opened"}))["result"], "1");
    let two = json!({"expression": "let $a = 1\nlet $b = 2", "context": "repl"});
    assert!(editor.refusal("evaluate", two).contains("one command at a time"));

    let sleep = editor.send("evaluate", json!({"expression": "Thread.sleep(Long.MAX_VALUE)"}));
    editor.ask("cancel", json!({"requestId": sleep}));
    assert!(editor.response(sleep)["message"].as_str().unwrap().contains("cancelled"));
    assert_eq!(editor.evaluate("cart.total"), "17");

    let id = editor.evaluate("ProcessHandle.current().pid()");
    kill_process(Pid::from_raw(id.as_str().unwrap().parse().unwrap()).unwrap(), Signal::KILL)
        .unwrap();
    assert_eq!(editor.event("exited")["exitCode"], 137);
    assert!(
        editor.refusal("launch", json!({"mainClass": "Shop", "args": 3})).starts_with("`args`")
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
    editor.send("cancel", json!({"progressId": "another"}));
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
