//! The editor's messages. The thread that reads them also cancels, since the adapter may be busy with the request in question.

use std::collections::{HashSet, VecDeque};
use std::io::{BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dapts::Request;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::framing;

/// The reader waits while so many are unread.
const ROOM: usize = 256;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    Request(Request),
    Response(dapts::Response),
    /// Why the input was no message.
    #[serde(skip)]
    Fault(String),
    #[serde(skip)]
    End,
}

#[derive(Default)]
struct Cancellation {
    /// The request that is being served, and the flag that gives it up.
    current: Option<(i64, Arc<AtomicBool>)>,
    /// The last request that has been begun.
    begun: i64,
    /// Later ones that have been cancelled.
    cancelled: HashSet<i64>,
}

impl Cancellation {
    fn note(&mut self, request: &Request) {
        let named = request.arguments["requestId"].as_i64();
        let interrupts = |current| match request.command.as_str() {
            "cancel" => named.is_none_or(|named| named == current),
            command => ["pause", "terminate", "restart", "disconnect"].contains(&command),
        };
        if let Some((_, flag)) = self.current.as_ref().filter(|current| interrupts(current.0)) {
            flag.store(true, Ordering::Relaxed);
        }
        let is_pending = |named: &i64| *named > self.begun && *named < request.seq;
        self.cancelled
            .extend(named.filter(|named| request.command == "cancel" && is_pending(named)));
    }
}

pub struct Inbox {
    messages: mpsc::Receiver<Message>,
    /// What has come during a wait for a response.
    backlog: VecDeque<Message>,
    cancellation: Arc<Mutex<Cancellation>>,
}

impl Inbox {
    pub fn read(input: impl Read + Send + 'static) -> Self {
        let (sender, messages) = mpsc::channel(ROOM);
        let cancellation = Arc::<Mutex<Cancellation>>::default();
        let shared = cancellation.clone();
        let deliver = move |body: Result<Vec<u8>, framing::FramingError>| {
            let message = match body.map(|body| serde_json::from_slice(&body)) {
                Ok(Ok(message)) => message,
                Ok(Err(error)) => Message::Fault(format!("a message is malformed: {error}")),
                Err(error) => Message::Fault(error.to_string()),
            };
            if let Message::Request(request) = &message {
                shared.lock().note(request);
            }
            // It fails only once the adapter has ended.
            let _ = sender.blocking_send(message);
        };
        std::thread::spawn(move || framing::split(BufReader::new(input), deliver));
        Self { messages, backlog: VecDeque::new(), cancellation }
    }

    pub async fn next_within(&mut self, patience: Duration) -> Option<Message> {
        if let Some(message) = self.backlog.pop_front() {
            return Some(message);
        }
        if patience.is_zero() && self.messages.is_empty() && !self.messages.is_closed() {
            return None;
        }
        let received = tokio::time::timeout(patience, self.messages.recv()).await.ok()?;
        Some(received.unwrap_or(Message::End))
    }

    /// Waits for the editor to refuse a request of the adapter's, and gives its reason.
    pub async fn refusal(&mut self) -> String {
        loop {
            match self.messages.recv().await {
                Some(Message::Response(response)) if !response.success => {
                    return response.message.unwrap_or_default();
                }
                Some(message) => self.backlog.push_back(message),
                None => return "it has gone".into(),
            }
        }
    }

    /// False if the request has been cancelled already.
    pub fn begin(&self, request: i64, flag: Arc<AtomicBool>) -> bool {
        let mut cancellation = self.cancellation.lock();
        cancellation.current = Some((request, flag));
        cancellation.begun = request;
        !cancellation.cancelled.remove(&request)
    }

    pub fn end(&self) {
        if let Some((_, flag)) = self.cancellation.lock().current.take() {
            flag.store(false, Ordering::Relaxed);
        }
    }
}
