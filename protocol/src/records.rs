//! The structures that commands and replies are made of. Fields are in wire order.
//!
//! A generic signature is empty where there is none.

use bytes::Bytes;

use crate::{
    ClassStatus, DecodeError, FieldId, FrameId, FrameKind, ID_BYTES, Location, MethodId, ObjectId,
    Reader, ReferenceTypeId, SuspendStatus, Tag, TaggedObject, ThreadGroupId, ThreadId,
    ThreadStatus, TypeTag, Value, Waiting, Wire,
};

// The VM as a whole.
records! {
    /// What a VM says about itself.
    VersionInfo {
        description: String,
        jdwp_major: i32,
        jdwp_minor: i32,
        vm_version: String,
        vm_name: String,
    }

    /// The width in bytes of each kind of id.
    #[derive(Copy)]
    IdWidths {
        /// Of a `FieldId`.
        field: i32,
        /// Of a `MethodId`.
        method: i32,
        /// Of an `ObjectId`.
        object: i32,
        /// Of a `ReferenceTypeId`.
        reference_type: i32,
        /// Of a `FrameId`.
        frame: i32,
    }

    /// Where a VM looks for classes.
    SearchPaths { base_dir: String, class_path: Vec<String>, boot_class_path: Vec<String> }

    /// The optional features of the first JDWP.
    #[derive(Copy, Default)]
    BasicCapabilities {
        can_watch_field_modification: bool,
        can_watch_field_access: bool,
        can_get_bytecodes: bool,
        can_get_synthetic_attribute: bool,
        can_get_owned_monitor_info: bool,
        can_get_current_contended_monitor: bool,
        can_get_monitor_info: bool,
    }

    /// Every optional feature.
    #[derive(Copy, Default)]
    AllCapabilities {
        basic: BasicCapabilities,
        can_redefine_classes: bool,
        can_add_method: bool,
        can_unrestrictedly_redefine_classes: bool,
        can_pop_frames: bool,
        can_use_instance_filters: bool,
        can_get_source_debug_extension: bool,
        can_request_vm_death_event: bool,
        can_set_default_stratum: bool,
        can_get_instance_info: bool,
        can_request_monitor_events: bool,
        can_get_monitor_frame_info: bool,
        can_use_source_name_filters: bool,
        can_get_constant_pool: bool,
        can_force_early_return: bool,
        reserved: ReservedCapabilities,
    }

    /// How many of the times that an id was sent the debugger gives back.
    ObjectRelease { object: ObjectId, count: i32 }
}

impl IdWidths {
    /// The only widths that this crate can speak.
    pub const SUPPORTED: Self = Self {
        field: ID_BYTES,
        method: ID_BYTES,
        object: ID_BYTES,
        reference_type: ID_BYTES,
        frame: ID_BYTES,
    };
}

/// Capabilities 22 to 32, which have no meaning yet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReservedCapabilities;

impl ReservedCapabilities {
    const COUNT: usize = 11;
}

impl Wire for ReservedCapabilities {
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend([0; Self::COUNT]);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        for _ in 0..Self::COUNT {
            input.read::<bool>()?;
        }
        Ok(Self)
    }
}

// Classes and their members.
records! {
    /// A type's id, with whether it is a class, an interface or an array.
    #[derive(Copy, Eq, Hash)]
    TaggedType { tag: TypeTag, id: ReferenceTypeId }

    /// A type, and how far it has been initialised.
    ClassWithStatus { class: TaggedType, status: ClassStatus }

    /// A loaded type.
    ClassInfo { class: TaggedType, signature: String, status: ClassStatus }

    /// A loaded type, with its generic signature.
    GenericClassInfo {
        class: TaggedType,
        signature: String,
        generic_signature: String,
        status: ClassStatus,
    }

    /// A class and its new class file.
    ClassDefinition { class: ReferenceTypeId, class_file: Bytes }

    /// A type's descriptor and generic signature.
    Signatures { signature: String, generic_signature: String }

    /// The version of a class file.
    ClassVersion { major: i32, minor: i32 }

    /// The class file's `constant_pool_count` and `constant_pool`.
    ConstantPoolData { count: i32, bytes: Bytes }

    /// A field's declaration.
    FieldInfo { id: FieldId, name: String, signature: String, modifiers: u32 }

    /// A field's declaration, with its generic signature.
    GenericFieldInfo {
        id: FieldId,
        name: String,
        signature: String,
        generic_signature: String,
        modifiers: u32,
    }

    /// A method's declaration.
    MethodInfo { id: MethodId, name: String, signature: String, modifiers: u32 }

    /// A method's declaration, with its generic signature.
    GenericMethodInfo {
        id: MethodId,
        name: String,
        signature: String,
        generic_signature: String,
        modifiers: u32,
    }

    /// A method's line table.
    /// `start` and `end` are the lowest and highest valid bytecode index, or -1 if native.
    Lines { start: i64, end: i64, entries: Vec<LineEntry> }

    /// Where a line's code starts.
    #[derive(Copy)]
    LineEntry { index: i64, line: i32 }

    /// A method's table of variables.
    Variables { argument_slots: i32, variables: Vec<Variable> }

    /// An argument or a local variable.
    /// In scope for `length` bytes of code from `start`.
    Variable { start: i64, name: String, signature: String, length: i32, slot: i32 }

    /// A method's table of variables, with generic signatures.
    GenericVariables { argument_slots: i32, variables: Vec<GenericVariable> }

    /// A [`Variable`] with its generic signature.
    GenericVariable {
        start: i64,
        name: String,
        signature: String,
        generic_signature: String,
        length: i32,
        slot: i32,
    }
}

// Threads, frames and invokes.
records! {
    /// What a thread is doing.
    #[derive(Copy)]
    ThreadState { status: ThreadStatus, suspend_status: SuspendStatus }

    /// The direct members of a thread group.
    GroupMembers { threads: Vec<ThreadId>, groups: Vec<ThreadGroupId> }

    /// A frame of a suspended thread.
    #[derive(Copy)]
    FrameInfo { id: FrameId, location: Location }

    /// A local variable to read, and its type.
    #[derive(Copy)]
    SlotRead { slot: i32, tag: Tag }

    /// A local variable to write, and its new value.
    #[derive(Copy)]
    SlotWrite { slot: i32, value: Value }

    /// The state of an object's monitor.
    MonitorState { owner: ThreadId, entry_count: i32, waiters: Vec<ThreadId> }

    /// A monitor that a thread holds.
    /// The depth is -1 where it is unknown, as for a monitor that was entered through JNI.
    #[derive(Copy)]
    OwnedMonitor { monitor: TaggedObject, stack_depth: i32 }

    /// How an invoked method ended.
    /// The value means nothing unless the exception is null.
    #[derive(Copy)]
    InvokeResult { value: Value, exception: TaggedObject }

    /// How an invoked constructor ended.
    /// One of the two is null.
    #[derive(Copy)]
    NewInstanceResult { object: TaggedObject, exception: TaggedObject }
}

// The vendor command set.
records! {
    /// A thread's depth counter, and the frames found by an independent walk of its stack.
    #[derive(Copy, Eq)]
    StackDepth { counter: i32, walk: i32 }

    /// The frames that had machine code of their own, and those that were inlined into a caller's.
    #[derive(Copy, Eq)]
    CompiledFrameCounts { compiled: i32, inlined: i32 }

    /// A frame of any kind: Java, native method, break or C.
    MixedFrame {
        kind: FrameKind,
        /// Absent for break and C frames.
        location: Option<Location>,
        /// A break frame's reason, or a C frame's symbol.
        text: String,
        /// The stack space that the frame takes.
        bytes: i32,
    }

    /// The invokes in progress on a thread.
    #[derive(Copy)]
    InvokeState {
        /// The number of invokes in progress on the thread.
        level: i32,
        waiting: Waiting,
        /// What the innermost invoke waits for, or null.
        lock: TaggedObject,
        /// Who holds that lock, or null.
        owner: ThreadId,
    }
}
