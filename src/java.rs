//! Carries out `java`'s command line: it starts the VM and its agents, and runs the program.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use fathom::launcher::{Action, Agent, AssertionScope, HELP, Launch, Options, Refusal, Stream};
use fathom::launcher::{bytes_of, text_of, warning_of_no_effect};
use fathom_agent::{attach, jdwp, jvmti};
use fathom_vm::image::{Archive, Jdk, JdkError};
use fathom_vm::{Assertions, Config, Execution, Program, StartError, Vm};

use crate::record::{self, Name, RecordError};
use crate::work::{Run, Work};

/// Its text is the whole message for standard error.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Launch(#[from] Refusal),
    #[error("Error: {0}")]
    Jdk(#[from] JdkError),
    #[error("Error: {0}")]
    Jdwp(#[from] jdwp::Error),
    #[error("Error occurred during initialization of VM\n{0}")]
    Start(#[from] StartError),
    #[error("Error: {0}")]
    Record(#[from] RecordError),
    #[error("Error: Invalid or corrupt jarfile {0}")]
    Jar(String),
}

/// `name` is where `fathom record` wants the run recorded, whatever the options say.
pub fn main(arguments: &[OsString], name: Option<Name>) -> ExitCode {
    conclude(run(arguments, name))
}

/// Prints a failure, and gives the status to end with.
pub fn conclude(outcome: Result<u8, Failure>) -> ExitCode {
    match outcome {
        Ok(status) => status.into(),
        Err(Failure::Start(StartError::Modules)) => ExitCode::FAILURE,
        Err(failure) => {
            print(Stream::Stderr, &format!("{failure}\n"));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[OsString], name: Option<Name>) -> Result<u8, Failure> {
    let launch = Launch::from_arguments(arguments)?;
    print_notices(&launch.notices);
    match launch.action {
        Action::Help(stream) => print(stream, HELP),
        Action::Usage if launch.show_version.is_none() && launch.show_settings.is_none() => {
            return Ok(usage());
        }
        Action::FullVersion(Stream::Stdout) => {
            print(Stream::Stdout, &format!("fathom {}\n", Jdk::locate()?.version()))
        }
        Action::FullVersion(stream) => {
            print(stream, &format!("fathom full version \"{}\"\n", Jdk::locate()?.version()))
        }
        _ => return run_vm(arguments, launch, name),
    }
    Ok(0)
}

fn run_vm(arguments: &[OsString], launch: Launch, name: Option<Name>) -> Result<u8, Failure> {
    let jdk = Jdk::locate()?;
    if let Action::Run(Program::Jar(path)) = &launch.action {
        Archive::open(bytes_of(path)).map_err(|_| Failure::Jar(path.clone()))?;
    }
    let work = Work::of(&launch);
    let Launch { options, mut notices, .. } = launch;
    let warnings = warnings_of_later_options(&options, &jdk);
    print_notices(&warnings);
    notices.extend(warnings);

    let mut config = config(&options);
    let name = name.or_else(|| options.flags.record.as_deref().map(bytes_of).map(Name::Pattern));
    let session = name.map(|name| {
        config.fix_heap_sizes();
        record::start(name, arguments, &options, &Run::new(&jdk, &config, &work, notices))
    });
    let session = session.transpose()?;
    let server = bind_debugger(&options.agents)?;
    jvmti::enable(options.agents.iter().filter_map(native_agent).collect());
    Vm::run_in(session, jdk, config, move |mut vm| {
        offer_attach(&options, server.as_ref());
        if let Some(server) = server {
            server.start(&mut vm)?;
        }
        Ok(work.perform(vm))
    })?
}

/// These only set a property, which an older class library does not read.
fn warnings_of_later_options(options: &Options, jdk: &Jdk) -> Vec<String> {
    const SINCE: [(&str, u32); 2] =
        [("--sun-misc-unsafe-memory-access=", 23), ("--illegal-native-access=", 24)];
    let later = SINCE.into_iter().filter(|&(_, since)| jdk.feature() < since);
    later
        .filter_map(|(start, _)| options.vm_arguments.iter().rfind(|word| word.starts_with(start)))
        .filter(|word| !word.ends_with("=allow") && !options.hides_warnings)
        .map(|word| warning_of_no_effect(&format!("{word} on JDK {}", jdk.feature())))
        .collect()
}

/// Comes before the VM, so that a wrong option or a port in use is reported at once.
fn bind_debugger(agents: &[Agent]) -> Result<Option<jdwp::Server>, Failure> {
    let options = agents.iter().find_map(|agent| match agent {
        Agent::Jdwp(options) => Some(options),
        _ => None,
    });
    Ok(options.map(|options| jdwp::Server::bind(options)).transpose()?)
}

fn native_agent(agent: &Agent) -> Option<jvmti::Agent> {
    let bytes = |options: &Option<String>| options.as_deref().map(bytes_of);
    match agent {
        Agent::Jdwp(_) => None,
        Agent::Library { name, options } => Some(jvmti::Agent::named(name, bytes(options))),
        Agent::Path { path, options } => {
            Some(jvmti::Agent::at_path(bytes_of(path), bytes(options)))
        }
        Agent::Java { jar, options } => Some(jvmti::Agent::java(bytes_of(jar), bytes(options))),
    }
}

pub fn texts_of(words: &[String]) -> Vec<String> {
    words.iter().map(|word| text_of(word)).collect()
}

fn offer_attach(options: &Options, server: Option<&jdwp::Server>) {
    let flags = &options.flags;
    if !flags.disable_attach {
        attach::enable(server);
        // Without a handler, the signal that asks for the socket would end the process.
        if options.reduce_signals || options.listens_at_start {
            attach::listen();
        }
    }
    // After that, so that no client finds a process that would take its signal for a thread dump.
    if flags.use_perf_data && !flags.disable_shared_perf_data {
        attach::publish(!flags.disable_attach);
    }
}

pub fn print_notices(notices: &[String]) {
    for notice in notices {
        print(Stream::Stderr, &format!("{notice}\n"));
    }
}

pub fn usage() -> u8 {
    print(Stream::Stderr, HELP);
    1
}

/// Words of the command line go out as they came in. A closed pipe is no reason to fail.
fn print(stream: Stream, text: &str) {
    let text = bytes_of(text);
    let _ = match stream {
        Stream::Stdout => io::stdout().write_all(text.as_bytes()),
        Stream::Stderr => io::stderr().write_all(text.as_bytes()),
    };
}

pub fn config(options: &Options) -> Config {
    let path = |word: &str| PathBuf::from(bytes_of(word));
    let paths = |entries: &[String]| entries.iter().map(|entry| path(entry)).collect();
    let flags = &options.flags;
    let defaults = Config::default();
    Config {
        properties: options
            .properties
            .iter()
            .map(|(name, value)| (text_of(name), text_of(value)))
            .collect(),
        arguments: texts_of(&options.vm_arguments),
        boot_class_path: paths(&options.boot_class_path),
        patches: options
            .patches
            .iter()
            .map(|(module, entries)| (text_of(module), paths(entries)))
            .collect(),
        assertions: assertions(options),
        max_heap: options.max_heap.map(|size| size as usize),
        initial_heap: options.initial_heap.map_or(defaults.initial_heap, |size| size as usize),
        stack_size: options.stack_size.map_or(defaults.stack_size, |size| size as usize),
        collect_every: flags.collect_every,
        verify: options.verify,
        enable_preview: options.enable_preview,
        reduce_signals: options.reduce_signals,
        verbose_gc: options.verbose.gc,
        verbose_class: options.verbose.class,
        verify_depth: flags.verify_depth,
        print_depth_checks: flags.print_depth_checks,
        execution: match (options.interpret_only, flags.compile_everything) {
            (true, _) => Execution::Interpreted,
            (false, true) => Execution::Eager,
            (false, false) => Execution::Mixed,
        },
        deoptimise_every: flags.deoptimise_every,
        print_compilation: flags.print_compilation,
        print_ticks: flags.print_ticks,
        perf_map: flags.perf_map,
        counts_ticks: false,
        inject_depth_fault: flags.inject_depth_fault,
        inject_divergence: flags.inject_divergence,
        miscount_at: flags.miscount_at,
        check_jni: options.check_jni,
        print_stack_usage: flags.print_stack_usage,
        safepoint_timeout: flags.safepoint_timeout,
        error_file: flags.error_file.as_deref().map(path),
        tuning: options.tuning.clone(),
    }
}

fn assertions(options: &Options) -> Assertions {
    let mut assertions = Assertions { system: options.system_assertions, ..Assertions::default() };
    for directive in &options.assertions {
        match &directive.scope {
            AssertionScope::All => assertions.by_default = directive.enable,
            AssertionScope::Package(name) => {
                assertions.packages.push((text_of(name), directive.enable))
            }
            AssertionScope::Class(name) => {
                assertions.classes.push((text_of(name), directive.enable))
            }
        }
    }
    assertions
}
