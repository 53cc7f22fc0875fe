use super::{Script, command_names};

const SCRIPT: &str = "# A comment with é\nbreak app.Main:7 if n > (int) 1.5e3 # why\n\n\
    log Main.java:9 \"n is {names.get(\"}\")} \\{\"\nrepeat 2\nwhile $depth < 3\nstep\nend\nend\n\
    let $größe = new int[][] {{1, 2}, {}}[0].length\nthread Reference Handler\nwhere --native\n\
    set a[i].b = x instanceof java.util.List<?>[] ? 'x' : -2147483648\ntrace app.*\n";

fn error(text: &str) -> String {
    Script::parse(text).unwrap_err().to_string()
}

#[test]
fn the_way_a_script_was_saved_changes_nothing() {
    let clean = format!("{:?}", Script::parse(SCRIPT).unwrap());
    let windows = format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n"));
    for saved in [
        windows,
        SCRIPT.replace('\n', "\r"),
        SCRIPT.replace('\n', " \t\n\t"),
        SCRIPT.trim_end().to_owned(),
    ] {
        assert_eq!(format!("{:?}", Script::parse(&saved).unwrap()), clean);
    }
}

#[test]
fn an_error_has_its_place_and_a_likely_fix() {
    for (text, expected) in [
        ("run\n  brake A:1", "2:3: unknown command `brake`; did you mean `break`?"),
        ("assert é = 1", "1:10: to compare, write `==`"),
        ("print (1 + 2", "1:13: expected `)` here"),
        ("print 3000000000", "1:7: `3000000000` is too large for an int; write 3000000000L"),
        ("break Main", "1:7: expected pkg.Class:LINE"),
        ("let d = 1", "1:5: expected a name that starts with `$`"),
        ("run\nrepeat 2\nstep", "2:1: this loop is not closed"),
        ("print cart#total", "1:11: write `.` for a member"),
        ("break A:1 hit 0", "1:15: expected a number from 1"),
        ("end", "1:1: `end` closes no"),
    ] {
        assert!(error(text).starts_with(expected), "{}", error(text));
    }
}

#[test]
fn all_mistakes_are_listed_and_none_follows_from_another() {
    let mistakes = Script::parse_all("brake A:1\nwhile (\nstep\nend\nprint\nrepeat 2").unwrap_err();
    assert_eq!(mistakes.iter().map(|mistake| mistake.line).collect::<Vec<_>>(), [1, 2, 5, 6]);
}

#[test]
fn every_listed_command_is_known() {
    for name in command_names() {
        assert!(!Script::parse(name).is_err_and(|error| error.message.contains("unknown")));
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    for unit in ["(", "-(", "!", "1+", "a.b().", "a[", "1?1:", "new int[]{", "(int)"] {
        assert!(error(&format!("print {}", unit.repeat(5000))).contains("too deeply nested"));
    }
    assert!(error(&"repeat 1\n".repeat(5000)).contains("too deeply"));
}
