//! The programs in `examples/`, which `cargo test` builds beside the executable.

use std::path::Path;
use std::process::Command;

use crate::support::{FATHOM, Program, run};

#[test]
fn call_tree_shows_each_entry_and_exit_at_its_depth() {
    let mut example = Command::new(Path::new(FATHOM).with_file_name("examples/call_tree"));
    example.arg(Program::compile("examples/Calls").classes()).arg("Calls");
    let expected = [
        "  1 > void Calls.main(java.lang.String[])",
        "  2   > int Calls.twice(int)",
        "  2   < Int(42)",
        "  2   > int Calls.overflow()",
        "  3     > int Calls.twice(int)",
        "  3     < threw",
        "  2   < threw",
        "caught",
        "  1 < Void",
    ];
    assert_eq!(run(example).expect_status(0).stdout.lines().collect::<Vec<_>>(), expected);
}
