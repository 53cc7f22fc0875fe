//! Reporting events. The thread that raises one suspends what the policy asks for and sends the event
//! set itself.

mod report;
mod translate;

pub use report::{
    Reporter, report_exception, report_start, report_unloads, watch_for_deferred, watch_own,
};
pub use translate::translate;
