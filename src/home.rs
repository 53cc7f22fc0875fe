//! `fathom home`: makes a folder that IDEs and build tools take for a JDK.
//!
//! `bin/java` is a copy of this executable, since a process cannot tell which link it was started through.
//! `lib/server/libjvm.so` is a copy of the library beside it. All else is a link to the entry of the same name in the real JDK, and nothing else is ever removed.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use clap::Parser;
use fathom_debugger::Status;
use fathom_vm::image::{Jdk, JdkError, REAL_JDK_LINK};

use crate::target;

/// The folders in which an entry is Fathom's, outermost first.
const FOLDERS: [&str; 3] = ["bin", "lib", "lib/server"];
const LIBJVM: &str = "lib/server/libjvm.so";
/// The name that the library is installed under.
const INSTALLED_LIBJVM: &str = "fathom-libjvm";
const JAVA: &str = "bin/java";
/// Where each file is copied to first, so that none is ever half written.
const DRAFT: &str = "bin/.java.new";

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
    FOLDERS.iter().try_for_each(|inner| fs::create_dir_all(folder.join(inner)))?;
    let mut entries = contents(jdk.home(), Path::new(""), Path::is_dir)?;
    entries.retain(|entry| ![JAVA, LIBJVM].map(Path::new).contains(&&**entry));
    for entry in entries {
        symlink(jdk.home().join(&entry), folder.join(entry))?;
    }
    let install = |source: &Path, name: &str| {
        fs::copy(source, folder.join(DRAFT))?;
        fs::rename(folder.join(DRAFT), folder.join(name))
    };
    let command = env::current_exe()?;
    install(&command, JAVA)?;
    let library = command.with_file_name(INSTALLED_LIBJVM);
    if library.exists() {
        install(&library, LIBJVM)?;
    } else {
        // An earlier copy is of another build.
        let _ = fs::remove_file(folder.join(LIBJVM));
        eprintln!(
            "fathom home: warning: {} is missing, so the folder cannot be embedded",
            library.display()
        );
    }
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
    let mut links = contents(folder, Path::new(""), |path| !path.is_symlink())?;
    links.retain(|entry| ![REAL_JDK_LINK, JAVA, LIBJVM, DRAFT].map(Path::new).contains(&&**entry));
    let is_ours =
        |entry: &Path| fs::read_link(folder.join(entry)).is_ok_and(|to| to == jdk.join(entry));
    match links.iter().find(|entry| !is_ours(entry)) {
        Some(other) => Err(HomeError::Occupied(other.clone())),
        None => Ok(links),
    }
}

/// The entries of `home`'s folder `inner`. One of [`FOLDERS`] that `is_entered` accepts is replaced by its own entries.
fn contents(home: &Path, inner: &Path, is_entered: fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(home.join(inner))? {
        let entry = inner.join(entry?.file_name());
        if FOLDERS.map(Path::new).contains(&&*entry) && is_entered(&home.join(&entry)) {
            found.extend(contents(home, &entry, is_entered)?);
        } else {
            found.push(entry);
        }
    }
    Ok(found)
}
