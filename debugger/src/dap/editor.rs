//! Sends messages to the editor. Write errors are ignored: its input ends too, and that ends the adapter.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;

use dapts::{
    IEvent, IRequest, InitializeRequestArguments, OutputEvent, OutputEventCategory, Request, event,
};
use serde_json::{Value, json};

pub const PROGRESS_ID: &str = "search";

pub struct Editor {
    output: RefCell<Box<dyn Write>>,
    last_seq: Cell<i64>,
    pub abilities: RefCell<InitializeRequestArguments>,
    shows_progress: Cell<bool>,
}

impl Editor {
    pub fn new(output: impl Write + 'static) -> Rc<Self> {
        Rc::new(Self {
            output: RefCell::new(Box::new(output)),
            last_seq: Cell::new(0),
            abilities: RefCell::default(),
            shows_progress: Cell::new(false),
        })
    }

    fn send(&self, mut message: Value) {
        self.last_seq.set(self.last_seq.get() + 1);
        message["seq"] = self.last_seq.get().into();
        message
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let mut output = self.output.borrow_mut();
        let _ = output.write_all(framed.as_bytes()).and_then(|()| output.flush());
    }

    pub fn respond(&self, request: &Request, answer: Result<Value, String>) {
        let (body, message) = match answer {
            Ok(body) => (body, None),
            // Helix shows only the body.
            Err(message) => (json!({"error": {"id": 1, "format": message}}), Some(message)),
        };
        self.send(json!({
            "type": "response", "request_seq": request.seq, "command": request.command,
            "success": message.is_none(), "message": message, "body": body,
        }));
    }

    pub fn event<E: IEvent>(&self, body: E::Body) {
        self.send(json!({"type": "event", "event": E::EVENT, "body": body}));
    }

    pub fn request<R: IRequest>(&self, arguments: R::Arguments) {
        self.send(json!({"type": "request", "command": R::COMMAND, "arguments": arguments}));
    }

    fn output(&self, category: OutputEventCategory, output: String) {
        self.event::<event::Output>(OutputEvent {
            category: Some(category),
            output,
            ..Default::default()
        });
    }

    /// What the program has written to `stdout` or `stderr`.
    pub fn pass_on(&self, stream: &str, text: String) {
        let category = match stream {
            "stderr" => OutputEventCategory::Stderr,
            _ => OutputEventCategory::Stdout,
        };
        self.output(category, text);
    }

    pub fn continued(&self) {
        let all = dapts::ContinuedEvent { thread_id: 0, all_threads_continued: Some(true) };
        self.event::<event::Continued>(all);
    }

    /// A line from the debugger itself.
    pub fn say(&self, text: impl std::fmt::Display) {
        self.output(OutputEventCategory::Console, format!("{text}\n"));
    }

    pub fn alert(&self, text: impl std::fmt::Display) {
        self.output(OutputEventCategory::Important, format!("{text}\n"));
    }

    pub fn progress(&self, percentage: Option<u64>) {
        if self.abilities.borrow().supports_progress_reporting != Some(true) {
            return;
        }
        let progress_id = PROGRESS_ID.to_owned();
        if self.shows_progress.replace(true) {
            let update = dapts::ProgressUpdateEvent { progress_id, percentage, message: None };
            return self.event::<event::ProgressUpdate>(update);
        }
        self.event::<event::ProgressStart>(dapts::ProgressStartEvent {
            progress_id,
            percentage,
            title: "Searching the recording".into(),
            cancellable: Some(true),
            ..Default::default()
        });
    }

    pub fn end_progress(&self) {
        if self.shows_progress.take() {
            let end = dapts::ProgressEndEvent { progress_id: PROGRESS_ID.into(), message: None };
            self.event::<event::ProgressEnd>(end);
        }
    }

    /// The number that the editor gives to the first line.
    pub fn first_line(&self) -> u32 {
        (self.abilities.borrow().lines_start_at1 != Some(false)).into()
    }

    pub fn first_column(&self) -> u32 {
        (self.abilities.borrow().columns_start_at1 != Some(false)).into()
    }
}
