//! Programs under collector stress, where a reference that the collector misses shows at once.

use crate::support::Program;

#[test]
fn references_held_by_c_survive_collections() {
    let program = Program::compile("jni/Relay").native("relay").vm_option("-XX:CollectEvery=20");
    program.run_like_hotspot().expect_status(0);
}
