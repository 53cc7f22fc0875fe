//! Typed JDWP 17 packets and their codec, for both ends of a connection.
//!
//! This crate knows no VM. Every id is eight bytes wide. Decoding never panics, and takes memory
//! only for bytes that have arrived, whatever a length field claims.
//!
//! ```
//! use fathom_protocol::commands::{Request, thread_reference};
//! use fathom_protocol::{CommandPacket, ReplyPacket, ThreadId};
//!
//! // The debugger asks.
//! let packet = CommandPacket::new(1, &thread_reference::FrameCount { thread: ThreadId(7) });
//!
//! // The VM answers.
//! let reply = match packet.request() {
//!     Ok(Request::ThreadReference(thread_reference::Request::FrameCount(_))) => {
//!         ReplyPacket::success::<thread_reference::FrameCount>(packet.id, &3)
//!     }
//!     Ok(_) => ReplyPacket::failure(packet.id, fathom_protocol::ErrorCode::NOT_IMPLEMENTED),
//!     Err(error) => ReplyPacket::failure(packet.id, error.into()),
//! };
//! assert_eq!(fathom_protocol::from_bytes::<i32>(&reply.body), Ok(3));
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
mod field_docs;
#[macro_use]
mod macros;

mod command_id;
pub mod commands;
mod condition;
mod constants;
mod error_code;
mod event;
pub mod handshake;
mod heap;
mod ids;
mod modifier;
mod packet;
mod records;
mod travel;
mod value;
mod wire;

pub use command_id::CommandId;
pub use commands::{Command, CommandInfo};
pub use condition::{Operator, Term};
pub use constants::*;
pub use error_code::ErrorCode;
pub use event::Event;
pub use heap::{ClassShare, PathStep, References, Referrer, RootPath, Subject};
pub use ids::*;
pub use modifier::Modifier;
pub use packet::{CommandPacket, FramingError, MAX_PACKET_BYTES, Packet, PacketCodec, ReplyPacket};
pub use records::*;
pub use travel::{Arrival, Goal, Moment, Progress, Reached, Storage, Write, Writes};
pub use value::{ArrayRegion, TaggedObject, UntaggedElements, UntaggedFields, Value};
pub use wire::{DecodeError, Reader, Wire, from_bytes, to_bytes};
