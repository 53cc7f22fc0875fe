//! The bytecode verifier (JVMS 4.10): stack maps are checked, and old files have their types inferred.
//!
//! Types are compared by name where that settles it, so no more classes are loaded than HotSpot
//! loads. As the specification has it, any object passes for any interface: calls must check.

mod frame;
mod infer;
mod members;
mod method;
mod rules;
mod stack_map;
mod types;

use crate::ClassFile;
use method::Method;
use types::Types;

const FIRST_WITH_STACK_MAPS: u16 = 50;

/// What the verifier asks about the classes around the one that it verifies.
pub trait Hierarchy {
    type Class: Copy + PartialEq;

    /// The class being verified.
    fn current(&self) -> Self::Class;

    /// Whether that class is hidden, so that its name in a descriptor means another.
    fn is_hidden(&self) -> bool;

    /// Whether a stack map that declares no frame is taken at its word, whatever bytes follow.
    fn skips_empty_stack_maps(&self) -> bool;

    /// Loads a class as the current one would. `None` ends in [`VerifyError::Unloadable`].
    fn load(&mut self, name: &str) -> Option<Self::Class>;

    fn name(&self, class: Self::Class) -> &str;

    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    fn is_interface(&self, class: Self::Class) -> bool;

    /// Whether the field or method that `class` has or inherits is protected, and declared outside
    /// the current class's run-time package.
    fn is_protected_elsewhere(&self, class: Self::Class, name: &str, descriptor: &str) -> bool;
}

/// Why a class did not pass. The messages start as HotSpot's do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyError {
    /// A `java.lang.VerifyError`.
    Refused(String),
    /// A `ClassFormatError`: one of a method's tables is malformed.
    Malformed(String),
    /// [`Hierarchy::load`] has failed, and knows why.
    Unloadable,
}

/// Verifies every method of a class.
pub fn verify(file: &ClassFile, hierarchy: &mut impl Hierarchy) -> Result<(), VerifyError> {
    let mut types = Types::new(file, hierarchy);
    let mode =
        if file.major_version < FIRST_WITH_STACK_MAPS { Mode::Inference } else { Mode::StackMaps };
    match verify_methods(&mut types, mode) {
        Ok(()) => Ok(()),
        // The first version with stack maps may do without (JVMS 4.10). The first complaint stands.
        Err(first) if first.may_fail_over && file.major_version == FIRST_WITH_STACK_MAPS => {
            verify_methods(&mut types, Mode::Inference).map_err(|second| match second.error {
                VerifyError::Unloadable => VerifyError::Unloadable,
                _ => first.error,
            })
        }
        Err(failure) => Err(failure.error),
    }
}

struct Failure {
    error: VerifyError,
    may_fail_over: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    StackMaps,
    Inference,
}

fn verify_methods<H: Hierarchy>(types: &mut Types<H>, mode: Mode) -> Result<(), Failure> {
    let file = types.file;
    for info in &file.methods {
        let Some(code) = &info.code else { continue };
        let mut method = Method::new(types, info, code, mode);
        let outcome = method.prepare().and_then(|()| match mode {
            Mode::StackMaps => method.check_stack_maps(),
            Mode::Inference => method.infer(),
        });
        outcome.map_err(|problem| Failure {
            may_fail_over: matches!(*problem, Problem::Refused { .. } | Problem::Malformed(_)),
            error: method.report(*problem),
        })?;
    }
    Ok(())
}

/// A [`VerifyError`] that has yet to be told where it is.
enum Problem {
    Refused {
        headline: String,
        reason: Option<String>,
    },
    Malformed(String),
    /// A stack map that cannot even be read, which HotSpot forgives in no version.
    Unreadable(String),
    Unloadable,
}

type Check<T = ()> = Result<T, Box<Problem>>;

#[cold]
fn refuse<T>(headline: impl ToString) -> Check<T> {
    Err(Box::new(Problem::Refused { headline: headline.to_string(), reason: None }))
}

#[cold]
fn malformed<T>(message: impl ToString) -> Check<T> {
    Err(Box::new(Problem::Malformed(message.to_string())))
}

#[inline]
fn require(condition: bool, headline: impl ToString) -> Check {
    if condition { Ok(()) } else { refuse(headline) }
}
