//! End-to-end tests: real programs on the `fathom` executable. They are one binary, linked once.
//!
//! `FATHOM_TEST_VM='java -Xint'` runs them on another JVM, to check a test itself. The modules
//! `check`, `compiler`, `conditions`, `dap`, `demo`, `depth_check`, `gc_stress`, `home`, `hunt`, `late_attach`,
//! `launcher`, `native_faults`, `nested_invoke`, `random_commands`, `recording_file`, `recording_format`,
//! `replay`, `start_cache`, `ticks`, `travel`, `travel_at_random` and `vendor` test what only Fathom does.
//! So do the tests in `thread_control` that redirect a blocked thread, and the one in `jni` that
//! collects while C holds arrays. `checked_jni` and `dying` are about its reports. `embedding`, `heap_dumps`, `leaks`,
//! `logs`, `monitoring` and `profiler` are about its tools for operators.
//!
//! A test that needs a certain JDK says so with `#[needs_jdk]`, and is listed as ignored on the others.

mod agent;
mod check;
mod checked_jni;
mod compiler;
mod conditions;
mod dap;
mod demo;
mod depth_check;
mod dying;
mod embedding;
mod events;
mod examples;
mod gc_stress;
mod heap_dumps;
mod home;
mod hooks;
mod hunt;
mod ids;
mod invoke;
mod jdb;
mod jdi;
mod jdk_support;
mod jni;
mod jvmti;
mod language;
mod late_attach;
mod launcher;
mod leaks;
mod library;
mod logs;
mod modern;
mod monitoring;
mod native_faults;
mod native_wrappers;
mod nested_invoke;
mod packet_order;
mod profiler;
mod races;
mod random_commands;
mod recording_file;
mod recording_format;
mod redefine;
mod reentrancy;
mod replay;
mod reshape;
mod runtime;
mod script_endings;
mod script_points;
mod script_threads;
mod script_values;
mod scripts;
mod source_maps;
mod start_cache;
mod stepping;
mod support;
mod surroundings;
mod thread_control;
mod ticks;
mod travel;
mod travel_at_random;
mod unloading;
mod variables;
mod vendor;
mod verifier;
mod whole_expressions;
