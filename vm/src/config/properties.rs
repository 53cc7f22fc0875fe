//! The system properties that the JDK leaves to the VM.

use std::env;

use parking_lot::Mutex;

use super::{Execution, config};
use crate::image::jdk;
use crate::platform::library;
use crate::platform::locale::decode;

static SET_BY_AGENTS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

pub fn set_property(name: &str, value: &str) {
    SET_BY_AGENTS.lock().push((name.to_owned(), value.to_owned()));
}

/// The VM's own properties, the user's, and then agents'. A later one replaces an earlier one.
pub fn properties() -> Vec<(String, String)> {
    let library_path = match env::var_os("LD_LIBRARY_PATH") {
        Some(first) => format!("{}:{}", decode(&first), library::SEARCH_PATH),
        None => library::SEARCH_PATH.to_owned(),
    };
    let mode = if config().execution == Execution::Interpreted {
        "interpreted mode"
    } else {
        "mixed mode"
    };
    let own = [
        ("java.vm.specification.name", "Java Virtual Machine Specification".to_owned()),
        ("java.vm.specification.vendor", "Oracle Corporation".to_owned()),
        ("java.vm.specification.version", jdk().feature().to_string()),
        // Programs look for "64-Bit" here.
        ("java.vm.name", "Fathom 64-Bit VM".to_owned()),
        ("java.vm.vendor", "Fathom".to_owned()),
        ("java.vm.version", env!("CARGO_PKG_VERSION").to_owned()),
        ("java.vm.info", mode.to_owned()),
        ("jdk.debug", "release".to_owned()),
        ("java.home", decode(jdk().home().as_os_str())),
        ("java.class.path", String::new()),
        ("java.library.path", library_path),
        ("sun.boot.library.path", decode(jdk().lib_dir().as_os_str())),
    ];
    let appended: Vec<_> =
        config().boot_class_path.iter().map(|entry| decode(entry.as_os_str())).collect();
    let appended =
        (!appended.is_empty()).then(|| ("jdk.boot.class.path.append", appended.join(":")));
    // Without this property the JDK has no `CompilationMXBean`.
    let compiler = (config().execution != Execution::Interpreted)
        .then(|| ("sun.management.compiler", "Fathom Cranelift Compiler".to_owned()));
    let own = own
        .into_iter()
        .chain(appended)
        .chain(compiler)
        .map(|(name, value)| (name.to_owned(), value));
    own.chain(config().properties.iter().cloned()).chain(SET_BY_AGENTS.lock().clone()).collect()
}

/// How the VM was started, under the names that attach clients look for.
pub fn agent_properties() -> [(&'static str, String); 3] {
    let command = properties().into_iter().rfind(|(key, _)| key == "sun.java.command");
    [
        ("sun.java.command", command.map(|(_, value)| value).unwrap_or_default()),
        ("sun.jvm.flags", String::new()),
        ("sun.jvm.args", config().arguments.join(" ")),
    ]
}
