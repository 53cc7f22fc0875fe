//! Random backward moves in generated programs, each compared with what forward steps have shown.
//!
//! `FATHOM_TEST_MOVES` sets how many.

use std::cell::RefCell;
use std::collections::HashMap;

use fathom_debugger::protocol::{Moment, Reached, StepDepth, StepSize, to_bytes};
use fathom_debugger::{Session, Spot, Step, Travel};

use crate::support::{Program, generated};

const TRACE_LENGTH: usize = 1500;
const MOVES_PER_PROGRAM: usize = 5000;
const BYTECODE: Step = Step::new(StepDepth::Into, StepSize::Min);

/// All that is compared at a stop.
#[derive(Debug, PartialEq)]
struct State {
    moment: Moment,
    depth: usize,
    method: String,
    line: Option<i32>,
    index: i64,
    locals: Vec<Vec<u8>>,
}

async fn state(session: &mut Session) -> State {
    let depth = session.depth().await.unwrap();
    assert_eq!(depth.counter, depth.walk);
    let place = session.stop().unwrap().place.clone().unwrap();
    let locals = session.locals(0).await.unwrap();
    State {
        moment: session.moment().await.unwrap(),
        depth: depth.walk as usize,
        method: place.method,
        line: place.line,
        index: place.location.index,
        locals: locals.iter().map(|local| to_bytes(&local.value).to_vec()).collect(),
    }
}

/// A stretch of the run, bytecode by bytecode, and where forward commands stop in it.
struct Trace {
    states: Vec<State>,
    line_steps: Vec<usize>,
    writes: Vec<usize>,
}

impl Trace {
    async fn take(session: &mut Session) -> Self {
        let mut states = vec![state(session).await];
        while states.len() < TRACE_LENGTH {
            session.step(BYTECODE.skipping_jdk()).await.unwrap();
            states.push(state(session).await);
        }
        let indices: HashMap<_, _> = states.iter().map(|state| state.moment).zip(0..).collect();
        assert_eq!(indices.len(), states.len(), "two bytecodes have one moment");

        let mut line_steps = Vec::new();
        session.travel(Travel::To(states[0].moment)).await.unwrap();
        loop {
            session.step(Step::INTO.skipping_jdk()).await.unwrap();
            let Some(&index) = indices.get(&session.moment().await.unwrap()) else { break };
            line_steps.push(index);
        }

        let mut writes = Vec::new();
        session.travel(Travel::To(states[0].moment)).await.unwrap();
        let watch = Spot::Write { class: "Generated".into(), field: "shared".into() };
        let fence = Spot::method("java.io.PrintStream", "println");
        let ids = [session.break_at(watch).await.unwrap(), session.break_at(fence).await.unwrap()];
        loop {
            session.run_to_stop().await.unwrap();
            let Some(&index) = indices.get(&session.moment().await.unwrap()) else { break };
            writes.push(index);
        }
        for id in ids {
            session.delete(id).await.unwrap();
        }
        Self { states, line_steps, writes }
    }

    /// The earlier bytecodes of the frames that exist at this one, latest first.
    fn in_own_frames(&self, from: usize) -> impl Iterator<Item = usize> {
        let mut depth = self.states[from].depth;
        (0..from).rev().filter(move |&index| {
            depth = depth.min(self.states[index].depth);
            self.states[index].depth == depth
        })
    }

    fn line_start(&self, from: usize) -> Option<usize> {
        self.in_own_frames(from).find(|&index| {
            let here = &self.states[index];
            let previous = self.in_own_frames(index).next().map(|index| &self.states[index]);
            previous
                .is_some_and(|previous| previous.depth < here.depth || previous.line != here.line)
        })
    }

    fn call(&self, from: usize) -> Option<usize> {
        self.in_own_frames(from).find(|&index| self.states[index].depth < self.states[from].depth)
    }
}

fn latest(stops: &[usize], from: usize) -> Option<usize> {
    stops.iter().copied().rfind(|&index| index < from)
}

async fn move_at_random(seed: u32, moves: usize) {
    let program = Program::of_source(&generated::program(seed * 3 + 1..=seed * 3 + 3));
    let recording = program.record(0);
    let tier = ["-Xmixed", "-XX:+CompileEverything", "-XX:CollectEvery=500"][seed as usize % 3];
    let mut session = recording.debug(&["-XX:+VerifyDepth", tier]).await;
    let entry = session.break_at(Spot::method("Generated", "m3")).await.unwrap();
    for _ in 0..100 {
        session.run_to_stop().await.unwrap();
    }
    session.delete(entry).await.unwrap();
    let trace = Trace::take(&mut session).await;
    let shared = session.variable(0, "Generated.shared").await.unwrap();
    let breakpoint = session.break_at(Spot::method("Generated", "make")).await.unwrap();
    let is_hit =
        |&index: &usize| trace.states[index].method == "make" && trace.states[index].index == 0;
    let hits: Vec<_> = (0..TRACE_LENGTH).filter(is_hit).collect();

    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut at = TRACE_LENGTH - 1;
    session.travel(Travel::To(trace.states[at].moment)).await.unwrap();
    let mut made = 0;
    while made < moves {
        let (travel, expected) = match random.u8(..12) {
            0..3 => (Travel::Step(BYTECODE.skipping_jdk()), at.checked_sub(1)),
            3..6 => (Travel::Step(Step::INTO.skipping_jdk()), latest(&trace.line_steps, at)),
            6..9 => (Travel::Step(Step::OVER.skipping_jdk()), trace.line_start(at)),
            9 => (Travel::Step(Step::OUT.skipping_jdk()), trace.call(at)),
            10 => (Travel::Hit(vec![breakpoint]), latest(&hits, at)),
            _ => (Travel::LastWrite(shared.clone()), latest(&trace.writes, at)),
        };
        // A move that would leave the trace has nothing to be compared with.
        made += usize::from(expected.is_some());
        let next = expected.unwrap_or_else(|| random.usize(..TRACE_LENGTH));
        let travel =
            if expected.is_some() { travel } else { Travel::To(trace.states[next].moment) };
        let context = format!("seed {seed}: {travel:?} from {:?}", trace.states[at]);
        assert_eq!(session.travel(travel).await.expect(&context), Reached::Goal, "{context}");
        assert_eq!(state(&mut session).await, trace.states[next], "{context}");
        at = next;
    }
    session.delete(breakpoint).await.unwrap();
    let printed = session.finish().await;
    assert_eq!(printed.lines().last(), recording.output.stdout.lines().last());
}

#[tokio::test]
async fn each_backward_move_agrees_with_a_forward_trace() {
    let moves = std::env::var("FATHOM_TEST_MOVES").map_or(300, |count| count.parse().unwrap());
    let programs = RefCell::new((0..).zip((0..moves).step_by(MOVES_PER_PROGRAM)));
    let take_program = || programs.borrow_mut().next();
    let work = async || {
        while let Some((seed, made)) = take_program() {
            let count = MOVES_PER_PROGRAM.min(moves - made);
            move_at_random(seed, count).await;
            println!("seed {seed}: {count} moves agree");
        }
    };
    tokio::join!(work(), work());
}
