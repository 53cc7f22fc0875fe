//! Starting the server, at once or at an exception, and accepting one debugger after another.

use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::{env, io};

use fathom_protocol::SuspendPolicy;
use fathom_vm::Vm;
use fathom_vm::tool::{self, Event, Hit, Hook, Interest, Key, Thread, Tool};
use parking_lot::Mutex;
use rustix::process::geteuid;

use super::error::Error;
use super::options::{Address, Allowed, Options};
use super::session::Session;
use super::transport::{self, Inbox, Transport};
use super::{events, service};
use crate::metadata::ACCESS;

/// Where a debugger on this machine can attach. It is unset while the server waits for an
/// exception, and for good if it connects out.
pub(crate) type ListeningAddress = Arc<OnceLock<String>>;

/// A JDWP server that has its options and, if it listens, its port.
pub struct Server {
    options: Options,
    transport: Transport,
    address: ListeningAddress,
}

impl Server {
    /// Reads the text after `-agentlib:jdwp=`, and takes the port. It needs no VM yet.
    pub fn bind(options: &str) -> Result<Self, Error> {
        let options = match env::var("_JAVA_JDWP_OPTIONS") {
            Ok(more) if !more.is_empty() => Options::parse(&format!("{options},{more}"))?,
            _ => Options::parse(options)?,
        };
        Self::with(options)
    }

    /// A server for a program that already runs: on a free loopback port, silent, and stopping nothing.
    /// The command line did not ask for a port, so only the process's own user may connect.
    pub(crate) fn bind_late() -> Result<Self, Error> {
        let options = Options::parse("transport=dt_socket,server=y,suspend=n,quiet=y")?;
        let options = Options { allow: Allowed::User(geteuid().as_raw()), ..options };
        Self::with(options)
    }

    /// Takes a port for a replay's [`Front`](super::Front). `address` is written as for the option `address=`.
    pub fn take_port(address: &str) -> io::Result<TcpListener> {
        transport::bind_socket(&Address::parse(address).map_err(io::Error::other)?)
    }

    fn with(options: Options) -> Result<Self, Error> {
        let server =
            Self { transport: Transport::bind(&options)?, options, address: Arc::default() };
        if !server.options.is_deferred() {
            server.publish_address();
        }
        Ok(server)
    }

    fn publish_address(&self) {
        if let Some(port) = self.transport.port() {
            self.address.get_or_init(|| self.options.address.reached_at(port).to_string());
        }
    }

    pub(crate) fn listening_address(&self) -> ListeningAddress {
        self.address.clone()
    }

    /// Starts the server. Call it before the program runs.
    ///
    /// It waits for the first debugger if the program is to start suspended, or if this side connects.
    pub fn start(self, vm: &mut Vm) -> Result<(), Error> {
        self.start_on(vm.thread_with(ACCESS))
    }

    /// Like [`Server::start`]. A late server can be started on any thread.
    pub(crate) fn start_on(self, thread: &mut Thread) -> Result<(), Error> {
        if self.options.is_deferred() {
            ExceptionTrigger::set(thread, self);
            return Ok(());
        }
        self.announce()?;
        if !self.waits_for_debugger() {
            return self.spawn_service(None);
        }
        let (session, inbox) = self.await_debugger(thread)?;
        events::report_start(&session, thread, self.first_policy());
        self.spawn_service(Some((session, inbox)))
    }

    fn waits_for_debugger(&self) -> bool {
        self.options.suspend || !self.options.is_server
    }

    fn first_policy(&self) -> SuspendPolicy {
        if self.options.suspend { SuspendPolicy::All } else { SuspendPolicy::None }
    }

    /// Tells the user, and the `launch` command, where the first debugger is expected.
    fn announce(&self) -> Result<(), Error> {
        self.transport.announce();
        let Some([program, arguments @ ..]) = self.options.launch.as_deref() else { return Ok(()) };
        let mut command = Command::new(program);
        command.args(arguments).arg(transport::NAME).arg(self.transport.address());
        let failure = |source| Error::Launch { command: program.clone(), source };
        let mut child = command.spawn().map_err(failure)?;
        // Unless it is waited for, it stays a zombie for as long as the program runs.
        std::thread::Builder::new().spawn(move || child.wait()).map(drop).map_err(failure)
    }

    fn await_debugger(&self, thread: &mut Thread) -> Result<(Arc<Session>, Inbox), Error> {
        let link = thread.blocking(|| self.transport.open())?;
        let session = service::open(thread, &link, self.options.lists_virtual_threads);
        Ok((session, link.inbox))
    }

    fn spawn_service(self, first: Option<(Arc<Session>, Inbox)>) -> Result<(), Error> {
        let serve = move |thread: &mut Thread| {
            if let Err(error) = self.serve(thread, first) {
                fathom_vm::error_line!("fathom: {error}");
            }
        };
        tool::spawn(ACCESS, "jdwp-service", serve).map(drop).map_err(Error::Start)
    }

    fn serve(
        &self,
        thread: &mut Thread,
        mut first: Option<(Arc<Session>, Inbox)>,
    ) -> Result<(), Error> {
        loop {
            let (session, inbox) = first.take().map_or_else(|| self.await_debugger(thread), Ok)?;
            service::serve(&session, thread, inbox);
            if !self.options.is_server || session.is_vm_dying() {
                return Ok(());
            }
            self.transport.announce();
        }
    }
}

/// Starts the server at the first exception that `onthrow` or `onuncaught` asks for.
struct ExceptionTrigger(Mutex<Option<(Server, Tool)>>);

impl ExceptionTrigger {
    fn set(thread: &mut Thread, server: Server) {
        let trigger = Arc::new(Self(Mutex::new(None)));
        let tool = Tool::with_access(ACCESS, trigger.clone());
        *trigger.0.lock() = Some((server, tool.clone()));
        tool.watch(thread, Key(0), Interest::ExceptionThrow)
            .expect("a new tool can watch exceptions");
    }

    fn start_server(thread: &mut Thread, server: Server, event: Event) -> Result<(), Error> {
        server.publish_address();
        server.announce()?;
        if !server.waits_for_debugger() {
            return server.spawn_service(None);
        }
        let (session, inbox) = server.await_debugger(thread)?;
        let policy = server.first_policy();
        server.spawn_service(Some((session.clone(), inbox)))?;
        events::report_exception(&session, thread, event, policy);
        Ok(())
    }
}

impl Hook for ExceptionTrigger {
    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]) {
        let Some(event @ Event::ExceptionThrow { exception, catch, .. }) =
            hits.first().map(|hit| hit.event)
        else {
            return;
        };
        let is_wanted = |(server, _): &mut (Server, Tool)| {
            let Options { on_throw, on_uncaught, .. } = &server.options;
            *on_uncaught && catch.is_none()
                || *on_throw == Some(exception.class(thread).java_name())
        };
        let Some((server, tool)) = self.0.lock().take_if(is_wanted) else { return };
        tool.clear(thread);
        if let Err(error) = Self::start_server(thread, server, event) {
            fathom_vm::error_line!("fathom: {error}");
        }
    }
}
