//! The commands of `fathom debug` that look for leaks.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::scripts::{debug, events, texts};
use crate::support::{Ended, HeapDump, Program};
use crate::travel::travel;

fn leaky() -> Program {
    Program::compile("operations/Leaky")
}

fn when_built(commands: &str) -> Ended {
    let script = format!("break Leaky.java:{}\nrun\n{commands}", leaky().line("built"));
    debug(&script, &[], &leaky().java_arguments())
}

/// Each step as `VIA OBJECT`.
fn steps(path: &Value) -> Vec<String> {
    let text = |step: &Value| {
        format!("{} {}", step["via"].as_str().unwrap(), step["object"].as_str().unwrap())
    };
    path["steps"].as_array().unwrap().iter().map(text).collect()
}

#[test]
fn a_class_retains_what_only_its_instances_lead_to_and_nothing_twice() {
    let run = when_built("heap 1000").expect_status(0);
    let heap = &events(&run, "heap")[0];
    let row = |name: &str| {
        let row =
            heap["classes"].as_array().unwrap().iter().find(|row| row["class"] == name).unwrap();
        ["instances", "bytes", "retained"].map(|key| row[key].as_u64().unwrap())
    };
    assert_eq!(row("Leaky$Link"), [100, 2400, 100 * (24 + 1016)]);
    assert_eq!(row("Leaky$Share"), [2, 32, 32]);
    // Two arrays, of two and three elements. The first alone leads to both shares and their bytes.
    assert_eq!(row("Leaky$Share[]"), [2, 24 + 32, 24 + 32 + 32 + 50_016]);
}

#[test]
fn why_alive_names_the_root_and_each_field() {
    let run = when_built(
        "why-alive chain.next.load\nwhy-alive Isolating\nwhy-alive local\nwhy-alive Soft\nwhy-alive Link
         let $last = chain\nwhile $last.next != null\nlet $last = $last.next\nend\nwhy-alive $last
         set chain = null\nwhy-alive $last",
    )
    .expect_status(0);
    let paths = events(&run, "path");
    let ends_with = |index: usize, end: &[&str]| {
        let steps = steps(&paths[index]);
        assert_eq!(steps[steps.len() - end.len()..], *end);
    };
    ends_with(0, &["static chain Leaky$Link", ".next Leaky$Link", ".load byte[]"]);
    ends_with(
        1,
        &[
            "static plugin Leaky$Plugin",
            "<class> class Leaky$Plugin",
            ".classLoader Leaky$Isolating",
        ],
    );
    let local = format!(
        "a local of Leaky.main(Leaky.java:{}) in the thread \"main\"",
        leaky().line("built")
    );
    assert_eq!(steps(&paths[2]), [local + " java.lang.StringBuilder"]);
    ends_with(3, &["<soft referent> Leaky$Soft"]);
    assert_eq!(
        Vec::from_iter(paths.iter().map(|path| path["strong"] == true)),
        [true, true, true, false, true, true, false]
    );
    let length = |path: &Value| -> u64 {
        path["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| 1 + step["skipped"].as_u64().unwrap())
            .sum()
    };
    // The first path has three steps from the class on. The links retain 100, 99, 98… links, and 30 of those make half.
    let to_class = length(&paths[0]) - 3;
    assert_eq!([length(&paths[4]), length(&paths[5])], [to_class + 30, to_class + 100]);
    assert_eq!(steps(&paths[5]).len(), 40);
    assert_eq!(paths[6]["steps"], json!([]));
}

#[test]
fn a_class_leads_to_where_most_of_its_memory_is() {
    let run = when_built("why-alive Share[]").expect_status(0);
    assert_eq!(steps(&events(&run, "path")[0]).last().unwrap(), "static shares Leaky$Share[]");
}

#[test]
fn listed_objects_become_variables() {
    let run = when_built(
        "instances Link 3\nassert $3.load.length == 1000\ninstances Share[]
         referrers shares[0].common\nassert $1 != $2 && $2.common == shares[0].common\nreferrers chain",
    )
    .expect_status(0);
    let lists = events(&run, "objects");
    assert_eq!(Vec::from_iter(lists.iter().map(|list| list["count"].clone())), [100, 2, 2, 1]);
    assert_eq!(lists[0]["objects"].as_array().unwrap().len(), 3);
    assert_eq!(
        [&lists[2]["objects"][1]["via"], &lists[3]["objects"][0]["via"]],
        [".common", "static chain"]
    );
}

#[test]
fn what_cannot_be_answered_says_why() {
    for (command, cause) in [
        ("instances Lunk", "no class `Lunk`"),
        ("why-alive Leaky", "no live instance"),
        ("why-alive chain.load.length", "no object"),
        ("referrers (Object) null", "is null"),
        ("born chain", "recording"),
        ("dump .", "cannot write ."),
    ] {
        let errors = texts(&when_built(command).expect_status(1), "error", "message");
        assert!(errors[0].contains(cause), "{errors:?}");
    }
}

#[test]
fn a_recording_goes_to_an_allocation_and_dumps_the_heap_of_that_moment() {
    let folder = TempDir::new().unwrap();
    let [early, late] = ["early", "late"].map(|name| folder.path().join(name));
    let script = format!(
        "break Leaky.java:@built\nrun\ndump {}\nborn made\nassert $line == @reflective
         born chain.next.next\nassert $line == @link && i == 97\ndump {}\nrun",
        late.display(),
        early.display()
    );
    travel(&leaky(), 0, &script, &[]).expect_status(0);
    let dumps = [early, late].map(|path| HeapDump::read(&path));
    assert_eq!(dumps.each_ref().map(|dump| dump.count("Leaky$Link")), [97, 100]);
    assert_eq!(dumps[0].dangling(), [0; 0]);
}
