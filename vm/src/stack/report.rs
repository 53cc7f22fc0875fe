//! The fatal report: what a thread was doing when the VM could not go on.

use std::backtrace::Backtrace;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::classes::known;
use crate::config::config;
use crate::platform::crash;
use crate::runtime::strings;
use crate::threads::{Stopped, Thread, lifecycle};

/// `EX_SOFTWARE`.
const STATUS: i32 = 70;

pub fn fatal(thread: &mut Thread, headline: &str) -> ! {
    fatal_in(Some(&thread.as_stopped()), headline)
}

pub(super) fn fatal_in(thread: Option<&Stopped>, headline: &str) -> ! {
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
    if let Some(thread) = thread {
        describe(thread, &mut text).expect("a string takes any text");
    }
    text +=
        &format!("\nNative and VM frames of the reporting thread:\n{}", Backtrace::force_capture());
    let default = || PathBuf::from(format!("fathom_err_pid{}.log", std::process::id()));
    let path = config().error_file.clone().unwrap_or_else(default);
    match std::fs::write(&path, &text) {
        Ok(()) => eprintln!("fathom: the report is in {}", path.display()),
        Err(error) => eprintln!("fathom: cannot write {}: {error}\n{text}", path.display()),
    }
    crash::exit_at_once(STATUS)
}

pub(super) fn thread_name(thread: &Stopped) -> String {
    let name = thread.object().and_then(|object| object.get_ref(&known::THREAD_NAME));
    name.map_or_else(
        || format!("#{}", thread.id().0),
        |name| format!("{:?}", strings::to_rust(name)),
    )
}

fn describe(thread: &Stopped, text: &mut String) -> std::fmt::Result {
    let stack = &thread.context().stack;
    let (name, state, counter) = (thread_name(thread), thread.state(), stack.counter());
    writeln!(
        text,
        "\nThread {name}: state {state:?}, depth counter {counter}\n\nFrames, innermost first:"
    )?;
    let mut walk = stack.walk();
    for frame in walk.by_ref() {
        match (frame.location(), frame.break_reason()) {
            (Some(location), _) if location.bci.is_none() => {
                writeln!(text, "  native  {location}")?
            }
            (Some(location), _) => writeln!(text, "  Java    {location}")?,
            (None, Some(reason)) => writeln!(text, "  break   {reason:?}")?,
            (None, None) => writeln!(text, "  break   (damaged)")?,
        }
    }
    if let Some(damage) = walk.damage() {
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
        let top = thread.and_then(|thread| thread.frames().next()?.body());
        let place = top
            .filter(|body| body.code().is_none())
            .map(|body| format!(" in the native method '{body:?}'"));
        fatal_in(
            thread.as_ref(),
            &format!("crashed with {signal} at address {address:#x}{}", place.unwrap_or_default()),
        )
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
