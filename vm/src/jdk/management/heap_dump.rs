//! `HotSpotDiagnosticMXBean.dumpHeap`.

use std::path::Path;

use crate::jdk::upcalls;
use crate::jni::{Ref, entry_points};
use crate::model::known::known_classes;
use crate::replay::{self, Event};
use crate::runtime::{exceptions, strings};
use crate::threads::Result;

known_classes! {
    IO_EXCEPTION = "java/io/IOException" {}
}

entry_points! {
    fn dump(thread: &mut Thread, path: Ref, is_live_only: u8) -> Result<i32> {
        let path = strings::to_rust(path.object(thread)?.get(thread));
        let outcome = match replay::is_replay() {
            true => Ok(()),
            false => (upcalls::get().dump_heap)(thread, Path::new(&path), is_live_only == 0),
        };
        let Err(reason) = replay::input(thread, Event::Statistics, || outcome) else { return Ok(0) };
        let class = IO_EXCEPTION.loaded(thread)?;
        let reason = strings::new(thread, &reason)?;
        let exception = exceptions::construct(thread, class, "(Ljava/lang/String;)V", &[reason.into()])?;
        Err(thread.throw_object(exception))
    }
}
