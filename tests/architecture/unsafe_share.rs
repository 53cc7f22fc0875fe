//! `unsafe` stays in few of the VM's files.

use crate::source::Source;

#[test]
fn at_most_a_fifth_of_the_files_of_the_vm_have_unsafe_code() {
    let sources = Source::all_of("vm");
    let count = sources.iter().filter(|source| source.has_unsafe()).count();
    assert!(count * 5 <= sources.len(), "{count} of {} files have `unsafe`", sources.len());
}

#[test]
fn the_keyword_counts_and_a_comment_does_not() {
    assert!(Source::parse("heap/a.rs", "fn f() { g(|| unsafe { h() }) }").has_unsafe());
    assert!(!Source::parse("heap/a.rs", "/// unsafe\nfn f() {} // unsafe").has_unsafe());
}
