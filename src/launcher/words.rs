//! Gives a command line's words one by one, with those of `JDK_JAVA_OPTIONS` and of `@files`.
//!
//! A file is read only when its turn comes, so an `@` in the program's own arguments is left alone.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::str::Chars;

use super::error::{LaunchError, Result};
use super::host::Host;

pub(super) const LAUNCHER_VARIABLE: &str = "JDK_JAVA_OPTIONS";

pub(super) struct Words<'h> {
    host: &'h dyn Host,
    /// What is left of the latest `@file`. Files do not nest.
    from_file: VecDeque<String>,
    from_variable: VecDeque<String>,
    from_command: VecDeque<String>,
    in_variable: bool,
    expands_files: bool,
}

impl<'h> Words<'h> {
    pub fn new(from_variable: Vec<String>, from_command: Vec<String>, host: &'h dyn Host) -> Self {
        Words {
            host,
            from_file: VecDeque::new(),
            from_variable: from_variable.into(),
            from_command: from_command.into(),
            in_variable: false,
            expands_files: true,
        }
    }

    pub fn next(&mut self) -> Result<Option<String>> {
        while self.from_file.is_empty() {
            self.in_variable = !self.from_variable.is_empty();
            let word = self.from_variable.pop_front().or_else(|| self.from_command.pop_front());
            let path = word.as_deref().and_then(|word| word.strip_prefix('@'));
            let Some(path) = path.filter(|path| self.expands_files && !path.is_empty()) else {
                return Ok(word);
            };
            if path.starts_with('@') {
                return Ok(Some(path.to_owned()));
            }
            let text = self.host.read(path).map_err(|error| {
                LaunchError::Command(format!("could not open `{path}': {error}"))
            })?;
            self.from_file = split_file(&text).into();
        }
        Ok(self.from_file.pop_front())
    }

    /// Whether the latest word came, directly or through a file, from `JDK_JAVA_OPTIONS`.
    pub fn in_variable(&self) -> bool {
        self.in_variable
    }

    pub fn disable_files(&mut self) {
        self.expands_files = false;
    }

    /// The remaining words, as they stand.
    pub fn rest(self) -> Vec<String> {
        self.from_file.into_iter().chain(self.from_command).collect()
    }
}

/// Splits an environment variable at white space outside quotes; `None` if a quote is left open.
pub(super) fn split_variable(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    for c in text.chars() {
        match quote {
            None if c.is_ascii_whitespace() => words.extend(word.take()),
            None if c == '"' || c == '\'' => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            Some(open) if c == open => quote = None,
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// Splits an argument file. Unlike a variable it has comments, and escapes inside quotes.
fn split_file(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '#' => while chars.next_if(|&c| !ends_line(c)).is_some() {},
            '"' | '\'' => read_quoted(&mut chars, c, word.get_or_insert_default()),
            _ if c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// Reads to the closing quote, or to the end of a line that no backslash continues.
fn read_quoted(chars: &mut Peekable<Chars<'_>>, quote: char, word: &mut String) {
    while let Some(c) = chars.next_if(|&c| !ends_line(c)).filter(|&c| c != quote) {
        if c != '\\' {
            word.push(c);
            continue;
        }
        match chars.next() {
            Some('\n' | '\r') => while chars.next_if(char::is_ascii_whitespace).is_some() {},
            Some('n') => word.push('\n'),
            Some('r') => word.push('\r'),
            Some('t') => word.push('\t'),
            Some('f') => word.push('\x0c'),
            other => word.extend(other),
        }
    }
}

fn ends_line(c: char) -> bool {
    c == '\n' || c == '\r'
}
