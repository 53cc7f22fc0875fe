//! Lets a debugger look at a thread whose C code has crashed, before the process ends.
//!
//! That takes locks and memory which the crash may have damaged, so the report is written out first.

use std::fmt::Display;

use crate::instrument::raise::{self, Topic};
use crate::platform::crash;
use crate::runtime::exceptions;
use crate::threads::{Env, Exception};

/// The calling thread was in C when it crashed.
pub fn offer(headline: &dyn Display) {
    let Some(env) = Env::current().filter(|_| Topic::NativeCrash.is_watched()) else { return };
    crash::publish();
    let message = headline.to_string();
    let mut thread = crash::without_time_limit(|| env.into_vm());
    if let Ok(error) =
        exceptions::without_constructor(&mut thread, Exception::Internal, Some(&message))
    {
        crash::without_time_limit(|| raise::native_crashed(&mut thread, error));
    }
}
