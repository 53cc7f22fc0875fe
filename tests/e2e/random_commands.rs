//! Thousands of well-framed commands with seeded, random arguments: none may hurt the program.
//!
//! The arguments mix ids of every kind with small and wild numbers, so that a command is sometimes
//! right, and more often wrong in just one place.

use fastrand::Rng;
use fathom_debugger::Session;
use fathom_debugger::protocol::commands::{COMMANDS, array_type, reference_type, virtual_machine};
use fathom_debugger::protocol::{CommandInfo, ErrorCode, EventKind, Tag};

use crate::support::Program;

const ROUNDS: usize = 100;
const COMMANDS_IN_A_ROUND: usize = 150;

/// What is meant to change the program's course, or the session's, and what takes a whole collection.
const LEFT_OUT: &[&str] = &[
    "Composite",
    "Dispose",
    "DumpHeap",
    "Exit",
    "ForceEarlyReturn",
    "HeapHistogram",
    "HoldEvents",
    "InstanceCounts",
    "Instances",
    "PathFromRoot",
    "PopFrames",
    "Referrers",
    "ReferringObjects",
    "Resume",
    "Stop",
    "Suspend",
];

/// The ids of things that belong to the program alone.
struct Pool {
    classes: Vec<u64>,
    fields: Vec<u64>,
    methods: Vec<u64>,
    objects: Vec<u64>,
    frames: Vec<u64>,
    thread: u64,
}

impl Pool {
    async fn gather(session: &mut Session) -> Self {
        let connection = session.connection().clone();
        let class = session.classes_named("Sandbag").await.unwrap()[0].id;
        let fields = connection.send(reference_type::Fields { class }).await.unwrap();
        let mut methods = connection.send(reference_type::Methods { class }).await.unwrap();
        methods.retain(|method| method.name != "main");
        let locals = session.locals(0).await.unwrap();
        let mut objects: Vec<_> = locals.iter().filter_map(|local| local.value.object()).collect();
        objects.extend(session.new_string("text").await.unwrap().object());
        let mut classes = vec![class.0];
        for signature in ["[I", "[Ljava/lang/String;"].map(String::from) {
            let found =
                connection.send(virtual_machine::ClassesBySignature { signature }).await.unwrap();
            let class = found[0].class.id;
            classes.push(class.0);
            objects.push(
                connection.send(array_type::NewInstance { class, length: 3 }).await.unwrap().id,
            );
        }
        Self {
            classes,
            fields: fields.iter().map(|field| field.id.0).collect(),
            methods: methods.iter().map(|method| method.id.0).collect(),
            objects: objects.iter().map(|object| object.0).collect(),
            frames: session.frames().await.unwrap().iter().map(|frame| frame.id.0).collect(),
            thread: session.stop().unwrap().thread.0,
        }
    }

    /// Appends a piece of the kind that a letter names.
    fn push(&self, piece: char, rng: &mut Rng, body: &mut Vec<u8>) {
        let mut one_of = |ids: &[u64]| body.extend(rng.choice(ids).unwrap().to_be_bytes());
        match piece {
            'c' => one_of(&self.classes),
            'f' => one_of(&self.fields),
            'm' => one_of(&self.methods),
            'o' => one_of(&self.objects),
            'r' => one_of(&self.frames),
            't' => one_of(&[self.thread]),
            'x' => one_of(&[0, 1 << 40, u64::MAX]),
            '0' => body.push(0),
            '1' => body.extend(1_i32.to_be_bytes()),
            'b' => body.push(rng.u8(..13)),
            'e' => body.push(*rng.choice(EventKind::ALL).unwrap() as u8),
            'g' => body.push(*rng.choice(Tag::ALL).unwrap() as u8),
            'i' => body.extend(rng.i32(-1..8).to_be_bytes()),
            _ => body.extend(rng.choice([i32::MIN, i32::MAX, 0x1_0000]).unwrap().to_be_bytes()),
        }
    }

    fn body(&self, command: &CommandInfo, rng: &mut Rng) -> Vec<u8> {
        const ANY: &str = "cfmortxbgiw";
        let shapes: &[&str] = match command.set_name {
            "ReferenceType" | "ArrayType" => &["ci", "c1f"],
            "ClassType" | "InterfaceType" => &["c1fo", "ctm1goi", "ctmii"],
            "Method" => &["cm"],
            "ObjectReference" => &["o1fo", "otcm1gii", "otcmii"],
            "ArrayReference" => &["oii", "oi1o"],
            "ThreadReference" => &["tii", "oii"],
            "StackFrame" => &["tr1igo", "tr1igi"],
            "Fathom" => &["tbcom1goi", "tbcomii"],
            "EventRequest" => &["1bi", "1btii", "1bcf", "1bbcmx", "i"],
            _ => &["o", "1oi", "ii"],
        };
        let mut body = Vec::new();
        if command.set_name == "EventRequest" {
            // A request that suspends would rightly hold back the reply to an invoke.
            "e0".chars().for_each(|piece| self.push(piece, rng, &mut body));
        }
        for piece in rng.choice(shapes).unwrap().chars() {
            let wrong = rng
                .choice(ANY.as_bytes())
                .map(|&letter| letter.into())
                .filter(|_| rng.u8(..8) == 0);
            self.push(wrong.unwrap_or(piece), rng, &mut body);
        }
        body
    }
}

#[tokio::test]
async fn random_commands_are_answered_and_hurt_nothing() {
    let mut session = Program::compile("debug/Sandbag").debug_to("sit").await;
    let commands: Vec<_> = COMMANDS.iter().filter(|info| !LEFT_OUT.contains(&info.name)).collect();
    let mut rng = Rng::with_seed(17);
    let mut accepted = 0;
    for _ in 0..ROUNDS {
        let pool = Pool::gather(&mut session).await;
        for _ in 0..COMMANDS_IN_A_ROUND {
            let command = *rng.choice(&commands).unwrap();
            let body = pool.body(command, &mut rng);
            let reply = session.connection().send_raw(command.id, body.clone()).await;
            let code = reply.unwrap_or_else(|error| panic!("{command} {body:x?}: {error}")).error;
            assert_ne!(code, ErrorCode::INTERNAL, "{command} {body:x?}");
            accepted += usize::from(code == ErrorCode::NONE);
        }
    }
    let sent = ROUNDS * COMMANDS_IN_A_ROUND;
    assert!((sent / 4..sent * 3 / 4).contains(&accepted), "{accepted} of {sent} were accepted");
    let process = session.detach().await;
    assert_eq!(process.ended().await.expect_status(0).stdout, "unhurt\n");
}
