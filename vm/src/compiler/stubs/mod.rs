//! Intrinsic stubs: methods of the JDK that compiled code runs as Rust functions, with no frame and no
//! safepoint. `frontend::intrinsics::table` lists them.
//!
//! A stub takes the thread and then the method's arguments. Where the method would throw, block or
//! collect, the stub declines before it has changed anything, and the method itself is called.

pub mod arrays;
pub mod clock;
pub mod numbers;
pub mod reflection;
mod signature;
pub mod text;

pub use signature::{Answer, DECLINED, JavaParameter, JavaResult, JavaSignature};
use signature::{Low, Nullable, Reference};

use crate::heap::{Primitive, SharedSlice};

/// `count` elements from `from` on, unless the array is null or they are out of bounds.
fn part<'t, T: Primitive>(
    array: Nullable<'t>,
    from: i32,
    count: i32,
) -> Option<SharedSlice<'t, T>> {
    let from = usize::try_from(from).ok()?;
    array?.elements().part(from..from + usize::try_from(count).ok()?)
}
