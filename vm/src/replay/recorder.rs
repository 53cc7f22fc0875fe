//! Writing the log. The thread that holds the baton appends to a buffer, which another thread stores several
//! times a second, so that little is lost if the process is killed.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::Serialize;

use super::baton::Baton;
use super::event::{BlockHeader, Event, Header, Printed, Switch, ThreadNumber, encode};
use super::storage::{Ending, LogSink};
use super::{Mode, hunt, is_logged, set_vm_mode, vm_mode};
use crate::platform::{clock, stdio, sys};
use crate::threads::{Thread, lifecycle};

const FLUSH_INTERVAL: Duration = Duration::from_millis(200);
/// A buffer of this size is stored at once. At a few times that, the program waits for the disk.
const BLOCK: usize = 1 << 20;
const MOST_BUFFERED: usize = 4 * BLOCK;

pub(super) static BATON: Baton = Baton::new();

struct Buffer {
    records: Vec<u8>,
    memory: Vec<u8>,
    printed: Vec<Printed>,
    /// The size of those.
    printed_bytes: usize,
    /// How many records have ever been appended.
    count: u64,
    /// The thread of the last record.
    thread: ThreadNumber,
    /// When that thread's time slice began, and when a record last had the time.
    slice_start: Duration,
    stamped: Duration,
    /// The time of the last record, as a replay will count it.
    time: u64,
    /// Nothing is appended once this is set.
    ending: Option<Ending>,
}

static BUFFER: Mutex<Buffer> = Mutex::new(Buffer {
    records: Vec::new(),
    memory: Vec::new(),
    printed: Vec::new(),
    printed_bytes: 0,
    count: 0,
    thread: ThreadNumber(0),
    slice_start: Duration::ZERO,
    stamped: Duration::ZERO,
    time: 0,
    ending: None,
});
static FILLED: Condvar = Condvar::new();
static STORED: Condvar = Condvar::new();
static IS_CLOSED: AtomicBool = AtomicBool::new(false);
/// The exit status of a VM that is writing its fatal report, or zero.
static CRASH_STATUS: AtomicI32 = AtomicI32::new(0);
/// The ticks that the last holder of the baton had counted since its last record, when it let go.
static UNLOGGED_TICKS: AtomicU64 = AtomicU64::new(0);

impl Buffer {
    fn len(&self) -> usize {
        self.records.len() + self.memory.len() + self.printed_bytes
    }

    fn append(&mut self, event: Event, ticks: u64, payload: &(impl Serialize + ?Sized)) {
        let ticks = ticks + UNLOGGED_TICKS.swap(0, Ordering::Relaxed);
        self.time += ticks + 1;
        self.count += 1;
        encode(&mut self.records, &(Header { event, ticks }, payload));
    }

    /// The microseconds since the last call.
    fn stamp(&mut self) -> u64 {
        let micros = (clock::monotonic() - self.stamped).as_micros() as u64;
        self.stamped += Duration::from_micros(micros);
        micros
    }

    fn switch(&mut self, to: ThreadNumber, attaches: bool) {
        let micros = self.stamp();
        self.append(Event::Switch, 0, &Switch { to, attaches, micros });
        self.thread = to;
        self.slice_start = self.stamped;
    }

    fn end(&mut self, ending: Ending) {
        if self.ending.is_none() {
            self.append(Event::End, 0, &());
            self.ending = Some(ending);
        }
    }

    fn take_block(&mut self) -> Vec<u8> {
        let mut block = Vec::with_capacity(self.len() + size_of::<BlockHeader>());
        let end = self.ending.is_some().then_some(self.time);
        let printed = std::mem::take(&mut self.printed);
        self.printed_bytes = 0;
        encode(&mut block, &BlockHeader { end, length: self.records.len(), printed });
        block.append(&mut self.records);
        block.append(&mut self.memory);
        block
    }
}

pub(super) fn start(sink: Box<dyn LogSink>) -> io::Result<()> {
    BUFFER.lock().stamped = clock::monotonic();
    set_vm_mode(Mode::Recording);
    if let Err(error) = stdio::watch(write_printed) {
        crate::error_line!("fathom: warning: what C code prints is not recorded: {error}");
    }
    // C code may call `exit` by itself.
    sys::on_exit(|status| finish(Ending::Exited(status)));
    std::thread::Builder::new().name("recorder".into()).spawn(|| store(sink)).map(drop)
}

fn store(mut sink: Box<dyn LogSink>) {
    let ending = loop {
        let mut buffer = BUFFER.lock();
        if buffer.ending.is_none() && buffer.len() < BLOCK {
            FILLED.wait_for(&mut buffer, FLUSH_INTERVAL);
        }
        if let status @ 1.. = CRASH_STATUS.load(Ordering::SeqCst) {
            buffer.end(Ending::Crashed(status));
        }
        let ending = buffer.ending.clone();
        let block = (buffer.len() > 0).then(|| buffer.take_block());
        drop(buffer);
        STORED.notify_all();
        match block.map_or(Ok(()), |block| sink.write(&block)) {
            Err(reason) => break Ending::Stopped(reason),
            Ok(()) if let Some(ending) = ending => break ending,
            Ok(()) => {}
        }
    };
    sink.finish(&ending);
    if let Ending::Stopped(reason) = &ending {
        crate::error_line!(
            "fathom: warning: the recording stops here, and the program runs on: {reason}"
        );
    }
    set_vm_mode(Mode::Live);
    BATON.abolish();
    hunt::abolish();
    let mut buffer = BUFFER.lock();
    buffer.ending = Some(ending);
    IS_CLOSED.store(true, Ordering::SeqCst);
    STORED.notify_all();
}

/// The buffer, once it has room. `None` if the log has ended.
fn open_buffer() -> Option<MutexGuard<'static, Buffer>> {
    let mut buffer = BUFFER.lock();
    while buffer.ending.is_none() && buffer.len() >= BLOCK {
        FILLED.notify_one();
        if buffer.len() < MOST_BUFFERED {
            break;
        }
        STORED.wait(&mut buffer);
    }
    buffer.ending.is_none().then_some(buffer)
}

/// Appends a record. The thread holds the baton.
pub fn write(thread: &Thread, event: Event, payload: &(impl Serialize + ?Sized)) {
    let ticks = &thread.context().ticks;
    let Some(mut buffer) = open_buffer() else { return };
    if buffer.thread != ticks.number.get() {
        buffer.switch(ticks.number.get(), false);
    }
    buffer.append(event, ticks.take_unaccounted(), payload);
}

/// Notes that the thread, which holds the baton, is one that C has made.
pub(super) fn write_attach(thread: &Thread) {
    if let Some(mut buffer) = open_buffer() {
        buffer.switch(thread.context().ticks.number.get(), true);
    }
}

pub(super) fn write_tick(thread: &Thread) {
    let micros = BUFFER.lock().stamp();
    write(thread, Event::Tick, &micros);
}

pub(super) fn write_memory(change: &impl Serialize) {
    if let Some(mut buffer) = open_buffer() {
        encode(&mut buffer.memory, change);
    }
}

fn write_printed(descriptor: i32, bytes: &[u8]) {
    if let Some(mut buffer) = open_buffer() {
        let printed = Printed { after: buffer.count, descriptor, bytes: bytes.to_vec().into() };
        buffer.printed.push(printed);
        buffer.printed_bytes += bytes.len() + size_of::<Printed>();
    }
}

/// How long the thread has had the baton, and how long ago a record last had the time.
pub(super) fn ages() -> [Duration; 2] {
    let buffer = BUFFER.lock();
    let now = clock::monotonic();
    [now - buffer.slice_start, now - buffer.stamped]
}

/// Has the next record count the thread's ticks, whichever thread writes it.
#[inline]
pub(super) fn count_ticks(thread: &Thread) {
    UNLOGGED_TICKS.fetch_add(thread.context().ticks.take_unaccounted(), Ordering::Relaxed);
}

/// Ends the log, and waits until it has been stored. Only the first call counts.
pub(super) fn finish(ending: Ending) {
    if matches!(ending, Ending::Exited(_)) {
        stdio::flush();
    }
    let mut buffer = BUFFER.lock();
    buffer.end(ending);
    FILLED.notify_one();
    STORED.wait_while(&mut buffer, |_| !IS_CLOSED.load(Ordering::SeqCst));
}

/// Has the log stored before a crash ends the process. It is fit for a signal handler, and gives up in time.
pub fn flush_after_crash(status: i32) {
    const POLL_INTERVAL: Duration = Duration::from_millis(10);
    const POLLS: u32 = 200;
    if vm_mode() == Mode::Recording {
        // So that a replay gets as far as the crash.
        lifecycle::with_current(|thread| {
            if is_logged(thread) {
                count_ticks(thread);
            }
        });
        CRASH_STATUS.store(status, Ordering::SeqCst);
        let waits = (0..POLLS).take_while(|_| !IS_CLOSED.load(Ordering::SeqCst));
        waits.for_each(|_| std::thread::sleep(POLL_INTERVAL));
    }
}
