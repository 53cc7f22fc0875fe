//! Compiles the tests' Java and C sources, once for each content.
//!
//! A result is built under a file lock and renamed into place, so parallel tests and parallel runs
//! share it, and an interrupted build leaves nothing that looks finished.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::jvms::JDK;
use super::{jdk_tool, run};

/// Where the package `support` is found.
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java");
const SUPPORT: &str = include_str!("../../java/support/Show.java");

/// Compiles with `-g`, and returns the folder of the classes.
pub fn java(source: &Path) -> PathBuf {
    let mut javac = jdk_tool("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-g", "-encoding", "UTF-8"]);
    javac.args(["-sourcepath", SOURCES]).arg(source).arg("-d");
    cached(source, javac, Path::to_owned)
}

/// Compiles `NAME.c`, and returns the folder of `libNAME.so`.
pub fn c(source: &Path) -> PathBuf {
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-g", "-O1", "-Wall"]);
    cc.arg("-I").arg(JDK.join("include")).arg("-I").arg(JDK.join("include/linux"));
    cc.arg(source).arg("-o");
    cached(source, cc, |folder| folder.join(format!("lib{}.so", stem(source))))
}

/// Compiles `NAME.c`, and returns the path of `libNAME.so`.
pub fn c_library(source: &Path) -> PathBuf {
    c(source).join(format!("lib{}.so", stem(source)))
}

/// Compiles `NAME.c`, and returns the path of the program `NAME`.
pub fn c_program(source: &Path) -> PathBuf {
    let mut cc = Command::new("cc");
    cc.arg("-I").arg(JDK.join("include")).arg("-I").arg(JDK.join("include/linux"));
    cc.args(["-pthread", "-O1", "-Wall"]).arg(source).arg("-o");
    cached(source, cc, |folder| folder.join(stem(source))).join(stem(source))
}

/// `compiler` lacks only its last argument, which `output` makes from the folder to fill.
fn cached(source: &Path, mut compiler: Command, output: impl Fn(&Path) -> PathBuf) -> PathBuf {
    let text = fs::read(source).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
    let mut hasher = DefaultHasher::new();
    (text, SUPPORT, format!("{compiler:?}"), fs::read(JDK.join("release")).ok()).hash(&mut hasher);

    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
    let folder = cache.join(format!("{}-{:016x}", stem(source), hasher.finish()));
    fs::create_dir_all(&cache).unwrap();
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let scratch = tempfile::tempdir_in(&cache).unwrap();
        compiler.arg(output(scratch.path()));
        run(compiler).expect_status(0);
        fs::rename(scratch.keep(), &folder).unwrap();
    }
    folder
}

pub fn stem(source: &Path) -> &str {
    source.file_stem().and_then(|stem| stem.to_str()).expect("a source has a name")
}
