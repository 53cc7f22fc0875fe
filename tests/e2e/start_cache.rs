//! The start-up cache saves the JDK from building its module graph, and no state of the cache changes a run.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Program, Run, jdk_tool, run, vm};

/// The JDK loads this class only to build the graph.
const BUILDER: &str = "jdk.internal.module.SystemModules$";

/// A user's `XDG_CACHE_HOME`.
struct Caches(TempDir);

impl Caches {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn run(&self, program: &Program, options: &[&str]) -> Run {
        let mut command = vm();
        command.env("XDG_CACHE_HOME", self.0.path()).args(options).args(program.java_arguments());
        run(command).expect_status(0)
    }

    fn is_used_with(&self, options: &[&str]) -> bool {
        let program = Program::compile("runtime/IdentityHash");
        let output = self.run(&program, &[options, &["-verbose:class"]].concat());
        assert_eq!(output.stderr, "");
        !output.stdout.contains(BUILDER)
    }

    fn folder(&self) -> PathBuf {
        self.0.path().join("fathom")
    }

    /// The paths of the files whose names start so.
    fn files(&self, prefix: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.folder()).unwrap().map(Result::unwrap);
        let matching = entries.filter(|it| it.file_name().to_str().unwrap().starts_with(prefix));
        matching.map(|entry| entry.path()).collect()
    }

    fn file(&self, prefix: &str) -> PathBuf {
        let [file] = self.files(prefix).try_into().unwrap();
        file
    }
}

#[test]
fn the_boot_layer_is_hotspots_with_the_cache_and_without() {
    let program = Program::compile("runtime/BootLayer");
    let mut hotspot = jdk_tool("java");
    // The archive of HotSpot 17 has copies of enum constants, with which `contains` gives wrong answers.
    hotspot.arg("-Xshare:off").args(program.java_arguments());
    let expected = run(hotspot).expect_status(0);
    let caches = Caches::new();
    assert_eq!(caches.run(&program, &[]), expected);
    assert!(caches.is_used_with(&[]));
    assert_eq!(caches.run(&program, &["-esa"]), expected);
    assert_eq!(caches.run(&program, &["-XX:CollectEvery=4001"]), expected);
}

#[test]
fn the_first_run_makes_a_private_file_and_draws_the_same_hashes_as_the_next() {
    let program = Program::compile("runtime/IdentityHash");
    let caches = Caches::new();
    let first = caches.run(&program, &[]);
    let modes = [caches.folder(), caches.file("")].map(|path| path.metadata().unwrap().mode());
    assert_eq!(modes.map(|mode| mode & 0o777), [0o700, 0o600]);
    assert_eq!(caches.run(&program, &[]), first);
}

#[test]
fn a_run_that_changes_the_modules_neither_writes_nor_reads_the_cache() {
    let caches = Caches::new();
    let options = [
        "-Xshare:off",
        "--add-modules=java.se",
        "--limit-modules=java.base",
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "-Xbootclasspath/a:absent.jar",
    ];
    assert_eq!(options.map(|option| caches.is_used_with(&[option])), [false; 5]);
    assert!(!caches.folder().exists());
    assert_eq!([caches.is_used_with(&[]), caches.is_used_with(&[])], [false, true]);
    assert_eq!(options.map(|option| caches.is_used_with(&[option])), [false; 5]);
}

#[test]
fn a_file_that_is_damaged_or_that_others_can_write_is_replaced() {
    let caches = Caches::new();
    assert!(!caches.is_used_with(&[]));
    let file = caches.file("boot-layer");
    let whole = fs::read(&file).unwrap();
    let flip = |index: usize| {
        let mut bytes = whole.clone();
        bytes[index] ^= 1;
        fs::write(&file, bytes).unwrap();
    };
    let damages: [&dyn Fn(); 6] = [
        &|| fs::write(&file, "").unwrap(),
        &|| fs::write(&file, &whole[..whole.len() / 2]).unwrap(),
        // The first is in the key, which names the build.
        &|| flip(8),
        &|| flip(whole.len() / 2),
        &|| fs::set_permissions(&file, Permissions::from_mode(0o620)).unwrap(),
        &|| {
            fs::remove_file(&file).unwrap();
            assert!(Command::new("mkfifo").arg(&file).status().unwrap().success());
        },
    ];
    for damage in damages {
        damage();
        assert_eq!([caches.is_used_with(&[]), caches.is_used_with(&[])], [false, true]);
        assert_eq!(caches.files("").len(), 3, "the boot layer and two lists");
    }
}

#[test]
fn the_second_run_lists_the_classes_and_reading_ahead_loads_the_same_ones() {
    let program = Program::compile("runtime/AtRest");
    let caches = Caches::new();
    let loaded = || {
        let log = caches.run(&program, &["-verbose:class"]).stdout;
        let names = log.lines().filter_map(|line| line.split_once("] ")?.1.split_once(" source: "));
        names.map(|(name, _)| name.to_owned()).collect::<BTreeSet<_>>()
    };
    loaded();
    let without_list = loaded();
    assert!(without_list.contains("java.lang.String"));
    let lists = [caches.file("boot-classes"), caches.file("program-classes")];
    assert_eq!(loaded(), without_list);
    // The list of start-up is read only by a program that has none.
    for damaged in [&lists[1..], &lists] {
        let half = damaged[0].metadata().unwrap().len() / 2;
        for list in damaged {
            File::options().write(true).open(list).unwrap().set_len(half).unwrap();
        }
        assert_eq!(loaded(), without_list);
        assert!(damaged.iter().all(|list| list.metadata().unwrap().len() > half));
    }
}

#[test]
fn a_programs_list_is_replaced_only_when_a_run_loads_many_more_or_fewer_classes() {
    let program = || Program::compile("runtime/AtRest");
    let caches = Caches::new();
    caches.run(&program(), &[]);
    let list_after = |program: Program| {
        caches.run(&program, &[]);
        caches.file("program-classes").metadata().unwrap()
    };
    let small = list_after(program());
    assert_eq!(list_after(program().arg("an argument")).ino(), small.ino());
    let large = list_after(program().arg("format"));
    assert!(large.len() > small.len());
    assert!(list_after(program()).len() < large.len());
}

#[test]
fn a_run_needs_no_folder_for_the_cache() {
    let caches = Caches::new();
    fs::write(caches.folder(), "another program's").unwrap();
    assert_eq!([caches.is_used_with(&[]), caches.is_used_with(&[])], [false, false]);
    assert_eq!(fs::read_to_string(caches.folder()).unwrap(), "another program's");
}
