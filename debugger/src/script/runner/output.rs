//! The program's output, reported a line at a time and in an order that does not depend on timing:
//! before each other report comes all of standard output so far, and then all of standard error.

use super::{Report, Runner};
use crate::Output;
use crate::status::MISMATCH_REPORT;

/// More than this is reported without waiting for its turn.
const MAX_HELD_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Streams {
    held: Output,
    pub has_mismatch_report: bool,
}

impl Runner {
    pub(super) fn report(&mut self, report: Report) {
        self.flush_output();
        (self.reader)(report);
    }

    pub(super) fn flush_output(&mut self) {
        self.pass_output(true);
    }

    /// While the program runs, only whole lines are passed on.
    pub(super) fn pass_output(&mut self, is_flush: bool) {
        let Some(fresh) = self.session.process().map(|process| process.take_output()) else {
            return;
        };
        let Streams { held, has_mismatch_report } = &mut self.output;
        for (stream, held, fresh, is_live) in [
            ("stdout", &mut held.stdout, fresh.stdout, true),
            ("stderr", &mut held.stderr, fresh.stderr, self.options.is_interactive),
        ] {
            held.extend(fresh);
            let line_end = held.iter().rposition(|&byte| byte == b'\n').map(|index| index + 1);
            let due = match line_end {
                _ if is_flush => held.len(),
                _ if held.len() > MAX_HELD_BYTES => line_end.unwrap_or(held.len()),
                Some(end) if is_live => end,
                _ => 0,
            };
            for line in String::from_utf8_lossy(&held[..due]).split_inclusive('\n') {
                *has_mismatch_report |= stream == "stderr" && line.contains(MISMATCH_REPORT);
                (self.reader)(Report::Output { stream, text: line.to_owned() });
            }
            held.drain(..due);
        }
    }
}
