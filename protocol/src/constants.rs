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

    /// What sort of reference type an id names.
    TypeTag: u8 { Class = 1, Interface = 2, Array = 3 }

    /// What a request asks for, and what an event reports.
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

    /// Which threads an event suspends.
    /// Ordered by strength: an event set takes the greatest policy among its requests.
    SuspendPolicy: u8 { None = 0, EventThread = 1, All = 2 }

    /// Whether a step enters calls, passes over them, or leaves the method.
    StepDepth: i32 { Into = 0, Over = 1, Out = 2 }

    /// Whether a step goes by bytecodes or by lines.
    StepSize: i32 { Min = 0, Line = 1 }

    /// What a thread is doing.
    ThreadStatus: i32 {
        /// Not in the specification, but what JDI expects of a thread that was never started.
        NotStarted = -1,
        Zombie = 0,
        Running = 1,
        Sleeping = 2,
        Monitor = 3,
        Wait = 4,
    }

    /// Whether a debugger has suspended a thread.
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

    /// What became of a request to cancel an invoke.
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

bitflags::bitflags! {
    /// How far a class has come in linking and initialisation. Unknown bits are kept.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ClassStatus: i32 {
        /// Its bytecode has passed the verifier.
        const VERIFIED = 1;
        /// Its static fields exist, and its members can be asked for.
        const PREPARED = 2;
        /// Its static initialiser has returned.
        const INITIALIZED = 4;
        /// Its static initialiser has thrown.
        const ERROR = 8;
    }

    /// How an invoke runs. Unknown bits are kept and ignored: IntelliJ sends a private one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InvokeOptions: i32 {
        /// Resumes only the invoking thread.
        const SINGLE_THREADED = 1;
        /// Calls exactly the named method, and no override of it.
        const NONVIRTUAL = 2;
    }
}

macro_rules! wire_flags {
    ($($name:ident),*) => {$(
        impl Wire for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                self.bits().encode(out);
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                input.read().map(Self::from_bits_retain)
            }
        }
    )*};
}

wire_flags!(ClassStatus, InvokeOptions);
