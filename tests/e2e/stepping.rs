//! Breakpoints, and the three steps in both sizes.

use fathom_debugger::protocol::{Event, StepDepth, StepSize};
use fathom_debugger::{Placement, Spot, Step};

use crate::jni::dive;
use crate::support::{Debuggee, Program, SessionExt};

/// Takes each step, and checks the marked line and the depth at which it ends.
async fn check(program: &Program, from: &str, steps: &[(Step, &str, usize)]) -> Debuggee {
    let mut session = program.debug_to(from).await;
    for (step, mark, depth) in steps {
        session.step(step.clone()).await.unwrap();
        assert_eq!(session.expect_line(program.line(mark)).await, *depth, "{step:?} to {mark}");
    }
    session
}

fn steps() -> Program {
    Program::compile("debug/Steps")
}

#[tokio::test]
async fn line_steps_go_over_into_and_out() {
    let moves = [
        (Step::OVER, "call", 1),
        (Step::INTO, "square", 2),
        (Step::OUT, "call", 1),
        (Step::OVER, "recurse", 1),
    ];
    assert_eq!(check(&steps(), "start", &moves).await.finish().await, "x\n16\n");
}

#[tokio::test]
async fn a_step_over_ignores_deeper_calls_of_the_same_method() {
    check(&steps(), "factorial", &[(Step::OVER, "product", 2), (Step::OVER, "recurse", 1)])
        .await
        .finish()
        .await;
}

#[tokio::test]
async fn a_filtered_step_passes_through_the_jdk_to_the_code_that_it_calls() {
    let program = steps();
    let moves = [(Step::INTO.skipping_jdk(), "visit", 3), (Step::OUT.skipping_jdk(), "end", 1)];
    check(&program, "library", &moves).await.finish().await;
}

#[tokio::test]
async fn the_smallest_steps_go_one_bytecode_at_a_time() {
    use StepDepth::{Into, Out, Over};
    let mut session = steps().debug_to("call").await;
    // From index 2: iload_1, iconst_2, iadd, invokestatic, istore_2, iconst_3, invokestatic.
    let moves = [
        (Over, "main", 3),
        (Into, "main", 4),
        (Over, "main", 5),
        (Into, "square", 0),
        (Into, "square", 1),
        (Out, "main", 8),
        (Over, "main", 9),
        (Over, "main", 10),
        (Over, "main", 13),
    ];
    for (depth, method, index) in moves {
        let place = session.step(Step::new(depth, StepSize::Min)).await.unwrap().place.unwrap();
        assert_eq!((place.method.as_str(), place.location.index), (method, index));
    }
    session.finish().await;
}

#[tokio::test]
async fn steps_go_into_and_out_of_a_callback_from_c() {
    let moves = [
        (Step::INTO.skipping_jdk(), "callback", 3),
        (Step::INTO, "twice", 4),
        (Step::OUT, "callback", 3),
        (Step::OVER, "callback returns", 3),
        (Step::OUT, "enter C", 1),
        (Step::OVER, "print", 1),
    ];
    assert_eq!(check(&dive(), "enter C", &moves).await.finish().await, "result 141\n");
}

#[tokio::test]
async fn a_step_over_a_throw_ends_in_the_handler_beyond_c() {
    check(&dive().arg("-1"), "throw", &[(Step::OVER, "handler", 1)]).await.finish().await;
}

#[tokio::test]
async fn a_breakpoint_inside_a_step_over_ends_the_step() {
    let program = dive();
    let mut session = program.debug_to("enter C").await;
    session.break_at(program.spot("twice")).await.unwrap();
    session.step(Step::OVER).await.unwrap();
    assert_eq!(session.stack().await, ["Dive.twice", "Dive.callback", "Dive.inC", "Dive.main"]);
    assert!(session.run_to_stop().await.is_err(), "nothing is left to stop the program");
    session.finish().await;
}

#[tokio::test]
async fn a_breakpoint_waits_for_its_class() {
    let mut session = steps().debug().await;
    let accept = session.break_at(Spot::method("Steps$Visitor", "accept")).await.unwrap();
    let import = session.break_at(Spot::line("Steps", 1)).await.unwrap();
    assert_eq!(session.placement(accept).unwrap(), Placement::Deferred);

    assert_eq!(session.run_to_stop().await.unwrap().place.unwrap().class, "Steps$Visitor");
    assert_eq!(session.placement(accept).unwrap(), Placement::Placed);
    assert_eq!(session.placement(import).unwrap(), Placement::NoCode);
    session.finish().await;
}

#[tokio::test]
async fn a_popped_call_hits_its_breakpoint_again_and_is_where_a_step_starts() {
    let program = Program::compile("debug/Edges");
    let mut session = program.debug_to("inside").await;
    session.pop(0).await.unwrap();
    session.step(Step::new(StepDepth::Into, StepSize::Min)).await.unwrap();
    session.expect_line(program.line("inside")).await;

    session.break_at(program.spot("call")).await.unwrap();
    session.pop(0).await.unwrap();
    let stop = session.step(Step::new(StepDepth::Into, StepSize::Min)).await.unwrap();
    assert!(matches!(stop.events[..], [Event::Breakpoint { .. }]), "{stop:?}");
    session.expect_line(program.line("call")).await;
    assert_eq!(session.finish().await, "3\n");
}
