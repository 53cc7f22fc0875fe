//! Tests of the class-file reader, on what `javac` writes and beside what HotSpot says.

mod arithmetic;
mod compiled;
mod instructions;
mod malformed;
mod mutation;
mod text;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// Runs a tool of the JDK, and gives its output.
fn jdk_tool(name: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    let tool = home.map_or(name.into(), |home| Path::new(&home).join("bin").join(name));
    let output = configure(&mut Command::new(tool)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/java").join(name)
}

const SAMPLE_CLASSES: [&str; 5] =
    ["Sample", "Sample$1", "Sample$Child", "Sample$Point", "Sample$Tags"];

/// The class files of `Sample.java`, in the order of `SAMPLE_CLASSES`.
static SAMPLES: LazyLock<[Vec<u8>; 5]> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    jdk_tool("javac", |javac| {
        javac.args(["-g", "-parameters", "-d"]).arg(folder.path()).arg(source("Sample.java"))
    });
    SAMPLE_CLASSES.map(|name| fs::read(folder.path().join(format!("{name}.class"))).unwrap())
});
