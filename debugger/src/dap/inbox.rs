//! The editor's messages, which a thread of their own reads.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::time::Duration;

use dapts::Request;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use super::cancellation::Cancellation;
use super::framing;

/// The reader waits while so many are unread.
const ROOM: usize = 256;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    Request(Request),
    Response(dapts::Response),
    /// A request of which only the number is known, and what is wrong with it.
    #[serde(skip)]
    Malformed {
        seq: i64,
        fault: String,
    },
    /// Why the input was no message.
    #[serde(skip)]
    Fault(String),
    #[serde(skip)]
    End,
}

impl Message {
    fn parse(body: &[u8]) -> Self {
        serde_json::from_slice(body).unwrap_or_else(|error| {
            let fault = format!("a message is malformed: {error}");
            let fields: Value = serde_json::from_slice(body).unwrap_or_default();
            match fields["seq"].as_i64().filter(|_| fields["type"] == "request") {
                Some(seq) => Self::Malformed { seq, fault },
                None => Self::Fault(fault),
            }
        })
    }
}

pub struct Inbox {
    messages: mpsc::Receiver<Message>,
    /// What has come during a wait for a response.
    backlog: VecDeque<Message>,
    pub cancellation: Cancellation,
}

impl Inbox {
    pub fn read(input: impl Read + Send + 'static) -> Self {
        let (sender, messages) = mpsc::channel(ROOM);
        let cancellation = Cancellation::default();
        let shared = cancellation.clone();
        std::thread::spawn(move || {
            // It returns only with the error that ends the input.
            let _ = framing::split(BufReader::new(input), |body| {
                let message = match body {
                    Ok(body) => Message::parse(&body),
                    Err(error) => Message::Fault(error.to_string()),
                };
                if let Message::Request(request) = &message {
                    shared.note(request);
                }
                // It fails only once the adapter has ended.
                let _ = sender.blocking_send(message);
            });
            shared.note_end_of_input();
        });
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
}
