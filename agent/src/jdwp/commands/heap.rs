//! The vendor commands that look for leaks. Each stops the world for as long as it takes.

use std::io::{self, Write};

use bytes::Bytes;
use fathom_protocol::commands::fathom::*;
use fathom_protocol::{
    ClassShare, CommandPacket, ErrorCode, PathStep, References, Referrer, RootPath, Subject,
};
use fathom_vm::tool::monitoring;

use super::context::{Context, limit, signed};
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;
use crate::jdwp::transport::Outbox;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(histogram);
    handlers.add(path_from_root);
    handlers.add(referrers);
    handlers.add(dump);
}

fn histogram(cx: &mut Context, _: HeapHistogram) -> Result<Vec<ClassShare>> {
    let row = |(share, retained): (monitoring::ClassShare, u64)| ClassShare {
        name: share.class.source_name(),
        instances: share.instances,
        bytes: share.bytes,
        retained,
    };
    Ok(monitoring::retained_sizes(cx.thread).into_iter().map(row).collect())
}

fn path_from_root(cx: &mut Context, command: PathFromRoot) -> Result<RootPath> {
    let path = match command.subject {
        Subject::Object { object } => monitoring::path_to(cx.thread, cx.object(object)?),
        Subject::Instance { classes } => {
            let classes: Vec<_> =
                classes.into_iter().map(|id| cx.class(id)).collect::<Result<_>>()?;
            monitoring::path_to_instance(cx.thread, &classes)
        }
    };
    let is_strong = path.as_ref().is_some_and(|path| path.is_strong);
    let step = |monitoring::PathStep { via, object, skipped }| PathStep {
        via,
        object,
        skipped: signed(skipped),
    };
    Ok(RootPath {
        steps: path.into_iter().flat_map(|path| path.steps).map(step).collect(),
        is_strong,
    })
}

fn referrers(cx: &mut Context, command: Referrers) -> Result<References> {
    let object = cx.object(command.object)?;
    let (first, count) = monitoring::references_to(cx.thread, object, limit(command.max)?);
    let referrer = |(holder, via)| Referrer { holder: cx.tagged(holder), via };
    Ok(References { first: first.into_iter().map(referrer).collect(), count })
}

/// The debugger writes the file, since a replay may not, and a live VM may be on another machine.
fn dump(cx: &mut Context, _: DumpHeap) -> Result<()> {
    let mut parts = Parts { outbox: &cx.session.outbox, packet: cx.packet };
    monitoring::stream_heap(cx.thread, &mut parts).map_err(|_| ErrorCode::INTERNAL.into())
}

struct Parts<'o> {
    outbox: &'o Outbox,
    packet: u32,
}

impl Write for Parts<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outbox.wait_for_room();
        let part = HeapDumpPart { bytes: Bytes::copy_from_slice(bytes) };
        self.outbox.send(CommandPacket::new(self.packet, &part));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
