//! The fatal report: what a thread was doing when the VM could not go on.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::mixed::Snapshot;
use super::walk::Damage;
use crate::classes::known;
use crate::config::config;
use crate::platform::crash;
use crate::runtime::strings;
use crate::threads::{State, Stopped, Thread, lifecycle};

/// `EX_SOFTWARE`.
const STATUS: i32 = 70;

pub fn fatal(thread: &mut Thread, headline: &str) -> ! {
    fatal_in(Some(&thread.as_stopped()), headline)
}

pub fn fatal_in(thread: Option<&Stopped>, headline: &str) -> ! {
    static IS_REPORTING: AtomicBool = AtomicBool::new(false);
    while IS_REPORTING.swap(true, Ordering::SeqCst) {
        std::thread::park();
    }
    eprintln!("fathom: {headline}");
    let mut text = format!(
        "{headline}\n\nFathom {}, started with: {}\n",
        env!("CARGO_PKG_VERSION"),
        config().arguments.join(" ")
    );
    let frames = Snapshot::of_caller(thread).listing();
    match thread {
        Some(thread) => describe(thread, &frames, &mut text).expect("a string takes any text"),
        None => {
            text += &format!("\nThe thread is not attached. Its frames, innermost first:\n{frames}")
        }
    }
    let default = || PathBuf::from(format!("fathom_err_pid{}.log", std::process::id()));
    let path = config().error_file.clone().unwrap_or_else(default);
    match std::fs::write(&path, &text) {
        Ok(()) => eprintln!("fathom: the report is in {}", path.display()),
        Err(error) => eprintln!("fathom: cannot write {}: {error}\n{text}", path.display()),
    }
    crash::exit_at_once(STATUS)
}

pub fn thread_name(thread: &Stopped) -> String {
    let name = thread.object().and_then(|object| object.get_ref(&known::THREAD_NAME));
    name.map_or_else(
        || format!("#{}", thread.id().0),
        |name| format!("{:?}", strings::to_rust(name)),
    )
}

/// Words to put in a headline, if the innermost frame is a native method's.
pub fn in_native_method(thread: &Stopped) -> String {
    let top = thread.frames().next().and_then(|frame| frame.body());
    top.filter(|body| body.code().is_none())
        .map(|body| format!(" in the native method '{}'", body.method()))
        .unwrap_or_default()
}

/// What ends a walk early, with the native method that it points to.
pub(super) fn damage(thread: &Stopped) -> Option<String> {
    let mut walk = thread.frames();
    let last = walk.by_ref().last();
    let damage = walk.damage()?;
    // The walk has checked the frame below before it missed the break frame.
    let entrant =
        last.filter(|_| damage == Damage::MissingBreak).and_then(|last| last.caller()?.body());
    Some(match entrant {
        Some(body) => format!("{damage} from the native method '{}'", body.method()),
        None => format!("{damage}{}", in_native_method(thread)),
    })
}

/// Names a thread that is holding up a safepoint. It is still running, so it records its own stack.
pub fn late_for_safepoint(thread: &Stopped, waited: Duration) {
    let (name, state, millis) = (thread_name(thread), thread.state(), waited.as_millis());
    let frames = Snapshot::of_running(thread)
        .map_or_else(|| "  It does not answer a signal.\n".to_owned(), |stack| stack.listing());
    let caveat = match state {
        State::Java => "  The Java frames are those of its last call into the VM.\n",
        _ => "",
    };
    eprint!(
        "fathom: thread {name} has not reached a safepoint after {millis} ms; its state is {state:?}. Still waiting.\n{frames}{caveat}"
    );
}

fn describe(thread: &Stopped, frames: &str, text: &mut String) -> std::fmt::Result {
    let stack = &thread.context().stack;
    let (name, state, counter) = (thread_name(thread), thread.state(), stack.counter());
    writeln!(
        text,
        "\nThread {name}: state {state:?}, depth counter {counter}\n\nFrames, innermost first:"
    )?;
    text.push_str(frames);
    if let Some(damage) = damage(thread) {
        writeln!(text, "  The walk ends here: {damage}.")?;
    }
    writeln!(text, "\nLast crossings and events, oldest first:")?;
    for passage in stack.trail.oldest_first() {
        let method = passage.body.map(|body| format!(" in {body:?}")).unwrap_or_default();
        writeln!(text, "  depth {}: {}{method}", passage.counter, passage.point.name())?;
    }
    Ok(())
}

/// Has a crash in native code, or in the VM itself, write a report.
pub fn install_crash_handler() {
    report_panics();
    crash::install(|signal, address| {
        // SAFETY: the thread will never go back to whatever held its token.
        let thread = lifecycle::current().map(|thread| unsafe { Thread::from_raw(thread) });
        let thread = thread.as_ref().map(Thread::as_stopped);
        let place = thread.as_ref().map(in_native_method).unwrap_or_default();
        let address =
            address.map(|address| format!(" at address {address:#x}")).unwrap_or_default();
        fatal_in(thread.as_ref(), &format!("crashed with {signal}{address}{place}"))
    });
}

/// A program's thread that unwound would never reach a safepoint again, and the VM would hang.
/// Tools' own threads are left to deal with their panics.
fn report_panics() {
    let for_other_threads = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // SAFETY: the token is used only if the thread will never go back to whatever held its own.
        let thread = lifecycle::current().map(|thread| unsafe { Thread::from_raw(thread) });
        match thread.filter(|thread| !thread.is_hidden()) {
            Some(mut thread) => fatal(&mut thread, &format!("internal error: {panic}")),
            None => for_other_threads(panic),
        }
    }));
}
