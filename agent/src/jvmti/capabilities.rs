//! Capabilities, in the order of their bits in a `jvmtiCapabilities`.

use fathom_vm::tool::native;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(dead_code, reason = "each keeps the bits after it in place, though some guard no function")]
pub enum Capability {
    TagObjects,
    GenerateFieldModificationEvents,
    GenerateFieldAccessEvents,
    GetBytecodes,
    GetSyntheticAttribute,
    GetOwnedMonitorInfo,
    GetCurrentContendedMonitor,
    GetMonitorInfo,
    PopFrame,
    RedefineClasses,
    SignalThread,
    GetSourceFileName,
    GetLineNumbers,
    GetSourceDebugExtension,
    AccessLocalVariables,
    MaintainOriginalMethodOrder,
    GenerateSingleStepEvents,
    GenerateExceptionEvents,
    GenerateFramePopEvents,
    GenerateBreakpointEvents,
    Suspend,
    RedefineAnyClass,
    GetCurrentThreadCpuTime,
    GetThreadCpuTime,
    GenerateMethodEntryEvents,
    GenerateMethodExitEvents,
    GenerateAllClassHookEvents,
    GenerateCompiledMethodLoadEvents,
    GenerateMonitorEvents,
    GenerateVmObjectAllocEvents,
    GenerateNativeMethodBindEvents,
    GenerateGarbageCollectionEvents,
    GenerateObjectFreeEvents,
    ForceEarlyReturn,
    GetOwnedMonitorStackDepthInfo,
    GetConstantPool,
    SetNativeMethodPrefix,
    RetransformClasses,
    RetransformAnyClass,
    GenerateResourceExhaustionHeapEvents,
    GenerateResourceExhaustionThreadsEvents,
    GenerateEarlyVmstart,
    GenerateEarlyClassHookEvents,
    GenerateSampledObjectAllocEvents,
    SupportVirtualThreads,
}

/// A `jvmtiCapabilities`, which C aligns to four bytes.
pub type Bits = [u32; 4];

impl Capability {
    pub const fn bit(self) -> u64 {
        1 << self as u32
    }
}

/// What any environment may add, in any phase.
pub fn potential() -> u64 {
    use Capability::*;
    let last = if native::jdk().feature() >= 21 {
        SupportVirtualThreads
    } else {
        GenerateSampledObjectAllocEvents
    };
    (last.bit() << 1) - 1
}

pub fn to_bits(set: u64) -> Bits {
    [set as u32, (set >> 32) as u32, 0, 0]
}

/// The bits that no release has a name for are padding.
pub fn from_bits([low, high, ..]: Bits) -> u64 {
    (u64::from(high) << 32 | u64::from(low)) & ((Capability::SupportVirtualThreads.bit() << 1) - 1)
}
