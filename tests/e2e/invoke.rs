//! Invokes at a stop, one level deep.

use fathom_debugger::protocol::commands::{reference_type, thread_reference};
use fathom_debugger::protocol::{EventKind, Modifier, Value};
use fathom_debugger::{Action, Call, Outcome, Session, Spot, Step};
use fathom_test_jdk::needs_jdk;

use crate::jni::dive;
use crate::support::{Program, SessionExt};

const RETURNS_STRING: &str = "()Ljava/lang/String;";

async fn text_of(session: &mut Session, call: Call) -> String {
    let value = session.invoke(call).await.unwrap().value().expect("it does not throw");
    session.string(value).await.unwrap()
}

#[tokio::test]
async fn invokes_of_each_kind_leave_the_stack_as_it_was() {
    let mut session = dive().debug_to("check").await;
    let stack = session.stack().await;
    let locals = session.locals(0).await.unwrap();
    let this = session.this(0).await.unwrap().unwrap();

    assert_eq!(text_of(&mut session, Call::on(this, "toString", RETURNS_STRING)).await, "visits=1");

    let join = Call::of_class("Dive", "join", "(Ljava/lang/String;J)Ljava/lang/String;");
    let join = join.args([session.new_string("n").await.unwrap(), Value::Long(1 << 32)]);
    assert_eq!(text_of(&mut session, join).await, "n4294967296");

    let new = session.invoke(Call::constructor("Dive", "()V")).await.unwrap();
    let new = new.value().and_then(Value::object).unwrap();
    let through_c = Call::on(new, "inC", "(I)I").args([Value::Int(1)]).resuming_all_threads();
    assert_eq!(session.invoke(through_c).await.unwrap(), Outcome::Returned(Value::Int(103)));

    let throwing = Call::on(this, "inC", "(I)I").args([Value::Int(-1)]);
    let Outcome::Threw(exception) = session.invoke(throwing).await.unwrap() else {
        panic!("it throws");
    };
    let message = Call::on(exception, "getMessage", RETURNS_STRING);
    assert_eq!(text_of(&mut session, message).await, "negative");

    assert_eq!((session.stack().await, session.locals(0).await.unwrap()), (stack, locals));
    assert_eq!(session.finish().await, "result 141\n");
}

#[tokio::test]
async fn a_breakpoint_inside_an_invoke_stops_on_top_of_the_first_stop() {
    let program = dive();
    let mut session = program.debug_to("callback returns").await;
    let this = session.this(0).await.unwrap().unwrap();
    session.break_at(program.spot("twice")).await.unwrap();

    session.invoke_to_stop(Call::on(this, "twice", "(I)I").args([Value::Int(4)])).await.unwrap();
    assert_eq!(session.stack().await, ["Dive.twice", "Dive.callback", "Dive.inC", "Dive.main"]);
    session.step(Step::OVER).await.unwrap();
    assert_eq!(session.expect_line(program.line("check")).await, 4);

    assert_eq!(session.finish_invoke().await.unwrap(), Outcome::Returned(Value::Int(8)));
    assert_eq!(session.expect_line(program.line("callback returns")).await, 3);
    assert_eq!(session.finish().await, "result 141\n");
}

/// The moves of a HotSpot crash report, "cur_stack_depth out of sync". Later JDKs generate no
/// accessor classes.
#[needs_jdk(17)]
#[tokio::test]
async fn step_invoke_and_step_out_while_the_jdk_defines_an_accessor_class() {
    const DEFINER: &str = "jdk.internal.reflect.ClassDefiner";
    let program = Program::compile("debug/Accessors");
    let mut session = program.debug_to("start").await;
    session.break_at(Spot::method(DEFINER, "defineClass")).await.unwrap();
    let class = session.classes_named("Accessors").await.unwrap()[0].id;
    let mirror = session.connection().send(reference_type::ClassObject { class }).await.unwrap();

    for _ in ["abs", "negateExact", "incrementExact"] {
        let thread = session.run_to_stop().await.unwrap().thread;
        let stack = session.stack().await;
        assert_eq!(stack[0], format!("{DEFINER}.defineClass"));
        assert!(stack.contains(&"jdk.internal.reflect.MethodAccessorGenerator.generate".into()));
        session.step(Step::OVER).await.unwrap();
        assert_eq!(session.stack().await, stack);

        let this_thread = vec![Modifier::ThreadOnly { thread }];
        let kind = EventKind::MethodExitWithReturnValue;
        let exits = session.request(kind, Action::Record, this_thread).await.unwrap();
        let to_string = Call::on(mirror, "toString", RETURNS_STRING);
        assert_eq!(text_of(&mut session, to_string).await, "class Accessors");
        let last_exit = session.take_recorded().pop().unwrap().location().unwrap();
        let last_exit = session.place(last_exit).await.unwrap();
        assert_eq!((&*last_exit.class, &*last_exit.method), ("java.lang.Class", "toString"));
        assert_eq!(session.stack().await, stack);

        for returned in 1..stack.len() {
            session.step(Step::OUT).await.unwrap();
            assert_eq!(session.stack().await, stack[returned..]);
        }
        session.expect_line(program.line("reflect")).await;
        session.cancel(kind, exits).await.unwrap();
    }
    assert_eq!(session.finish().await, "20100\n");
}

#[tokio::test]
async fn an_exception_sent_to_a_stopped_thread_waits_out_an_invoke() {
    let mut session = Program::compile("debug/Standoff").debug_to("spin").await;
    let connection = session.connection().clone();
    let thread = session.stop().unwrap().thread;
    let error = session.invoke(Call::constructor("java.lang.Error", "()V")).await.unwrap();
    let throwable = error.value().and_then(Value::object).unwrap();
    connection.send(thread_reference::Stop { thread, throwable }).await.unwrap();

    let text = text_of(&mut session, Call::on(throwable, "toString", RETURNS_STRING)).await;
    assert_eq!(text, "java.lang.Error");
    let stderr = session.ended().await.expect_status(1).stderr;
    assert!(stderr.contains("Exception in thread \"main\" java.lang.Error"), "{stderr}");
}
