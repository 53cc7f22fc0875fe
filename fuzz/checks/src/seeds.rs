//! Small, real inputs from which the fuzzers and their twins start.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use fathom_protocol::commands::COMMANDS;

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/seeds");
const EXAMPLE_SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/scripts");

/// Commands, replies and events that were recorded between jdb and HotSpot.
const SESSION: &[u8] = include_bytes!("../seeds/session.jdwp");

fn files_in(folder: &Path) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// What javac makes of `Seeds.java`, also marked with the versions that are verified by inference.
pub static CLASSES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    const MAJOR_VERSION: usize = 7;
    let folder = tempfile::tempdir().unwrap();
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    let mut javac =
        Command::new(home.map_or("javac".into(), |it| Path::new(&it).join("bin/javac")));
    javac.args([
        "-J-XX:TieredStopAtLevel=1",
        "-g:lines,vars",
        "-parameters",
        "--release",
        "17",
        "-d",
    ]);
    assert!(
        javac.arg(folder.path()).arg(format!("{SEEDS}/Seeds.java")).status().unwrap().success()
    );
    let mut classes = Vec::new();
    for mut class in files_in(folder.path()) {
        for version in [61, 50, 49] {
            class[MAJOR_VERSION] = version;
            classes.push(class.clone());
        }
    }
    classes
});

/// Each recorded command with its reply, and every command with a body of zeros.
pub fn packets() -> Vec<Vec<u8>> {
    const FLAGS: usize = 8;
    let mut seeds: Vec<Vec<u8>> = Vec::new();
    let mut rest = SESSION;
    while let Some(&length) = rest.first_chunk() {
        let packet = rest.split_off(..u32::from_be_bytes(length) as usize).unwrap();
        match seeds.last_mut().filter(|_| packet[FLAGS] != 0) {
            Some(command) => command.extend(packet),
            None => seeds.push(packet.to_vec()),
        }
    }
    for command in COMMANDS {
        let header = [0, 0, 0, 64, 0, 0, 0, 1, 0, command.id.set, command.id.number];
        seeds.push([&header[..], &[0; 53]].concat());
    }
    seeds
}

/// The example scripts, and one script for each line of `commands.txt`.
pub fn scripts() -> Vec<Vec<u8>> {
    let mut seeds = files_in(Path::new(EXAMPLE_SCRIPTS));
    seeds.extend(include_str!("../seeds/commands.txt").lines().map(Vec::from));
    seeds
}

#[test]
#[ignore = "it is no test: it writes the seeds to `fuzz/corpus`"]
fn write_corpus() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus");
    for (target, seeds) in [
        ("class_reader", &*CLASSES),
        ("verifier", &*CLASSES),
        ("jdwp", &packets()),
        ("script", &scripts()),
    ] {
        fs::create_dir_all(corpus.join(target)).unwrap();
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(corpus.join(target).join(format!("seed-{number}")), seed).unwrap();
        }
    }
}
