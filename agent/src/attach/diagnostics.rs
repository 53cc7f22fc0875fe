//! The commands of `jcmd`.

use fathom_vm::tool::{self, DumpDetail, Thread, inspect};

use super::error::{Error, Result};
use super::{agents, debugging, dump_file, properties};

struct Command {
    name: &'static str,
    /// The arguments as `help` shows them. A command that shows none is given none.
    syntax: &'static str,
    summary: &'static str,
    run: fn(&mut Thread, &[&str]) -> Result<String>,
}

const COMMANDS: &[Command] = &[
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

fn print_threads(thread: &mut Thread, arguments: &[&str]) -> Result<String> {
    let mut detail = DumpDetail::Monitors;
    for &argument in arguments {
        match argument {
            "-l" | "-l=true" => detail = DumpDetail::Synchronisers,
            // IDEs ask for -e, which adds statistics that Fathom does not keep.
            "-l=false" | "-e" | "-e=true" | "-e=false" => {}
            _ => return Err(Error::Argument(argument.into())),
        }
    }
    Ok(tool::thread_dump(thread, detail))
}
