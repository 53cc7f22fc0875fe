//! `fathom home`: makes a folder that IDEs and build tools take for a JDK.
//!
//! `bin/java` is a copy of this executable, since a process cannot tell which link it was started through.
//! All else is a link to the entry of the same name in the real JDK, and nothing else is ever removed.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use clap::Parser;
use fathom_debugger::Status;
use fathom_vm::image::{Jdk, JdkError, REAL_JDK_LINK};

use crate::target;

const BIN: &str = "bin";
const JAVA: &str = "bin/java";
/// Where the executable is copied to, so that `bin/java` is never half written.
const NEXT_JAVA: &str = "bin/.java.new";

/// Makes a folder that IDEs and build tools take for a JDK, in which bin/java is Fathom
#[derive(Parser)]
struct Arguments {
    /// A new or empty folder, or one that this command has made
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(Debug, thiserror::Error)]
enum HomeError {
    #[error(transparent)]
    Jdk(#[from] JdkError),
    #[error("it holds {0}, which this command did not put there. Name a new or empty folder.")]
    Occupied(PathBuf),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let Arguments { folder } = match target::parse("home", arguments) {
        Ok(arguments) => arguments,
        Err(status) => return status.into(),
    };
    match make(&folder) {
        Ok(jdk) => {
            let folder = folder.display();
            let home = jdk.home().display();
            eprintln!("{folder} runs Fathom on the JDK {} in {home}.", jdk.version());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("fathom home: cannot make {}: {error}", folder.display());
            Status::Failed.into()
        }
    }
}

fn make(folder: &Path) -> Result<Jdk, HomeError> {
    let jdk = Jdk::locate()?.real()?;
    fs::create_dir_all(folder)?;
    for link in earlier_links(folder)? {
        fs::remove_file(folder.join(link))?;
    }
    let mark = folder.join(REAL_JDK_LINK);
    if mark.is_symlink() {
        fs::remove_file(&mark)?;
    }
    symlink(jdk.home(), mark)?;
    fs::create_dir_all(folder.join(BIN))?;
    for entry in contents(jdk.home())?.into_iter().filter(|entry| entry != Path::new(JAVA)) {
        symlink(jdk.home().join(&entry), folder.join(entry))?;
    }
    fs::copy(env::current_exe()?, folder.join(NEXT_JAVA))?;
    fs::rename(folder.join(NEXT_JAVA), folder.join(JAVA))?;
    Ok(jdk)
}

/// The links of an earlier run, provided that the folder holds only what such a run leaves.
fn earlier_links(folder: &Path) -> Result<Vec<PathBuf>, HomeError> {
    let Ok(jdk) = fs::read_link(folder.join(REAL_JDK_LINK)) else {
        return match fs::read_dir(folder)?.next() {
            Some(entry) => Err(HomeError::Occupied(entry?.file_name().into())),
            None => Ok(Vec::new()),
        };
    };
    let mut links = contents(folder)?;
    links.retain(|entry| ![REAL_JDK_LINK, JAVA, NEXT_JAVA].map(Path::new).contains(&&**entry));
    let is_ours =
        |entry: &Path| fs::read_link(folder.join(entry)).is_ok_and(|to| to == jdk.join(entry));
    match links.iter().find(|entry| !is_ours(entry)) {
        Some(other) => Err(HomeError::Occupied(other.clone())),
        None => Ok(links),
    }
}

/// The entries of a folder, with those of its `bin` in place of that.
fn contents(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name() == BIN {
            for tool in fs::read_dir(entry.path())? {
                found.push(Path::new(BIN).join(tool?.file_name()));
            }
        } else {
            found.push(entry.file_name().into());
        }
    }
    Ok(found)
}
