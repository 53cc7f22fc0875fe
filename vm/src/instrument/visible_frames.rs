//! Which frames tools and thread dumps show.
//!
//! A virtual thread mounts and unmounts inside native methods for which HotSpot has no frames. While
//! such a method is on top it is left out of both the counter and the walk, and so are its callers
//! that have the JDK's `@JvmtiHideEvents`.

use crate::model::Method;
use crate::stack::{FrameRef, Location};
use crate::threads::Stopped;

/// Whether the method switches between a carrier and a virtual thread, or announces that.
pub fn is_transition(method: &'static Method) -> bool {
    let is_switch = || {
        matches!(method.name(), "doYield" | "enterSpecial")
            && method.class().is_boot_class("jdk/internal/vm/Continuation")
    };
    let is_notice = || {
        method.name().starts_with("notifyJvmti")
            && method.class().is_boot_class("java/lang/VirtualThread")
    };
    method.is_native() && (is_switch() || is_notice())
}

fn calls<'h>(thread: Stopped<'h>) -> impl Iterator<Item = (FrameRef, Location)> + 'h {
    thread.frames().filter_map(|frame| Some((frame, frame.location()?)))
}

/// How many of the innermost Java and native frames are left out.
pub fn left_out(thread: Stopped) -> usize {
    let mut methods = calls(thread).map(|(_, location)| location.method());
    if !methods.next().is_some_and(is_transition) {
        return 0;
    }
    let is_marked = |method: &&'static Method| {
        method.has_jdk_annotation("Ljdk/internal/vm/annotation/JvmtiHideEvents;")
    };
    1 + methods.take_while(is_marked).count()
}

/// The Java and native frames that are shown, innermost first.
pub fn frames<'h>(thread: Stopped<'h>) -> impl Iterator<Item = (FrameRef, Location)> + 'h {
    calls(thread).skip(left_out(thread))
}
