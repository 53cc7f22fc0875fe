//! Setting and clearing event requests.

use fathom_protocol::commands::event_request::*;
use fathom_protocol::{EventKind, RequestId};

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(set);
    handlers.add(clear);
    handlers.add(clear_all_breakpoints);
}

fn set(cx: &mut Context, command: Set) -> Result<RequestId> {
    cx.session.requests.set(cx.ids, cx.thread, command)
}

fn clear(cx: &mut Context, command: Clear) -> Result<()> {
    cx.session.requests.clear(cx.thread, command.kind, command.request);
    Ok(())
}

fn clear_all_breakpoints(cx: &mut Context, _: ClearAllBreakpoints) -> Result<()> {
    cx.session.requests.clear_all(cx.thread, EventKind::Breakpoint);
    Ok(())
}
