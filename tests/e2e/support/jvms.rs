//! The JVMs that tests use.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub const FATHOM: &str = env!("CARGO_BIN_EXE_fathom");

/// The JDK that Fathom finds: `JAVA_HOME`, or else the one that `java` on `PATH` belongs to.
pub static JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let on_path = || {
        let path = env::var_os("PATH")?;
        let java = env::split_paths(&path).find_map(|dir| dir.join("java").canonicalize().ok())?;
        Some(java.parent()?.parent()?.to_owned())
    };
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    home.or_else(on_path).expect("the tests need a JDK, in JAVA_HOME or on PATH")
});

/// The first number of its version. A few tests are of what later JDKs no longer have.
pub static JDK_FEATURE: LazyLock<u32> =
    LazyLock::new(|| fathom_vm::image::Jdk::at(&JDK).unwrap().feature());

pub fn jdk_tool(name: &str) -> Command {
    Command::new(JDK.join(Path::new("bin").join(name)))
}

/// The words of the command for the VM under test: by default, Fathom with the flags that users have.
pub fn vm_words() -> Vec<String> {
    match env::var("FATHOM_TEST_VM") {
        Ok(command) => shlex::split(&command).expect("FATHOM_TEST_VM is not a command"),
        Err(_) => vec![FATHOM.into()],
    }
}

/// The VM under test. A fatal report is kept out of the source tree.
pub fn vm() -> Command {
    let words = vm_words();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(env!("CARGO_TARGET_TMPDIR")).stdin(Stdio::null());
    command
}
