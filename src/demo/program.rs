//! The demo's programs, unpacked from the executable into a folder of their own.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use fathom_debugger::jdk_tool;
use tempfile::TempDir;

use super::error::DemoError;

pub const MAIN_CLASS: &str = "Demo";

const SOURCES: [(&str, &str); 2] =
    [("Demo.java", include_str!("Demo.java")), ("Till.java", include_str!("Till.java"))];
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libdemo.so"));

/// Writes the sources, their classes and the native library to a new temporary folder.
pub fn unpack() -> Result<TempDir, DemoError> {
    let write = || {
        let folder = TempDir::with_prefix("fathom-demo-")?;
        for (name, text) in SOURCES {
            fs::write(folder.path().join(name), text)?;
        }
        fs::write(folder.path().join("libdemo.so"), LIBRARY)?;
        Ok(folder)
    };
    let folder = write().map_err(DemoError::Unpack)?;
    compile(folder.path())?;
    Ok(folder)
}

/// What follows the VM's own options on the command line that runs the program.
pub fn java_arguments(folder: &Path) -> [OsString; 5] {
    let mut library_path = OsString::from("-Djava.library.path=");
    library_path.push(folder);
    [
        "--enable-native-access=ALL-UNNAMED".into(),
        "-cp".into(),
        folder.into(),
        library_path,
        MAIN_CLASS.into(),
    ]
}

fn compile(folder: &Path) -> Result<(), DemoError> {
    let javac = jdk_tool("javac");
    let output =
        Command::new(&javac).arg("-g").args(SOURCES.map(|(name, _)| folder.join(name))).output();
    let output = output.map_err(|source| DemoError::NoCompiler { javac, source })?;
    if !output.status.success() {
        return Err(DemoError::Compile(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(())
}
