//! Packets, and their framing on a byte stream.
//!
//! A header is validated as soon as it arrives, and memory is taken only as the body arrives.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use tokio_util::codec::{Decoder, Encoder};

use crate::commands::Request;
use crate::{Command, CommandId, DecodeError, ErrorCode, to_bytes};

/// The largest packet that is accepted from a debugger, header included.
pub const MAX_PACKET_BYTES: usize = 64 << 20;

const HEADER_BYTES: usize = 11;
/// The length field is a Java `int`.
const MAX_ENCODABLE_BYTES: usize = i32::MAX as usize;
const COMMAND_FLAGS: u8 = 0;
const REPLY_FLAGS: u8 = 0x80;

/// A whole packet, with its body not yet decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Packet {
    /// A debugger's command, or a VM's events.
    Command(CommandPacket),
    /// The answer to a command.
    Reply(ReplyPacket),
}

/// A packet that asks or tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandPacket {
    /// Unique among the sender's commands that are still unanswered.
    pub id: u32,
    /// Which command it is.
    pub command: CommandId,
    /// What follows the header.
    pub body: Bytes,
}

impl CommandPacket {
    /// Encodes a command.
    pub fn new<C: Command>(id: u32, command: &C) -> Self {
        Self { id, command: C::INFO.id, body: to_bytes(command) }
    }

    /// Decodes the body as the command that the header names.
    pub fn request(&self) -> Result<Request, DecodeError> {
        Request::decode(self.command, &self.body)
    }
}

/// A packet that answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplyPacket {
    /// The id of the command that this answers.
    pub id: u32,
    /// [`ErrorCode::NONE`] on success.
    pub error: ErrorCode,
    /// What follows the header.
    pub body: Bytes,
}

impl ReplyPacket {
    /// Whether an encoded packet is the reply to the command with this id.
    pub fn answers(packet: &[u8], id: u32) -> bool {
        packet.get(4..8) == Some(&id.to_be_bytes())
            && packet.get(8).is_some_and(|flags| flags & REPLY_FLAGS != 0)
    }

    /// Encodes the reply to a command of type `C`.
    pub fn success<C: Command>(id: u32, reply: &C::Reply) -> Self {
        Self { id, error: ErrorCode::NONE, body: to_bytes(reply) }
    }

    /// A reply with an error code and no body.
    pub fn failure(id: u32, error: ErrorCode) -> Self {
        Self { id, error, body: Bytes::new() }
    }
}

impl From<CommandPacket> for Packet {
    fn from(packet: CommandPacket) -> Self {
        Self::Command(packet)
    }
}

impl From<ReplyPacket> for Packet {
    fn from(packet: ReplyPacket) -> Self {
        Self::Reply(packet)
    }
}

/// A stream that cannot be split into packets. The connection is of no use afterwards.
#[derive(Debug, thiserror::Error)]
pub enum FramingError {
    /// The length does not cover the header.
    #[error("a packet of {length} bytes is shorter than its own header")]
    TooShort {
        /// What the header claims.
        length: usize,
    },
    /// The length is over the codec's limit.
    #[error("a packet of {length} bytes is over the limit of {limit}")]
    TooLong {
        /// What the header claims.
        length: usize,
        /// The most that is accepted.
        limit: usize,
    },
    /// The flags mark neither a command nor a reply.
    #[error("a packet has the unknown flags {0:#04x}")]
    UnknownFlags(u8),
    /// The stream ended inside a packet.
    #[error("the connection ended in the middle of a packet")]
    Truncated,
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Splits a stream into [`Packet`]s. The default accepts up to [`MAX_PACKET_BYTES`].
#[derive(Clone, Copy, Debug)]
pub struct PacketCodec {
    limit: usize,
}

impl PacketCodec {
    /// For a debugger, whose replies are as large as the arrays and strings that it asks for.
    pub fn without_limit() -> Self {
        Self { limit: MAX_ENCODABLE_BYTES }
    }
}

impl Default for PacketCodec {
    fn default() -> Self {
        Self { limit: MAX_PACKET_BYTES }
    }
}

impl Decoder for PacketCodec {
    type Item = Packet;
    type Error = FramingError;

    fn decode(&mut self, input: &mut BytesMut) -> Result<Option<Packet>, FramingError> {
        let mut header = &input[..];
        let Ok(length) = header.try_get_u32().map(|length| length as usize) else {
            return Ok(None);
        };
        if length < HEADER_BYTES {
            return Err(FramingError::TooShort { length });
        }
        if length > self.limit {
            return Err(FramingError::TooLong { length, limit: self.limit });
        }
        if input.len() < HEADER_BYTES {
            return Ok(None);
        }
        let id = header.get_u32();
        let flags = header.get_u8();
        let code = header.get_u16();
        if flags != COMMAND_FLAGS && flags != REPLY_FLAGS {
            return Err(FramingError::UnknownFlags(flags));
        }
        if input.len() < length {
            return Ok(None);
        }
        let body = input.split_to(length).freeze().slice(HEADER_BYTES..);
        Ok(Some(if flags == REPLY_FLAGS {
            ReplyPacket { id, error: ErrorCode(code), body }.into()
        } else {
            let [set, number] = code.to_be_bytes();
            CommandPacket { id, command: CommandId { set, number }, body }.into()
        }))
    }

    fn decode_eof(&mut self, input: &mut BytesMut) -> Result<Option<Packet>, FramingError> {
        match self.decode(input)? {
            None if !input.is_empty() => Err(FramingError::Truncated),
            packet => Ok(packet),
        }
    }
}

impl Encoder<Packet> for PacketCodec {
    type Error = FramingError;

    fn encode(&mut self, packet: Packet, out: &mut BytesMut) -> Result<(), FramingError> {
        let (id, flags, code, body) = match packet {
            Packet::Command(CommandPacket { id, command, body }) => {
                (id, COMMAND_FLAGS, u16::from_be_bytes([command.set, command.number]), body)
            }
            Packet::Reply(ReplyPacket { id, error, body }) => (id, REPLY_FLAGS, error.0, body),
        };
        let length = HEADER_BYTES + body.len();
        if length > MAX_ENCODABLE_BYTES {
            return Err(FramingError::TooLong { length, limit: MAX_ENCODABLE_BYTES });
        }
        out.reserve(length);
        out.put_u32(length as u32);
        out.put_u32(id);
        out.put_u8(flags);
        out.put_u16(code);
        out.put_slice(&body);
        Ok(())
    }
}
