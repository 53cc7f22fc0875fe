//! The program's output, reported a line at a time and in an order that does not depend on timing:
//! before each other report comes all of standard output so far, and then all of standard error.

use std::collections::HashSet;

use super::{Report, Runner};
use crate::Output;
use crate::status::MISMATCH_REPORT;

/// More than this is reported without waiting for its turn.
const MAX_HELD_BYTES: usize = 1 << 20;

/// What a VM or its launcher says on standard error as it fails. JDWP tells none of this,
/// but for an uncaught exception while the debugger is attached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    Mismatch,
    Fatal,
    NoStart,
    Uncaught,
}

const SIGNS: [(&str, Sign); 10] = [
    (MISMATCH_REPORT, Sign::Mismatch),
    ("fathom: ", Sign::Fatal),
    ("Error: Could not find or load main class", Sign::NoStart),
    ("Error: Unable to initialize main class", Sign::NoStart),
    ("Error: LinkageError occurred while loading main class", Sign::NoStart),
    ("Error: Main method ", Sign::NoStart),
    ("error: compilation failed", Sign::NoStart),
    ("no main manifest attribute, in ", Sign::NoStart),
    ("Exception in thread \"main\"", Sign::Uncaught),
    ("UncaughtExceptionHandler in thread \"main\"", Sign::Uncaught),
];

#[derive(Default)]
pub(super) struct Streams {
    held: Output,
    pub signs: HashSet<Sign>,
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
        let Streams { held, signs } = &mut self.output;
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
                if stream == "stderr" {
                    signs.extend(
                        SIGNS.iter().filter(|sign| line.contains(sign.0)).map(|sign| sign.1),
                    );
                }
                (self.reader)(Report::Output { stream, text: line.to_owned() });
            }
            held.drain(..due);
        }
    }
}
