//! Reads class files, checks their format, and decodes and verifies their bytecode. It knows no VM.
//! [`arithmetic`] has Java's operators on numbers.
//!
//! A parsed class borrows from the file's bytes. No input makes any function here panic.

#![warn(missing_docs)]

mod access;
pub mod arithmetic;
pub mod bytecode;
mod class;
mod code;
pub mod descriptor;
mod error;
mod kind;
pub mod mutf8;
mod parse;
mod pool;
mod reader;
mod source_map;
pub mod subroutines;
pub mod verify;

pub use access::Access;
pub use bytecode::{BinaryOp, BytecodeError, Condition, Instruction, InvokeKind, SwitchTable};
pub use class::{
    BootstrapMethod, Checks, ClassFile, EnclosingMethod, FieldInfo, InnerClass, MethodInfo,
    MethodParameter, RecordComponent,
};
pub use code::{Code, Handler, LineNumber, LocalVariable};
pub use error::FormatError;
pub use kind::Kind;
pub use pool::{Constant, ConstantPool, MemberRef, Utf8};
pub use source_map::{SourceFile, SourceLine, SourceMap};
