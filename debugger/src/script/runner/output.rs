//! The program's output, reported a line at a time and in an order that does not depend on timing:
//! before each other report comes all of standard output so far, and then all of standard error.

use std::collections::HashSet;

use crate::Output;
use crate::script::Report;
use crate::status::MISMATCH_REPORT;

/// Output past this size is reported at once, even if that breaks the order.
const MAX_HELD_BYTES: usize = 1 << 20;

/// A failure that a VM or its launcher reports on standard error. JDWP has no event for these.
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
pub(crate) struct Streams {
    held: Output,
    pub(super) signs: HashSet<Sign>,
}

/// How much of the buffered output is reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Release {
    Everything,
    /// Whole lines of standard output. Standard error waits for the next report.
    StdoutLines,
    /// Whole lines of both streams.
    AllLines,
    /// All of both streams but a character that is not yet whole.
    Characters,
}

impl Streams {
    /// Buffers fresh output, and reports what is due.
    pub fn pass(&mut self, fresh: Output, release: Release, mut report: impl FnMut(Report)) {
        for (stream, held, fresh, is_live) in [
            ("stdout", &mut self.held.stdout, fresh.stdout, true),
            ("stderr", &mut self.held.stderr, fresh.stderr, release == Release::AllLines),
        ] {
            held.extend(fresh);
            let line_end = held.iter().rposition(|&byte| byte == b'\n').map(|index| index + 1);
            let due = match line_end {
                _ if release == Release::Everything => held.len(),
                _ if release == Release::Characters => whole_characters(held),
                _ if held.len() > MAX_HELD_BYTES => line_end.unwrap_or(held.len()),
                Some(end) if is_live => end,
                _ => 0,
            };
            for line in String::from_utf8_lossy(&held[..due]).split_inclusive('\n') {
                if stream == "stderr" {
                    let seen = SIGNS.iter().filter(|(text, _)| line.contains(text));
                    self.signs.extend(seen.map(|(_, sign)| sign));
                }
                report(Report::Output { stream, text: line.to_owned() });
            }
            held.drain(..due);
        }
    }
}

/// How many bytes come before a character that is cut off at the end.
fn whole_characters(bytes: &[u8]) -> usize {
    let last = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let is_cut_off = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
    bytes.len() - if is_cut_off { last.len() } else { 0 }
}
