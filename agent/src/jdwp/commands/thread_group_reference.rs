//! The tree of thread groups.

use fathom_protocol::commands::thread_group_reference::*;
use fathom_protocol::{GroupMembers, ThreadGroupId};
use fathom_vm::tool::inspect::{self, Category};

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(name);
    handlers.add(parent);
    handlers.add(children);
}

fn name(cx: &mut Context, command: Name) -> Result<String> {
    Ok(inspect::group_name(cx.thread, cx.of_category(command.group, Category::ThreadGroup)?)?)
}

fn parent(cx: &mut Context, command: Parent) -> Result<ThreadGroupId> {
    Ok(cx.ids.group_id(
        cx.thread,
        inspect::group_parent(cx.thread, cx.of_category(command.group, Category::ThreadGroup)?)?,
    ))
}

fn children(cx: &mut Context, command: Children) -> Result<GroupMembers> {
    let ids = cx.ids;
    let thread = &*cx.thread;
    let group = cx.of_category(command.group, Category::ThreadGroup)?;
    Ok(GroupMembers {
        threads: inspect::group_threads(thread, group)?
            .into_iter()
            .map(|each| ids.thread_id(thread, each))
            .collect(),
        groups: inspect::subgroups(thread, group)?
            .into_iter()
            .map(|each| ids.group_id(thread, each))
            .collect(),
    })
}
