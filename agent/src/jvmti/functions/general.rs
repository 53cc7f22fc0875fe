//! Memory, versions, capabilities and the environment itself.

use std::sync::atomic::Ordering::SeqCst;

use fathom_vm::tool::native;

use crate::jvmti::c::{Array, In, Out, Word};
use crate::jvmti::capabilities::{Bits, from_bits, potential, to_bits};
use crate::jvmti::context::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require, unsigned};

const INTERFACE: i32 = 0x3000_0000;

/// The specification that applies is that of the running JDK.
pub fn release() -> i32 {
    native::jdk().feature() as i32
}

/// JVMTI was 1.0 to 1.2, and has had the JDK's number since 9.
pub fn is_supported(version: i32) -> bool {
    let major = version >> 16 & 0xFFF;
    let minor = version >> 8 & 0xFF;
    version >> 28 == INTERFACE >> 28
        && (major == 1 && minor <= 2 || (9..=release()).contains(&major) && minor == 0)
}

pub fn version(_: &Environment, out: Out<i32>) -> Result {
    out.set(INTERFACE | release() << 16)
}

pub fn allocate(_: &Environment, size: i64, out: Out<Out<u8>>) -> Result {
    out.check()?;
    out.set(Array::new(unsigned(size)?)?.start())
}

pub fn deallocate(_: &Environment, memory: Out<u8>) -> Result {
    memory.free();
    Ok(())
}

pub fn phase(env: &Environment, out: Out<i32>) -> Result {
    out.set(env.phase() as i32)
}

pub fn error_name(_: &Environment, code: u32, out: Out<Out<u8>>) -> Result {
    out.set_text(&format!("JVMTI_ERROR_{}", Error(code).name().ok_or(Error::ILLEGAL_ARGUMENT)?))
}

pub fn location_format(_: &Environment, out: Out<i32>) -> Result {
    const BYTECODE_INDEX: i32 = 1;
    out.set(BYTECODE_INDEX)
}

pub fn capabilities(env: &Environment, out: Out<Bits>) -> Result {
    out.set(to_bits(env.capabilities.load(SeqCst)))
}

pub fn potential_capabilities(_: &Environment, out: Out<Bits>) -> Result {
    out.set(to_bits(potential()))
}

pub fn add_capabilities(env: &Environment, wanted: In<Bits>) -> Result {
    let wanted = from_bits(wanted.read()?);
    require(wanted & !potential() == 0, Error::NOT_AVAILABLE)?;
    env.capabilities.fetch_or(wanted, SeqCst);
    Ok(())
}

pub fn relinquish_capabilities(env: &Environment, unwanted: In<Bits>) -> Result {
    env.capabilities.fetch_and(!from_bits(unwanted.read()?), SeqCst);
    Ok(())
}

pub fn storage(env: &Environment, out: Out<Word>) -> Result {
    out.set(env.storage.load(SeqCst))
}

pub fn set_storage(env: &Environment, data: Word) -> Result {
    env.storage.store(data, SeqCst);
    Ok(())
}

/// Fathom has no extension functions and no extension events.
pub fn extensions(_: &Environment, count: Out<i32>, out: Out<Word>) -> Result {
    count.set(0)?;
    out.set(0)
}

pub fn set_extension_callback(_: &Environment, _index: i32, _callback: Word) -> Result {
    Err(Error::ILLEGAL_ARGUMENT)
}

pub fn dispose(cx: &mut Context) -> Result {
    cx.env.dispose();
    cx.env.subscribe(cx.thread);
    cx.env.tool().clear(cx.thread);
    *cx.env.tags.lock() = Default::default();
    Ok(())
}
