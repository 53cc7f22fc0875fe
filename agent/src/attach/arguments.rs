//! The arguments of a `jcmd` command: options such as `-all`, `-all=false` or `-gz=1`, and at most one other word.

use std::str::FromStr;

use fathom_vm::expand_pid;

use super::error::{Error, Result};

/// Each is taken out as it is asked for, and [`Arguments::finish`] refuses what is left.
pub struct Arguments<'w>(Vec<&'w str>);

impl<'w> Arguments<'w> {
    pub fn of(words: &[&'w str]) -> Self {
        Self(words.to_vec())
    }

    /// The value of the last such option. With none written, it is `true`.
    pub fn value<T: FromStr>(&mut self, name: &str) -> Result<Option<T>> {
        let is_it = |word: &mut &str| word.split('=').next() == Some(name);
        let Some(word) = self.0.extract_if(.., is_it).last() else { return Ok(None) };
        let text = word.split_once('=').map_or("true", |(_, text)| text);
        text.parse().map(Some).map_err(|_| Error::Value(word.into()))
    }

    pub fn switch(&mut self, name: &str) -> Result<bool> {
        Ok(self.value(name)?.unwrap_or(false))
    }

    /// The word that is no option, with the process id in place of `%p`.
    pub fn file(&mut self) -> Option<String> {
        let index = self.0.iter().position(|word| !word.starts_with('-'))?;
        let word = self.0.remove(index);
        Some(expand_pid(word.strip_prefix("filename=").unwrap_or(word)))
    }

    pub fn finish(self) -> Result<()> {
        self.0.first().map_or(Ok(()), |&extra| Err(Error::Argument(extra.into())))
    }
}
