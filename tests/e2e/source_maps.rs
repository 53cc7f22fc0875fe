//! Classes from other languages, whose lines a source map gives (JSR 45).

use crate::scripts::{debug, events, texts};
use crate::support::{Program, jdk_tool};

#[test]
fn a_breakpoint_and_the_stack_go_by_the_mapped_file() {
    let folder = tempfile::tempdir().unwrap();
    Program::compile("editor/Page").arg(folder.path()).run().expect_status(0);
    let script =
        "break util/Tools.kt:71\nbreak other/Tools.kt:70\nrun\nassert width == 6\nnext\ncontinue";
    let java = jdk_tool("java");
    for options in [&[][..], &["--vm", java.get_program().to_str().unwrap()]] {
        let run = debug(script, options, &["-cp".into(), folder.path().into(), "Page".into()])
            .expect_status(0);
        assert_eq!(texts(&run, "stop", "file"), ["util/Tools.kt", "Page.kt", "util/Tools.kt"]);
        let lines: Vec<_> = events(&run, "stop").iter().map(|stop| stop["line"].clone()).collect();
        assert_eq!(lines, [71, 11, 71]);
    }
}
