//! The bytecode verifier and loader constraints, beside HotSpot.

use std::fs;

use fathom_classfile::{Checks, ClassFile, Code, Instruction, bytecode};

use crate::support::{JDK, Program, jdk_tool, run};

const MUTANTS: usize = 1500;

fn program(name: &str) -> Program {
    Program::compile(&format!("verifier/{name}"))
}

#[test]
fn crafted_bytecode_gets_hotspots_verdicts() {
    program("Crafted").run_like_hotspot().expect_status(0);
}

#[test]
fn verification_can_be_turned_off() {
    let run =
        program("Crafted").option("-Xverify:none").arg("first").run_and_replay().expect_status(0);
    assert_eq!(run.stdout.matches(&format!(": {}\n", 1_f32.to_bits())).count(), 3);
}

#[test]
fn loaders_must_agree_on_the_types_that_pass_between_them() {
    let run = program("Constraints").run_like_hotspot().expect_status(0);
    assert_eq!(run.stdout.matches("loader constraint violation").count(), 8);
}

#[test]
fn every_class_of_the_jdk_verifies() {
    let mut jimage = jdk_tool("jimage");
    jimage.arg("list").arg(JDK.join("lib/modules"));
    let listing = run(jimage).expect_status(0).stdout;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, listing).unwrap();
    let everything =
        program("Everything").option("-Xverify:all").option("--add-modules=ALL-SYSTEM");
    let linked: u32 = everything.arg(file.path()).run().expect_status(0).stdout.parse().unwrap();
    assert!(linked > 20_000, "{linked}");
}

/// Whether control only ever moves forward.
fn must_end(code: &Code) -> bool {
    use Instruction as I;
    let mut bci = 0;
    while let Ok((instruction, next)) = bytecode::decode(code.bytecode, bci) {
        let nearest = match instruction {
            I::IfZero(_, to)
            | I::IfInts(_, to)
            | I::IfRefs(_, to)
            | I::IfNull(_, to)
            | I::Goto(to)
            | I::Jsr(to) => to,
            I::Switch => {
                let table = bytecode::switch_at(code.bytecode, bci).unwrap();
                table.cases.iter().map(|case| case.1).fold(table.default, u16::min)
            }
            _ => u16::MAX,
        };
        if usize::from(nearest) <= bci {
            return false;
        }
        bci = next;
    }
    code.handlers.iter().all(|handler| handler.handler >= handler.end)
}

/// Gives `Mutants` damaged copies of `Subject` in this class-file version, with `places` to choose from.
fn mutants(version: u8, places: impl Fn(&[u8]) -> Vec<usize>) -> tempfile::NamedTempFile {
    const MAJOR_VERSION: usize = 7;
    let mut original = fs::read(program("Subject").classes().join("Subject.class")).unwrap();
    original[MAJOR_VERSION] = version;
    let places = places(&original);
    let mut random = fastrand::Rng::with_seed(version.into());
    let mut all = Vec::new();
    for _ in 0..MUTANTS {
        let mut bytes = original.clone();
        let place = *random.choice(&places).unwrap();
        bytes[place] = match random.u8(..3) {
            0 => random.u8(..),
            1 => bytes[place].wrapping_add_signed(random.i8(-4..=4)),
            _ => original[*random.choice(&places).unwrap()],
        };
        let may_run = ClassFile::parse(&bytes, Checks::Full)
            .is_ok_and(|file| file.methods.iter().flat_map(|method| &method.code).all(must_end));
        all.extend((bytes.len() as u32).to_be_bytes());
        all.extend(bytes);
        all.push(may_run.into());
    }
    all.extend([0; 4]);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, all).unwrap();
    file
}

fn code_and_stack_maps(bytes: &[u8]) -> Vec<usize> {
    let file = ClassFile::parse(bytes, Checks::Full).unwrap();
    let codes = file.methods.iter().flat_map(|method| &method.code);
    let parts = codes.flat_map(|code| [code.bytecode].into_iter().chain(code.stack_map));
    parts.flatten().map(|byte| std::ptr::from_ref(byte).addr() - bytes.as_ptr().addr()).collect()
}

#[test]
fn damaged_code_is_refused_or_run_as_on_hotspot() {
    for version in [49, 50, 52] {
        let file = mutants(version, code_and_stack_maps);
        let driver = program("Mutants");
        let mut hotspot = jdk_tool("java");
        hotspot
            .args(["-Xint", "-Xmx64m", "-cp"])
            .arg(driver.classes())
            .arg("Mutants")
            .arg(file.path());
        let expected = run(hotspot).expect_status(0).stdout;
        let actual = driver.option("-Xmx64m").arg(file.path()).run().expect_status(0).stdout;
        // Damage often breaks two rules, and the specification leaves open which is found first.
        let [expected, actual] = [expected, actual]
            .map(|all| all.replace("refused ClassFormatError", "refused VerifyError"));
        let verdicts = expected.lines().zip(actual.lines()).enumerate();
        let differences: Vec<_> =
            verdicts.filter(|(_, (expected, actual))| expected != actual).collect();
        assert_eq!(
            (differences, actual.lines().count()),
            (Vec::new(), MUTANTS),
            "version {version}"
        );
        assert!(actual.contains("ran ") && actual.contains("refused VerifyError"));
    }
}

#[test]
fn no_damage_to_a_class_file_crashes_the_vm() {
    for version in [48, 55] {
        let file = mutants(version, |bytes| (0..bytes.len()).collect());
        let driver = program("Mutants").option("-Xmx64m").vm_option("-XX:CollectEvery=200");
        let verdicts = driver.arg(file.path()).run_and_replay().expect_status(0).stdout;
        assert_eq!(verdicts.lines().count(), MUTANTS);
        assert!(verdicts.contains("ran ") && verdicts.contains("refused ClassFormatError"));
    }
}
