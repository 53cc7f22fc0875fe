//! The roots of the heap, each with what holds it. What only a debugger holds is left out.

use crate::heap::Obj;
use crate::model::{self, Class, Loader, Root, Strength};
use crate::stack::Location;
use crate::threads::{Slots, Stopped, World};

#[derive(Clone, Copy)]
pub enum Holder<'w> {
    /// A JNI global reference, or one of the VM's own.
    Global,
    /// The object is the mirror of a class that is never unloaded.
    BootClass,
    /// The object is this thread's `java.lang.Thread`.
    Thread(Stopped<'w>),
    /// The thread holds the object's monitor.
    Monitor(Stopped<'w>),
    /// A local variable or an operand of the frame at `depth` from the top.
    Local { thread: Stopped<'w>, depth: usize, location: Location, slot: usize },
    /// A JNI local reference, a native method's argument, or one of the VM's handles.
    NativeLocal { thread: Stopped<'w>, top: Option<Location> },
    /// The object is the mirror of a class whose method this thread is running.
    Running { thread: Stopped<'w>, depth: usize, location: Location },
    /// A thread that has no `java.lang.Thread`.
    Other(Stopped<'w>),
}

impl<'w> Holder<'w> {
    pub fn thread(self) -> Option<Stopped<'w>> {
        match self {
            Self::Global | Self::BootClass => None,
            Self::Thread(thread)
            | Self::Monitor(thread)
            | Self::Local { thread, .. }
            | Self::NativeLocal { thread, .. }
            | Self::Running { thread, .. }
            | Self::Other(thread) => Some(thread),
        }
    }
}

pub fn each_root<'w>(world: &'w World, mut visit: impl FnMut(Holder<'w>, Obj<'w>)) {
    let current = world.current();
    let globals = Root::all().filter(|root| root.strength() == Strength::Strong);
    globals.filter_map(|root| root.get(current)).for_each(|object| visit(Holder::Global, object));
    let is_permanent =
        |class: &&Class| class.loader().is_boot() && !class.element_type().is_hidden();
    let strong_hidden = Loader::boot().strong_hidden.lock().clone();
    let classes = model::all_classes().into_iter().filter(is_permanent).chain(strong_hidden);
    let mirrors = classes.filter_map(|class| class.mirror_root().get(current));
    mirrors.for_each(|mirror| visit(Holder::BootClass, mirror));
    for thread in world.threads() {
        thread_roots(world, thread, &mut visit);
    }
}

fn thread_roots<'w>(
    world: &'w World,
    thread: Stopped<'w>,
    visit: &mut impl FnMut(Holder<'w>, Obj<'w>),
) {
    let Some(object) = thread.object() else {
        return thread.each_slot_object(Slots::All, |_, held| visit(Holder::Other(thread), held));
    };
    visit(Holder::Thread(thread), object);
    for record in thread.context().locks.borrow().iter() {
        visit(Holder::Monitor(thread), record.object(world.current()));
    }
    let calls: Vec<_> =
        thread.frames().filter_map(|frame| Some((frame.base(), frame.location()?))).collect();
    let top = calls.first().map(|&(_, location)| location);
    thread.each_slot_object(Slots::Handles, |_, held| {
        visit(Holder::NativeLocal { thread, top }, held);
    });
    let mut depth = 0;
    thread.each_slot_object(Slots::Frames, |address, held| {
        while address < calls[depth].0 {
            depth += 1;
        }
        let (base, location) = calls[depth];
        let slot = (address - base) / size_of::<u64>();
        let holder = match location.bci {
            Some(_) => Holder::Local { thread, depth, location, slot },
            None => Holder::NativeLocal { thread, top: Some(location) },
        };
        visit(holder, held);
    });
    for (depth, (_, location)) in calls.into_iter().enumerate() {
        let class = location.method().class();
        if !class.loader().is_built_in() || class.is_hidden() {
            visit(Holder::Running { thread, depth, location }, class.mirror(world.current()));
        }
    }
}
