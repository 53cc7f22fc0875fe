//! Assertions on a debugging session. Whatever looks at the stack also checks its depth.

use fathom_debugger::protocol::StackDepth;
use fathom_debugger::{Process, Session};

use super::{Run, TIMEOUT};

pub trait SessionExt {
    /// `Class.method` of each frame, innermost first.
    async fn stack(&mut self) -> Vec<String>;

    /// Asserts the line of the stop and of its innermost frame, and returns the depth.
    async fn expect_line(&mut self, line: i32) -> usize;

    /// Runs the program to a successful end, and returns its standard output.
    async fn finish(&mut self) -> String;
}

impl SessionExt for Session {
    async fn stack(&mut self) -> Vec<String> {
        let frames = self.frames().await.unwrap();
        let length = frames.len() as i32;
        assert_eq!(self.depth().await.unwrap(), StackDepth { counter: length, walk: length });
        frames.iter().map(|frame| format!("{}.{}", frame.place.class, frame.place.method)).collect()
    }

    async fn expect_line(&mut self, line: i32) -> usize {
        let place = self.stop().unwrap().place.clone().expect("the stop has a location");
        assert_eq!(place.line, Some(line), "stopped at {place}");
        assert_eq!(self.frames().await.unwrap()[0].place, place);
        self.stack().await.len()
    }

    async fn finish(&mut self) -> String {
        self.run_to_exit().await.unwrap();
        Run::of(self.process().unwrap()).await.expect_status(0).stdout
    }
}

/// The port that a VM started with `server=y` announces.
pub async fn listening_port(vm: &Process) -> String {
    let port = vm.wait_for_output(TIMEOUT, |output| {
        let text = output.stdout_text();
        let (_, rest) = text.split_once("Listening for transport dt_socket at address: ")?;
        Some(rest.split_once('\n')?.0.to_owned())
    });
    port.await.unwrap()
}
