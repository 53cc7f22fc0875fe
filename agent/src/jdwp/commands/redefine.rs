//! Redefining classes.

use fathom_protocol::ErrorCode;
use fathom_protocol::commands::fathom::RedefinitionRefusal;
use fathom_protocol::commands::virtual_machine::RedefineClasses;
use fathom_vm::tool::{self, Global, Obstacle, RedefineError, inspect};

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add_deferred(redefine_classes);
    handlers.add(redefinition_refusal);
}

/// Class loaders and the initialisers of new static fields may run.
fn redefine_classes(cx: &mut Context, command: RedefineClasses) -> Result<()> {
    let definitions =
        command.classes.into_iter().map(|new| Ok((cx.class(new.class)?, new.class_file.to_vec())));
    let definitions: Vec<_> = definitions.collect::<Result<_>>()?;
    let keep =
        |&(class, _): &(_, _)| Ok(Global::new(cx.thread, inspect::mirror(cx.thread, class)?));
    let mirrors: Vec<_> = definitions.iter().map(keep).collect::<Result<_>>()?;
    cx.answer_from_java::<RedefineClasses>(move |session, thread| {
        let _loaded = mirrors;
        let classes: Vec<_> = definitions.iter().map(|(class, _)| *class).collect();
        tool::redefine(thread, definitions)
            .inspect_err(|error| *session.redefinition_refusal.lock() = error.to_string())
            .map_err(error_code)?;
        session.requests.clear_breakpoints_in(thread, &classes);
        Ok(())
    })
}

fn redefinition_refusal(cx: &mut Context, _: RedefinitionRefusal) -> Result<String> {
    Ok(cx.session.redefinition_refusal.lock().clone())
}

fn error_code(error: RedefineError) -> ErrorCode {
    use Obstacle::*;
    use RedefineError::*;
    match error {
        Unmodifiable => ErrorCode::INVALID_CLASS,
        Format(_) => ErrorCode::INVALID_CLASS_FORMAT,
        UnsupportedVersion(_) => ErrorCode::UNSUPPORTED_VERSION,
        Verification(_) | Shape(_, FinalMethod(_) | LoaderConstraint(_)) => {
            ErrorCode::FAILS_VERIFICATION
        }
        NamesDiffer => ErrorCode::NAMES_DONT_MATCH,
        HierarchyChanged | Shape(_, Superclass | AnonymousClass | Supertype(_)) => {
            ErrorCode::HIERARCHY_CHANGE_NOT_IMPLEMENTED
        }
        Shape(_, Modifiers) => ErrorCode::CLASS_MODIFIERS_CHANGE_NOT_IMPLEMENTED,
        AttributeChanged | Shape(_, NestHost) => ErrorCode::CLASS_ATTRIBUTE_CHANGE_NOT_IMPLEMENTED,
        OutOfMemory => ErrorCode::OUT_OF_MEMORY,
        SchemaChanged
        | Shape(_, EnumConstants | TooManyMembers | BeingInitialised | Initialiser(_)) => {
            ErrorCode::SCHEMA_CHANGE_NOT_IMPLEMENTED
        }
        MethodAdded | Shape(_, Finalizer) => ErrorCode::ADD_METHOD_NOT_IMPLEMENTED,
        MethodDeleted => ErrorCode::DELETE_METHOD_NOT_IMPLEMENTED,
        MethodModifiersChanged => ErrorCode::METHOD_MODIFIERS_CHANGE_NOT_IMPLEMENTED,
    }
}
