//! The kinds of event, by their numbers and names in the specification.

use num_enum::TryFromPrimitive;

use super::capabilities::{Capability, potential};
use super::phase::Phase;

macro_rules! kinds {
    ($($name:ident = $number:literal $(with $needed:ident)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug, TryFromPrimitive)]
        #[repr(i32)]
        pub enum Kind {
            $($name = $number,)*
        }

        impl Kind {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn capability(self) -> Option<Capability> {
                match self {
                    $(Self::$name => None$(.or(Some(Capability::$needed)))?,)*
                }
            }
        }
    };
}

kinds! {
    VMInit = 50,
    VMDeath = 51,
    ThreadStart = 52,
    ThreadEnd = 53,
    ClassFileLoadHook = 54,
    ClassLoad = 55,
    ClassPrepare = 56,
    VMStart = 57,
    Exception = 58 with GenerateExceptionEvents,
    ExceptionCatch = 59 with GenerateExceptionEvents,
    SingleStep = 60 with GenerateSingleStepEvents,
    FramePop = 61 with GenerateFramePopEvents,
    Breakpoint = 62 with GenerateBreakpointEvents,
    FieldAccess = 63 with GenerateFieldAccessEvents,
    FieldModification = 64 with GenerateFieldModificationEvents,
    MethodEntry = 65 with GenerateMethodEntryEvents,
    MethodExit = 66 with GenerateMethodExitEvents,
    NativeMethodBind = 67 with GenerateNativeMethodBindEvents,
    CompiledMethodLoad = 68 with GenerateCompiledMethodLoadEvents,
    CompiledMethodUnload = 69 with GenerateCompiledMethodLoadEvents,
    DynamicCodeGenerated = 70,
    DataDumpRequest = 71,
    MonitorWait = 73 with GenerateMonitorEvents,
    MonitorWaited = 74 with GenerateMonitorEvents,
    MonitorContendedEnter = 75 with GenerateMonitorEvents,
    MonitorContendedEntered = 76 with GenerateMonitorEvents,
    ResourceExhausted = 80,
    GarbageCollectionStart = 81 with GenerateGarbageCollectionEvents,
    GarbageCollectionFinish = 82 with GenerateGarbageCollectionEvents,
    ObjectFree = 83 with GenerateObjectFreeEvents,
    VMObjectAlloc = 84 with GenerateVmObjectAllocEvents,
    SampledObjectAlloc = 86 with GenerateSampledObjectAllocEvents,
    VirtualThreadStart = 87 with SupportVirtualThreads,
    VirtualThreadEnd = 88 with SupportVirtualThreads,
}

impl Kind {
    /// The length of a `jvmtiEventCallbacks`.
    pub const SLOTS: usize = Self::VirtualThreadEnd.slot() + 1;

    /// The event with this number in the running release.
    pub fn numbered(number: i32) -> Option<Self> {
        let kind = Self::try_from(number).ok()?;
        let is_known = kind.capability().is_none_or(|needed| potential() & needed.bit() != 0);
        is_known.then_some(kind)
    }

    pub const fn slot(self) -> usize {
        self as usize - Self::VMInit as usize
    }

    pub const fn bit(self) -> u64 {
        1 << self.slot()
    }

    /// Whether it cannot be enabled for one thread.
    pub fn is_global(self) -> bool {
        use Kind::*;
        matches!(
            self,
            VMInit
                | VMStart
                | VMDeath
                | ThreadStart
                | VirtualThreadStart
                | CompiledMethodLoad
                | CompiledMethodUnload
                | DynamicCodeGenerated
                | DataDumpRequest
        )
    }

    pub fn is_sent_in(self, phase: Phase) -> bool {
        use Kind::*;
        match self {
            ClassFileLoadHook | NativeMethodBind => !matches!(phase, Phase::OnLoad | Phase::Dead),
            VMStart | ThreadStart | ThreadEnd | ClassLoad | ClassPrepare | CompiledMethodLoad => {
                matches!(phase, Phase::Start | Phase::Live)
            }
            _ => phase == Phase::Live,
        }
    }

    /// Why it can be enabled but never comes.
    #[cfg(test)]
    pub fn never_sent_because(self) -> Option<&'static str> {
        match self {
            Self::DynamicCodeGenerated => Some(
                "Never sent: the interpreter is in the executable, and upcall stubs go unreported",
            ),
            _ => None,
        }
    }
}
