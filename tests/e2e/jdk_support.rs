//! Which of the functions that the JDK's libraries import are written, and the manual's table of the others.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{FATHOM, JDK, run};

const PLACEHOLDERS: &str = include_str!("../../vm/src/jdk/entry/absent.rs");
const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/jdk-support.md");
const TABLE_HEAD: &str = "| Purpose | Functions that throw |\n| --- | --- |\n";

fn jvm_names(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\n', '@']).filter(|word| word.starts_with("JVM_"))
}

fn symbols(file: &Path, kind: &str) -> BTreeSet<String> {
    let mut nm = Command::new("nm");
    nm.args(["--dynamic", kind]).arg(file);
    jvm_names(&run(nm).expect_status(0).stdout).map(str::to_owned).collect()
}

#[test]
fn every_function_that_the_jdks_libraries_import_is_exported() {
    let exported = symbols(Path::new(FATHOM), "--defined-only");
    let files = fs::read_dir(JDK.join("lib")).unwrap().map(|entry| entry.unwrap().path());
    let libraries =
        files.filter(|file| file.extension().is_some_and(|end| end == "so") && file.exists());
    let imported: BTreeSet<_> =
        libraries.flat_map(|file| symbols(&file, "--undefined-only")).collect();
    assert!(imported.contains("JVM_StartThread"));
    assert_eq!(imported.difference(&exported).collect::<Vec<_>>(), [""; 0]);
}

/// Each group of placeholders follows a comment of one line. `UPDATE_DOCS=1` rewrites the table.
#[test]
fn the_table_of_placeholders_is_current() {
    let current = fs::read_to_string(PAGE).unwrap();
    let mut page =
        current.split_once(TABLE_HEAD).expect("the table ends the page").0.to_owned() + TABLE_HEAD;
    for group in PLACEHOLDERS.split("\n// ").skip(1) {
        let (purpose, names) = group.split_once('\n').unwrap();
        let names: Vec<_> = jvm_names(names).map(|name| format!("`{name}`")).collect();
        page += &format!("| {purpose} | {} |\n", names.join(", "));
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &page).unwrap();
    }
    assert_eq!(fs::read_to_string(PAGE).unwrap(), page);
}
