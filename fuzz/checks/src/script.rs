//! The parser of scripts and of the Java expressions in them: it never panics, and an error names a
//! place that exists.

use fathom_debugger::script::Script;

pub fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let Err(error) = Script::parse(&text) else { return true };
    let mut lines = text.lines().flat_map(|line| line.split('\r'));
    let line = lines.nth(error.line - 1).expect("the error's line exists");
    assert!((1..=line.chars().count() + 1).contains(&error.column), "{error}");
    assert!(!error.message.is_empty());
    false
}
