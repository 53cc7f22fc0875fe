//! Redefining classes.

use std::panic::{self, AssertUnwindSafe};

use fathom_protocol::commands::virtual_machine::RedefineClasses;
use fathom_protocol::{ErrorCode, ReplyPacket};
use fathom_vm::tool::{self, Class, RedefineError, Thread};

use super::{Context, Handlers};
use crate::jdwp::refusal::{Refusal, Result};
use crate::jdwp::session::Session;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add_deferred(redefine_classes);
}

/// Verification may run class loaders, and wait for their locks, so a thread of its own does the work.
fn redefine_classes(cx: &mut Context, command: RedefineClasses) -> Result<()> {
    let definitions =
        command.classes.into_iter().map(|new| Ok((cx.class(new.class)?, new.class_file.to_vec())));
    let definitions: Vec<_> = definitions.collect::<Result<_>>()?;
    let (session, packet) = (cx.session.clone(), cx.packet);
    let work = move |thread: &mut Thread| {
        let run = AssertUnwindSafe(|| redefine(&session, thread, definitions));
        session.outbox.send(
            match panic::catch_unwind(run).unwrap_or(Err(Refusal(ErrorCode::INTERNAL))) {
                Ok(()) => ReplyPacket::success::<RedefineClasses>(packet, &()),
                Err(Refusal(code)) => ReplyPacket::failure(packet, code),
            },
        );
    };
    tool::spawn_for_java("JDWP Redefinition", work).map_err(|_| ErrorCode::OUT_OF_MEMORY)?;
    Ok(())
}

fn redefine(
    session: &Session,
    thread: &mut Thread,
    definitions: Vec<(&'static Class, Vec<u8>)>,
) -> Result<()> {
    thread.object().ok_or(ErrorCode::OUT_OF_MEMORY)?;
    let classes: Vec<_> = definitions.iter().map(|(class, _)| *class).collect();
    tool::redefine(thread, definitions).map_err(error_code)?;
    session.requests.clear_breakpoints_in(session, thread, &classes);
    Ok(())
}

fn error_code(error: RedefineError) -> ErrorCode {
    use RedefineError::*;
    match error {
        Unmodifiable => ErrorCode::INVALID_CLASS,
        Format(_) => ErrorCode::INVALID_CLASS_FORMAT,
        UnsupportedVersion(_) => ErrorCode::UNSUPPORTED_VERSION,
        Verification(_) => ErrorCode::FAILS_VERIFICATION,
        NamesDiffer => ErrorCode::NAMES_DONT_MATCH,
        HierarchyChanged => ErrorCode::HIERARCHY_CHANGE_NOT_IMPLEMENTED,
        ClassModifiersChanged => ErrorCode::CLASS_MODIFIERS_CHANGE_NOT_IMPLEMENTED,
        AttributeChanged => ErrorCode::CLASS_ATTRIBUTE_CHANGE_NOT_IMPLEMENTED,
        SchemaChanged => ErrorCode::SCHEMA_CHANGE_NOT_IMPLEMENTED,
        MethodAdded => ErrorCode::ADD_METHOD_NOT_IMPLEMENTED,
        MethodDeleted => ErrorCode::DELETE_METHOD_NOT_IMPLEMENTED,
        MethodModifiersChanged => ErrorCode::METHOD_MODIFIERS_CHANGE_NOT_IMPLEMENTED,
    }
}
