//! What a process inherits: its locale, its limits and its signal mask.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use fathom_debugger::Output;

use crate::support::{Ended, Program, SIGTERM, TIMEOUT, jdk_tool, run, spawn, vm};

fn program() -> Program {
    Program::compile("launcher/Surroundings")
}

/// `jvm`, started by a command that changes its surroundings.
fn under(wrapper: &[&str], jvm: Command, program: &Program) -> Command {
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(jvm.get_program()).args(jvm.get_args());
    command.args(program.java_arguments());
    command
}

#[track_caller]
fn like_hotspot(command: impl Fn(Command) -> Command) -> Ended {
    let [expected, actual] = [jdk_tool("java"), vm()].map(|jvm| run(command(jvm)));
    assert_eq!(actual, expected);
    actual
}

/// A folder to run in, which as `LOCPATH` has the locale `latin`.
fn with_latin_locale() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut localedef = Command::new("localedef");
    localedef.args(["-i", "en_US", "-f", "ISO-8859-1"]).arg(folder.path().join("latin"));
    run(localedef).expect_status(0);
    folder
}

#[test]
fn a_jar_with_a_latin_name_serves_as_program_and_as_agent() {
    let folder = with_latin_locale();
    let manifest = folder.path().join("manifest");
    fs::write(&manifest, "Main-Class: Surroundings\nPremain-Class: Surroundings\n").unwrap();
    let mut jar = jdk_tool("jar");
    jar.current_dir(folder.path()).args(["cfm", "plain.jar", "manifest", "-C"]);
    jar.arg(program().classes()).arg(".");
    run(jar).expect_status(0);
    let name = OsStr::from_bytes(b"caf\xE9.jar");
    fs::rename(folder.path().join("plain.jar"), folder.path().join(name)).unwrap();
    let run = like_hotspot(|mut jvm| {
        jvm.current_dir(folder.path()).env("LC_ALL", "latin").env("LOCPATH", folder.path());
        jvm.arg(OsStr::from_bytes(b"-javaagent:caf\xE9.jar=\xE9"))
            .arg("-jar")
            .arg(name)
            .arg("files");
        jvm
    });
    assert_eq!(run.expect_status(0).stdout, "[233]\n");
}

#[test]
fn text_is_read_in_the_locales_encoding() {
    let folder = with_latin_locale();
    for (locale, word, units) in [
        ("latin", &b"\xE9\xC3\xA9"[..], "[233, 195, 169]"),
        ("C.UTF-8", "é€".as_bytes(), "[233, 8364]"),
        ("C.UTF-8", b"a\xE9", "[97, 65533]"),
        ("C", "é".as_bytes(), "[65533, 65533]"),
    ] {
        let with = |start: &str| OsStr::from_bytes(&[start.as_bytes(), word].concat()).to_owned();
        fs::write(folder.path().join(with("options")), with("-Dfiled=").as_bytes()).unwrap();
        // The JDK can name a file only if the locale has its characters.
        let classes = if units.contains("65533") { "classes".into() } else { with("classes") };
        if !folder.path().join(&classes).exists() {
            std::os::unix::fs::symlink(program().classes(), folder.path().join(&classes)).unwrap();
        }
        let run = like_hotspot(|mut jvm| {
            jvm.current_dir(folder.path()).env("LC_ALL", locale).env("WORD", with(""));
            jvm.env("JAVA_TOOL_OPTIONS", with("-Dpicked="));
            if locale == "latin" {
                jvm.env("LOCPATH", folder.path());
            }
            jvm.args([with("-Dword="), with("@options")]).arg("-cp").arg(&classes);
            jvm.args(["Surroundings", "text"]).arg(with(""));
            jvm
        });
        assert!(
            run.expect_status(0).stdout.starts_with(&format!("{units}\n").repeat(4)),
            "{locale}"
        );
    }
}

#[test]
fn the_limit_on_open_files_is_raised_unless_a_flag_forbids_it() {
    let limited = ["sh", "-c", "ulimit -S -n 100 && exec \"$@\"", "sh"];
    run(under(&limited, vm(), &program().arg("files"))).expect_status(0);
    let forbidden = program().option("-XX:-MaxFDLimit").arg("files");
    assert!(
        run(under(&limited, vm(), &forbidden))
            .expect_status(1)
            .stderr
            .contains("Too many open files")
    );
}

#[test]
fn a_blocked_request_to_end_still_runs_the_hooks() {
    let blocked = |jvm| under(&["env", "--block-signal=TERM"], jvm, &program().arg("signals"));
    assert_eq!(like_hotspot(blocked).expect_status(143).stdout, "hook\n");
}

/// Attaching starts with this signal too.
#[tokio::test]
async fn a_blocked_sigquit_is_still_answered() {
    let folder = tempfile::tempdir().unwrap();
    let seen = folder.path().join("seen");
    let command = under(&["env", "--block-signal=QUIT"], vm(), &program().arg("dump").arg(&seen));
    let process = spawn(command).await;
    let dump = |output: &Output| output.stdout_text().contains("Surroundings.main(").then_some(());
    process.wait_for_output(TIMEOUT, dump).await.unwrap();
    fs::write(seen, "").unwrap();
    process.ended().await.expect_status(0);
}

#[test]
fn xrs_leaves_requests_to_end_alone_and_other_signals_to_the_program() {
    let killed = program().option("-Xrs").option("-XX:+DisableAttachMechanism").arg("signals");
    // A signal that kills the process cuts its recording short, which `recording_file` tests.
    let killed = killed.option("-XX:-UsePerfData").not_replayable().run_like_hotspot();
    assert_eq!(killed.expect_signal(SIGTERM).stdout, "");
    program().option("-Xrs").arg("handler").run_and_replay().expect_status(0);
}
