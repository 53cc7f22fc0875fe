//! The bytecode verifier (JVMS 4.10). It checks stack maps, or infers types in files that have none.
//!
//! Types are compared by name where possible, so no more classes are loaded than on HotSpot. As the
//! specification says, any object is assignable to any interface, so the VM must check such calls.

mod error;
mod frame;
mod hierarchy;
mod infer;
mod members;
mod method;
mod rules;
mod stack_map;
mod types;

use crate::ClassFile;
use error::Problem;
pub use error::VerifyError;
pub use hierarchy::Hierarchy;
use method::{Method, Mode};
use types::Types;

const FIRST_WITH_STACK_MAPS: u16 = 50;

/// Verifies every method of a class.
pub fn verify(file: &ClassFile, hierarchy: &mut impl Hierarchy) -> Result<(), VerifyError> {
    let mut types = Types::new(file, hierarchy);
    let mode =
        if file.major_version < FIRST_WITH_STACK_MAPS { Mode::Inference } else { Mode::StackMaps };
    match verify_methods(&mut types, mode) {
        Ok(()) => Ok(()),
        // Version 50 may fall back on inference (JVMS 4.10). If both fail, the first error is reported.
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
