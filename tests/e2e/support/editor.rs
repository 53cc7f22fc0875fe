//! Plays an editor's part in the Debug Adapter Protocol.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::TIMEOUT;
use super::jvms::FATHOM;

pub struct Editor {
    adapter: Child,
    messages: Receiver<Value>,
    unread: VecDeque<Value>,
    sent: i64,
    pub output: String,
    /// The latest `stopped` event's body, and its thread's frames.
    pub stop: Value,
    pub frames: Value,
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    input.read_line(&mut header).ok().filter(|&length| length > 0)?;
    let length: u64 = header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap();
    Some(serde_json::from_reader(input.take(length + 2)).unwrap())
}

impl Editor {
    pub fn new() -> Self {
        let mut command = Command::new(FATHOM);
        let mut adapter =
            command.arg("dap").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = BufReader::new(adapter.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut input)).try_for_each(|it| sender.send(it))
        });
        let mut editor = Self {
            adapter,
            messages,
            unread: VecDeque::new(),
            sent: 0,
            output: String::new(),
            stop: Value::Null,
            frames: Value::Null,
        };
        editor.ask(
            "initialize",
            json!({"adapterID": "fathom", "supportsRunInTerminalRequest": true}),
        );
        editor
    }

    pub fn start(request: &str, keys: Value) -> Self {
        let mut editor = Self::new();
        editor.ask(request, keys);
        editor.event("initialized");
        editor
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.adapter.stdin.as_ref().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, command: &str, arguments: Value) -> i64 {
        self.sent += 1;
        let body = json!({"seq": self.sent, "type": "request", "command": command, "arguments": arguments}).to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
        self.sent
    }

    /// The first message that fits, whether it has come or is yet to.
    pub fn take(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&fits) {
                return self.unread.remove(index).unwrap();
            }
            let message = self
                .messages
                .recv_timeout(TIMEOUT)
                .unwrap_or_else(|error| panic!("{error}: {:#?}", self.unread));
            self.output += message["body"]["output"].as_str().unwrap_or_default();
            self.unread.push_back(message);
        }
    }

    pub fn response(&mut self, request: i64) -> Value {
        self.take(|message| message["request_seq"] == request)
    }

    #[track_caller]
    pub fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let request = self.send(command, arguments);
        let response = self.response(request);
        assert_eq!(response["success"], true, "{response}\n{}", self.output);
        response["body"].clone()
    }

    #[track_caller]
    pub fn refusal(&mut self, command: &str, arguments: Value) -> String {
        let request = self.send(command, arguments);
        self.response(request)["message"].as_str().expect("a refusal").into()
    }

    pub fn event(&mut self, name: &str) -> Value {
        self.take(|message| message["event"] == name)["body"].clone()
    }

    /// Waits for a stop, and returns its line.
    pub fn await_stop(&mut self) -> Value {
        self.stop = self.event("stopped");
        self.frames =
            self.ask("stackTrace", json!({"threadId": self.stop["threadId"]}))["stackFrames"]
                .take();
        self.frames[0]["line"].clone()
    }

    /// Sends a request that sets the program going, and returns the line of its next stop.
    #[track_caller]
    pub fn go(&mut self, command: &str) -> Value {
        self.ask(command, json!({"threadId": self.stop["threadId"]}));
        self.await_stop()
    }

    pub fn locals(&mut self) -> Value {
        self.ask("scopes", json!({"frameId": self.frames[0]["id"]}))["scopes"][0].take()
    }

    #[track_caller]
    pub fn child(&mut self, parent: &Value, name: &str) -> Value {
        let all =
            self.ask("variables", json!({"variablesReference": parent["variablesReference"]}));
        let found = all["variables"].as_array().unwrap().iter().find(|each| each["name"] == name);
        found.unwrap_or_else(|| panic!("no {name} in {all}")).clone()
    }

    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let arguments =
            json!({"expression": expression, "frameId": self.frames[0]["id"], "context": "repl"});
        self.ask("evaluate", arguments)["result"].take()
    }

    pub fn run_to_exit(&mut self) -> Value {
        self.ask("continue", json!({"threadId": self.stop["threadId"]}));
        self.event("exited")["exitCode"].take()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.adapter.kill().unwrap();
        self.adapter.wait().unwrap();
    }
}
