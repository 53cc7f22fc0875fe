//! The language of `fathom debug`: a [`Script`] is parsed whole, and a [`Runner`] carries it out on
//! a session, telling what happens as [`Report`]s.

mod command;
mod help;
mod parser;
mod report;
mod runner;
#[cfg(test)]
mod tests;
mod text;

pub use help::command_names;
pub use parser::{ParseError, Script, ScriptBuilder};
pub use report::Report;
pub use runner::{Failure, Flow, Options, Runner};
pub use text::{Palette, harmless};

/// The candidate that a word is most likely a slip for.
pub(crate) fn nearest<'a>(word: &str, of: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.chars().take(100).collect::<String>().to_lowercase();
    let distances = of.map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name));
    let close = distances.filter(|(distance, _)| *distance <= 2 && *distance < word.len());
    close.min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}
