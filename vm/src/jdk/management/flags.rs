//! The HotSpot flags for which Fathom has a meaningful value, for `getVMOption` and `-XX:+PrintFlagsFinal`.
//!
//! Libraries read them to learn the size of objects and of the heap. Only the two about heap dumps can be set.

use crate::config::{config, manageable};
use crate::heap;
use crate::heap::{Handle, Obj};
use crate::jni::{Items, Ref, enter_unscoped, entry_points};
use crate::replay::{self, Mode};
use crate::runtime::{arrays, strings};
use crate::threads::{Env, Result};

#[derive(Clone)]
enum Setting {
    Switch(bool),
    Number(i64),
    Percentage(f64),
    Text(String),
}

struct Flag {
    name: &'static str,
    setting: Setting,
}

fn all() -> Vec<Flag> {
    use Setting::{Number, Percentage, Switch, Text};
    let config = config();
    let usage = heap::usage();
    let tuning = &config.tuning;
    let changed = manageable().clone();
    let direct = config.properties.iter().rfind(|(name, _)| name == "sun.nio.MaxDirectMemorySize");
    let flags = [
        ("ActiveProcessorCount", Number(tuning.processors.map_or(-1, |count| count.get().into()))),
        ("CrashOnOutOfMemoryError", Switch(tuning.crashes_on_out_of_memory)),
        ("DisableExplicitGC", Switch(tuning.ignores_explicit_gc)),
        ("ExitOnOutOfMemoryError", Switch(tuning.exits_on_out_of_memory)),
        ("HeapDumpOnOutOfMemoryError", Switch(changed.dumps_on_out_of_memory)),
        ("HeapDumpPath", Text(changed.heap_dump_path)),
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

    /// As it is written on a command line.
    fn option(&self) -> String {
        match self.setting {
            Setting::Switch(is_on) => format!("-XX:{}{}", if is_on { '+' } else { '-' }, self.name),
            _ => format!("-XX:{}={}", self.name, self.setting.typed_text().1),
        }
    }

    /// `text` is the value of a flag that is text.
    fn describe(&self, name: Ref, text: Ref) -> Description {
        const DEFAULT: i32 = 1;
        const COMMAND_LINE: i32 = 2;
        const IS_PUBLIC: u32 = 2;
        let (kind, value) = match self.setting {
            Setting::Switch(is_on) => (1, is_on.into()),
            Setting::Text(_) => (2, text.slot() as u64),
            Setting::Number(number) => (3, number as u64),
            Setting::Percentage(share) => (4, share.to_bits()),
        };
        let origin = if self.is_given() { COMMAND_LINE } else { DEFAULT };
        Description { name, value, kind, origin, marks: IS_PUBLIC, reserved: [0; 2] }
    }
}

impl Setting {
    /// HotSpot's name for the type, and the value.
    fn typed_text(&self) -> (&'static str, String) {
        match self {
            Self::Switch(is_on) => ("bool", is_on.to_string()),
            Self::Number(number) => ("intx", number.to_string()),
            Self::Percentage(share) => ("double", format!("{share:.6}")),
            Self::Text(text) => ("ccstr", text.clone()),
        }
    }
}

/// The flags in HotSpot's column layout, which scripts parse. The last line has no line end.
pub fn table() -> String {
    let line = |flag: Flag| {
        let (kind, value) = flag.setting.typed_text();
        let origin = if flag.is_given() { "command line" } else { "default" };
        format!("\n{kind:>9} {:<40} = {value:<41} {{product}} {{{origin}}}", flag.name)
    };
    "[Global flags]".to_owned() + &all().into_iter().map(line).collect::<String>()
}

/// The flag with this name, as an option.
pub fn option(name: &str) -> Option<String> {
    all().iter().find(|flag| flag.name == name).map(Flag::option)
}

/// Why a flag has not been set.
#[derive(Debug, thiserror::Error)]
pub enum FlagError {
    /// It is unknown, or fixed at the start.
    #[error("flag '{0}' cannot be changed")]
    Fixed(String),
    /// A recorded program may read the flag, and its replay would read another value.
    #[error("no flag can be changed while the run is being recorded")]
    Recording,
    /// A switch takes `0`, `1`, `false` or `true`.
    #[error("flag value must be a boolean (1/0 or true/false)")]
    NotBoolean,
}

pub fn set(name: &str, value: &str) -> std::result::Result<(), FlagError> {
    match (name, value) {
        _ if replay::vm_mode() == Mode::Recording => return Err(FlagError::Recording),
        ("HeapDumpOnOutOfMemoryError", "1" | "true") => manageable().dumps_on_out_of_memory = true,
        ("HeapDumpOnOutOfMemoryError", "0" | "false") => {
            manageable().dumps_on_out_of_memory = false
        }
        ("HeapDumpOnOutOfMemoryError", _) => return Err(FlagError::NotBoolean),
        ("HeapDumpPath", _) => manageable().heap_dump_path = value.into(),
        _ => return Err(FlagError::Fixed(name.into())),
    }
    Ok(())
}

/// The flags that were given or that follow from the machine, as options.
pub fn chosen() -> Vec<String> {
    let is_chosen = |flag: &&Flag| flag.is_given() || flag.name.ends_with("HeapSize");
    all().iter().filter(is_chosen).map(Flag::option).collect()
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
            name => room.set(position, flag.describe(name, text_at(env, *index))),
        }
    }
    flags.len() as i32
}

entry_points! {
    fn name_at(thread: &mut Thread, index: usize) -> Result<Handle> {
        strings::new(thread, all()[index].name)
    }

    fn text_at(thread: &mut Thread, index: usize) -> Result<Option<Handle>> {
        match &all()[index].setting {
            Setting::Text(text) => strings::new(thread, text).map(Some),
            _ => Ok(None),
        }
    }

    fn names(thread: &mut Thread) -> Result<Handle> {
        let names: Vec<_> = all().iter().map(|flag| flag.name).collect();
        arrays::of_strings(thread, &names)
    }
}
