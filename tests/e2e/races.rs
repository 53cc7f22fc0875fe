//! A debugger that acts on running threads, at moments that no program text can choose.

use fastrand::Rng;
use fathom_debugger::protocol::commands::{
    class_type, event_request, fathom, reference_type, stack_frame, thread_reference,
    virtual_machine,
};
use fathom_debugger::protocol::{
    Event, EventKind, FrameInfo, InvokeOptions, Location, MethodId, Modifier, ReferenceTypeId,
    RequestId, StackDepth, StepDepth, StepSize, SuspendPolicy, ThreadId, TypeTag, UntaggedFields,
    Value,
};
use fathom_debugger::{Connection, EventSet, Events};

use crate::support::{Program, Running, TIMEOUT};

/// The program `Busy`, running, on a bare connection.
struct Busy {
    process: Running,
    vm: Connection,
    events: Events,
    class: ReferenceTypeId,
}

impl Busy {
    async fn start(workers: usize) -> Self {
        let (process, port) =
            Program::compile("debug/Busy").arg(workers.to_string()).listen().await;
        let (mut vm, events) = Connection::attach(&port, TIMEOUT).await.unwrap();
        vm.set_timeout(TIMEOUT);
        let mut busy = Self { process, vm, events, class: ReferenceTypeId::NULL };
        busy.next_set().await;
        let name = Modifier::ClassMatch { pattern: "Busy".into() };
        busy.request(EventKind::ClassPrepare, SuspendPolicy::None, vec![name]).await;
        busy.vm.send(virtual_machine::Resume {}).await.unwrap();
        let [Event::ClassPrepare { class, .. }] = busy.next_set().await.events[..] else {
            panic!("another event")
        };
        Self { class: class.id, ..busy }
    }

    async fn next_set(&mut self) -> EventSet {
        tokio::time::timeout(TIMEOUT, self.events.next()).await.expect("an event comes").unwrap()
    }

    async fn request(
        &self,
        kind: EventKind,
        suspend_policy: SuspendPolicy,
        modifiers: Vec<Modifier>,
    ) -> RequestId {
        self.vm.send(event_request::Set { kind, suspend_policy, modifiers }).await.unwrap()
    }

    async fn method(&self, name: &str) -> MethodId {
        let methods = self.vm.send(reference_type::Methods { class: self.class }).await.unwrap();
        methods.iter().find(|method| method.name == name).unwrap().id
    }

    async fn entry_of(&self, name: &str) -> Modifier {
        let method = self.method(name).await;
        Modifier::LocationOnly {
            location: Location { type_tag: TypeTag::Class, class: self.class, method, index: 0 },
        }
    }

    /// The frames, after checking their number against the counter and the walk.
    async fn frames(&self, thread: ThreadId) -> Vec<FrameInfo> {
        let frames =
            self.vm.send(thread_reference::Frames { thread, start: 0, length: -1 }).await.unwrap();
        let length = frames.len() as i32;
        assert_eq!(
            self.vm.send(fathom::Depth { thread }).await.unwrap(),
            StackDepth { counter: length, walk: length }
        );
        frames
    }

    /// Leaves without a word, whatever is suspended, and expects the program to end well.
    async fn abandon(self) {
        let Self { process, vm, events, class } = self;
        vm.send(virtual_machine::Suspend {}).await.unwrap();
        let done = vm.send(reference_type::Fields { class }).await.unwrap()[0].id;
        let values = UntaggedFields::new(&[(done, Value::Boolean(true))]);
        vm.send(class_type::SetValues { class, values }).await.unwrap();
        drop((vm, events));
        let run = process.ended().await.expect_status(0);
        assert!(run.stdout.contains("done\n") && run.stderr.is_empty(), "{run:?}");
    }
}

#[tokio::test]
async fn a_step_out_from_a_random_moment_ends_in_the_caller() {
    const MOMENTS: usize = 2000;
    let mut busy = Busy::start(1).await;
    let work = busy.method("work").await;
    let mut rng = Rng::with_seed(3);
    let once = vec![busy.entry_of("inner").await, Modifier::Count { count: 1 }];
    busy.request(EventKind::Breakpoint, SuspendPolicy::None, once).await;
    let thread = busy.next_set().await.events[0].thread().unwrap();
    let mut steps = 0;
    while steps < MOMENTS {
        busy.vm.send(thread_reference::Suspend { thread }).await.unwrap();
        let mut frames = busy.frames(thread).await;
        if frames[0].location.method != work && rng.u8(..4) == 0 {
            busy.vm.send(stack_frame::PopFrames { thread, frame: frames[0].id }).await.unwrap();
            let caller = frames[1].location;
            frames = busy.frames(thread).await;
            assert_eq!(frames[0].location, caller);
        }
        if frames[0].location.method != work {
            let out = Modifier::Step { thread, size: StepSize::Line, depth: StepDepth::Out };
            busy.request(
                EventKind::SingleStep,
                SuspendPolicy::EventThread,
                vec![out, Modifier::Count { count: 1 }],
            )
            .await;
            busy.vm.send(thread_reference::Resume { thread }).await.unwrap();
            let landing = busy.next_set().await.events[0].location().unwrap();
            assert_eq!(landing.method, frames[1].location.method);
            assert_eq!(busy.frames(thread).await.len(), frames.len() - 1);
            steps += 1;
        }
        busy.vm.send(thread_reference::Resume { thread }).await.unwrap();
    }
    busy.abandon().await;
}

#[tokio::test]
async fn threads_that_hit_one_breakpoint_stop_the_vm_one_at_a_time() {
    let mut busy = Busy::start(4).await;
    busy.request(EventKind::Breakpoint, SuspendPolicy::All, vec![busy.entry_of("inner").await])
        .await;
    for _ in 0..500 {
        let set = busy.next_set().await;
        let stopped = set.events[0].thread().unwrap();
        assert_eq!(Some(busy.frames(stopped).await[0].location), set.events[0].location());
        for thread in busy.vm.send(virtual_machine::AllThreads {}).await.unwrap() {
            assert_eq!(busy.vm.send(thread_reference::SuspendCount { thread }).await.unwrap(), 1);
        }
        assert!(busy.events.is_empty());
        busy.vm.send(virtual_machine::Resume {}).await.unwrap();
    }
    busy.abandon().await;
}

#[tokio::test]
async fn several_threads_invoke_at_once() {
    const WORKERS: usize = 4;
    let mut busy = Busy::start(WORKERS).await;
    let class = busy.class;
    let method = busy.method("garbage").await;
    busy.request(
        EventKind::Breakpoint,
        SuspendPolicy::EventThread,
        vec![busy.entry_of("inner").await],
    )
    .await;
    for _ in 0..200 {
        let mut invokes = Vec::new();
        for number in 0..WORKERS as i32 {
            let thread = busy.next_set().await.events[0].thread().unwrap();
            let arguments = vec![Value::Int(number)];
            let options = InvokeOptions::SINGLE_THREADED;
            let reply = busy.vm.send(class_type::InvokeMethod {
                class,
                thread,
                method,
                arguments,
                options,
            });
            invokes.push((thread, number, reply));
        }
        for (thread, number, reply) in invokes {
            assert_eq!(reply.await.unwrap().value, Value::Int(50_000 + number));
            assert_eq!(busy.vm.send(thread_reference::SuspendCount { thread }).await.unwrap(), 1);
            busy.vm.send(thread_reference::Resume { thread }).await.unwrap();
        }
    }
    busy.abandon().await;
}

#[tokio::test]
async fn threads_in_critical_sections_neither_stall_a_debugger_nor_starve_the_collector() {
    const COLLECTIONS: usize = 100;
    let program = Program::compile("runtime/Zipping").option("-Xmx64m").option("-verbose:gc");
    let mut session = program.debug_to("started").await;
    let vm = session.connection().clone();
    while session.process().unwrap().output().stdout_text().lines().count() < COLLECTIONS {
        vm.send(virtual_machine::Resume {}).await.unwrap();
        for thread in vm.send(virtual_machine::AllThreads {}).await.unwrap() {
            vm.send(thread_reference::Suspend { thread }).await.unwrap();
            let depth = vm.send(fathom::Depth { thread }).await.unwrap();
            assert_eq!(depth.counter, depth.walk);
            vm.send(thread_reference::Resume { thread }).await.unwrap();
        }
        vm.send(virtual_machine::Suspend {}).await.unwrap();
    }
    let signature = "LZipping;".into();
    let class =
        vm.send(virtual_machine::ClassesBySignature { signature }).await.unwrap()[0].class.id;
    let done = vm.send(reference_type::Fields { class }).await.unwrap()[0].id;
    let values = UntaggedFields::new(&[(done, Value::Boolean(true))]);
    vm.send(class_type::SetValues { class, values }).await.unwrap();
    let run = session.ended().await.expect_status(0);
    assert!(run.stdout.contains("done\n") && run.stderr.is_empty(), "{run:?}");
}
