//! What `-Xcheck:jni` says of each kind of wrong argument and result.

use crate::support::{Ended, Program, Run};

fn commit(misuse: &str) -> Ended {
    let program = Program::compile("jni/Misuses").native("misuses").arg(misuse);
    program.vm_option("-Xcheck:jni").vm_option("-XX:ErrorFile=/dev/null").run()
}

#[track_caller]
fn expect_one_report(run: &Run, problem: &str) {
    let headline = run.stderr.lines().next().unwrap_or_default();
    assert!(headline.contains("Misuses.commit(") && headline.contains(problem), "{}", run.stderr);
    assert_eq!(run.stderr.matches("JNI misuse").count(), 1, "{}", run.stderr);
}

fn expect_fatal(misuses: &[(&str, &str)]) {
    for (misuse, problem) in misuses {
        expect_one_report(&commit(misuse).expect_status(70), problem);
    }
}

#[test]
fn correct_calls_are_not_reported() {
    assert_eq!(commit("none").expect_status(0).stderr, "");
}

#[test]
fn a_null_or_an_object_of_another_type_is_fatal() {
    expect_fatal(&[
        ("nullObject", "GetIntField was given null as argument 2"),
        ("nullName", "GetMethodID was given null as argument 3"),
        ("nullBuffer", "GetIntArrayRegion was given null as argument 5"),
        ("nullArguments", "CallVoidMethodA was given null as argument 4"),
        ("objectForClass", "a Misuses as argument 2, where a class of objects is needed"),
        ("objectForString", "where a java.lang.String is needed"),
        ("otherArray", "int[] as argument 2, where an array of float is needed"),
        ("noThrowable", "the class Misuses as argument 2, where a subclass of java.lang.Throwable"),
        ("fieldValue", "a Misuses as argument 4, where a java.lang.String is needed"),
        ("argumentType", "where a java.lang.CharSequence[] is needed"),
        ("useDeleted", "GetArrayLength was given a stale or invalid reference"),
        ("returnType", "has returned a Misuses, where a java.lang.CharSequence is needed"),
        ("returnDeleted", "has returned a stale or invalid reference"),
    ]);
}

#[test]
fn an_id_that_does_not_fit_the_call_is_fatal() {
    expect_fatal(&[
        ("nullId", "a null jfieldID"),
        ("madeUpId", "an invalid jmethodID"),
        ("methodForField", "an invalid jfieldID"),
        ("staticField", "static int field Misuses.shared, where an instance field is needed"),
        ("instanceField", "Misuses.count, which is not static"),
        ("fieldType", "SetLongField was given the int field Misuses.count, which has another type"),
        ("fieldOwner", "which a java.lang.String does not have"),
        ("staticMethod", "where an instance method is needed"),
        ("methodOwner", "which the class java.lang.String does not have"),
        ("noConstructor", "which is no constructor"),
        ("numberForObject", "whose result has another type"),
    ]);
}

#[test]
fn a_wrong_release_is_fatal() {
    expect_fatal(&[
        ("overrun", "whose bounds C has written past"),
        ("releaseTwice", "or that has been released"),
        ("releaseOther", "the elements of another array"),
        ("releaseMode", "the unknown mode 9"),
        ("releaseSort", "the matching function has not given out"),
    ]);
}

#[test]
fn what_only_breaks_a_rule_is_a_warning() {
    for (misuse, problem) in [
        ("resultType", "CallStaticDoubleMethod was given the static method 'int Misuses.number()'"),
        ("unchecked", "GetVersion was called without checking for an exception from CallStaticInt"),
        ("latin1", "not modified UTF-8"),
        ("descriptor", "the descriptor LMisuses;"),
        ("popUnpushed", "with no frame pushed"),
        ("stayCritical", "has returned inside a critical region"),
        ("changeMode", "has changed the floating-point mode"),
    ] {
        expect_one_report(&commit(misuse).expect_status(0), problem);
    }
}
