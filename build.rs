//! Links the executable so that it stands in for `libjvm.so`, and builds the demo's C library.

use std::env;
use std::path::PathBuf;

const DEMO_SOURCE: &str = "src/demo/demo.c";

fn main() {
    stand_in_for_libjvm();
    build_demo_library();
}

/// The JDK's native libraries need a `libjvm.so`. An executable with that soname satisfies them,
/// and their calls reach the functions that it exports. This covers examples and tests as well.
fn stand_in_for_libjvm() {
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so");
    for symbols in ["JVM_*", "JNI_*", "jio_*"] {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={symbols}");
    }
}

/// The library is embedded in the executable, so the demo needs no C compiler when it runs.
fn build_demo_library() {
    println!("cargo::rerun-if-changed={DEMO_SOURCE}");
    let library = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("libdemo.so");
    let mut compiler = cc::Build::new().pic(true).get_compiler().to_command();
    compiler.args(["-shared", DEMO_SOURCE, "-o"]).arg(library);
    let status = compiler.status().expect("building Fathom needs a C compiler");
    assert!(status.success(), "{compiler:?} failed");
}
