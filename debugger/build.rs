//! Compiles the interpreter that runs lambdas in the debugged program. It is embedded, so neither the debugger nor the
//! program needs a compiler.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const SOURCES: &str = "src/expression/interpreter";
const LOADER: &str = "java/lang/FathomLoader.java";
const PACKAGE: &str = "jdk/fathom";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SOURCES}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let classes = out.join("classes");
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    compile(&classes)?;
    fs::write(out.join("interpreter.bin"), archive(&classes.join(PACKAGE))?)
}

fn compile(classes: &Path) -> io::Result<()> {
    let in_home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/javac"));
    let mut javac = Command::new(in_home.filter(|path| path.exists()).unwrap_or("javac".into()));
    javac.args(["-source", "17", "-target", "17", "-Xlint:all,-options", "-d"]).arg(classes);
    javac.args(["--patch-module", &format!("java.base={SOURCES}")]);
    // Linking an `invokedynamic` takes longer than most expressions do.
    javac.arg("-XDstringConcat=inline");
    javac.arg(Path::new(SOURCES).join(LOADER)).args(files(&Path::new(SOURCES).join(PACKAGE))?);
    let output = javac.output().expect("building Fathom needs the javac of JDK 17 or later");
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{javac:?} failed:\n{messages}");
    for line in messages.lines() {
        println!("cargo::warning={line}");
    }
    Ok(())
}

/// The simple name and the bytes of each class, both after their lengths.
fn archive(package: &Path) -> io::Result<Vec<u8>> {
    let mut archive = Vec::new();
    for file in files(package)? {
        let name = file.file_stem().expect("a class has a name").as_encoded_bytes();
        for part in [name, &fs::read(&file)?] {
            archive.extend((part.len() as u32).to_be_bytes());
            archive.extend(part);
        }
    }
    Ok(archive)
}

fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
