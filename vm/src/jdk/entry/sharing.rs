//! Class data sharing. The JDK is told of no archive: `boot/cache` sets the fields that it has saved by itself.

use crate::config::config;
use crate::jni::{Ref, exported_as_is};

exported_as_is! {
    fn JVM_IsSharingEnabled() -> bool {
        false
    }

    fn JVM_IsCDSDumpingEnabled() -> bool {
        false
    }

    fn JVM_IsDumpingClassList() -> bool {
        false
    }

    /// Zero means that no archive is being written. The JDK then salts its immutable collections from the clock,
    /// and no two runs would take the same ticks.
    fn JVM_GetRandomSeedForDumping() -> i64 {
        config().print_ticks.into()
    }

    /// Leaves the class's archived fields null, which tells it to compute them.
    fn JVM_InitializeFromArchive() {}

    /// The cache has already defined them.
    fn JVM_DefineArchivedModules() {}

    fn JVM_LookupLambdaProxyClassFromArchive() -> Ref {
        Ref::NULL
    }

    /// No bit is set, since nothing is shared or dumped.
    fn JVM_GetCDSConfigStatus() -> i32 {
        0
    }
}
