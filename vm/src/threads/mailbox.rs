//! Where a tool leaves a job for a stopped thread. `instrument::stop` has the protocol.

use parking_lot::Mutex;

use super::Thread;

/// Where a thread is stopped.
#[derive(Clone, Copy)]
pub struct Place {
    pub has_event: bool,
    pub level: usize,
}

pub type Job = Box<dyn FnOnce(&mut Thread) + Send>;

#[derive(Default)]
pub struct Mailbox(pub Mutex<Contents>);

#[derive(Default)]
pub struct Contents {
    /// Where the thread is, while it takes jobs.
    pub open_at: Option<Place>,
    pub job: Option<Job>,
}
