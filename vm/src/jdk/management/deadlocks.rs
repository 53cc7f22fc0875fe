//! The deadlocked threads, as `ThreadMXBean` asks for them.

use crate::heap::Handle;
use crate::jni::entry_points;
use crate::model::known;
use crate::runtime::arrays;
use crate::threads;
use crate::threads::{Blocker, Operation, Result, Thread, deadlocks};

/// The platform threads that are in a cycle of waits for these reasons, or null if there are none.
fn in_cycles(thread: &mut Thread, reasons: &[Blocker]) -> Result<Option<Handle>> {
    let members: Vec<_> = threads::stop_the_world(thread, Operation::ThreadDump, |world| {
        let current = world.current();
        let mut platform = world.threads();
        platform.retain(|each| !each.is_virtual());
        let members = deadlocks::cycles(current, &platform, reasons).concat();
        members.iter().filter_map(|each| current.handle_of(each.object())).collect()
    });
    let array =
        |members| arrays::collect(thread, &known::THREAD, members, |_, member: Handle| Ok(member));
    Some(members).filter(|members| !members.is_empty()).map(array).transpose()
}

entry_points! {
    fn on_monitors(thread: &mut Thread) -> Result<Option<Handle>> {
        in_cycles(thread, &[Blocker::MonitorEnter])
    }

    fn find(thread: &mut Thread, only_monitors: u8) -> Result<Option<Handle>> {
        match only_monitors {
            0 => in_cycles(thread, &[Blocker::MonitorEnter, Blocker::Park]),
            _ => in_cycles(thread, &[Blocker::MonitorEnter]),
        }
    }
}
