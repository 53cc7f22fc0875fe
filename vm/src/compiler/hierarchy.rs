//! Calls that are bound to a method because no linked class overrides it.
//!
//! A class has no instances until it is linked, and linking first gives up the code that it proves wrong.

use std::sync::atomic::Ordering::SeqCst;

use super::discard;
use crate::classes::{Class, Method, dispatch};
use crate::threads::{self, Thread};

const OVERRIDDEN: u8 = 1;
const RELIED_ON: u8 = 2;

/// Whether code may take it that nothing overrides `method`. It must then depend on the method's body.
pub(super) fn assume_final(method: &Method) -> bool {
    let rely = |state| (state & OVERRIDDEN == 0).then_some(state | RELIED_ON);
    !method.class().is_interface() && method.overriding.fetch_update(SeqCst, SeqCst, rely).is_ok()
}

/// Makes all compiled code right for instances of `class`.
pub fn admit(thread: &mut Thread, class: &'static Class) {
    let relied_on: Vec<_> = dispatch::overridden(class)
        .map(|(inherited, _)| inherited)
        .filter(|method| method.overriding.fetch_or(OVERRIDDEN, SeqCst) & RELIED_ON != 0)
        .collect();
    if relied_on.is_empty() {
        return;
    }
    threads::stop_the_world_when_resumed(thread, |world| {
        discard(&world.threads(), relied_on.iter().map(|method| method.body()));
        // Until now, another class that overrides one of these had to stop the world too.
        relied_on.iter().for_each(|method| method.overriding.store(OVERRIDDEN, SeqCst));
    });
}
