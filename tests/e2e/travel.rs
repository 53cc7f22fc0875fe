//! The backward commands of `fathom debug`, on recordings.

use std::fs;
use std::sync::atomic::Ordering;

use fathom_debugger::protocol::commands::object_reference::IsCollected;
use fathom_debugger::protocol::{Moment, Reached};
use fathom_debugger::{Spot, Travel};
use fathom_test_jdk::needs_jdk;

use crate::scripts::{debug, events, texts};
use crate::support::{Ended, Program, Run};

/// Runs a script in which `@MARK` stands for the number of a marked line.
pub fn travel(program: &Program, status: i32, script: &str, options: &[&str]) -> Ended {
    let with_line = |part: &str| {
        let (mark, rest) =
            part.split_at(part.find(|c: char| !c.is_alphabetic()).unwrap_or(part.len()));
        format!("{}{rest}", program.line(mark))
    };
    let (head, tail) = script.split_once('@').unwrap_or((script, ""));
    let script = head.to_owned() + &tail.split_terminator('@').map(with_line).collect::<String>();
    let recording = program.record(status);
    let options: Vec<_> = ["-XX:+VerifyDepth"].iter().chain(options).map(Into::into).collect();
    debug(&script, &["--recording", recording.path().to_str().unwrap()], &options)
}

fn in_ledger(script: &str) -> Run {
    travel(&Program::compile("replay/Ledger"), 0, script, &[]).expect_status(0)
}

#[test]
fn last_write_sees_every_kind_of_write() {
    let run = in_ledger(
        "break Ledger.java:@print\nrun\nmark here\nlet $ledger = ledger
         last-write ledger.balance\nassert $line == @reflective
         last-write ledger.balance\nassert $line == @atomic
         last-write $ledger.balance\nassert $line == @plain && ledger == $ledger && ledger.balance == 0
         goto here\nlast-write ledger.days[3]\nassert $line == @copy && ledger.days[3] == 1
         last-write ledger.days[3]\nassert $line == @element
         goto here\nlast-write total\nassert $line == @second && total == 1
         last-write total\nassert $line == @first
         goto here\nlast-write stage\nassert $line == @static && stage.equals(\"opened\")
         goto here\nlast-write ledger.untouched\nassert $line == @new",
    );
    assert_eq!(texts(&run, "stop", "thread")[2], "clerk");
    assert_eq!(texts(&run, "stop", "reason").last().unwrap(), "allocation");
}

#[test]
fn history_lists_past_and_future_writes_at_moments_that_goto_takes() {
    let program = Program::compile("replay/Ledger");
    let recording = program.record(0);
    let options = ["--recording", recording.path().to_str().unwrap()];
    let script = format!(
        "break Ledger.java:{}\nrun\nhistory ledger.balance\nhistory total\nhistory stage",
        program.line("copy")
    );
    let histories = events(&debug(&script, &options, &[]).expect_status(0), "history");
    let listed = |index: usize, key: &str| -> Vec<String> {
        histories[index]["writes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|write| write[key].as_str().unwrap().into())
            .collect()
    };
    assert_eq!(listed(0, "value"), ["10", "20", "30"]);
    assert_eq!(listed(0, "thread"), ["main", "clerk", "main"]);
    assert_eq!(listed(1, "value"), ["1", "5"]);
    assert_eq!(listed(2, "value"), ["\"opened\"", "\"closed\""]);

    let moment = &listed(2, "moment")[1];
    let run =
        debug(&format!("goto {moment}\nassert $line == {}", program.line("static")), &options, &[]);
    assert_eq!(texts(&run.expect_status(0), "stop", "moment"), std::slice::from_ref(moment));
}

fn in_slots(script: &str) -> Ended {
    travel(&Program::compile("replay/Slots"), 0, script, &[])
}

#[test]
fn history_has_only_the_writes_that_reach_the_variable() {
    let run = in_slots(
        "break Slots.java:@letter\nrun\nhistory letter
         break Slots.java:@refused\ncontinue\nhistory names[0]
         last-write names[0]\nassert $line == @copy",
    );
    let histories = events(&run.expect_status(0), "history");
    let listed = |index: usize, key: &str| -> Vec<&str> {
        let writes = histories[index]["writes"].as_array().unwrap();
        writes.iter().map(|write| write[key].as_str().unwrap()).collect()
    };
    assert_eq!(listed(0, "value"), ["'a'", "'b'"]);
    assert_eq!(listed(1, "value"), ["\"kept\"", "\"kept\"", "\"late\""]);
    assert!(listed(1, "thread")[2].starts_with('#'));
}

#[test]
fn each_level_of_a_deep_recursion_has_its_own_moments() {
    in_slots(
        "break Slots.java:@climb if n == 30\nrun\nmark deep\ndelete 1\ngoto start\ngoto deep
         assert n == 30\nrs\nrs\nassert n == 29",
    )
    .expect_status(0);
}

#[test]
fn a_thread_cannot_step_back_past_its_birth() {
    let run = in_slots("break Slots.java:@nameless\nrun\nrs").expect_status(1);
    assert!(texts(&run, "error", "message")[0].contains("this thread has no earlier place"));
}

#[test]
fn the_end_is_held_and_breakpoints_are_found_behind_it() {
    let run = in_ledger(
        "break Ledger.java:@late\ncatch IllegalStateException\ngoto end\nassert $exit == 0
         reverse-step\nassert $line == @return
         rc\nassert $line == @late && n == 2
         rs\nrs\nrs\nassert $line == @throw
         goto end\nrc\nrc\nassert $line == @throw && $exception.getMessage().equals(\"refused 1\")
         reverse-finish\nassert $line == @call
         rc\ncontinue\ncontinue\nassert $line == @late
         continue\nassert $exit == 0",
    );
    assert!(texts(&run, "stop", "reason").contains(&"start".to_owned()));
    assert_eq!(texts(&run, "output", "text"), ["5 30 [0, 0, 7, 8, 0, 0, 0, 0]\n"]);
}

#[test]
fn moves_need_no_checkpoint_but_the_first() {
    let script = "break Ledger.java:@print\nrun\nrn\nrn\nassert $line == @static\nlast-write ledger.days[2]\nassert $line == @copy";
    travel(&Program::compile("replay/Ledger"), 0, script, &["-XX:CheckpointMemory=0"])
        .expect_status(0);
}

#[test]
fn steps_go_back_through_c() {
    let script = "break Dive.callback\nrun\nlet $below = $depth\nmark inside
                  reverse-finish\nassert $depth == $below - 2\ndepth\nlet $call = $line
                  goto inside\nreverse-stepi\nassert $line == $call
                  step\nassert $method == \"callback\" && $depth == $below
                  pop\nassert $line == $call\ndelete 1\ncontinue\nassert $exit == 0";
    let run = travel(&crate::jni::dive(), 0, script, &[]).expect_status(0);
    assert_eq!(texts(&run, "output", "text"), ["result 141\n"]);
}

#[needs_jdk(21..)]
#[test]
fn moves_follow_a_virtual_thread() {
    let script = "break Relay.java:@print\nrun\nlast-write baton\nassert $line == @write && leg == 1
                  rn\nassert $line == @write\nrn\nassert $line == @yield\ndepth\nnext\nassert $line == @write";
    let run = travel(&Program::compile("replay/Relay"), 0, script, &[]).expect_status(0);
    assert_eq!(texts(&run, "stop", "thread")[1..], ["runner"; 4]);
}

#[test]
fn a_live_program_cannot_go_back() {
    let run = debug(
        "break Ledger.churn\nrun\nrs",
        &[],
        &Program::compile("replay/Ledger").java_arguments(),
    );
    assert!(
        texts(&run.expect_status(1), "error", "message")[0]
            .contains("only a recording can go back")
    );
}

#[tokio::test]
async fn a_collected_object_has_its_id_again_after_a_move_back() {
    let recording = Program::compile("replay/Slots").record(0);
    let mut session = recording.debug(&["-XX:CollectEvery=2000"]).await;
    for method in ["drop", "climb"] {
        session.break_at(Spot::method("Slots", method)).await.unwrap();
    }
    session.run_to_stop().await.unwrap();
    let moment = session.moment().await.unwrap();
    let brief = session.local(0, "brief").await.unwrap();
    session.run_to_stop().await.unwrap();
    let is_collected = IsCollected { object: brief.object().unwrap() };
    assert!(session.connection().send(is_collected).await.unwrap());
    session.travel(Travel::To(moment)).await.unwrap();
    assert_eq!(session.local(0, "brief").await.unwrap(), brief);
    session.kill();
}

#[tokio::test]
async fn a_cancelled_search_stays_where_it_was() {
    let program = Program::compile("replay/Racing");
    let recording = program.record(0);
    let mut session = recording.debug(&["-Xint", "-XX:CheckpointMemory=0"]).await;
    session.break_at(Spot::method("Racing", "main")).await.unwrap();
    session.run_to_stop().await.unwrap();
    let moment = session.moment().await.unwrap();
    session.interrupt_flag().store(true, Ordering::Relaxed);
    assert_eq!(session.travel(Travel::To(Moment::END)).await.unwrap(), Reached::Cancelled);
    assert_eq!(session.moment().await.unwrap(), moment);
    assert!(session.finish().await.ends_with(&recording.output.stdout));
}

#[tokio::test]
async fn no_checkpoint_outlives_a_replay_that_is_killed() {
    let recording = Program::compile("replay/Ledger").record(0);
    let mut session = recording.debug(&[]).await;
    session.travel(Travel::To(Moment::END)).await.unwrap();
    let has_it_open = |process: &fs::DirEntry| {
        fs::read_link(process.path().join("fd/3")).is_ok_and(|path| path == recording.path())
    };
    let holders = || fs::read_dir("/proc").unwrap().flatten().filter(has_it_open).count();
    assert!(holders() >= 3, "the front, a checkpoint and the present");
    session.kill();
    let gone = async {
        while holders() > 0 {
            tokio::task::yield_now().await;
        }
    };
    tokio::time::timeout(crate::support::TIMEOUT, gone).await.unwrap();
}
