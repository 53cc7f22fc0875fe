//! This executable as a recording's engine. It runs confined, with no JDK and no file but those that it is given.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs::File;
use std::process::ExitCode;

use crate::launcher::{Launch, Options};
use fathom_agent::jdwp::{self, Role};
use fathom_agent::jvmti;
use fathom_debugger::Status;
use fathom_recording::engine::Invocation;
use fathom_recording::{Entry, Outcome, Reader};
use fathom_vm::image::Jdk;
use fathom_vm::tool;
use fathom_vm::{Config, Ending, LogSource, Next, Output, Session, Vm, error_line};

use super::timeline;
use crate::java::{self, Failure};
use crate::work::Run;
use crate::{config, console};

/// The options that change nothing which the program can see. One that ends in `=` takes a value.
const OPTIONS: [&str; 16] = [
    "-Xint",
    "-Xmixed",
    "-XX:+CompileEverything",
    "-XX:DeoptimiseEvery=",
    "-XX:CheckpointMemory=",
    "-XX:CollectEvery=",
    "-XX:+VerifyDepth",
    "-XX:InjectDepthFault=",
    "-XX:InjectDivergence=",
    "-XX:MiscountAt=",
    "-XX:SafepointTimeoutDelay=",
    "-XX:+PrintCompilation",
    "-XX:+PrintDepthChecks",
    "-XX:+PrintStackUsage",
    "-verbose:class",
    "-verbose:gc",
];

/// Replays the recording that this process has inherited.
pub fn main(arguments: &[OsString]) -> ExitCode {
    // SAFETY: `main` comes straight here, and has opened nothing.
    let invocation = match unsafe { Invocation::inherited(arguments) } {
        Ok(invocation) => invocation,
        Err(error) => {
            return fail(format!("the engine was started wrongly: {error}"), Status::Usage);
        }
    };
    let chosen = match choose(&invocation.options) {
        Ok(chosen) => chosen,
        Err(error) => return fail(error, Status::Usage),
    };

    let opened =
        Reader::new(invocation.recording).and_then(|mut reader| Ok((reader.launch()?, reader)));
    let (launch, reader) = match opened {
        Ok(opened) => opened,
        Err(error) => return fail(error, Status::Target),
    };
    let Ok(run) = postcard::from_bytes::<Run>(&launch) else {
        return fail("the recording was made by another engine", Status::Target);
    };
    let installed = invocation.jdk.and_then(|home| Jdk::at(&home).ok());
    if let Some(jdk) = installed.filter(|jdk| jdk.version() == run.jdk_version) {
        tool::replay::offer_jdk(jdk);
    }
    // SAFETY: nothing so far has started a thread.
    let role = invocation.jdwp.map(|socket| unsafe { jdwp::split(socket) });
    let backend = match role.transpose() {
        Ok(Some(Role::Front(front))) => return serve(front, &chosen, reader),
        Ok(Some(Role::Backend(backend))) => Some(backend),
        Ok(None) => None,
        Err(error) => return fail(error, Status::Target),
    };
    java::conclude(replay(run, config::of(&chosen), reader, backend, invocation.timeline))
}

fn serve(front: jdwp::Front, options: &Options, mut reader: Reader) -> ExitCode {
    let budget = options.flags.checkpoint_memory.unwrap_or_default() as usize;
    let mut known = None;
    let ending = move || {
        *known.get_or_insert_with(|| match reader.end().map(|end| end.outcome) {
            Ok(Outcome::Exited(status) | Outcome::Crashed(status)) => status,
            Ok(Outcome::Stopped(_)) | Err(_) => Status::Target.code().into(),
        })
    };
    match front.serve(budget, ending) {
        Ok(status) => (status as u8).into(),
        Err(error) => fail(error, Status::Target),
    }
}

fn fail(reason: impl Display, status: Status) -> ExitCode {
    error_line!("fathom replay: {reason}");
    status.into()
}

/// The settings that the replay's own options ask for.
fn choose(options: &[OsString]) -> Result<Options, String> {
    for word in options.iter().map(|word| word.to_string_lossy()) {
        let name = word.split_inclusive('=').next().unwrap_or_default();
        if !OPTIONS.contains(&name) && !OPTIONS.contains(&&*name.replacen(":-", ":+", 1)) {
            let allowed = OPTIONS.join(" ");
            return Err(format!("{word} is not an option of a replay. These are: {allowed}"));
        }
    }
    let launch = Launch::from_arguments(options).map_err(|refusal| refusal.to_string())?;
    Ok(launch.options)
}

fn combine(recorded: Config, chosen: Config) -> Config {
    // A replay writes no file.
    let printed = recorded.logs.into_iter().filter(|log| !matches!(log.output, Output::File(_)));
    let logs = if chosen.logs.is_empty() { printed.collect() } else { chosen.logs };
    Config {
        execution: chosen.execution,
        deoptimise_every: chosen.deoptimise_every,
        collect_every: chosen.collect_every,
        verify_depth: chosen.verify_depth,
        inject_depth_fault: chosen.inject_depth_fault,
        inject_divergence: chosen.inject_divergence,
        miscount_at: chosen.miscount_at,
        safepoint_timeout: chosen.safepoint_timeout,
        print_compilation: chosen.print_compilation,
        print_depth_checks: chosen.print_depth_checks,
        print_stack_usage: chosen.print_stack_usage,
        logs,
        perf_map: false,
        error_file: Some("/dev/stderr".into()),
        ..recorded
    }
}

fn replay(
    run: Run,
    chosen: Config,
    reader: Reader,
    backend: Option<jdwp::Backend>,
    timeline: Option<File>,
) -> Result<u8, Failure> {
    let jdk = run.jdk();
    let Run { config, work, notices, .. } = run;
    console::print_notices(&notices);
    jvmti::enable(Vec::new());
    let session = Session::Replay(Box::new(Source(reader)));
    let config = Config { travels: backend.is_some(), ..combine(config, chosen) };
    Vm::run_in(Some(session), jdk, config, move |mut vm| {
        if let Some(file) = timeline {
            timeline::start(file, &mut vm);
        }
        if let Some(backend) = backend {
            backend.start(&mut vm)?;
        }
        Ok(work.perform(vm))
    })?
}

struct Source(Reader);

impl LogSource for Source {
    fn next(&mut self) -> Next {
        match self.0.entry() {
            Ok(Entry::Block(block)) => Next::Block(block),
            Ok(Entry::End(end)) => Next::End(match end.outcome {
                Outcome::Exited(status) => Ending::Exited(status),
                Outcome::Crashed(status) => Ending::Crashed(status),
                Outcome::Stopped(reason) => Ending::Stopped(reason),
            }),
            Err(error) => Next::Broken(error.to_string()),
        }
    }
}
