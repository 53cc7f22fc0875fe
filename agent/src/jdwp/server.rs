//! When the server starts, and the service thread that takes one debugger after another.

use std::env;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use fathom_protocol::SuspendPolicy;
use fathom_vm::tool::{self, Event, Hit, Hook, Interest, Key, Thread, Tool};
use parking_lot::Mutex;
use rustix::process::geteuid;

use super::options::{Allowed, Options};
use super::session::Session;
use super::transport::{self, Inbox, Transport};
use super::{Error, events};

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
    /// Nobody asked for a way in when the program was started, so only its own user gets one.
    pub(crate) fn bind_late() -> Result<Self, Error> {
        let options = Options::parse("transport=dt_socket,server=y,suspend=n,quiet=y")?;
        let options = Options { allow: Allowed::User(geteuid().as_raw()), ..options };
        Self::with(options)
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

    /// Call this on the main thread, just before the VM raises its start event. A late server can
    /// be started on any thread.
    ///
    /// It waits for the first debugger if the program is to start suspended, or if this side connects.
    pub fn start(self, thread: &mut Thread) -> Result<(), Error> {
        if self.options.is_deferred() {
            Tripwire::set(thread, self);
            return Ok(());
        }
        self.invite()?;
        if !self.waits_for_debugger() {
            return self.spawn_service(None);
        }
        let (session, inbox) = self.meet(thread)?;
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
    fn invite(&self) -> Result<(), Error> {
        self.transport.announce();
        let Some([program, arguments @ ..]) = self.options.launch.as_deref() else { return Ok(()) };
        let mut command = Command::new(program);
        command.args(arguments).arg(transport::NAME).arg(self.transport.address());
        let failure = |source| Error::Launch { command: program.clone(), source };
        let mut child = command.spawn().map_err(failure)?;
        // Unless it is waited for, it stays a zombie for as long as the program runs.
        std::thread::Builder::new().spawn(move || child.wait()).map(drop).map_err(failure)
    }

    fn meet(&self, thread: &mut Thread) -> Result<(Arc<Session>, Inbox), Error> {
        let link = thread.blocking(|| self.transport.open())?;
        Ok((
            Session::open(
                thread,
                link.outbox,
                link.inbox.nudger(),
                self.options.lists_virtual_threads,
            ),
            link.inbox,
        ))
    }

    fn spawn_service(self, first: Option<(Arc<Session>, Inbox)>) -> Result<(), Error> {
        let serve = move |thread: &mut Thread| {
            if let Err(error) = self.serve(thread, first) {
                fathom_vm::error_line!("fathom: {error}");
            }
        };
        tool::spawn("jdwp-service", serve).map(drop).map_err(Error::Start)
    }

    fn serve(
        &self,
        thread: &mut Thread,
        mut met: Option<(Arc<Session>, Inbox)>,
    ) -> Result<(), Error> {
        loop {
            let (session, inbox) = met.take().map_or_else(|| self.meet(thread), Ok)?;
            session.serve(thread, inbox);
            if !self.options.is_server || session.is_vm_dying() {
                return Ok(());
            }
            self.transport.announce();
        }
    }
}

/// Starts the server at the first exception that `onthrow` or `onuncaught` asks for.
struct Tripwire(Mutex<Option<(Server, Tool)>>);

impl Tripwire {
    fn set(thread: &mut Thread, server: Server) {
        let tripwire = Arc::new(Self(Mutex::new(None)));
        let tool = crate::new_tool(tripwire.clone());
        *tripwire.0.lock() = Some((server, tool.clone()));
        tool.watch(thread, Key(0), Interest::ExceptionThrow)
            .expect("a new tool can watch exceptions");
    }

    fn trip(thread: &mut Thread, server: Server, event: Event) -> Result<(), Error> {
        server.publish_address();
        server.invite()?;
        if !server.waits_for_debugger() {
            return server.spawn_service(None);
        }
        let (session, inbox) = server.meet(thread)?;
        let policy = server.first_policy();
        server.spawn_service(Some((session.clone(), inbox)))?;
        events::report_exception(&session, thread, event, policy);
        Ok(())
    }
}

impl Hook for Tripwire {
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
        if let Err(error) = Self::trip(thread, server, event) {
            fathom_vm::error_line!("fathom: {error}");
        }
    }
}
