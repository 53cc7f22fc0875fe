//! The table from commands to their handlers, which decodes each command and encodes its reply.

use fathom_protocol::{Command, CommandId, ReplyPacket, from_bytes};
use rustc_hash::FxHashMap;

use super::context::Context;
use crate::jdwp::refusal::Result;

/// Takes a command's body. It gives no reply if the reply is sent later.
type Handler = Box<dyn Fn(&mut Context, &[u8]) -> Result<Option<ReplyPacket>> + Send + Sync>;

#[derive(Default)]
pub struct Handlers(FxHashMap<CommandId, Handler>);

impl Handlers {
    pub fn get(&self, command: CommandId) -> Option<&Handler> {
        self.0.get(&command)
    }

    pub fn add<C: Command>(&mut self, handler: fn(&mut Context, C) -> Result<C::Reply>) {
        self.insert(move |cx, command| {
            let reply = handler(cx, command)?;
            tracing::trace!(target: "jdwp", "#{} {reply:?}", cx.packet);
            Ok(Some(ReplyPacket::success::<C>(cx.packet, &reply)))
        });
    }

    /// Adds a handler that, unless it refuses, has arranged for the reply itself.
    pub fn add_deferred<C: Command>(&mut self, handler: fn(&mut Context, C) -> Result<()>) {
        self.insert(move |cx, command| handler(cx, command).map(|()| None));
    }

    fn insert<C: Command>(
        &mut self,
        handler: impl Fn(&mut Context, C) -> Result<Option<ReplyPacket>> + Send + Sync + 'static,
    ) {
        let decoding = move |cx: &mut Context, body: &[u8]| {
            let command: C = from_bytes(body)?;
            tracing::trace!(target: "jdwp", "#{} {}.{command:?}", cx.packet, C::INFO.set_name);
            handler(cx, command)
        };
        self.0.insert(C::INFO.id, Box::new(decoding));
    }
}
