//! The one declaration of every command: `number Name { data } -> reply;`.

/// Turns the table into a module for each set, a struct for each command, and the lists of both.
macro_rules! command_sets {
    ($(
        $(#[$set_meta:meta])*
        $set:literal $set_name:ident in $module:ident {$(
            $(#[$meta:meta])*
            $number:literal $name:ident { $($fields:tt)* } -> $reply:ty;
        )*}
    )*) => {
        $(
            $(#[$set_meta])*
            #[doc = concat!("Command set ", $set, ", ", stringify!($set_name), ".")]
            pub mod $module {
                use $crate::*;

                $(
                    records! { $(#[$meta])* $name { $($fields)* } }

                    impl Command for $name {
                        const INFO: CommandInfo = CommandInfo {
                            id: CommandId { set: $set, number: $number },
                            set_name: stringify!($set_name),
                            name: stringify!($name),
                        };
                        type Reply = $reply;
                    }
                )*

                /// Any command of this set.
                #[derive(Clone, Debug, PartialEq)]
                pub enum Request {
                    $(#[doc = concat!("Command ", $number, ".")] $name($name),)*
                }
            }
        )*

        /// Any command.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Request {
            $(#[doc = concat!("A command of set ", $set, ".")] $set_name($module::Request),)*
        }

        impl Request {
            /// Decodes the body of the command with these numbers.
            pub fn decode(id: $crate::CommandId, body: &[u8]) -> Result<Self, $crate::DecodeError> {
                match (id.set, id.number) {
                    $($(($set, $number) => {
                        $crate::from_bytes(body).map($module::Request::$name).map(Self::$set_name)
                    })*)*
                    _ => Err($crate::DecodeError::UnknownCommand(id)),
                }
            }
        }

        /// The 95 commands of JDWP 21 and the vendor commands, in numerical order.
        pub const COMMANDS: &[$crate::CommandInfo] =
            &[$($(<$module::$name as $crate::Command>::INFO,)*)*];

        /// Shows the visitor every command, in numerical order.
        pub fn visit_all(visitor: &mut impl super::Visitor) {
            $($(visitor.visit::<$module::$name>();)*)*
        }
    };
}

command_sets! {
    1 VirtualMachine in virtual_machine {
        /// The VM's name and version, and the JDWP version that it speaks.
        1 Version {} -> VersionInfo;
        /// The loaded classes with a signature, one for each defining loader.
        2 ClassesBySignature { signature: String } -> Vec<ClassWithStatus>;
        /// Every loaded class.
        3 AllClasses {} -> Vec<ClassInfo>;
        /// Every thread that has started and not yet ended.
        4 AllThreads {} -> Vec<ThreadId>;
        /// The thread groups without a parent.
        5 TopLevelThreadGroups {} -> Vec<ThreadGroupId>;
        /// Ends the session: cancels every request and resumes every thread.
        6 Dispose {} -> ();
        /// The widths of the ids.
        7 IDSizes {} -> IdWidths;
        /// Raises the suspend count of every thread.
        8 Suspend {} -> ();
        /// Lowers the suspend count of every thread.
        9 Resume {} -> ();
        /// Ends the VM with a status.
        10 Exit { status: i32 } -> ();
        /// Makes a string in the VM.
        11 CreateString { text: String } -> ObjectId;
        /// The first seven optional features.
        12 Capabilities {} -> BasicCapabilities;
        /// The working folder and the class paths.
        13 ClassPaths {} -> SearchPaths;
        /// Gives object ids back to the VM.
        14 DisposeObjects { objects: Vec<ObjectRelease> } -> ();
        /// Has the VM queue its events and not send them.
        15 HoldEvents {} -> ();
        /// Has the VM send its events again.
        16 ReleaseEvents {} -> ();
        /// All optional features.
        17 CapabilitiesNew {} -> AllCapabilities;
        /// Replaces the code of loaded classes.
        18 RedefineClasses { classes: Vec<ClassDefinition> } -> ();
        /// Chooses the source map's stratum for line numbers.
        19 SetDefaultStratum { stratum: String } -> ();
        /// Every loaded class, with its generic signature.
        20 AllClassesWithGeneric {} -> Vec<GenericClassInfo>;
        /// How many reachable instances each class has.
        21 InstanceCounts { classes: Vec<ReferenceTypeId> } -> Vec<i64>;
        /// Every module.
        22 AllModules {} -> Vec<ObjectId>;
    }

    2 ReferenceType in reference_type {
        /// The type's descriptor.
        1 Signature { class: ReferenceTypeId } -> String;
        /// The defining loader, or null for the boot loader.
        2 ClassLoader { class: ReferenceTypeId } -> ObjectId;
        /// The type's access flags.
        3 Modifiers { class: ReferenceTypeId } -> u32;
        /// The declared fields.
        4 Fields { class: ReferenceTypeId } -> Vec<FieldInfo>;
        /// The declared methods.
        5 Methods { class: ReferenceTypeId } -> Vec<MethodInfo>;
        /// Reads static fields.
        6 GetValues { class: ReferenceTypeId, fields: Vec<FieldId> } -> Vec<Value>;
        /// The name of the source file.
        7 SourceFile { class: ReferenceTypeId } -> String;
        /// The types that are declared directly in it.
        8 NestedTypes { class: ReferenceTypeId } -> Vec<TaggedType>;
        /// How far it has been linked and initialised.
        9 Status { class: ReferenceTypeId } -> ClassStatus;
        /// The direct superinterfaces.
        10 Interfaces { class: ReferenceTypeId } -> Vec<ReferenceTypeId>;
        /// Its `java.lang.Class` object.
        11 ClassObject { class: ReferenceTypeId } -> ObjectId;
        /// Its source map.
        12 SourceDebugExtension { class: ReferenceTypeId } -> String;
        /// Its descriptor and its generic signature.
        13 SignatureWithGeneric { class: ReferenceTypeId } -> Signatures;
        /// The declared fields, with generic signatures.
        14 FieldsWithGeneric { class: ReferenceTypeId } -> Vec<GenericFieldInfo>;
        /// The declared methods, with generic signatures.
        15 MethodsWithGeneric { class: ReferenceTypeId } -> Vec<GenericMethodInfo>;
        /// Its reachable instances. A `max` of zero asks for all.
        16 Instances { class: ReferenceTypeId, max: i32 } -> Vec<TaggedObject>;
        /// The version of its class file.
        17 ClassFileVersion { class: ReferenceTypeId } -> ClassVersion;
        /// Its constant pool, in the class file's format.
        18 ConstantPool { class: ReferenceTypeId } -> ConstantPoolData;
        /// The module that it is in.
        19 Module { class: ReferenceTypeId } -> ObjectId;
    }

    3 ClassType in class_type {
        /// The direct superclass, or null.
        1 Superclass { class: ReferenceTypeId } -> ReferenceTypeId;
        /// Writes static fields.
        2 SetValues { class: ReferenceTypeId, values: UntaggedFields } -> ();
        /// Calls a static method on a thread that an event has suspended.
        3 InvokeMethod {
            class: ReferenceTypeId,
            thread: ThreadId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> InvokeResult;
        /// Calls a constructor on a thread that an event has suspended.
        4 NewInstance {
            class: ReferenceTypeId,
            thread: ThreadId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> NewInstanceResult;
    }

    4 ArrayType in array_type {
        /// Allocates an array of this array type.
        1 NewInstance { class: ReferenceTypeId, length: i32 } -> TaggedObject;
    }

    5 InterfaceType in interface_type {
        /// Calls an interface's static method on a thread that an event has suspended.
        1 InvokeMethod {
            class: ReferenceTypeId,
            thread: ThreadId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> InvokeResult;
    }

    6 Method in method {
        /// The method's line numbers.
        1 LineTable { class: ReferenceTypeId, method: MethodId } -> Lines;
        /// Its arguments and local variables.
        2 VariableTable { class: ReferenceTypeId, method: MethodId } -> Variables;
        /// Its code, as in the class file.
        3 Bytecodes { class: ReferenceTypeId, method: MethodId } -> bytes::Bytes;
        /// Whether a redefinition has replaced it.
        4 IsObsolete { class: ReferenceTypeId, method: MethodId } -> bool;
        /// Its variables, with generic signatures.
        5 VariableTableWithGeneric { class: ReferenceTypeId, method: MethodId } -> GenericVariables;
    }

    9 ObjectReference in object_reference {
        /// The object's class.
        1 ReferenceType { object: ObjectId } -> TaggedType;
        /// Reads instance fields.
        2 GetValues { object: ObjectId, fields: Vec<FieldId> } -> Vec<Value>;
        /// Writes instance fields.
        3 SetValues { object: ObjectId, values: UntaggedFields } -> ();
        /// Who owns its monitor, and who waits for it.
        5 MonitorInfo { object: ObjectId } -> MonitorState;
        /// Calls an instance method on a thread that an event has suspended.
        6 InvokeMethod {
            object: ObjectId,
            thread: ThreadId,
            class: ReferenceTypeId,
            method: MethodId,
            arguments: Vec<Value>,
            options: InvokeOptions,
        } -> InvokeResult;
        /// Keeps it from being collected.
        7 DisableCollection { object: ObjectId } -> ();
        /// Lets it be collected again.
        8 EnableCollection { object: ObjectId } -> ();
        /// Whether it has been collected.
        9 IsCollected { object: ObjectId } -> bool;
        /// The reachable objects that refer to it. A `max` of zero asks for all.
        10 ReferringObjects { object: ObjectId, max: i32 } -> Vec<TaggedObject>;
    }

    10 StringReference in string_reference {
        /// The string's characters.
        1 Value { string: ObjectId } -> String;
    }

    11 ThreadReference in thread_reference {
        /// The thread's name.
        1 Name { thread: ThreadId } -> String;
        /// Raises its suspend count.
        2 Suspend { thread: ThreadId } -> ();
        /// Lowers its suspend count.
        3 Resume { thread: ThreadId } -> ();
        /// What it is doing, and whether it is suspended.
        4 Status { thread: ThreadId } -> ThreadState;
        /// The group that it is in.
        5 ThreadGroup { thread: ThreadId } -> ThreadGroupId;
        /// A suspended thread's frames. Innermost first. A `length` of -1 asks for all from `start` on.
        6 Frames { thread: ThreadId, start: i32, length: i32 } -> Vec<FrameInfo>;
        /// How many frames a suspended thread has.
        7 FrameCount { thread: ThreadId } -> i32;
        /// The objects that it has locked.
        8 OwnedMonitors { thread: ThreadId } -> Vec<TaggedObject>;
        /// The object that it waits for or on, or null.
        9 CurrentContendedMonitor { thread: ThreadId } -> TaggedObject;
        /// Throws an exception in it asynchronously.
        10 Stop { thread: ThreadId, throwable: ObjectId } -> ();
        /// Interrupts it, as `Thread.interrupt` does.
        11 Interrupt { thread: ThreadId } -> ();
        /// How many resumes it needs before it runs.
        12 SuspendCount { thread: ThreadId } -> i32;
        /// The objects that it has locked, each with its frame.
        13 OwnedMonitorsStackDepthInfo { thread: ThreadId } -> Vec<OwnedMonitor>;
        /// Makes its innermost method return at once.
        14 ForceEarlyReturn { thread: ThreadId, value: Value } -> ();
        /// Whether it is a virtual thread.
        15 IsVirtual { thread: ThreadId } -> bool;
    }

    12 ThreadGroupReference in thread_group_reference {
        /// The group's name.
        1 Name { group: ThreadGroupId } -> String;
        /// The enclosing group, or null.
        2 Parent { group: ThreadGroupId } -> ThreadGroupId;
        /// Its live threads and its direct subgroups.
        3 Children { group: ThreadGroupId } -> GroupMembers;
    }

    13 ArrayReference in array_reference {
        /// The number of elements.
        1 Length { array: ObjectId } -> i32;
        /// Reads consecutive elements.
        2 GetValues { array: ObjectId, first: i32, length: i32 } -> ArrayRegion;
        /// Writes consecutive elements.
        3 SetValues { array: ObjectId, first: i32, values: UntaggedElements } -> ();
    }

    14 ClassLoaderReference in class_loader_reference {
        /// The types that the loader has been asked for and has found.
        1 VisibleClasses { loader: ObjectId } -> Vec<TaggedType>;
    }

    15 EventRequest in event_request {
        /// Asks to be told of events.
        1 Set {
            kind: EventKind,
            suspend_policy: SuspendPolicy,
            modifiers: Vec<Modifier>,
        } -> RequestId;
        /// Cancels a request.
        2 Clear { kind: EventKind, request: RequestId } -> ();
        /// Cancels every breakpoint request.
        3 ClearAllBreakpoints {} -> ();
    }

    16 StackFrame in stack_frame {
        /// Reads local variables.
        1 GetValues { thread: ThreadId, frame: FrameId, slots: Vec<SlotRead> } -> Vec<Value>;
        /// Writes local variables.
        2 SetValues { thread: ThreadId, frame: FrameId, slots: Vec<SlotWrite> } -> ();
        /// The receiver, or null in a static or native method.
        3 ThisObject { thread: ThreadId, frame: FrameId } -> TaggedObject;
        /// Removes the frame and all above it, back to before its call.
        4 PopFrames { thread: ThreadId, frame: FrameId } -> ();
    }

    17 ClassObjectReference in class_object_reference {
        /// The type that a `java.lang.Class` object stands for.
        1 ReflectedType { class_object: ObjectId } -> TaggedType;
    }

    18 ModuleReference in module_reference {
        /// The module's name, which is empty for an unnamed one.
        1 Name { module: ObjectId } -> String;
        /// The module's loader.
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
        /// Gives an existing request one more `Condition` modifier, without losing any event.
        6 AddCondition { request: RequestId, location: Location, terms: Vec<Term> } -> ();
        /// How many frames of a suspended thread machine code was running when it stopped.
        7 CompiledFrames { thread: ThreadId } -> CompiledFrameCounts;
        /// The owner of an object's monitor, or null. `MonitorInfo` leaves a virtual one out since JDK 25.
        8 MonitorOwner { object: ObjectId } -> ThreadId;
        /// Where a replay is.
        9 Present {} -> Arrival;
        /// Moves a replay whose running thread is suspended. Requests, ids and suspend counts carry over, but for steps.
        10 Travel { goal: Goal } -> Arrival;
        /// Every write to a variable in the whole of a replay's run. If it is cancelled, it fails with `INTERRUPT`.
        11 History { variable: Storage, excluded: Vec<String> } -> Writes;
        /// How far the `Travel` or `History` in progress has come.
        12 TravelProgress {} -> Progress;
        /// Ends the `Travel` or `History` in progress, if there is one.
        13 CancelTravel {} -> ();
        /// The status with which a replay is going to end.
        14 ExitStatus {} -> i32;
        /// Why the debugger's last `RedefineClasses` that the VM has refused was refused.
        15 RedefinitionRefusal {} -> String;
        /// Each class that has live instances, in falling order of what they retain.
        16 HeapHistogram {} -> Vec<ClassShare>;
        /// The shortest chain of references from a root.
        17 PathFromRoot {
            /// What it leads to.
            subject: Subject,
        } -> RootPath;
        /// The first references to an object, from objects that a collection would keep.
        18 Referrers { object: ObjectId, max: i32 } -> References;
        /// Sends a heap dump in HPROF, as `HeapDumpPart`s that come before the reply.
        19 DumpHeap {} -> ();
        /// From the VM to the debugger: the next bytes of the dump. It is never answered.
        20 HeapDumpPart {
            /// They follow those of the last part.
            bytes: bytes::Bytes,
        } -> ();
    }
}
