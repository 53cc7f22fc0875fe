//! Stubs for reading the time.

use super::Answer;
use crate::compiled::transitions::Caller;
use crate::platform::clock;

pub extern "C" fn nano_time(_: Caller) -> Answer<i64> {
    Answer::new(clock::monotonic_nanos())
}

pub extern "C" fn current_time_millis(_: Caller) -> Answer<i64> {
    Answer::new(clock::epoch_millis())
}
