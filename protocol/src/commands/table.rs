//! The one declaration of every command: `number Name { data } -> reply;`.

command_sets! {
    1 VirtualMachine in virtual_machine {
        1 Version {} -> VersionInfo;
        2 ClassesBySignature { signature: String } -> Vec<ClassWithStatus>;
        3 AllClasses {} -> Vec<ClassInfo>;
        4 AllThreads {} -> Vec<ThreadId>;
        5 TopLevelThreadGroups {} -> Vec<ThreadGroupId>;
        6 Dispose {} -> ();
        7 IDSizes {} -> IdWidths;
        8 Suspend {} -> ();
        9 Resume {} -> ();
        10 Exit { status: i32 } -> ();
        11 CreateString { text: String } -> ObjectId;
        12 Capabilities {} -> BasicCapabilities;
        13 ClassPaths {} -> SearchPaths;
        14 DisposeObjects { objects: Vec<ObjectRelease> } -> ();
        15 HoldEvents {} -> ();
        16 ReleaseEvents {} -> ();
        17 CapabilitiesNew {} -> AllCapabilities;
        18 RedefineClasses { classes: Vec<ClassDefinition> } -> ();
        19 SetDefaultStratum { stratum: String } -> ();
        20 AllClassesWithGeneric {} -> Vec<GenericClassInfo>;
        21 InstanceCounts { classes: Vec<ReferenceTypeId> } -> Vec<i64>;
        22 AllModules {} -> Vec<ObjectId>;
    }

    2 ReferenceType in reference_type {
        1 Signature { class: ReferenceTypeId } -> String;
        2 ClassLoader { class: ReferenceTypeId } -> ObjectId;
        3 Modifiers { class: ReferenceTypeId } -> u32;
        4 Fields { class: ReferenceTypeId } -> Vec<FieldInfo>;
        5 Methods { class: ReferenceTypeId } -> Vec<MethodInfo>;
        6 GetValues { class: ReferenceTypeId, fields: Vec<FieldId> } -> Vec<Value>;
        7 SourceFile { class: ReferenceTypeId } -> String;
        8 NestedTypes { class: ReferenceTypeId } -> Vec<TaggedType>;
        9 Status { class: ReferenceTypeId } -> ClassStatus;
        10 Interfaces { class: ReferenceTypeId } -> Vec<ReferenceTypeId>;
        11 ClassObject { class: ReferenceTypeId } -> ObjectId;
        12 SourceDebugExtension { class: ReferenceTypeId } -> String;
        13 SignatureWithGeneric { class: ReferenceTypeId } -> Signatures;
        14 FieldsWithGeneric { class: ReferenceTypeId } -> Vec<GenericFieldInfo>;
        15 MethodsWithGeneric { class: ReferenceTypeId } -> Vec<GenericMethodInfo>;
        /// A `max` of zero asks for all.
        16 Instances { class: ReferenceTypeId, max: i32 } -> Vec<TaggedObject>;
        17 ClassFileVersion { class: ReferenceTypeId } -> ClassVersion;
        18 ConstantPool { class: ReferenceTypeId } -> ConstantPoolData;
        19 Module { class: ReferenceTypeId } -> ObjectId;
    }

    3 ClassType in class_type {
        1 Superclass { class: ReferenceTypeId } -> ReferenceTypeId;
        2 SetValues { class: ReferenceTypeId, values: UntaggedFields } -> ();
        3 InvokeMethod {
            class: ReferenceTypeId,
            thread: ThreadId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> InvokeResult;
        4 NewInstance {
            class: ReferenceTypeId,
            thread: ThreadId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> NewInstanceResult;
    }

    4 ArrayType in array_type {
        1 NewInstance { class: ReferenceTypeId, length: i32 } -> TaggedObject;
    }

    5 InterfaceType in interface_type {
        1 InvokeMethod {
            class: ReferenceTypeId,
            thread: ThreadId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> InvokeResult;
    }

    6 Method in method {
        1 LineTable { class: ReferenceTypeId, method: MethodId } -> Lines;
        2 VariableTable { class: ReferenceTypeId, method: MethodId } -> Variables;
        3 Bytecodes { class: ReferenceTypeId, method: MethodId } -> bytes::Bytes;
        4 IsObsolete { class: ReferenceTypeId, method: MethodId } -> bool;
        5 VariableTableWithGeneric { class: ReferenceTypeId, method: MethodId } -> GenericVariables;
    }

    9 ObjectReference in object_reference {
        1 ReferenceType { object: ObjectId } -> TaggedType;
        2 GetValues { object: ObjectId, fields: Vec<FieldId> } -> Vec<Value>;
        3 SetValues { object: ObjectId, values: UntaggedFields } -> ();
        5 MonitorInfo { object: ObjectId } -> MonitorState;
        6 InvokeMethod {
            object: ObjectId,
            thread: ThreadId,
            class: ReferenceTypeId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> InvokeResult;
        7 DisableCollection { object: ObjectId } -> ();
        8 EnableCollection { object: ObjectId } -> ();
        9 IsCollected { object: ObjectId } -> bool;
        /// A `max` of zero asks for all.
        10 ReferringObjects { object: ObjectId, max: i32 } -> Vec<TaggedObject>;
    }

    10 StringReference in string_reference {
        1 Value { string: ObjectId } -> String;
    }

    11 ThreadReference in thread_reference {
        1 Name { thread: ThreadId } -> String;
        2 Suspend { thread: ThreadId } -> ();
        3 Resume { thread: ThreadId } -> ();
        4 Status { thread: ThreadId } -> ThreadState;
        5 ThreadGroup { thread: ThreadId } -> ThreadGroupId;
        /// Innermost first. A `length` of -1 asks for all from `start` on.
        6 Frames { thread: ThreadId, start: i32, length: i32 } -> Vec<FrameInfo>;
        7 FrameCount { thread: ThreadId } -> i32;
        8 OwnedMonitors { thread: ThreadId } -> Vec<TaggedObject>;
        9 CurrentContendedMonitor { thread: ThreadId } -> TaggedObject;
        10 Stop { thread: ThreadId, throwable: ObjectId } -> ();
        11 Interrupt { thread: ThreadId } -> ();
        12 SuspendCount { thread: ThreadId } -> i32;
        13 OwnedMonitorsStackDepthInfo { thread: ThreadId } -> Vec<OwnedMonitor>;
        14 ForceEarlyReturn { thread: ThreadId, value: Value } -> ();
        15 IsVirtual { thread: ThreadId } -> bool;
    }

    12 ThreadGroupReference in thread_group_reference {
        1 Name { group: ThreadGroupId } -> String;
        2 Parent { group: ThreadGroupId } -> ThreadGroupId;
        3 Children { group: ThreadGroupId } -> GroupMembers;
    }

    13 ArrayReference in array_reference {
        1 Length { array: ObjectId } -> i32;
        2 GetValues { array: ObjectId, first: i32, length: i32 } -> ArrayRegion;
        3 SetValues { array: ObjectId, first: i32, values: UntaggedElements } -> ();
    }

    14 ClassLoaderReference in class_loader_reference {
        1 VisibleClasses { loader: ObjectId } -> Vec<TaggedType>;
    }

    15 EventRequest in event_request {
        1 Set {
            kind: EventKind,
            suspend_policy: SuspendPolicy,
            modifiers: Vec<Modifier>,
        } -> RequestId;
        2 Clear { kind: EventKind, request: RequestId } -> ();
        3 ClearAllBreakpoints {} -> ();
    }

    16 StackFrame in stack_frame {
        1 GetValues { thread: ThreadId, frame: FrameId, slots: Vec<SlotRead> } -> Vec<Value>;
        2 SetValues { thread: ThreadId, frame: FrameId, slots: Vec<SlotWrite> } -> ();
        3 ThisObject { thread: ThreadId, frame: FrameId } -> TaggedObject;
        4 PopFrames { thread: ThreadId, frame: FrameId } -> ();
    }

    17 ClassObjectReference in class_object_reference {
        1 ReflectedType { class_object: ObjectId } -> TaggedType;
    }

    18 ModuleReference in module_reference {
        1 Name { module: ObjectId } -> String;
        2 ClassLoader { module: ObjectId } -> ObjectId;
    }

    64 Event in event {
        /// The one command that a VM sends. It is never answered.
        100 Composite { suspend_policy: SuspendPolicy, events: Vec<Event> } -> ();
    }

    /// What JDWP forbids or cannot express. Send these only to a VM whose name contains `Fathom`:
    /// HotSpot 17 can crash on a command set that it does not know.
    ///
    250 Fathom in fathom {
        /// The depth counter and the walk of a suspended thread.
        1 Depth { thread: ThreadId } -> StackDepth;
        /// Java, native-method, break and C frames of a suspended thread, innermost first.
        2 MixedStack { thread: ThreadId } -> Vec<MixedFrame>;
        /// An invoke on a thread that was paused in Java code without an event. The object is null
        /// for the kinds `Static` and `New`.
        3 InvokePaused {
            thread: ThreadId,
            kind: InvokeKind,
            class: ReferenceTypeId,
            object: ObjectId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> InvokeResult;
        /// Throws into the thread's innermost invoke.
        4 CancelInvoke { thread: ThreadId } -> CancelOutcome;
        /// How many invokes are in progress on the thread, and what the innermost waits for.
        5 InvokeStatus { thread: ThreadId } -> InvokeState;
        /// Gives a request that stands one more `Condition` modifier, without losing any event.
        6 AddCondition { request: RequestId, location: Location, terms: Vec<Term> } -> ();
        /// How many frames of a suspended thread machine code was running when it stopped.
        7 CompiledFrames { thread: ThreadId } -> CompiledFrameCounts;
        /// The owner of an object's monitor, or null. `MonitorInfo` leaves a virtual one out since JDK 25.
        8 MonitorOwner { object: ObjectId } -> ThreadId;
    }
}
