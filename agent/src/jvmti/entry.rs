//! The one way in from C: it checks the environment, the phase and the capability, and stops panics.
//!
//! A function that takes a [`Context`] runs in the VM. One that takes an [`Environment`] stays
//! outside, so any thread may call it, also from a collection or a heap walk.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fathom_vm::tool::native::{self, Exports};
use fathom_vm::tool::{Handle, Thread};

use super::c::{self, Out, Ref};
use super::environment::Environment;
use super::error::{self, Error, Result, require};
use super::table::FUNCTIONS;

pub struct Context<'t> {
    pub env: &'static Environment,
    pub thread: &'t mut Thread,
    pub exports: &'t mut Exports,
}

impl Context<'_> {
    /// Gives the agent a local reference.
    pub fn give(&mut self, to: Out<Ref>, object: impl Into<Option<Handle>>) -> Result {
        to.export(self.exports, 0, object.into())
    }

    pub fn array_of(&mut self, objects: &[Handle]) -> Result<Out<Ref>> {
        let array = c::allocate(objects.len().max(1))?;
        for (index, &object) in objects.iter().enumerate() {
            // SAFETY: the array has an element for each object.
            self.give(unsafe { array.at(index) }, object)?;
        }
        Ok(array)
    }

    pub fn give_all(&mut self, count: Out<i32>, to: Out<Out<Ref>>, objects: &[Handle]) -> Result {
        to.check()?;
        count.set(objects.len() as i32)?;
        to.set(self.array_of(objects)?)
    }
}

fn stopping_panics(work: impl FnOnce() -> Result) -> Result {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Error::INTERNAL))
}

fn admit(number: usize, env: Option<&'static Environment>) -> Result<&'static Environment> {
    let env = env.filter(|env| !env.is_disposed()).ok_or(Error::INVALID_ENVIRONMENT)?;
    let function = FUNCTIONS[number].as_ref().ok_or(Error::INTERNAL)?;
    require(function.phases.contains(&env.phase()), Error::WRONG_PHASE)?;
    function.capability.map_or(Ok(()), |needed| env.require(needed))?;
    tracing::trace!("JVMTI {}", function.name);
    Ok(env)
}

fn outside(
    env: &'static Environment,
    work: &mut dyn FnMut(&'static Environment) -> Result,
) -> Result {
    stopping_panics(|| work(env))
}

fn inside(env: &'static Environment, work: &mut dyn FnMut(&mut Context) -> Result) -> Result {
    native::enter(|thread, exports| stopping_panics(|| work(&mut Context { env, thread, exports })))
        .unwrap_or(Err(Error::UNATTACHED_THREAD))
}

/// A Rust function that can stand in the table. `Shape` keeps the implementations apart.
pub trait Entry<Shape> {
    fn address<const NUMBER: usize>(self) -> usize;
}

/// The one value of a function's own type.
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and `Entry::address` was given a value of it.
    unsafe { std::mem::zeroed() }
}

macro_rules! entry {
    ($way:ident, $tag:ty, $first:ty; $($argument:ident: $type:ident),*) => {
        impl<F: Fn($first $(, $type)*) -> Result + Copy $(, $type: Copy)*> Entry<($tag, $($type),*)> for F {
            fn address<const NUMBER: usize>(self) -> usize {
                extern "C" fn call<const NUMBER: usize, F: Fn($first $(, $type)*) -> Result + Copy $(, $type: Copy)*>(
                    env: Option<&'static Environment> $(, $argument: $type)*
                ) -> u32 {
                    let body = conjure::<F>();
                    let run = |env| $way(env, &mut |first| body(first $(, $argument)*));
                    error::code(admit(NUMBER, env).and_then(run))
                }
                call::<NUMBER, F $(, $type)*> as *const () as usize
            }
        }
    };
}

macro_rules! entries {
    ($(($($arguments:tt)*))*) => {$(
        entry!(outside, Environment, &'static Environment; $($arguments)*);
        entry!(inside, Thread, &mut Context; $($arguments)*);
    )*};
}

entries!(() (a: A) (a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D) (a: A, b: B, c: C, d: D, e: E));
