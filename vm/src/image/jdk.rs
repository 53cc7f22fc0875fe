//! Finds the JDK whose class library the VM runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use super::release::Release;
use crate::platform::library;

const SUPPORTED: &str = "17, 21 or 25";

/// In a folder that `fathom home` has made, the link to the JDK that it stands for.
pub const REAL_JDK_LINK: &str = ".fathom-jdk";

/// Why there is no JDK to run on. Each message says how to get one.
#[derive(Debug, thiserror::Error)]
pub enum JdkError {
    /// `JAVA_HOME` is not set, and `PATH` has no `java`.
    #[error(
        "No JDK was found: JAVA_HOME is not set, and there is no java on PATH. \
         Install JDK {SUPPORTED}, or set JAVA_HOME to the folder of one."
    )]
    NotFound,
    /// A file that the VM needs is missing from the JDK, or cannot be read.
    #[error(
        "{home} is not a usable JDK: {reason}. \
         Set JAVA_HOME to the folder of a complete JDK {SUPPORTED}."
    )]
    Broken {
        /// The JDK's folder.
        home: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The JDK is of a release that Fathom does not support.
    #[error(
        "The JDK in {home} is version {version}, and Fathom supports only JDK \
         {SUPPORTED}. Set JAVA_HOME to the folder of a JDK {SUPPORTED}."
    )]
    Unsupported {
        /// The JDK's folder.
        home: PathBuf,
        /// The version that the JDK states.
        version: String,
    },
}

/// An installed JDK of a supported version.
#[derive(Clone, Debug)]
pub struct Jdk {
    home: PathBuf,
    version: String,
    feature: u32,
}

static RUNNING: OnceLock<Jdk> = OnceLock::new();

/// The JDK that the VM was started on.
pub(crate) fn jdk() -> &'static Jdk {
    RUNNING.get().expect("the JDK is chosen before the VM runs")
}

impl Jdk {
    /// Makes this the JDK of the process. False if there is one already.
    pub(crate) fn install(self) -> bool {
        let release = self.release();
        let is_first = RUNNING.set(self).is_ok();
        if is_first {
            release.install();
        }
        is_first
    }

    /// The folder from `fathom home` that this executable lies in, or else the JDK in `JAVA_HOME`, or
    /// else the one that the first `java` on `PATH` belongs to.
    pub fn locate() -> Result<Jdk, JdkError> {
        // The command is `bin/java` there, and the library `lib/server/libjvm.so`.
        let depth = if library::is_embedded() { 3 } else { 2 };
        let own = library::own_path().and_then(|own| Some(own.ancestors().nth(depth)?.to_owned()));
        match own.filter(|home| home.join(REAL_JDK_LINK).is_symlink()) {
            Some(home) => Jdk::at(&home),
            None => Jdk::at(&find_home(env::var_os("JAVA_HOME"), env::var_os("PATH"))?),
        }
    }

    /// The JDK that this folder links to, if `fathom home` has made it, or else this JDK itself.
    pub fn real(self) -> Result<Jdk, JdkError> {
        fs::read_link(self.home.join(REAL_JDK_LINK)).map_or(Ok(self), |home| Jdk::at(&home))
    }

    /// The JDK that a recording was made on. A replay needs none of its files.
    pub fn recorded(home: PathBuf, version: String, feature: u32) -> Jdk {
        Jdk { home, version, feature }
    }

    /// The JDK in the folder `home`.
    pub fn at(home: &Path) -> Result<Jdk, JdkError> {
        let broken = |reason| JdkError::Broken { home: home.to_owned(), reason };
        let home = fs::canonicalize(home).map_err(|error| broken(error.to_string()))?;
        let release = fs::read_to_string(home.join("release"))
            .map_err(|error| broken(format!("its file 'release' cannot be read ({error})")))?;
        let version = release
            .lines()
            .find_map(|line| line.strip_prefix("JAVA_VERSION="))
            .map(|value| value.trim().trim_matches('"').to_owned())
            .ok_or_else(|| broken("its file 'release' has no JAVA_VERSION".to_owned()))?;
        let feature = match version.split(['.', '-', '+']).next().map(str::parse) {
            Some(Ok(feature)) if Release::of(feature).is_some() => feature,
            _ => return Err(JdkError::Unsupported { home, version }),
        };
        match ["lib/modules", "lib/libjava.so"].iter().find(|file| !home.join(file).is_file()) {
            Some(file) => Err(broken(format!("it has no {file}"))),
            None => Ok(Jdk { home, version, feature }),
        }
    }

    /// The JDK's folder, with no links in its path.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The folder of the run-time image and the native libraries.
    pub fn lib_dir(&self) -> PathBuf {
        self.home.join("lib")
    }

    /// The first number of the version, such as 17.
    pub fn feature(&self) -> u32 {
        self.feature
    }

    pub(crate) fn release(&self) -> Release {
        Release::of(self.feature).expect("only a supported JDK is accepted")
    }

    /// The version, such as `17.0.9`.
    pub fn version(&self) -> &str {
        &self.version
    }
}

fn find_home(java_home: Option<OsString>, path: Option<OsString>) -> Result<PathBuf, JdkError> {
    if let Some(home) = java_home.filter(|home| !home.is_empty()) {
        return Ok(home.into());
    }
    env::split_paths(&path.ok_or(JdkError::NotFound)?)
        .filter_map(|folder| fs::canonicalize(folder.join("java")).ok())
        .find(|java| java.is_file())
        .and_then(|java| Some(java.parent()?.parent()?.to_owned()))
        .ok_or(JdkError::NotFound)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn fake_jdk(version: &str, image: &[u8]) -> tempfile::TempDir {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("lib")).unwrap();
        fs::write(home.path().join("release"), format!("JAVA_VERSION=\"{version}\"\n")).unwrap();
        fs::write(home.path().join("lib/modules"), image).unwrap();
        fs::write(home.path().join("lib/libjava.so"), "").unwrap();
        home
    }

    #[test]
    fn java_home_comes_before_the_java_on_path_whose_links_are_followed() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("jdk/bin")).unwrap();
        fs::write(root.join("jdk/bin/java"), "").unwrap();
        std::os::unix::fs::symlink("jdk/bin/java", root.join("java")).unwrap();
        let path = env::join_paths([root.join("absent"), root.clone()]).ok();

        assert_eq!(
            find_home(Some("/opt/jdk".into()), path.clone()).unwrap(),
            Path::new("/opt/jdk")
        );
        assert_eq!(find_home(Some("".into()), path).unwrap(), root.join("jdk"));
        assert!(matches!(find_home(None, Some(root.join("jdk").into())), Err(JdkError::NotFound)));
    }

    #[test]
    fn only_a_complete_and_supported_jdk_is_accepted() {
        for version in ["17", "17.0.9", "17-ea"] {
            let jdk = Jdk::at(fake_jdk(version, b"").path()).unwrap();
            assert_eq!((jdk.feature(), jdk.version()), (17, version));
        }
        for version in ["1.8.0_392", "20.0.1", "170", "junk"] {
            let error = Jdk::at(fake_jdk(version, b"").path()).unwrap_err().to_string();
            assert!(error.contains(&format!("is version {version},")), "{error}");
        }
        for file in ["release", "lib/modules", "lib/libjava.so"] {
            let home = fake_jdk("17", b"");
            fs::remove_file(home.path().join(file)).unwrap();
            let error = Jdk::at(home.path()).unwrap_err().to_string();
            assert!(error.contains(file) && error.contains("Set JAVA_HOME"), "{error}");
        }
    }
}
