//! Redefining a class while its methods run.

use fathom_debugger::protocol::commands::{thread_reference, virtual_machine};
use fathom_debugger::protocol::{ClassDefinition, ErrorCode, MethodId};
use fathom_debugger::{Result, Session, Step};

use crate::support::Program;

async fn redefine(session: &Session, class_file: Vec<u8>) -> Result<()> {
    let class = session.classes_named("Swap").await?[0].id;
    let classes = vec![ClassDefinition { class, class_file: class_file.into() }];
    session.connection().send(virtual_machine::RedefineClasses { classes }).await
}

fn version(path: &str) -> Vec<u8> {
    std::fs::read(Program::compile(path).classes().join("Swap.class")).unwrap()
}

#[tokio::test]
async fn a_running_frame_finishes_its_old_body_and_the_next_call_runs_the_new_one() {
    let mut session = Program::compile("debug/Swap").debug_to("inside").await;
    redefine(&session, version("debug/second/Swap")).await.unwrap();
    let frames =
        thread_reference::Frames { thread: session.stop().unwrap().thread, start: 0, length: -1 };
    let frames = session.connection().send(frames).await.unwrap();
    let are_obsolete: Vec<_> =
        frames.iter().map(|frame| frame.location.method == MethodId::NULL).collect();
    assert_eq!(are_obsolete, [true, false]);
    assert_eq!(
        session.finish().await.lines().rev().take(2).collect::<Vec<_>>(),
        ["new one", "old body"]
    );
}

#[tokio::test]
async fn a_refused_definition_leaves_the_class_as_it_was() {
    let mut session = Program::compile("debug/Swap").debug_to("inside").await;
    let mut cut = version("debug/second/Swap");
    cut.truncate(cut.len() / 2);
    // `areturn` becomes `ireturn`, after the `invokedynamic` that joins the strings.
    let mut ill_typed = version("debug/second/Swap");
    let at =
        ill_typed.windows(6).position(|code| matches!(code, [0xBA, _, _, 0, 0, 0xB0])).unwrap();
    ill_typed[at + 5] = 0xAC;
    for (class_file, code) in [
        (ill_typed, ErrorCode::FAILS_VERIFICATION),
        (version("debug/moved/Swap"), ErrorCode::HIERARCHY_CHANGE_NOT_IMPLEMENTED),
        (cut, ErrorCode::INVALID_CLASS_FORMAT),
    ] {
        assert_eq!(redefine(&session, class_file).await.unwrap_err().code(), Some(code));
    }
    assert!(session.finish().await.ends_with("old body\nold body\n"));
}

#[tokio::test]
async fn a_line_step_in_an_obsolete_frame_ends_at_the_next_instruction() {
    let mut session = Program::compile("debug/Swap").debug_to("inside").await;
    redefine(&session, version("debug/second/Swap")).await.unwrap();
    let stop = session.step(Step::OVER).await.unwrap();
    let location = stop.events[0].location().unwrap();
    // The line starts with a load, at index 3.
    assert_eq!((location.method, location.index), (MethodId::NULL, 4));
    session.finish().await;
}
