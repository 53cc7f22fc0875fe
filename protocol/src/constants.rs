//! The constants of JDWP 17 and of Fathom's vendor command set.

use crate::{DecodeError, Reader, Wire};

constants! {
    /// The type of a value.
    Tag: u8 {
        Array = b'[',
        Byte = b'B',
        Char = b'C',
        Object = b'L',
        Float = b'F',
        Double = b'D',
        Int = b'I',
        Long = b'J',
        Short = b'S',
        Void = b'V',
        Boolean = b'Z',
        String = b's',
        Thread = b't',
        ThreadGroup = b'g',
        ClassLoader = b'l',
        ClassObject = b'c',
    }

    TypeTag: u8 { Class = 1, Interface = 2, Array = 3 }

    /// The kinds that have no [`Event`](crate::Event) are named by the specification but never sent.
    EventKind: u8 {
        SingleStep = 1,
        Breakpoint = 2,
        FramePop = 3,
        Exception = 4,
        UserDefined = 5,
        ThreadStart = 6,
        ThreadDeath = 7,
        ClassPrepare = 8,
        ClassUnload = 9,
        ClassLoad = 10,
        FieldAccess = 20,
        FieldModification = 21,
        ExceptionCatch = 30,
        MethodEntry = 40,
        MethodExit = 41,
        MethodExitWithReturnValue = 42,
        MonitorContendedEnter = 43,
        MonitorContendedEntered = 44,
        MonitorWait = 45,
        MonitorWaited = 46,
        VmStart = 90,
        VmDeath = 99,
        VmDisconnected = 100,
    }

    /// Ordered by strength: an event set takes the greatest policy among its requests.
    SuspendPolicy: u8 { None = 0, EventThread = 1, All = 2 }

    StepDepth: i32 { Into = 0, Over = 1, Out = 2 }

    StepSize: i32 { Min = 0, Line = 1 }

    ThreadStatus: i32 {
        /// Not in the specification, but what JDI expects of a thread that was never started.
        NotStarted = -1,
        Zombie = 0,
        Running = 1,
        Sleeping = 2,
        Monitor = 3,
        Wait = 4,
    }

    SuspendStatus: i32 { NotSuspended = 0, Suspended = 1 }

    /// A frame of the mixed stack.
    FrameKind: u8 {
        Java = 0,
        NativeMethod = 1,
        /// Where the VM or native code called Java.
        Break = 2,
        C = 3,
    }

    /// How an invoke on a paused thread finds its method.
    InvokeKind: u8 { Static = 0, Virtual = 1, Nonvirtual = 2, New = 3 }

    CancelOutcome: u8 {
        /// It is delivered at the invoke's next poll or wait.
        Cancelled = 0,
        /// It cannot be delivered until the C code returns.
        InNativeCode = 1,
        NoInvoke = 2,
    }

    /// What keeps an invoke from finishing.
    Waiting: u8 {
        NotWaiting = 0,
        MonitorEnter = 1,
        ObjectWait = 2,
        Parked = 3,
        Sleeping = 4,
        ClassInitialisation = 5,
        Native = 6,
    }
}

impl Tag {
    /// The tag of a field descriptor such as `I` or `Ljava/lang/String;`.
    pub fn of_signature(signature: &str) -> Option<Self> {
        signature.bytes().next().filter(|first| !first.is_ascii_lowercase())?.try_into().ok()
    }

    /// Whether values with this tag are references.
    pub fn is_object(self) -> bool {
        use Tag::*;
        matches!(self, Array | Object | String | Thread | ThreadGroup | ClassLoader | ClassObject)
    }
}

macro_rules! flags {
    ($($(#[$meta:meta])* $name:ident { $($flag:ident = $bit:literal),* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub i32);

        impl $name {
            pub const NONE: Self = Self(0);
            $(pub const $flag: Self = Self($bit);)*

            pub fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl Wire for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                self.0.encode(out);
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                input.read().map(Self)
            }
        }
    )*};
}

flags! {
    ClassStatus { VERIFIED = 1, PREPARED = 2, INITIALIZED = 4, ERROR = 8 }

    /// Unknown bits are kept and mean nothing: IntelliJ sends a private one.
    InvokeOptions { SINGLE_THREADED = 1, NONVIRTUAL = 2 }
}
