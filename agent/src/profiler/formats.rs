//! A profile as a file: a flame graph if the name ends in `.svg`, and otherwise folded stacks, which speedscope opens.

use std::io::{self, Write};
use std::path::Path;

use inferno::flamegraph::{self, Options};
use tempfile::NamedTempFile;

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it exists, and is not a regular file"));
    }
    // The crate's message would name the draft.
    NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(|error| error.kind().into())
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    draft_beside(path).map(drop)
}

/// An earlier file is replaced only by a whole one.
pub fn write(path: &Path, stacks: &[(String, u64)]) -> io::Result<()> {
    let lines: Vec<_> =
        stacks.iter().map(|(stack, samples)| format!("{stack} {samples}\n")).collect();
    let mut content = Vec::new();
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
        if lines.is_empty() {
            return Err(io::Error::other("it has no samples yet"));
        }
        let mut options = Options::default();
        options.hash = true;
        flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut content)
            .map_err(io::Error::other)?;
    } else {
        content = lines.concat().into();
    }
    let mut draft = draft_beside(path)?;
    draft.write_all(&content)?;
    draft.persist(path)?;
    Ok(())
}
