//! What the options ask for when the heap first runs out: a dump, commands, and the end of the process.

use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering};

use super::heap::dump_file::{self, DumpOptions};
use crate::config::{config, manageable};
use crate::platform::crash;
use crate::platform::output::{expand_pid, print_line};
use crate::stack::depth;
use crate::threads::{self, Operation, Thread};
use crate::{error_line, replay};

const STATUS: i32 = 3;

pub fn report(thread: &mut Thread, reason: &str) {
    static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
    // A debugger that asks for too much gets an error, and the program goes on.
    if thread.is_hidden() {
        return;
    }
    let tuning = &config().tuning;
    let is_fatal = tuning.crashes_on_out_of_memory || tuning.exits_on_out_of_memory;
    if HAS_HAPPENED.swap(true, Ordering::Relaxed) {
        if is_fatal {
            // The first thread is ending the process, and this one must not catch the error meanwhile.
            thread.blocking(|| crash::wait_for_the_end());
        }
        return;
    }
    let error = format!("java.lang.OutOfMemoryError: {reason}");
    let settings = manageable().clone();
    if settings.dumps_on_out_of_memory && !replay::is_replay() {
        print_line(&error);
        dump(thread, &settings.heap_dump_path);
    }
    // The world stays stopped from the commands to the end, or the program could end with a status of its own.
    if tuning.crashes_on_out_of_memory {
        threads::stop_the_world(thread, Operation::Exit, |world| {
            run_commands();
            threads::fatal_in(
                Some(&world.current().as_stopped()),
                format_args!("aborting due to {error}"),
            )
        })
    } else if tuning.exits_on_out_of_memory {
        threads::halt_after(thread, STATUS, || {
            run_commands();
            print_line(&format!("Terminating due to {error}"));
            depth::print_counts();
        })
    } else if !replay::is_replay() {
        thread.blocking(run_commands);
    }
}

fn run_commands() {
    let lists = config().tuning.on_out_of_memory.iter().filter(|_| !replay::is_replay());
    lists.flat_map(|list| list.split([';', '\n'])).map(str::trim).for_each(run);
}

fn dump(thread: &mut Thread, given: &str) {
    let mut path = PathBuf::from(expand_pid(given));
    if given.is_empty() || path.is_dir() {
        path.push(format!("java_pid{}.hprof", process::id()));
    }
    print_line(&format!("Dumping heap to {} ...", path.display()));
    let outcome = dump_file::write(thread, &path, DumpOptions::default());
    print_line(&outcome.unwrap_or_else(|error| error.to_string()));
}

fn run(command: &str) {
    if command.is_empty() {
        return;
    }
    let command = expand_pid(command);
    print_line(&format!("#   Executing /bin/sh -c {command:?}..."));
    if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
        error_line!("fathom: cannot run {command:?}: {error}");
    }
}
