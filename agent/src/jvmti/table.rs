//! The functions by their numbers in the specification, with the phases and the capability they need.

use std::sync::LazyLock;

use super::capabilities::Capability;
use super::entry::{Entry, Function, Specified};
use super::error::Error;
use super::functions::*;
use super::phase::Phase;

const LENGTH: usize = 156;

const LOAD: &[Phase] = &[Phase::OnLoad];
const LIVE: &[Phase] = &[Phase::Live];
const LOAD_OR_LIVE: &[Phase] = &[Phase::OnLoad, Phase::Live];
const START_OR_LIVE: &[Phase] = &[Phase::Start, Phase::Live];
const LOAD_START_OR_LIVE: &[Phase] = &[Phase::OnLoad, Phase::Start, Phase::Live];
const ANY: &[Phase] = &[Phase::OnLoad, Phase::Primordial, Phase::Start, Phase::Live, Phase::Dead];

macro_rules! functions {
    ($($number:literal $name:ident in $phases:ident $(with $needed:ident)? => $body:expr;)*) => {
        $(
            struct $name;

            impl Specified for $name {
                const FUNCTION: Function = Function {
                    name: stringify!($name),
                    phases: $phases,
                    capability: [$(Some(Capability::$needed),)? None][0],
                };
            }
        )*

        #[cfg(test)]
        const FUNCTIONS: &[Function] = &[$($name::FUNCTION),*];

        /// What a `jvmtiEnv` points at. Numbers start from one.
        pub static ADDRESSES: LazyLock<[usize; LENGTH]> = LazyLock::new(|| {
            let mut all = [reserved as *const () as usize; LENGTH];
            $(all[$number - 1] = Entry::address::<$name>($body);)*
            all
        });
    };
}

/// Stands at each reserved number, which an agent that was built for a later release may call.
extern "C" fn reserved() -> u32 {
    Error::NOT_AVAILABLE.0
}

functions! {
    2 SetEventNotificationMode in LOAD_OR_LIVE => events::set_notification_mode;
    3 GetAllModules in LIVE => modules::all;
    4 GetAllThreads in LIVE => threads::all;
    5 SuspendThread in LIVE with Suspend => suspension::suspend;
    6 ResumeThread in LIVE with Suspend => suspension::resume;
    7 StopThread in LIVE with SignalThread => threads::stop;
    8 InterruptThread in LIVE with SignalThread => threads::interrupt;
    9 GetThreadInfo in LIVE => threads::info;
    10 GetOwnedMonitorInfo in LIVE with GetOwnedMonitorInfo => monitors::owned;
    11 GetCurrentContendedMonitor in LIVE with GetCurrentContendedMonitor => monitors::contended;
    12 RunAgentThread in LIVE => threads::run_agent_thread;
    13 GetTopThreadGroups in LIVE => threads::top_groups;
    14 GetThreadGroupInfo in LIVE => threads::group_info;
    15 GetThreadGroupChildren in LIVE => threads::group_children;
    16 GetFrameCount in LIVE => stacks::frame_count;
    17 GetThreadState in LIVE => threads::state;
    18 GetCurrentThread in START_OR_LIVE => threads::current;
    19 GetFrameLocation in LIVE => stacks::frame_location;
    20 NotifyFramePop in LIVE with GenerateFramePopEvents => stacks::notify_frame_pop;
    21 GetLocalObject in LIVE with AccessLocalVariables => locals::get_object;
    22 GetLocalInt in LIVE with AccessLocalVariables => locals::get::<i32>;
    23 GetLocalLong in LIVE with AccessLocalVariables => locals::get::<i64>;
    24 GetLocalFloat in LIVE with AccessLocalVariables => locals::get::<f32>;
    25 GetLocalDouble in LIVE with AccessLocalVariables => locals::get::<f64>;
    26 SetLocalObject in LIVE with AccessLocalVariables => locals::set_object;
    27 SetLocalInt in LIVE with AccessLocalVariables => locals::set::<i32>;
    28 SetLocalLong in LIVE with AccessLocalVariables => locals::set::<i64>;
    29 SetLocalFloat in LIVE with AccessLocalVariables => locals::set::<f32>;
    30 SetLocalDouble in LIVE with AccessLocalVariables => locals::set::<f64>;
    31 CreateRawMonitor in LOAD_OR_LIVE => raw_monitors::create;
    32 DestroyRawMonitor in LOAD_OR_LIVE => raw_monitors::destroy;
    33 RawMonitorEnter in ANY => raw_monitors::enter;
    34 RawMonitorExit in ANY => raw_monitors::exit;
    35 RawMonitorWait in ANY => raw_monitors::wait;
    36 RawMonitorNotify in ANY => raw_monitors::notify;
    37 RawMonitorNotifyAll in ANY => raw_monitors::notify_all;
    38 SetBreakpoint in LIVE with GenerateBreakpointEvents => events::set_breakpoint;
    39 ClearBreakpoint in LIVE with GenerateBreakpointEvents => events::clear_breakpoint;
    40 GetNamedModule in LIVE => modules::named;
    41 SetFieldAccessWatch in LIVE with GenerateFieldAccessEvents => events::set_access_watch;
    42 ClearFieldAccessWatch in LIVE with GenerateFieldAccessEvents => events::clear_access_watch;
    43 SetFieldModificationWatch in LIVE with GenerateFieldModificationEvents => events::set_write_watch;
    44 ClearFieldModificationWatch in LIVE with GenerateFieldModificationEvents => events::clear_write_watch;
    45 IsModifiableClass in START_OR_LIVE => classes::is_modifiable;
    46 Allocate in ANY => general::allocate;
    47 Deallocate in ANY => general::deallocate;
    48 GetClassSignature in START_OR_LIVE => classes::signature;
    49 GetClassStatus in START_OR_LIVE => classes::status;
    50 GetSourceFileName in START_OR_LIVE with GetSourceFileName => classes::source_file;
    51 GetClassModifiers in START_OR_LIVE => classes::modifiers;
    52 GetClassMethods in START_OR_LIVE => classes::methods;
    53 GetClassFields in START_OR_LIVE => classes::fields;
    54 GetImplementedInterfaces in START_OR_LIVE => classes::interfaces;
    55 IsInterface in START_OR_LIVE => classes::is_interface;
    56 IsArrayClass in START_OR_LIVE => classes::is_array;
    57 GetClassLoader in START_OR_LIVE => classes::loader;
    58 GetObjectHashCode in START_OR_LIVE => heap::hash_code;
    59 GetObjectMonitorUsage in LIVE with GetMonitorInfo => monitors::usage;
    60 GetFieldName in START_OR_LIVE => members::field_name;
    61 GetFieldDeclaringClass in START_OR_LIVE => members::field_class;
    62 GetFieldModifiers in START_OR_LIVE => members::field_modifiers;
    63 IsFieldSynthetic in START_OR_LIVE with GetSyntheticAttribute => members::is_field_synthetic;
    64 GetMethodName in START_OR_LIVE => members::method_name;
    65 GetMethodDeclaringClass in START_OR_LIVE => members::method_class;
    66 GetMethodModifiers in START_OR_LIVE => members::method_modifiers;
    67 ClearAllFramePops in LIVE with GenerateFramePopEvents => stacks::clear_frame_pops;
    68 GetMaxLocals in START_OR_LIVE => members::max_locals;
    69 GetArgumentsSize in START_OR_LIVE => members::arguments_size;
    70 GetLineNumberTable in START_OR_LIVE with GetLineNumbers => members::lines;
    71 GetMethodLocation in START_OR_LIVE => members::extent;
    72 GetLocalVariableTable in LIVE with AccessLocalVariables => members::variables;
    73 SetNativeMethodPrefix in ANY with SetNativeMethodPrefix => members::set_native_prefix;
    74 SetNativeMethodPrefixes in ANY with SetNativeMethodPrefix => members::set_native_prefixes;
    75 GetBytecodes in START_OR_LIVE with GetBytecodes => members::bytecodes;
    76 IsMethodNative in START_OR_LIVE => members::is_native;
    77 IsMethodSynthetic in START_OR_LIVE with GetSyntheticAttribute => members::is_method_synthetic;
    78 GetLoadedClasses in LIVE => classes::loaded;
    79 GetClassLoaderClasses in LIVE => classes::of_loader;
    80 PopFrame in LIVE with PopFrame => stacks::pop_frame;
    81 ForceEarlyReturnObject in LIVE with ForceEarlyReturn => stacks::return_object;
    82 ForceEarlyReturnInt in LIVE with ForceEarlyReturn => stacks::return_primitive::<i32>;
    83 ForceEarlyReturnLong in LIVE with ForceEarlyReturn => stacks::return_primitive::<i64>;
    84 ForceEarlyReturnFloat in LIVE with ForceEarlyReturn => stacks::return_primitive::<f32>;
    85 ForceEarlyReturnDouble in LIVE with ForceEarlyReturn => stacks::return_primitive::<f64>;
    86 ForceEarlyReturnVoid in LIVE with ForceEarlyReturn => stacks::return_void;
    87 RedefineClasses in LIVE with RedefineClasses => classes::redefine;
    88 GetVersionNumber in ANY => general::version;
    89 GetCapabilities in ANY => general::capabilities;
    90 GetSourceDebugExtension in START_OR_LIVE with GetSourceDebugExtension => classes::debug_extension;
    91 IsMethodObsolete in START_OR_LIVE => members::is_obsolete;
    92 SuspendThreadList in LIVE with Suspend => suspension::suspend_list;
    93 ResumeThreadList in LIVE with Suspend => suspension::resume_list;
    94 AddModuleReads in LIVE => modules::add_reads;
    95 AddModuleExports in LIVE => modules::add_exports;
    96 AddModuleOpens in LIVE => modules::add_opens;
    97 AddModuleUses in LIVE => modules::add_uses;
    98 AddModuleProvides in LIVE => modules::add_provides;
    99 IsModifiableModule in LIVE => modules::is_modifiable;
    100 GetAllStackTraces in LIVE => stacks::all_traces;
    101 GetThreadListStackTraces in LIVE => stacks::listed_traces;
    102 GetThreadLocalStorage in START_OR_LIVE => threads::storage;
    103 SetThreadLocalStorage in START_OR_LIVE => threads::set_storage;
    104 GetStackTrace in LIVE => stacks::trace;
    106 GetTag in START_OR_LIVE with TagObjects => heap::tag;
    107 SetTag in START_OR_LIVE with TagObjects => heap::set_tag;
    108 ForceGarbageCollection in LIVE => heap::collect;
    109 IterateOverObjectsReachableFromObject in LIVE with TagObjects => old_heap::reachable_from;
    110 IterateOverReachableObjects in LIVE with TagObjects => old_heap::reachable;
    111 IterateOverHeap in LIVE with TagObjects => old_heap::over_heap;
    112 IterateOverInstancesOfClass in LIVE with TagObjects => old_heap::over_instances;
    114 GetObjectsWithTags in LIVE with TagObjects => heap::objects_with_tags;
    115 FollowReferences in LIVE with TagObjects => heap::follow_references;
    116 IterateThroughHeap in LIVE with TagObjects => heap::iterate;
    118 SuspendAllVirtualThreads in LIVE with SupportVirtualThreads => suspension::suspend_virtual;
    119 ResumeAllVirtualThreads in LIVE with SupportVirtualThreads => suspension::resume_virtual;
    120 SetJNIFunctionTable in START_OR_LIVE => system::set_jni_table;
    121 GetJNIFunctionTable in START_OR_LIVE => system::jni_table;
    122 SetEventCallbacks in LOAD_OR_LIVE => events::set_callbacks;
    123 GenerateEvents in LIVE => events::generate;
    124 GetExtensionFunctions in LOAD_OR_LIVE => general::extensions;
    125 GetExtensionEvents in LOAD_OR_LIVE => general::extensions;
    126 SetExtensionEventCallback in LOAD_OR_LIVE => general::set_extension_callback;
    127 DisposeEnvironment in ANY => general::dispose;
    128 GetErrorName in ANY => general::error_name;
    129 GetJLocationFormat in ANY => general::location_format;
    130 GetSystemProperties in LOAD_OR_LIVE => system::properties;
    131 GetSystemProperty in LOAD_START_OR_LIVE => system::property;
    132 SetSystemProperty in LOAD => system::set_property;
    133 GetPhase in ANY => general::phase;
    134 GetCurrentThreadCpuTimerInfo in START_OR_LIVE with GetCurrentThreadCpuTime => system::cpu_timer_info;
    135 GetCurrentThreadCpuTime in START_OR_LIVE with GetCurrentThreadCpuTime => system::current_cpu_time;
    136 GetThreadCpuTimerInfo in LIVE with GetThreadCpuTime => system::cpu_timer_info;
    137 GetThreadCpuTime in LIVE with GetThreadCpuTime => system::cpu_time;
    138 GetTimerInfo in ANY => system::timer_info;
    139 GetTime in ANY => system::time;
    140 GetPotentialCapabilities in LOAD_OR_LIVE => general::potential_capabilities;
    142 AddCapabilities in LOAD_OR_LIVE => general::add_capabilities;
    143 RelinquishCapabilities in LOAD_OR_LIVE => general::relinquish_capabilities;
    144 GetAvailableProcessors in ANY => system::processors;
    145 GetClassVersionNumbers in START_OR_LIVE => classes::version;
    146 GetConstantPool in START_OR_LIVE with GetConstantPool => classes::constant_pool;
    147 GetEnvironmentLocalStorage in ANY => general::storage;
    148 SetEnvironmentLocalStorage in ANY => general::set_storage;
    149 AddToBootstrapClassLoaderSearch in LOAD_OR_LIVE => system::add_to_boot_search;
    150 SetVerboseFlag in ANY => system::set_verbose;
    151 AddToSystemClassLoaderSearch in LOAD_OR_LIVE => system::add_to_system_search;
    152 RetransformClasses in LIVE with RetransformClasses => classes::retransform;
    153 GetOwnedMonitorStackDepthInfo in LIVE with GetOwnedMonitorStackDepthInfo => monitors::owned_with_depths;
    154 GetObjectSize in START_OR_LIVE => heap::size;
    155 GetLocalInstance in LIVE with AccessLocalVariables => locals::this;
    156 SetHeapSamplingInterval in LOAD_OR_LIVE with GenerateSampledObjectAllocEvents => heap::set_sampling_interval;
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::{Capability, FUNCTIONS};
    use crate::jvmti::event_kind::Kind;

    const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/jvmti-support.md");

    fn row(name: &str, capability: Option<Capability>, remark: Option<&str>) -> String {
        let spell = |letter: char| match letter.is_uppercase() {
            true => format!("_{}", letter.to_lowercase()),
            false => letter.to_string(),
        };
        let needed = capability.map(|needed| {
            format!("`can{}`", format!("{needed:?}").chars().map(spell).collect::<String>())
        });
        let state = remark.unwrap_or("Works");
        format!("| `{name}` | {} | {state} |\n", needed.unwrap_or_default())
    }

    #[test]
    fn the_manual_lists_every_function_and_event() {
        let functions: String =
            FUNCTIONS.iter().map(|each| row(each.name, each.capability, None)).collect();
        let events: String = Kind::ALL
            .iter()
            .map(|kind| row(&format!("{kind:?}"), kind.capability(), kind.never_sent_because()))
            .collect();
        let head = "Capability | State |\n| --- | --- | --- |";
        let page = format!(
            "# JVMTI's functions and events\n\n\
             `UPDATE_DOCS=1 cargo test -p fathom-agent` writes this page from the tables in the code.\n\
             [Agents](agents.md) has the limits. Those for virtual threads need JDK 21, and\n\
             `ClearAllFramePops` is in the header of JDK 25.\n\n\
             | Function | {head}\n{functions}\n| Event | {head}\n{events}"
        );
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(PAGE, &page).unwrap();
        }
        assert_eq!(fs::read_to_string(PAGE).unwrap(), page);
    }
}
