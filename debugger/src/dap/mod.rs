//! The Debug Adapter Protocol, for editors. It drives the same [`Runner`](crate::script::Runner) as a script does.
//!
//! One thread reads the editor's messages. All else happens in [`serve`], a request at a time, and between requests it
//! handles a running program's events. A stop is announced only after the response to the request that has led to it.

mod breakpoints;
mod cancellation;
mod changed_classes;
mod children;
mod config;
mod console;
mod control;
mod editor;
mod exceptions;
mod framing;
mod halts;
mod handles;
mod hot_replace;
mod inbox;
mod lifecycle;
mod opening;
mod requests;
mod stack;
mod state;
mod variables;
mod wanted;

use std::io::{Read, Write};
use std::time::Duration;

pub use config::{Program, Target};
pub use state::{Host, RecordingWatcher};

use self::state::Adapter;

/// How often a stopped program's output and class files are looked at.
const IDLE_PERIOD: Duration = Duration::from_millis(100);

/// Serves one editor, until it disconnects or its input ends.
pub async fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + 'static,
    host: impl Host + 'static,
) {
    let mut adapter =
        Adapter::new(inbox::Inbox::read(input), editor::Editor::new(output), Box::new(host));
    while !adapter.is_disconnected {
        let patience = if adapter.is_running() { Duration::ZERO } else { IDLE_PERIOD };
        match adapter.inbox.next_within(patience).await {
            Some(message) => adapter.handle(message).await,
            None => adapter.idle().await,
        }
    }
    adapter.outlast_program().await;
}
