//! `fathom dap`: the Debug Adapter Protocol, on standard input and output or on a loopback port.

use std::ffi::OsString;
use std::io::{self, Read};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::pin::Pin;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use fathom_agent::jdwp::peer_user;
use fathom_debugger::dap::{self, Host, Program, RecordingWatcher, Target};
use fathom_debugger::{DEFAULT_TIMEOUT, Session, Status};

use crate::target::{self, TargetArgs, VmCommand};

const ATTACH_TIME: Duration = Duration::from_secs(5);
const HEADER: [u8; 15] = *b"Content-Length:";

/// Serves an editor with the Debug Adapter Protocol
#[derive(Parser)]
struct Arguments {
    /// Serve each editor of this user's that connects there [default: one on standard input and output]
    #[arg(long, value_name = "[HOST:]PORT", value_parser = loopback)]
    listen: Option<SocketAddr>,
}

fn loopback(text: &str) -> Result<SocketAddr, String> {
    let full = if text.contains(':') { text.to_owned() } else { format!("127.0.0.1:{text}") };
    let mut found = full.to_socket_addrs().map_err(|error| error.to_string())?;
    let refusal = "whoever connects can run any program, so the host must be a loopback address";
    found.find(|address| address.ip().is_loopback()).ok_or_else(|| refusal.into())
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments: Arguments = match target::parse("dap", arguments) {
        Ok(arguments) => arguments,
        Err(status) => return status.into(),
    };
    let served = match arguments.listen {
        Some(address) => listen(address),
        None => serve(io::stdin(), io::stdout()),
    };
    served
        .inspect_err(|error| eprintln!("fathom dap: {error}"))
        .map_or(Status::Target, |()| Status::Held)
        .into()
}

fn serve(input: impl Read + Send + 'static, output: impl io::Write + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(dap::serve(input, output, Launcher));
    Ok(())
}

fn listen(address: SocketAddr) -> io::Result<()> {
    let listener = TcpListener::bind(address)?;
    println!("Listening at {}", listener.local_addr()?);
    for stream in listener.incoming().flatten() {
        std::thread::spawn(move || {
            if let Err(error) = serve_connection(&stream) {
                eprintln!("fathom dap: a connection was closed: {error}");
            }
            // The thread that reads has a handle too.
            let _ = stream.shutdown(std::net::Shutdown::Both);
        });
    }
    Ok(())
}

fn serve_connection(mut stream: &TcpStream) -> io::Result<()> {
    if peer_user(stream.peer_addr()?, stream.local_addr()?)
        != Some(rustix::process::geteuid().as_raw())
    {
        return Err(io::Error::other("it is another user's"));
    }
    // A web page can have the user's browser send a request with such a header, but not as its first line.
    let mut start = [0; HEADER.len()];
    stream.read_exact(&mut start)?;
    if !start.eq_ignore_ascii_case(&HEADER) {
        return Err(io::Error::other("it does not begin with a Content-Length header"));
    }
    stream.set_nodelay(true)?;
    serve(io::Cursor::new(start).chain(stream.try_clone()?), stream.try_clone()?)
}

struct Launcher;

fn launching(program: Program, target: TargetArgs) -> TargetArgs {
    TargetArgs {
        vm: program.vm.map(|vm| VmCommand(vec![vm])),
        java: program.arguments.into_iter().map(Into::into).collect(),
        directory: program.directory,
        environment: program.environment,
        ..target
    }
}

impl Host for Launcher {
    fn fathom(&self) -> io::Result<PathBuf> {
        std::env::current_exe()
    }

    fn open(
        &self,
        wanted: Target,
        watcher: RecordingWatcher,
    ) -> Pin<Box<dyn Future<Output = Result<Session, String>>>> {
        let usual = TargetArgs { wait: ATTACH_TIME, ..TargetArgs::default() };
        let target = match wanted {
            Target::Program(program) => launching(program, usual),
            Target::Record(program) => launching(program, TargetArgs { record: true, ..usual }),
            Target::Recording(path) => TargetArgs { recording: Some(path), ..usual },
            Target::Address(address) => TargetArgs { attach: Some(address), ..usual },
            Target::Process(id) => TargetArgs { pid: Some(id), ..usual },
        };
        Box::pin(async move {
            if target.record {
                target.record_once(watcher).await.map_err(|error| error.to_string())?;
            }
            target.open(&[], DEFAULT_TIMEOUT).await.map_err(|error| error.to_string())
        })
    }
}
