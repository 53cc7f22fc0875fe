//! The front's one loop, which handles each input in turn.
//!
//! From a command that may move the replay until its answer, later commands wait: they are meant for the process that arrives.

use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender};

use fathom_protocol::commands::fathom::{
    CancelTravel, ExitStatus, History, Travel, TravelProgress,
};
use fathom_protocol::commands::stack_frame::PopFrames;
use fathom_protocol::{Arrival, Command, CommandId, CommandPacket, ErrorCode, Progress, Reached};
use fathom_protocol::{ReplyPacket, ThreadId};
use rustix::process::Pid;

use super::checkpoints::{Checkpoint, Checkpoints};
use super::processes::{Input, Process, Serial};
use super::search::{self, Abort, Runner, Window};
use crate::jdwp::transport::Outbox;
use crate::jdwp::travel::{Down, Move, Order, Outcome, Plan, Query, Snapshot, Up, to_wire};

const MOVES: [CommandId; 3] = [Travel::INFO.id, History::INFO.id, PopFrames::INFO.id];
/// The status of a replay whose process has vanished.
const FAILED: i32 = 3;

pub struct Relay {
    present: Process,
    last_serial: Serial,
    checkpoints: Checkpoints,
    inputs: SyncSender<Input>,
    receiver: Receiver<Input>,
    /// Lets the next debugger in.
    vacate: Sender<()>,
    ending: Box<dyn FnMut() -> i32>,
    debugger: Option<Arc<Outbox>>,
    /// The command that may move the replay, until it has been answered.
    moving: Option<(u32, CommandId)>,
    postponed: VecDeque<Input>,
    is_cancelled: bool,
    progress: Progress,
}

impl Relay {
    pub fn new(
        present: Process,
        (inputs, receiver): (SyncSender<Input>, Receiver<Input>),
        vacate: Sender<()>,
        budget: usize,
        ending: Box<dyn FnMut() -> i32>,
    ) -> Self {
        Self {
            last_serial: present.serial,
            present,
            checkpoints: Checkpoints::new(budget),
            inputs,
            receiver,
            vacate,
            ending,
            debugger: None,
            moving: None,
            postponed: VecDeque::new(),
            is_cancelled: false,
            progress: Progress::default(),
        }
    }

    /// Returns the exit status of the process that has run to the end.
    pub fn run(mut self, first: Input) -> i32 {
        self.postponed.push_back(first);
        loop {
            let due = self.moving.is_none().then(|| self.postponed.pop_front()).flatten();
            match due.unwrap_or_else(|| self.receive()) {
                Input::Ended(serial) if serial == self.present.serial => break,
                Input::Message(serial, Up::Move(order), _) if serial == self.present.serial => {
                    self.travel(*order)
                }
                input => self.handle(input),
            }
        }
        if let Some(debugger) = &self.debugger {
            debugger.flush();
            debugger.await_hang_up();
        }
        self.present.exit_status().unwrap_or(FAILED)
    }

    fn receive(&self) -> Input {
        self.receiver.recv().expect("a sender is kept here")
    }

    fn handle(&mut self, input: Input) {
        match input {
            Input::Attached(debugger) => self.debugger = Some(debugger),
            Input::Command(command) => self.serve(command),
            Input::Left { .. } if self.moving.is_some() => {
                self.is_cancelled = true;
                self.postponed.push_back(input);
            }
            Input::Left { has_disposed: false } => self.present.channel.send(&Down::HangUp),
            Input::Message(_, Up::Checkpoint { time, young, written, resident }, Some(control)) => {
                self.checkpoints.add(Checkpoint { time, control, young, written, resident });
                self.present.reap_any();
            }
            Input::Message(serial, Up::Packet(packet), _) if serial == self.present.serial => {
                self.pass_on(&packet)
            }
            Input::Message(serial, Up::Closed, _) if serial == self.present.serial => {
                if let Some(debugger) = self.debugger.take() {
                    debugger.flush();
                    debugger.close();
                }
                self.vacate.send(()).ok();
            }
            Input::Ended(serial) if serial == self.present.serial => {
                self.is_cancelled = true;
                self.postponed.push_back(input);
            }
            Input::Left { .. } | Input::Message(..) | Input::Ended(_) => {}
        }
    }

    fn serve(&mut self, packet: CommandPacket) {
        let id = packet.id;
        match packet.command {
            command if command == TravelProgress::INFO.id => {
                self.reply(ReplyPacket::success::<TravelProgress>(id, &self.progress))
            }
            command if command == CancelTravel::INFO.id => {
                self.is_cancelled = true;
                self.reply(ReplyPacket::success::<CancelTravel>(id, &()));
            }
            command if command == ExitStatus::INFO.id => {
                let status = (self.ending)();
                self.reply(ReplyPacket::success::<ExitStatus>(id, &status));
            }
            _ if self.moving.is_some() => self.postponed.push_back(Input::Command(packet)),
            command => {
                self.moving = MOVES.contains(&command).then_some((id, command));
                self.is_cancelled = false;
                self.progress = Progress::default();
                let CommandId { set, number } = command;
                self.present.channel.send(&Down::Command {
                    id,
                    set,
                    number,
                    body: packet.body.to_vec().into(),
                });
            }
        }
    }

    fn pass_on(&mut self, packet: &[u8]) {
        self.moving.take_if(|(id, _)| ReplyPacket::answers(packet, *id));
        if let Some(debugger) = &self.debugger {
            debugger.wait_for_room();
            debugger.pass_on(packet);
        }
    }

    fn reply(&self, reply: ReplyPacket) {
        self.debugger.as_ref().inspect(|debugger| debugger.send(reply));
    }

    fn travel(&mut self, Move { present, plan, snapshot }: Move) {
        let Some((id, command)) = self.moving else { return };
        let mut passes = Passes { relay: self, snapshot };
        let arrived = |arrival: Arrival| match command == PopFrames::INFO.id {
            true => ReplyPacket::success::<PopFrames>(id, &()),
            false => ReplyPacket::success::<Travel>(id, &arrival),
        };
        let reply = match plan {
            Plan::GoTo(moment) => search::go_to(&mut passes, moment).map(arrived),
            Plan::Search(query) => search::go_back(&mut passes, query, present).map(arrived),
            Plan::List(query) => search::list(&mut passes, query, present)
                .map(|writes| ReplyPacket::success::<History>(id, &writes)),
        };
        self.moving = None;
        self.reply(reply.unwrap_or_else(|abort| match abort {
            Abort::Cancelled if command == Travel::INFO.id => arrived(Arrival {
                reached: Reached::Cancelled,
                thread: ThreadId::NULL,
                moment: to_wire(present),
                events: Vec::new(),
            }),
            Abort::Cancelled => ReplyPacket::failure(id, ErrorCode::INTERRUPT),
            Abort::Failed => ReplyPacket::failure(id, ErrorCode::INTERNAL),
        }));
    }
}

/// The passes of one move.
struct Passes<'r> {
    relay: &'r mut Relay,
    snapshot: Snapshot,
}

impl Passes<'_> {
    /// Starts a process from the checkpoint before this time. Returns the checkpoint's time too.
    fn resume(&mut self, time: u64) -> Result<(Process, u64), Abort> {
        let relay = &mut *self.relay;
        relay.last_serial.0 += 1;
        loop {
            let checkpoint = relay.checkpoints.before(time).ok_or(Abort::Failed)?;
            let start = checkpoint.time;
            match Process::resume(
                relay.last_serial,
                checkpoint.control.as_fd(),
                relay.inputs.clone(),
            ) {
                Ok(process) => return Ok((process, start)),
                Err(_) if relay.checkpoints.discard(start) => {}
                Err(_) => return Err(Abort::Failed),
            }
        }
    }
}

impl Runner for Passes<'_> {
    fn checkpoint_before(&self, time: u64) -> u64 {
        self.relay.checkpoints.before(time).map_or(0, |checkpoint| checkpoint.time)
    }

    fn pass(&mut self, query: &Query, window: Window) -> Result<Outcome, Abort> {
        let Window { from, until, may_give_up, progress } = window;
        self.relay.present.reap_any();
        let (mut process, start) = self.resume(from)?;
        let order = Order {
            snapshot: self.snapshot.clone(),
            query: query.clone(),
            from,
            until,
            may_give_up,
        };
        process.channel.send(&Down::Pass(Box::new(order)));
        let relay = &mut *self.relay;
        while !relay.is_cancelled {
            match relay.receive() {
                Input::Message(serial, Up::Started(id), _) if serial == process.serial => {
                    process.id = Pid::from_raw(id.cast_signed())
                }
                Input::Message(serial, Up::Progress(time), _) if serial == process.serial => {
                    relay.progress =
                        Progress { done: progress.done + time.saturating_sub(start), ..progress };
                }
                Input::Message(serial, Up::Outcome(outcome), _) if serial == process.serial => {
                    if let Outcome::Arrived(_) = outcome {
                        relay.present = process;
                    }
                    return Ok(outcome);
                }
                Input::Ended(serial) if serial == process.serial => return Err(Abort::Failed),
                input => relay.handle(input),
            }
        }
        Err(Abort::Cancelled)
    }
}
