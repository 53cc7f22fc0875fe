//! Each command's form and effect, for `help`, for completion and for error messages.

use crate::spelling::nearest;

const COMMANDS: [(&str, &str); 54] = [
    (
        "break LOCATION [hit N] [thread NAME] [alone] [if EXPR]",
        "Stop at pkg.Class:LINE, File.java:LINE or pkg.Class.method (b, stop at)",
    ),
    ("log LOCATION \"text {EXPR}\"", "Print and go on"),
    ("watch pkg.Class.field [if EXPR]", "Stop before a write"),
    ("catch pkg.Exception [uncaught]", "Stop at a throw"),
    ("trace PATTERN", "Print the entries and exits of pkg.Class.method or pkg.*"),
    ("breaks", "List breakpoints, with their hits"),
    ("delete N", "Remove a breakpoint"),
    ("run", "Resume, and wait for a stop or the end"),
    ("continue", "The same as run (c)"),
    ("resume", "Resume without waiting"),
    ("wait", "Wait for a stop or the end"),
    ("pause", "Stop a running program, as Ctrl-C does"),
    ("step", "Step to the next line, into calls (s)"),
    ("next", "Step to the next line, over calls (n)"),
    ("finish", "Step out, and set $return"),
    ("stepi", "Step one bytecode"),
    ("reverse-continue", "Go back to the latest breakpoint, watchpoint or catch (rc)"),
    ("reverse-step", "Go back a line, into calls (rs)"),
    ("reverse-next", "Go back a line, over calls (rn)"),
    ("reverse-finish", "Go back to the call of this method"),
    ("reverse-stepi", "Go back one bytecode"),
    ("last-write EXPR", "Go back to the write that gave it its value"),
    ("history EXPR", "List every write to it in the recording"),
    ("born EXPR", "Go back to where the object was allocated"),
    ("mark NAME", "Name this moment"),
    ("goto NAME|MOMENT|start|end", "Go to that moment"),
    ("filter on|off", "Whether steps skip the JDK's classes"),
    ("print EXPR", "Evaluate, passing over breakpoints (p)"),
    ("set TARGET = EXPR", "Assign to a local, a field or an element"),
    ("call EXPR", "Evaluate, stopping at breakpoints one level deeper"),
    ("assert EXPR", "Fail unless true"),
    ("let $NAME = EXPR", "Keep a value"),
    ("repeat N", "Run the lines up to `end` N times"),
    ("while EXPR", "Run the lines up to `end` while true"),
    ("end", "Close a loop"),
    ("depth", "Compare the depth counter with a walk"),
    ("where [--native] [N]", "Show the stack, or its N innermost frames (bt)"),
    ("threads", "Show states, lock owners and deadlocks"),
    ("thread NAME", "Choose a thread"),
    ("frame N", "Choose a frame; 0 is the innermost"),
    ("up [N]", "Choose the caller's frame"),
    ("down [N]", "Choose the callee's frame"),
    ("locals", "Show the frame's variables"),
    ("list", "Show the source around the frame's line"),
    ("heap [N]", "List the classes whose instances retain the most"),
    ("instances CLASS [N]", "List live instances, as $1, $2 and so on"),
    ("referrers EXPR [N]", "List what refers to the object, likewise"),
    ("why-alive EXPR|CLASS", "Show the shortest path from a root to it"),
    ("dump FILE", "Write a heap dump in HPROF"),
    ("pop", "Drop the frame, back to its call"),
    ("return [EXPR]", "Return from the innermost method now"),
    ("redefine PATH", "Change classes, from a .java or .class file or a folder"),
    ("detach", "Let the program run on without the debugger"),
    ("quit", "End a launched program, or leave an attached one running"),
];

const HELP: (&str, &str) = ("help [COMMAND]", "Show this");

const SHORT_NAMES: [(&str, &str); 10] = [
    ("b", "break"),
    ("bt", "where"),
    ("c", "continue"),
    ("cont", "continue"),
    ("n", "next"),
    ("p", "print"),
    ("s", "step"),
    ("rc", "reverse-continue"),
    ("rs", "reverse-step"),
    ("rn", "reverse-next"),
];

/// What other debuggers call the commands.
const FOREIGN_NAMES: [(&str, &str); 3] = [("stop", "break"), ("clear", "delete"), ("exit", "quit")];

fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    COMMANDS.into_iter().chain([HELP])
}

fn name_in(form: &str) -> &str {
    form.split(' ').next().unwrap_or_default()
}

/// The first word of every command.
pub fn command_names() -> impl Iterator<Item = &'static str> {
    entries().map(|(form, _)| name_in(form))
}

/// The command that a word is short for, or else the word.
pub(super) fn in_full(word: &str) -> &str {
    SHORT_NAMES.iter().find(|entry| entry.0 == word).map_or(word, |entry| entry.1)
}

pub(super) fn form(command: &str) -> Option<&'static str> {
    entries().map(|(form, _)| form).find(|form| name_in(form) == command)
}

pub(super) fn unknown(word: &str) -> String {
    let foreign = FOREIGN_NAMES.iter().find(|entry| entry.0 == word).map(|entry| entry.1);
    let shown: String = word.chars().take(40).collect();
    match foreign.or_else(|| nearest(word, command_names())) {
        Some(near) => format!("unknown command `{shown}`; did you mean `{near}`?"),
        None => format!("unknown command `{shown}`; `help` lists them"),
    }
}

pub(super) fn text(command: Option<&str>) -> String {
    let wanted = entries().filter(|(form, _)| command.is_none_or(|name| name == name_in(form)));
    wanted.map(|(form, effect)| format!("{form:<32}  {effect}")).collect::<Vec<_>>().join("\n")
}
