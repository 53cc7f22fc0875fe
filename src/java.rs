//! Carries out `java`'s command line: it starts the VM and its agents, and runs the program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::launcher::{Action, Agent, HELP, Launch, Options, Refusal, Stream};
use crate::launcher::{bytes_of, warning_of_no_effect};
use fathom_agent::{attach, jdwp, jvmti, profiler};
use fathom_vm::image::{Archive, Jdk, JdkError};
use fathom_vm::{Program, StartError, Vm, expand_pid};

use crate::config;
use crate::console::{print, print_notices, usage};
use crate::recorder::{self, Name, RecordError};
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
    #[error("Error: {0}")]
    Profiler(#[from] profiler::Error),
    #[error(
        "Error: a VM that another program has created cannot be recorded, hunted or made to count ticks"
    )]
    EmbeddedRecording,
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

    let mut config = config::of(&options);
    let name = name.or_else(|| options.flags.record.as_deref().map(bytes_of).map(Name::Pattern));
    if let Some(Name::Trial(folder)) = &name {
        config.schedule = Some(folder.enter().map_err(RecordError::Start)?);
    }
    if name.is_some() || config.schedule.is_some() {
        config.fix_heap_sizes();
    }
    let session = match name {
        Some(name) => Some(recorder::start(
            name,
            arguments,
            &options,
            &Run::new(&jdk, &config, &work, notices),
        )?),
        None if config.schedule.is_some() => Some(recorder::start_unkept(&options)?),
        None => None,
    };
    let server = prepare_agents(&options)?;
    Vm::run_in(session, jdk, config, move |mut vm| {
        start_services(&options, server, &mut vm)?;
        Ok(work.perform(vm))
    })?
}

/// Starts the VM on the calling thread, for `JNI_CreateJavaVM`. Gives the `JavaVM*` and the `JNIEnv*`.
pub fn start_embedded(options: &Options) -> Result<[usize; 2], Failure> {
    let config = config::of(options);
    if options.flags.record.is_some() || config.schedule.is_some() || config.print_ticks {
        return Err(Failure::EmbeddedRecording);
    }
    let jdk = Jdk::locate()?;
    print_notices(&warnings_of_later_options(options, &jdk));
    let server = prepare_agents(options)?;
    let mut vm = Vm::start(jdk, config)?;
    start_services(options, server, &mut vm)?;
    Ok(vm.leave_to_c()?)
}

fn prepare_agents(options: &Options) -> Result<Option<jdwp::Server>, Failure> {
    let server = bind_debugger(&options.agents)?;
    jvmti::enable(options.agents.iter().filter_map(native_agent).collect());
    Ok(server)
}

fn start_services(
    options: &Options,
    server: Option<jdwp::Server>,
    vm: &mut Vm,
) -> Result<(), Failure> {
    offer_attach(options, server.as_ref());
    if let Some(file) = &options.flags.profile {
        let path = PathBuf::from(bytes_of(&expand_pid(file)));
        profiler::start_until_exit(options.flags.profile_rate, &path)?;
    }
    if let Some(server) = server {
        server.start(vm)?;
    }
    Ok(())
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
