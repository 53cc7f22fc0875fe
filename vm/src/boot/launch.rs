//! Finding and calling `main`, and answering queries, through the JDK's `LauncherHelper`.

use serde::{Deserialize, Serialize};

use crate::config::config;
use crate::heap::Value;
use crate::image::release;
use crate::image::release::Release;
use crate::instrument::raise;
use crate::model::known::known_classes;
use crate::model::{Class, Method, lookup};
use crate::replay::hunt;
use crate::runtime::{arrays, exceptions, strings, tick_digest};
use crate::stack::BreakReason;
use crate::threads::{Exception, Result, Thread};
use crate::{interpreter, loading};

known_classes! {
    LAUNCHER_HELPER = "sun/launcher/LauncherHelper" {
        LOAD_MAIN = "checkAndLoadMain" "(ZILjava/lang/String;)Ljava/lang/Class;",
        SHOW_SETTINGS = "showSettings" "(ZLjava/lang/String;JJJ)V",
        LIST_MODULES = "listModules" "()V",
        DESCRIBE_MODULE = "describeModule" "(Ljava/lang/String;)V",
    }
    VERSION_PROPERTIES = "java/lang/VersionProps" {
        PRINT_VERSION = "print" "(Z)V",
    }
}

/// What to run. Where it is found is a matter of properties, such as `java.class.path`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Program {
    /// The name of a main class.
    Class(String),
    /// The path of a jar whose manifest names the main class.
    Jar(String),
    /// `MODULE` or `MODULE/CLASS`.
    Module(String),
    /// A source file, which is also the first of the program's arguments.
    Source(String),
}

impl Program {
    /// The name that stands first in the property `sun.java.command`.
    pub fn command(&self) -> &str {
        match self {
            Program::Class(name) | Program::Jar(name) | Program::Module(name) => name,
            Program::Source(_) => Release::Jdk17.source_launcher(),
        }
    }

    /// How `LauncherHelper` numbers the kinds.
    fn mode(&self) -> i32 {
        match self {
            Program::Class(_) => 1,
            Program::Jar(_) => 2,
            Program::Module(_) => 3,
            Program::Source(_) => 4,
        }
    }
}

/// Where the JDK prints its answer to a [`Query`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// What the JDK can print about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Query {
    /// The version banner, as for `-version`.
    Version(Stream),
    /// Holds the whole option, such as `-XshowSettings:vm`.
    Settings(String),
    /// The observable modules, as for `--list-modules`.
    Modules,
    /// The descriptor of this module, as for `--describe-module`.
    Module(String),
}

pub fn answer(thread: &mut Thread, query: &Query) -> Result<Value> {
    match query {
        Query::Version(stream) => PRINT_VERSION.call(thread, &[(*stream == Stream::Stderr).into()]),
        Query::Settings(option) => {
            let config = config();
            let sizes = [config.initial_heap, config.max_heap.unwrap_or(0), config.stack_size];
            let [initial, max, stack] = sizes.map(|size| Value::Long(size as i64));
            let option = strings::new(thread, option)?;
            SHOW_SETTINGS.call(thread, &[true.into(), option.into(), initial, max, stack])
        }
        Query::Modules => LIST_MODULES.call(thread, &[]),
        Query::Module(name) => {
            let name = strings::new(thread, name)?;
            DESCRIBE_MODULE.call(thread, &[name.into()])
        }
    }
}

/// Tells tools of the VM and of its main thread, which both started before any tool could watch. Then it starts
/// the JMX agent, which comes after Java agents on HotSpot too.
pub fn announce(thread: &mut Thread) -> Result<()> {
    raise::vm_started(thread);
    crate::instrument::agents::reach(thread, crate::instrument::agents::Stage::Live);
    raise::thread_started(thread);
    crate::jdk::management::start_agent_if_asked(thread)
}

/// If there is no such class or it has no `main`, the JDK says so and ends the process.
pub fn load_main(thread: &mut Thread, program: &Program) -> Result<Main> {
    let name = match program {
        Program::Source(_) => release::running().source_launcher(),
        _ => program.command(),
    };
    let name = strings::new(thread, name)?;
    let mirror = LOAD_MAIN.call(thread, &[true.into(), program.mode().into(), name.into()])?;
    let class = mirror.object().and_then(|mirror| mirror.get(thread).as_class());
    // The JDK has checked that this release allows the kind of `main` that is there.
    let descriptors = ["([Ljava/lang/String;)V", "()V"];
    let mut candidates: Vec<_> =
        descriptors.iter().filter_map(|text| lookup::find_method(class?, "main", text)).collect();
    candidates.retain(|main| !main.access().is_private());
    candidates.sort_by_key(|main| release::prefers_static_main() && !main.is_static());
    match (class, candidates.first()) {
        (Some(class), Some(method)) => Ok(Main { class, method }),
        _ => Err(thread.throw(Exception::NoSuchMethod, "main")),
    }
}

/// A main class and its `main`, which it may inherit.
pub struct Main {
    class: &'static Class,
    method: &'static Method,
}

pub fn call_main(thread: &mut Thread, main: Main, arguments: &[String]) -> Result<()> {
    tick_digest::start(thread);
    hunt::note_main();
    loading::initialise(thread, main.class)?;
    let mut values = Vec::new();
    if !main.method.is_static() {
        values.push(exceptions::construct(thread, main.class, "()V", &[])?.into());
    }
    if main.method.descriptor() != "()V" {
        values.push(arrays::of_strings(thread, arguments)?.into());
    }
    interpreter::call(thread, BreakReason::Main, main.method, &values).map(drop)
}
