//! The one way in from C: it checks the environment, the phase and the capability, and catches panics.
//!
//! A function that takes a [`Context`] runs in the VM. One that takes an [`Environment`] stays
//! outside, so any thread may call it, even from a collection or a heap walk.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fathom_vm::tool::native;
use fathom_vm::tool::replay;

use super::capabilities::Capability;
use super::context::Context;
use super::environment::Environment;
use super::error::{self, Error, Result, require};
use super::phase::Phase;
use crate::metadata::ACCESS;

/// What the specification says of a function.
#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    pub phases: &'static [Phase],
    pub capability: Option<Capability>,
}

/// A type that stands for one function, since its C entry point can capture nothing.
pub trait Specified {
    const FUNCTION: Function;
}

fn catching_panics(work: impl FnOnce() -> Result) -> Result {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Error::INTERNAL))
}

/// Whether a function changes nothing that Java code can see, or only what the log has.
fn can_be_recorded(name: &str) -> bool {
    const STARTS: [&str; 20] = [
        "Get",
        "Is",
        "Allocate",
        "Deallocate",
        "AddCapabilities",
        "RelinquishCapabilities",
        "DisposeEnvironment",
        "SetEnvironmentLocalStorage",
        "SetEvent",
        "SetThreadLocalStorage",
        "SetSystemProperty",
        "SetNativeMethodPrefix",
        "AddToBootstrapClassLoaderSearch",
        "AddToSystemClassLoaderSearch",
        "RedefineClasses",
        "RetransformClasses",
        "CreateRawMonitor",
        "DestroyRawMonitor",
        "RawMonitorE",
        "RawMonitorNotify",
    ];
    // These draw identity hashes.
    let is_excepted = ["GetObjectHashCode", "GetTag", "GetObjectsWithTags"].contains(&name);
    !is_excepted && STARTS.iter().any(|start| name.starts_with(start))
}

fn check_call(
    function: Function,
    env: Option<&'static Environment>,
) -> Result<&'static Environment> {
    let env = env.filter(|env| !env.is_disposed()).ok_or(Error::INVALID_ENVIRONMENT)?;
    require(function.phases.contains(&env.phase()), Error::WRONG_PHASE)?;
    function.capability.map_or(Ok(()), |needed| env.require(needed))?;
    if replay::is_recording() && !can_be_recorded(function.name) {
        replay::stop_recording(format_args!("the JVMTI function {}", function.name));
    }
    tracing::trace!("JVMTI {}", function.name);
    Ok(env)
}

fn outside(
    env: &'static Environment,
    work: &mut dyn FnMut(&'static Environment) -> Result,
) -> Result {
    catching_panics(|| work(env))
}

fn inside(env: &'static Environment, work: &mut dyn FnMut(&mut Context) -> Result) -> Result {
    native::enter(ACCESS, |thread, exports| {
        catching_panics(|| work(&mut Context { env, thread, exports }))
    })
    .unwrap_or(Err(Error::UNATTACHED_THREAD))
}

/// A Rust function that can be put in the table. `Shape` only keeps the implementations from overlapping.
pub trait Entry<Shape> {
    fn address<S: Specified>(self) -> usize;
}

/// The one value of a function item's zero-sized type.
fn function_of_type<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and `Entry::address` was given a value of it.
    unsafe { std::mem::zeroed() }
}

macro_rules! entry {
    ($runner:ident, $tag:ty, $first:ty; $($argument:ident: $type:ident),*) => {
        impl<F: Fn($first $(, $type)*) -> Result + Copy $(, $type: Copy)*> Entry<($tag, $($type),*)> for F {
            fn address<S: Specified>(self) -> usize {
                extern "C" fn call<S: Specified, F: Fn($first $(, $type)*) -> Result + Copy $(, $type: Copy)*>(
                    env: Option<&'static Environment> $(, $argument: $type)*
                ) -> u32 {
                    let body = function_of_type::<F>();
                    let run = |env| $runner(env, &mut |first| body(first $(, $argument)*));
                    error::code(check_call(S::FUNCTION, env).and_then(run))
                }
                call::<S, F $(, $type)*> as *const () as usize
            }
        }
    };
}

macro_rules! entries {
    ($(($($arguments:tt)*))*) => {$(
        entry!(outside, Environment, &'static Environment; $($arguments)*);
        entry!(inside, Context<'static, 'static>, &mut Context; $($arguments)*);
    )*};
}

entries!(() (a: A) (a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D) (a: A, b: B, c: C, d: D, e: E));
