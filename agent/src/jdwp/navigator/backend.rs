//! The threads that serve a replay's debugger through the front: one reads the channel, and one runs the commands.
//!
//! A process that is resumed from a checkpoint still has the session of that time. Its order ends that session, as if the
//! debugger had left, and the pass gets a new one.

use std::io;
use std::sync::{Arc, mpsc};

use fathom_protocol::{CommandId, CommandPacket};
use fathom_vm::tool::{self, Thread, replay};
use parking_lot::Mutex;

use crate::jdwp::service;
use crate::jdwp::session::Session;
use crate::jdwp::transport::{Channel, Delivery, Link, Waker};
use crate::jdwp::travel::{Down, Order, Up};
use crate::metadata::ACCESS;

/// Where the reader puts what comes.
struct Route {
    inbox: Waker,
    order: Option<Order>,
}

/// The orders of resumed processes, each with a new session.
pub struct Resumptions(mpsc::Receiver<(Arc<Session>, Order)>);

impl Resumptions {
    pub fn next(&mut self, thread: &mut Thread) -> (Arc<Session>, Order) {
        thread.blocking(|| self.0.recv()).expect("the service thread never ends")
    }
}

fn link_to(front: &Arc<Channel>) -> Link {
    let relay = front.clone();
    Link::relayed(front.clone(), move |packet| relay.send(&Up::Packet(packet.to_vec().into())))
}

/// Returns the first session.
pub fn start(thread: &mut Thread, front: &Arc<Channel>) -> io::Result<(Arc<Session>, Resumptions)> {
    let mut link = link_to(front);
    let first = service::open(thread, &link, false);
    let route = Arc::new(Mutex::new(Route { inbox: link.inbox.waker(), order: None }));
    let (channel, routed) = (front.clone(), route.clone());
    replay::spawn("jdwp-io", move || read(&channel, &routed))?;

    let (sender, resumptions) = mpsc::channel();
    let front = front.clone();
    let mut session = first.clone();
    let serve = move |thread: &mut Thread| {
        loop {
            service::serve(&session, thread, link.inbox);
            link = link_to(&front);
            let ended = std::mem::replace(
                &mut *route.lock(),
                Route { inbox: link.inbox.waker(), order: None },
            );
            session = service::open(thread, &link, false);
            match ended.order {
                Some(order) => {
                    sender.send((session.clone(), order)).expect("the navigator never ends")
                }
                None => front.send(&Up::Closed),
            }
        }
    };
    tool::spawn(ACCESS, "jdwp-service", serve)?;
    Ok((first, Resumptions(resumptions)))
}

fn read(front: &Channel, route: &Mutex<Route>) {
    while let Some((message, _)) = front.receive() {
        let mut route = route.lock();
        let delivery = match message {
            Down::Command { id, set, number, body } => {
                let command = CommandId { set, number };
                Delivery::Command(CommandPacket { id, command, body: body.into_vec().into() }, None)
            }
            Down::HangUp => Delivery::End,
            Down::Pass(order) => {
                route.order = Some(*order);
                Delivery::End
            }
        };
        route.inbox.deliver(delivery);
    }
    replay::abandon();
}
