//! Class data sharing. There is no archive, so the JDK builds everything itself.

use crate::jni::Ref;

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSharingEnabled() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsCDSDumpingEnabled() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsDumpingClassList() -> bool {
    false
}

/// Zero means that no archive is being written.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetRandomSeedForDumping() -> i64 {
    0
}

/// Leaves the class's archived fields null, which tells it to compute them.
#[unsafe(no_mangle)]
extern "C" fn JVM_InitializeFromArchive() {}

#[unsafe(no_mangle)]
extern "C" fn JVM_DefineArchivedModules() {}

#[unsafe(no_mangle)]
extern "C" fn JVM_LookupLambdaProxyClassFromArchive() -> Ref {
    Ref::NULL
}

/// No bit is set, since nothing is shared or dumped.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetCDSConfigStatus() -> i32 {
    0
}
