//! Finding the handler of an exception at compile time, so that the throw can become a jump.

use crate::code::NodeId;
use crate::model::Class;
use crate::stack::{Position, Site};

pub struct Handler {
    /// The frame that catches.
    pub site: &'static Site,
    pub node: NodeId,
    pub frames_unwound: u32,
}

/// The handler for an exception of exactly this class, in the frame at `site` or one that it is inlined
/// into. The search is left to the interpreter if it meets an unresolved catch type, would unwind a
/// frame that may hold a monitor, or ends in a backward jump.
pub fn find(mut site: &'static Site, class: &'static Class) -> Option<Handler> {
    let mut frames_unwound = 0;
    loop {
        let (Position::Within(from) | Position::Exactly(from)) = site.position else { return None };
        for (node, catch_type) in site.body.flow()?.handlers(from) {
            let catches = match catch_type {
                Some(index) => class.is_subtype_of(site.body.pool().resolved_class(index)?),
                None => true,
            };
            if catches {
                return (node > from).then_some(Handler { site, node, frames_unwound });
            }
        }
        site = site.caller.filter(|_| !site.may_hold_locks)?;
        frames_unwound += 1;
    }
}
