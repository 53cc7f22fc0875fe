//! The HotSpot flags for which Fathom has a meaningful value, for `getVMOption` and `-XX:+PrintFlagsFinal`.
//!
//! Libraries read them to learn the size of objects and of the heap. None can be set while the VM runs.

use crate::config::config;
use crate::heap;
use crate::heap::{Handle, Obj};
use crate::jni::{Items, Ref, enter_unscoped, entry_points};
use crate::platform::output::print_line;
use crate::runtime::{arrays, strings};
use crate::threads::{Env, Result};

#[derive(Clone, Copy)]
enum Setting {
    Switch(bool),
    Number(i64),
    Percentage(f64),
}

#[derive(Clone, Copy)]
struct Flag {
    name: &'static str,
    setting: Setting,
}

fn all() -> Vec<Flag> {
    use Setting::{Number, Percentage, Switch};
    let config = config();
    let usage = heap::usage();
    let tuning = &config.tuning;
    let direct = config.properties.iter().rfind(|(name, _)| name == "sun.nio.MaxDirectMemorySize");
    let flags = [
        ("ActiveProcessorCount", Number(tuning.processors.map_or(-1, |count| count.get().into()))),
        ("DisableExplicitGC", Switch(tuning.ignores_explicit_gc)),
        ("ExitOnOutOfMemoryError", Switch(tuning.exits_on_out_of_memory)),
        ("HeapDumpOnOutOfMemoryError", Switch(false)),
        ("InitialHeapSize", Number(usage.initial as i64)),
        (
            "MaxDirectMemorySize",
            Number(direct.and_then(|(_, size)| size.parse().ok()).unwrap_or(0)),
        ),
        ("MaxFDLimit", Switch(tuning.raises_file_limit)),
        ("MaxHeapSize", Number(usage.max as i64)),
        (
            "MaxJavaStackTraceDepth",
            Number(tuning.trace_depth.map_or(0, |depth| depth.get().into())),
        ),
        ("MaxRAMPercentage", Percentage(f64::from(tuning.heap_per_million) / 1e4)),
        ("ObjectAlignmentInBytes", Number(8)),
        ("OmitStackTraceInFastThrow", Switch(false)),
        ("ShowCodeDetailsInExceptionMessages", Switch(tuning.explains_nulls)),
        ("StackTraceInThrowable", Switch(tuning.has_traces)),
        ("ThreadStackSize", Number(config.stack_size as i64 >> 10)),
        ("UseCompressedClassPointers", Switch(true)),
        ("UseCompressedOops", Switch(true)),
        ("UseContainerSupport", Switch(tuning.heeds_containers)),
    ];
    flags.into_iter().map(|(name, setting)| Flag { name, setting }).collect()
}

pub(super) fn count() -> usize {
    all().len()
}

impl Flag {
    fn is_given(&self) -> bool {
        let alias = match self.name {
            "InitialHeapSize" => Some("-Xms"),
            "MaxHeapSize" => Some("-Xmx"),
            "ThreadStackSize" => Some("-Xss"),
            _ => None,
        };
        config().arguments.iter().any(|word| match word.strip_prefix("-XX:") {
            Some(flag) => flag.trim_start_matches(['+', '-']).split('=').next() == Some(self.name),
            None => alias.is_some_and(|alias| word.starts_with(alias)),
        })
    }

    fn describe(&self, name: Ref) -> Description {
        const DEFAULT: i32 = 1;
        const COMMAND_LINE: i32 = 2;
        const IS_PUBLIC: u32 = 2;
        let (kind, value) = match self.setting {
            Setting::Switch(is_on) => (1, is_on.into()),
            Setting::Number(number) => (3, number as u64),
            Setting::Percentage(share) => (4, share.to_bits()),
        };
        let origin = if self.is_given() { COMMAND_LINE } else { DEFAULT };
        Description { name, value, kind, origin, marks: IS_PUBLIC, reserved: [0; 2] }
    }
}

/// Prints the flags in HotSpot's column layout, which scripts parse.
pub fn print_flags() {
    print_line("[Global flags]");
    for flag in all() {
        let (kind, value) = match flag.setting {
            Setting::Switch(is_on) => ("bool", is_on.to_string()),
            Setting::Number(number) => ("intx", number.to_string()),
            Setting::Percentage(share) => ("double", format!("{share:.6}")),
        };
        let origin = if flag.is_given() { "command line" } else { "default" };
        print_line(&format!("{kind:>9} {:<40} = {value:<41} {{product}} {{{origin}}}", flag.name));
    }
}

#[repr(C)]
pub struct Description {
    name: Ref,
    value: u64,
    kind: i32,
    origin: i32,
    marks: u32,
    reserved: [usize; 2],
}

/// Describes the named flags that exist, or all flags if `names` is null. Returns how many it has written.
pub(super) extern "C" fn describe(env: Env, names: Ref, mut room: Items<Description>) -> i32 {
    let mut flags = enter_unscoped(env, |thread| {
        let names = names.peek(thread).map(Obj::reference_elements);
        let names: Option<Vec<_>> =
            names.map(|names| names.flatten().map(strings::to_rust).collect());
        let is_named = |flag: &Flag| {
            names.as_ref().is_none_or(|names| names.iter().any(|name| name == flag.name))
        };
        all().into_iter().enumerate().filter(|(_, flag)| is_named(flag)).collect::<Vec<_>>()
    });
    flags.truncate(room.count().max(0) as usize);
    for (position, (index, flag)) in flags.iter().enumerate() {
        match name_at(env, *index) {
            Ref::NULL => return 0,
            name => room.set(position, flag.describe(name)),
        }
    }
    flags.len() as i32
}

entry_points! {
    fn name_at(thread: &mut Thread, index: usize) -> Result<Handle> {
        strings::new(thread, all()[index].name)
    }

    fn names(thread: &mut Thread) -> Result<Handle> {
        let names: Vec<_> = all().iter().map(|flag| flag.name).collect();
        arrays::of_strings(thread, &names)
    }
}
