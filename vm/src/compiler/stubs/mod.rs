//! Intrinsic stubs: methods of the JDK that compiled code runs as Rust functions, with no frame and no
//! safepoint. `frontend::intrinsics::table` lists them.
//!
//! A stub takes the thread and then the method's arguments. Where the method would throw, block or
//! collect, the stub declines before it has changed anything, and the method itself is called.

pub mod arrays;
pub mod base64;
pub mod checksums;
pub mod ciphers;
pub mod clock;
pub mod digests;
pub mod numbers;
pub mod reflection;
mod signature;
pub mod text;
pub mod threads;

pub use signature::{Answer, DECLINED, JavaParameter, JavaResult, JavaSignature};
use signature::{Low, Nullable, Reference};

use crate::heap::{Primitive, SharedSlice};

/// A stub delays every safepoint, so one that works slowly leaves longer input to the method.
const LONGEST_INPUT: i32 = 1 << 20;

/// `count` elements from `from` on, unless the array is null or they are out of bounds.
fn part<'t, T: Primitive>(
    array: Nullable<'t>,
    from: i32,
    count: i32,
) -> Option<SharedSlice<'t, T>> {
    let from = usize::try_from(from).ok()?;
    array?.elements().part(from..from + usize::try_from(count).ok()?)
}

/// Like [`part`], but also `None` for more than [`LONGEST_INPUT`].
fn short_part<'t>(array: Nullable<'t>, from: i32, count: i32) -> Option<SharedSlice<'t, u8>> {
    part(array, from, count).filter(|_| count <= LONGEST_INPUT)
}

/// A copy of the first `N` elements.
fn first<T: Primitive, const N: usize>(elements: SharedSlice<T>) -> Option<[T; N]> {
    let mut copy = [T::default(); N];
    elements.part(0..N)?.read(0, &mut copy);
    Some(copy)
}
