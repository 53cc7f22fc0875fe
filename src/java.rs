//! Carries out `java`'s command line: it starts the VM and its agents, and runs the program.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use fathom::launcher::{Action, Agent, AssertionScope, HELP, Launch, LaunchError, Options, Stream};
use fathom_agent::{attach, jdwp, jvmti};
use fathom_vm::image::{Archive, Jdk, JdkError};
use fathom_vm::{Assertions, Config, Execution, Program, Query, StartError, Vm};

/// Its text is the whole message for standard error.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error("Error: {0}")]
    Jdk(#[from] JdkError),
    #[error("Error: {0}")]
    Jdwp(#[from] jdwp::Error),
    #[error("Error occurred during initialization of VM\n{0}")]
    Start(#[from] StartError),

    #[error("Error: Invalid or corrupt jarfile {0}")]
    Jar(String),
}

pub fn main() -> ExitCode {
    match run() {
        Ok(status) => status.into(),
        Err(Failure::Start(StartError::Modules)) => ExitCode::FAILURE,
        Err(failure) => {
            print(Stream::Stderr, &format!("{failure}\n"));
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<u8, Failure> {
    let launch = Launch::from_process()?;
    for notice in &launch.notices {
        print(Stream::Stderr, &format!("{notice}\n"));
    }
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
        _ => {
            let jdk = Jdk::locate()?;
            if let Action::Run(Program::Jar(path)) = &launch.action {
                Archive::open(path).map_err(|_| Failure::Jar(path.clone()))?;
            }
            let server = bind_debugger(&launch.options.agents)?;
            jvmti::enable(launch.options.agents.iter().filter_map(native_agent).collect());
            return Vm::run(jdk, config(&launch.options), move |vm| perform(vm, server, &launch))?;
        }
    }
    Ok(0)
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
    match agent {
        Agent::Jdwp(_) => None,
        Agent::Library { name, options } => Some(jvmti::Agent::named(name, options.clone())),
        Agent::Path { path, options } => Some(jvmti::Agent::at_path(path, options.clone())),
        Agent::Java { jar, options } => Some(jvmti::Agent::java(jar, options.as_deref())),
    }
}

fn perform(mut vm: Vm, server: Option<jdwp::Server>, launch: &Launch) -> Result<u8, Failure> {
    let flags = &launch.options.flags;
    if !flags.disable_attach {
        attach::enable(server.as_ref());
        // Without a handler, the signal that asks for the socket would end the process.
        if launch.options.reduce_signals {
            attach::listen();
        }
    }
    // After that, so that no client finds a process that would take its signal for a thread dump.
    if flags.use_perf_data && !flags.disable_shared_perf_data {
        attach::publish(!flags.disable_attach);
    }
    if let Some(server) = server {
        server.start(vm.thread())?;
    }
    if let Some(option) = &launch.show_settings {
        vm.print(&Query::Settings(option.clone()));
    }
    if let Some(stream) = launch.show_version {
        vm.print(&Query::Version(stream));
    }
    match &launch.action {
        Action::Run(program) if launch.dry_run => return Ok(vm.dry_run(program)),
        Action::Run(program) => return Ok(vm.run_main(program, &launch.arguments)),
        Action::Usage => return Ok(vm.shut_down().max(usage())),
        Action::Version(stream) => vm.print(&Query::Version(*stream)),
        Action::ListModules => vm.print(&Query::Modules),
        Action::DescribeModule(name) => vm.print(&Query::Module(name.clone())),
        Action::ValidateModules | Action::Help(_) | Action::FullVersion(_) => {}
    }
    Ok(vm.shut_down())
}

fn usage() -> u8 {
    print(Stream::Stderr, HELP);
    1
}

/// A closed pipe is no reason to fail.
fn print(stream: Stream, text: &str) {
    let _ = match stream {
        Stream::Stdout => io::stdout().write_all(text.as_bytes()),
        Stream::Stderr => io::stderr().write_all(text.as_bytes()),
    };
}

fn config(options: &Options) -> Config {
    let paths = |entries: &[String]| entries.iter().map(PathBuf::from).collect();
    let (flags, defaults) = (&options.flags, Config::default());
    Config {
        properties: options
            .properties
            .iter()
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect(),
        arguments: options.vm_arguments.clone(),
        boot_class_path: paths(&options.boot_class_path),
        patches: options
            .patches
            .iter()
            .map(|(module, entries)| (module.clone(), paths(entries)))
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
        perf_map: flags.perf_map,
        inject_depth_fault: flags.inject_depth_fault,
        miscount_at: flags.miscount_at,
        check_jni: options.check_jni,
        print_stack_usage: flags.print_stack_usage,
        safepoint_timeout: flags.safepoint_timeout,
        error_file: flags.error_file.as_ref().map(PathBuf::from),
        tuning: options.tuning.clone(),
    }
}

fn assertions(options: &Options) -> Assertions {
    let mut assertions = Assertions { system: options.system_assertions, ..Assertions::default() };
    for directive in &options.assertions {
        match &directive.scope {
            AssertionScope::All => assertions.by_default = directive.enable,
            AssertionScope::Package(name) => {
                assertions.packages.push((name.clone(), directive.enable))
            }
            AssertionScope::Class(name) => {
                assertions.classes.push((name.clone(), directive.enable))
            }
        }
    }
    assertions
}
