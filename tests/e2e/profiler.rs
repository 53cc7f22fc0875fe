//! The profiler. No test depends on how long anything takes: each waits for the samples that it needs.

use std::fs;

use tempfile::TempDir;

use crate::support::{Program, Target, expect_in_order};

fn shares(rounds: u64) -> Program {
    Program::compile("operations/Shares").native("shares").arg(rounds.to_string())
}

/// The samples whose stacks end in this way.
fn ending_in(profile: &str, end: &str) -> u64 {
    let stacks = profile.lines().map(|line| line.rsplit_once(' ').unwrap());
    stacks
        .filter(|(stack, _)| stack.ends_with(end))
        .map(|(_, count)| count.parse::<u64>().unwrap())
        .sum()
}

#[tokio::test]
async fn samples_fall_between_safepoints_and_show_java_and_c_together_in_each_tier() {
    for tier in ["-Xint", "-XX:+CompileEverything", "-Xmixed"] {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("profile");
        let target = Target::start(&shares(u64::MAX / 2).vm_option(tier)).await;
        target.jcmd("Profiler.start -rate=1000");
        let has_enough = |profile: &String| {
            let ends = [
                "Shares.main;Shares.loop;Shares.straight",
                "Shares.inC;Java_Shares_inC;spin_in_c",
                "Shares.calledFromC;Shares.loop;Shares.straight",
            ];
            ends.iter().all(|end| ending_in(profile, end) >= 20)
        };
        let dump = || {
            target.jcmd(&format!("Profiler.dump {}", file.display()));
            fs::read_to_string(&file).unwrap()
        };
        let profile = std::iter::repeat_with(dump)
            .take(200)
            .find(has_enough)
            .unwrap_or_else(|| panic!("{tier}\n{}", dump()));
        // A profiler that waits for a safepoint gives all of these to the loop.
        assert!(
            ending_in(&profile, "Shares.straight") > 2 * ending_in(&profile, "Shares.loop"),
            "{tier}\n{profile}"
        );
        assert!(!profile.contains("park"), "{profile}");
        assert!(
            tier != "-Xint" || profile.contains("Java_Shares_inC;Shares.calledFromC"),
            "{profile}"
        );

        let graph = folder.path().join("profile.svg");
        target.jcmd(&format!("Profiler.stop {}", graph.display()));
        expect_in_order(
            &fs::read_to_string(graph).unwrap(),
            &["<svg", "<title>Shares.straight (", "</svg>"],
        );
        expect_in_order(&target.send(b"1\0jcmd\0Profiler.stop\0\0\0"), &["-1\n", "not running"]);
        target.end().await;
    }
}

#[tokio::test]
async fn the_flag_writes_the_profile_at_exit_and_fails_early_if_it_cannot() {
    let folder = TempDir::new().unwrap();
    let option = |name: &str| format!("-XX:Profile={}", folder.path().join(name).display());
    let target = Target::start(&shares(u64::MAX / 2).vm_option(option("%p.folded"))).await;
    let so_far = format!("Profiler.dump {}", folder.path().join("so-far").display());
    assert!((0..200).any(|_| !target.jcmd(&so_far).contains("\n0 samples")));
    let file = folder.path().join(format!("{}.folded", target.pid));
    target.end().await;
    assert!(ending_in(&fs::read_to_string(file).unwrap(), "") > 0);

    let output = shares(1).vm_option(option("absent/profile")).run().expect_status(1);
    assert!(output.stderr.contains("absent/profile") && output.stdout.is_empty(), "{output:?}");
    std::os::unix::fs::symlink("so-far", folder.path().join("link")).unwrap();
    shares(1).vm_option(option("link")).run().expect_status(1);
    assert!(folder.path().join("link").is_symlink());
}
