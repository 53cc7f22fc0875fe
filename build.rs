//! Links the command so that it stands in for `libjvm.so`, links the real `libjvm.so`, and builds the demo's C library.

use std::path::PathBuf;
use std::{env, fs};

const EXPORTS: [&str; 3] = ["JVM_*", "JNI_*", "jio_*"];
const DEMO_SOURCE: &str = "src/demo/demo.c";

fn main() {
    stand_in_for_libjvm();
    link_as_library();
    build_demo_library();
}

/// The JDK's native libraries need a `libjvm.so`. An executable with that soname satisfies them,
/// and their calls reach the functions that it exports. This covers examples and tests as well.
fn stand_in_for_libjvm() {
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so");
    for symbols in EXPORTS {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={symbols}");
    }
}

/// `cargo install` installs only executables, and `dlopen` refuses those. So `fathom-libjvm` is linked as a shared library.
fn link_as_library() {
    let script = out_dir().join("exports.map");
    let text = format!("{{ global: {}; local: *; }};", EXPORTS.join("; "));
    fs::write(&script, text).expect("Cargo's folder can be written");
    println!("cargo::rustc-link-arg-bin=fathom-libjvm=-Wl,-no-pie,-shared,-Bsymbolic,-z,nodelete");
    println!("cargo::rustc-link-arg-bin=fathom-libjvm=-Wl,--version-script={}", script.display());
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("Cargo sets it").into()
}

/// The library is embedded in the executable, so the demo needs no C compiler when it runs.
fn build_demo_library() {
    println!("cargo::rerun-if-changed={DEMO_SOURCE}");
    let library = out_dir().join("libdemo.so");
    let mut compiler = cc::Build::new().pic(true).get_compiler().to_command();
    compiler.args(["-shared", DEMO_SOURCE, "-o"]).arg(library);
    let status = compiler.status().expect("building Fathom needs a C compiler");
    assert!(status.success(), "{compiler:?} failed");
}
