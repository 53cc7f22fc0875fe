//! The commands of `jcmd`.

use fathom_vm::tool::{self, DumpDetail, Thread, inspect};

use super::arguments::Arguments;
use super::error::{Error, Result};
use super::{agents, debugging, dump_file, heap, management, profiling, properties, settings};

struct Command {
    name: &'static str,
    /// The arguments as `help` shows them. A command that shows none is given none.
    syntax: &'static str,
    summary: &'static str,
    run: fn(&mut Thread, &[&str]) -> Result<String>,
}

const COMMANDS: &[Command] = &[
    Command {
        name: "GC.class_histogram",
        syntax: " [-all]",
        summary: "Collects, and counts the instances of each class. -all skips the collection.",
        run: heap::histogram,
    },
    Command {
        name: "GC.heap_dump",
        syntax: " [-all] [-gz=LEVEL] FILE",
        summary: "Writes a heap dump in HPROF to a new file. -all adds weakly reachable objects.",
        run: heap::dump,
    },
    Command {
        name: "GC.heap_info",
        syntax: "",
        summary: "Prints the sizes of the heap's spaces.",
        run: |_, _| Ok(heap::info()),
    },
    Command {
        name: "GC.run",
        syntax: "",
        summary: "Collects the whole heap.",
        run: |thread, _| {
            tool::collect_garbage(thread);
            Ok(String::new())
        },
    },
    Command {
        name: "JVMTI.agent_load",
        syntax: " LIBRARY_OR_JAR [OPTIONS]",
        summary: "Loads a native agent or a Java agent.",
        run: agents::load_by_command,
    },
    Command {
        name: "ManagementAgent.start",
        syntax: " [jmxremote.NAME=VALUE]...",
        summary: "Starts the remote JMX agent.",
        run: management::start,
    },
    Command {
        name: "ManagementAgent.start_local",
        syntax: "",
        summary: "Starts the local JMX agent.",
        run: |thread, _| management::start_local(thread),
    },
    Command {
        name: "ManagementAgent.status",
        syntax: "",
        summary: "Says which JMX agents are running.",
        run: |thread, _| management::status(thread),
    },
    Command {
        name: "ManagementAgent.stop",
        syntax: "",
        summary: "Stops the remote JMX agent.",
        run: |thread, _| management::stop(thread),
    },
    Command {
        name: "Profiler.dump",
        syntax: " FILE",
        summary: "Writes the samples so far: a flame graph if the name ends in .svg, and else folded stacks.",
        run: |thread, words| thread.blocking(|| profiling::dump(words)),
    },
    Command {
        name: "Profiler.start",
        syntax: " [-rate=N]",
        summary: "Starts sampling the running threads, by default 100 times a second.",
        run: |thread, words| thread.blocking(|| profiling::start(words)),
    },
    Command {
        name: "Profiler.stop",
        syntax: " [FILE]",
        summary: "Stops sampling, after writing the file as Profiler.dump does.",
        run: |thread, words| thread.blocking(|| profiling::stop(words)),
    },
    Command {
        name: "Thread.dump_to_file",
        syntax: " [-format=plain|json] [-overwrite] FILE",
        summary: "Writes the stacks of all threads, virtual ones too. It needs JDK 21 or later.",
        run: dump_file::write,
    },
    Command {
        name: "Thread.print",
        syntax: " [-l]",
        summary: "Prints every thread's stack, and deadlocks. -l adds java.util.concurrent locks.",
        run: print_threads,
    },
    Command {
        name: "VM.classloader_stats",
        syntax: "",
        summary: "Counts the classes of each loader.",
        run: |thread, _| Ok(heap::loader_stats(thread)),
    },
    Command {
        name: "VM.command_line",
        syntax: "",
        summary: "Prints the command line.",
        run: |_, _| Ok(settings::command_line()),
    },
    Command {
        name: "VM.flags",
        syntax: " [-all]",
        summary: "Prints the flags that were given or chosen. -all prints every flag that has a value here.",
        run: |_, words| settings::flags(words),
    },
    Command {
        name: "VM.start_java_debugging",
        syntax: "",
        summary: "Starts the JDWP server on a free loopback port, and prints its address.",
        run: |thread, _| debugging::start(thread),
    },
    Command {
        name: "VM.system_properties",
        syntax: "",
        summary: "Prints the system properties.",
        run: |thread, _| Ok(properties::store(inspect::system_properties(thread))),
    },
    Command {
        name: "VM.uptime",
        syntax: "",
        summary: "Prints the time since the VM's start.",
        run: |_, _| Ok(settings::uptime()),
    },
    Command {
        name: "VM.version",
        syntax: "",
        summary: "Prints the versions of Fathom and of the JDK.",
        run: |thread, _| {
            let jdk = inspect::java_version(thread).unwrap_or_default();
            Ok(format!("Fathom 64-Bit VM version {}\nJDK {jdk}\n", env!("CARGO_PKG_VERSION")))
        },
    },
    Command {
        name: "help",
        syntax: " [COMMAND]",
        summary: "Lists the commands, or describes one.",
        run: |_, arguments| help(arguments),
    },
];

pub fn run(thread: &mut Thread, line: &str) -> Result<String> {
    let words = shlex::split(line).ok_or_else(|| Error::Argument(line.into()))?;
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let [name, arguments @ ..] = &words[..] else { return help(&[]) };
    let command = find(name)?;
    match arguments.first() {
        Some(&extra) if command.syntax.is_empty() => Err(Error::Argument(extra.into())),
        _ => (command.run)(thread, arguments),
    }
}

fn find(name: &str) -> Result<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name).ok_or_else(|| Error::Command(name.into()))
}

fn help(arguments: &[&str]) -> Result<String> {
    match *arguments {
        [] => {
            let names: Vec<_> = COMMANDS.iter().map(|command| command.name).collect();
            Ok(format!("The following commands are available:\n{}\n", names.join("\n")))
        }
        [name] => {
            let Command { syntax, summary, .. } = find(name)?;
            Ok(format!("{name}\n{summary}\n\nSyntax: {name}{syntax}\n"))
        }
        [_, extra, ..] => Err(Error::Argument(extra.into())),
    }
}

fn print_threads(thread: &mut Thread, words: &[&str]) -> Result<String> {
    let mut arguments = Arguments::of(words);
    let detail =
        if arguments.switch("-l")? { DumpDetail::Synchronisers } else { DumpDetail::Monitors };
    // IDEs ask for -e, which adds statistics that Fathom does not keep.
    arguments.switch("-e")?;
    arguments.finish()?;
    Ok(tool::thread_dump(thread, detail))
}
