//! Marks the tests that need a certain JDK, so that on another they are listed as ignored.
//!
//! The JDK is looked at when the tests are compiled. An attribute does that, and not a build script, so
//! that another `JAVA_HOME` rebuilds only the tests.

use std::path::PathBuf;
use std::{env, fs};

use proc_macro::TokenStream;

/// `#[needs_jdk(21..)]` or `#[needs_jdk(17)]`, above `#[test]`.
#[proc_macro_attribute]
pub fn needs_jdk(wanted: TokenStream, test: TokenStream) -> TokenStream {
    let wanted = wanted.to_string();
    let (number, or_later) =
        wanted.split_once("..").map_or((&*wanted, ""), |(first, _)| (first, " or later"));
    let number: u32 = number.trim().parse().expect("write `needs_jdk(21..)` or `needs_jdk(17)`");
    // Without a JDK the test runs, and says what is missing.
    let is_met =
        feature().is_none_or(|found| found == number || found > number && !or_later.is_empty());
    // This makes Cargo compile the tests again when a variable that decides has changed.
    let variables: &[_] =
        if java_home().is_some() { &["JAVA_HOME"] } else { &["JAVA_HOME", "PATH"] };
    let uses =
        variables.iter().map(|name| format!("const _: Option<&str> = option_env!({name:?});"));
    let mut prefix: String = uses.collect();
    if !is_met {
        prefix += &format!("#[ignore = \"needs JDK {number}{or_later}\"]");
    }
    let prefix: TokenStream = prefix.parse().expect("the text is Rust");
    prefix.into_iter().chain(test).collect()
}

fn java_home() -> Option<PathBuf> {
    env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from)
}

fn home_on_path() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let java =
        env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok())?;
    Some(java.parent()?.parent()?.to_owned())
}

/// The first number of the version of the JDK that Fathom would find.
fn feature() -> Option<u32> {
    let release = fs::read_to_string(java_home().or_else(home_on_path)?.join("release")).ok()?;
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
