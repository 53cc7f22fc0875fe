//! Programs under collector stress, where a reference that the collector misses shows at once.

use crate::jni;
use crate::support::Program;

#[test]
fn references_held_by_c_survive_collections() {
    let program = Program::compile("jni/Relay").native("relay").vm_option("-XX:CollectEvery=20");
    program.run_like_hotspot().expect_status(0);
}

#[test]
fn every_jni_function_survives_collections() {
    jni::table().vm_option("-XX:CollectEvery=20").run_like_hotspot().expect_status(0);
}

#[test]
fn threads_attach_and_detach_during_collections() {
    jni::crossings("attach").vm_option("-XX:CollectEvery=20").run_like_hotspot().expect_status(0);
}

#[test]
fn method_handles_and_unsafe_survive_collections() {
    let program = Program::compile("library/Handles").vm_option("-XX:CollectEvery=50");
    program.run_like_hotspot().expect_status(0);
}

#[test]
fn a_large_old_space_is_collected_beside_the_threads_that_change_it() {
    let run =
        Program::compile("runtime/Shuffling").option("-Xmx2g").run_and_replay().expect_status(0);
    assert_eq!(run.stdout, "intact: true\nfull collections: 0\n");
}

#[test]
fn workers_that_share_a_young_collection_copy_each_object_once() {
    let program = || Program::compile("runtime/Tangle").option("-XX:ActiveProcessorCount=4");
    let expected = program().run_like_hotspot().expect_status(0);
    // This also marks the old space concurrently, so that objects are promoted into free chunks.
    let stressed = program().option("-Xmx512m").vm_option("-XX:CollectEvery=40000").run();
    assert_eq!(stressed.expect_status(0), expected);
}
