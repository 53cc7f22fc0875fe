//! Which frames tools and dumps are shown.
//!
//! A virtual thread leaves its carrier, and a carrier runs it, inside a native method for which HotSpot
//! has no frame. While such a method is on top it is left out, and so are its callers that the JDK marks
//! as no business of tools. Both the counter and the walk are given without them.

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

/// The Java and native frames that are visible_frames, innermost first.
pub fn frames<'h>(thread: Stopped<'h>) -> impl Iterator<Item = (FrameRef, Location)> + 'h {
    calls(thread).skip(left_out(thread))
}
