//! The commands, a file for each set. A handler's signature says which command it serves.
//!
//! Handlers run on the service thread, each in a handle scope of its own, and only after every
//! suspended thread has really stopped. A command without a handler is `NOT_IMPLEMENTED`.

mod array_reference;
mod array_type;
mod class_loader_reference;
mod class_object_reference;
mod class_type;
mod context;
mod event_request;
mod fathom;
mod handlers;
mod heap;
mod interface_type;
mod invoke;
mod method;
mod module_reference;
mod object_reference;
mod redefine;
mod reference_type;
mod stack_frame;
mod string_reference;
mod thread_group_reference;
mod thread_reference;
mod travel;
mod virtual_machine;

use std::sync::{Arc, LazyLock};

use fathom_protocol::{Command, CommandId, commands};
use fathom_protocol::{CommandPacket, ErrorCode, ReplyPacket};
use fathom_vm::tool::Thread;
use fathom_vm::tool::replay;

pub use self::context::Next;
use self::context::{Context, guarded};
use self::handlers::Handlers;
use super::refusal::Refusal;
use super::session::Session;
use crate::jdwp::refusal::require;

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let mut handlers = Handlers::default();
    for register in [
        virtual_machine::register,
        redefine::register,
        reference_type::register,
        class_type::register,
        array_type::register,
        interface_type::register,
        method::register,
        object_reference::register,
        string_reference::register,
        thread_reference::register,
        thread_group_reference::register,
        array_reference::register,
        class_loader_reference::register,
        event_request::register,
        stack_frame::register,
        class_object_reference::register,
        module_reference::register,
        fathom::register,
        heap::register,
        travel::register,
    ] {
        register(&mut handlers);
    }
    handlers
});

/// The commands that a replay refuses.
const CHANGE_THE_RUN: [CommandId; 7] = [
    commands::virtual_machine::RedefineClasses::INFO.id,
    commands::class_type::SetValues::INFO.id,
    commands::object_reference::SetValues::INFO.id,
    commands::stack_frame::SetValues::INFO.id,
    commands::thread_reference::ForceEarlyReturn::INFO.id,
    commands::thread_reference::Stop::INFO.id,
    commands::thread_reference::Interrupt::INFO.id,
];

/// Runs a command and answers it.
pub fn serve(session: &Arc<Session>, thread: &mut Thread, packet: CommandPacket) -> Next {
    thread.scope(|thread| {
        let ids = &session.ids;
        let mut cx = Context { session, ids, thread, packet: packet.id, next: Next::Continue };
        let outcome = guarded(|| {
            let handler = HANDLERS.get(packet.command).ok_or(ErrorCode::NOT_IMPLEMENTED)?;
            require(!replay::is_replaying() || !CHANGE_THE_RUN.contains(&packet.command), ErrorCode::ACCESS_DENIED)?;
session.settle(cx.thread);
handler(&mut cx, &packet.body)
        });
        match outcome {
            Ok(Some(reply)) => session.outbox.send(reply),
            Ok(None) => {}
            Err(Refusal(code)) => {
                tracing::trace!(target: "jdwp", "#{} {} is refused: {code}", packet.id, packet.command);
                session.outbox.send(ReplyPacket::failure(packet.id, code));
            }
        }
        cx.next
    })
}

#[cfg(test)]
mod tests {
    use fathom_protocol::commands::COMMANDS;

    use super::*;

    #[test]
    fn only_the_vms_own_commands_have_no_handler() {
        let unserved = COMMANDS.iter().filter(|info| HANDLERS.get(info.id).is_none());
        let names: Vec<_> = unserved.map(ToString::to_string).collect();
        assert_eq!(names, ["Event.Composite", "Fathom.HeapDumpPart"]);
    }

    /// `UPDATE_DOCS=1` rewrites the page.
    #[test]
    fn the_support_table_is_current() {
        let mut page = String::from(
            "# JDWP support\n\nA test generates this page from the server's handlers.\n\n",
        );
        page += "| Set | Served | Answered with `NOT_IMPLEMENTED` |\n| --- | --- | --- |\n";
        for set in COMMANDS.chunk_by(|one, next| one.set_name == next.set_name) {
            let list = |is_served: bool| {
                let commands =
                    set.iter().filter(|info| HANDLERS.get(info.id).is_some() == is_served);
                commands.map(|info| info.name).collect::<Vec<_>>().join(", ")
            };
            page += &format!("| {} | {} | {} |\n", set[0].set_name, list(true), list(false));
        }
        page +=
            "\n`Event.Composite` and `Fathom.HeapDumpPart` go only from the VM to the debugger.\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/jdwp-support.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &page).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), page);
    }
}
