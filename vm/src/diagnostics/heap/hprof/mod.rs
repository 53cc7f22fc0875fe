//! Heap dumps in HPROF 1.0.2, the format that HotSpot writes. An object's id is its address.
//!
//! A dump is streamed: besides the mark bitmap it takes one buffer, and a little for each class. The names, classes and
//! stack traces come first, since readers resolve them as they go.

mod classes;
mod objects;
mod records;
mod threads;

use std::io::{self, Write};

use self::classes::Classes;
use self::records::Records;
use crate::heap::{self, Reach};
use crate::threads::Thread;

/// A referent that is not within `reach` is written as null.
pub fn write(thread: &mut Thread, reach: Reach, output: &mut dyn Write) -> io::Result<()> {
    heap::with_live_objects(thread, reach, |live| {
        let mut records = Records::begin(output);
        let classes = Classes::announce(&mut records, live);
        let serials = threads::write_traces(&mut records, live.world, &classes);
        classes.write(&mut records, live);
        threads::write_roots(&mut records, live.world, &serials);
        live.each(|object| objects::write(&mut records, live, &classes, object));
        records.finish()
    })
}
