//! `-Xlog[:SELECTIONS[:OUTPUT[:DECORATORS[:OPTIONS]]]]`, and the options that stand for one.

use fathom_vm::{Decorator, Log, Output, TagSet};

use super::error::{LaunchError, Result};
use super::flags::parse_size;

/// From the most talkative.
const LEVELS: [&str; 6] = ["trace", "debug", "info", "warning", "error", "off"];
const MOST_FILES: u32 = 1000;

const DECORATORS: [(&str, &str, Decorator); 12] = [
    ("time", "t", Decorator::Time),
    ("utctime", "utc", Decorator::UtcTime),
    ("uptime", "u", Decorator::Uptime),
    ("timemillis", "tm", Decorator::TimeMillis),
    ("uptimemillis", "um", Decorator::UptimeMillis),
    ("timenanos", "tn", Decorator::TimeNanos),
    ("uptimenanos", "un", Decorator::UptimeNanos),
    ("hostname", "hn", Decorator::Hostname),
    ("pid", "p", Decorator::Pid),
    ("tid", "ti", Decorator::Tid),
    ("level", "l", Decorator::Level),
    ("tags", "tg", Decorator::Tags),
];

/// What follows `-Xlog:` in the option that says the same, if the word is about logs.
pub(super) fn specification(word: &str) -> Option<String> {
    Some(match word {
        "-Xlog" => String::new(),
        "-verbose" | "-verbose:class" => "class+load,class+unload".into(),
        "-verbose:gc" | "-XX:+PrintGC" => "gc".into(),
        "-XX:-PrintGC" => "gc=off".into(),
        "-verbose:jni" => "jni+resolve=debug".into(),
        _ => match word.strip_prefix("-Xloggc:") {
            Some(file) => format!("gc:file=\"{file}\""),
            None => word.strip_prefix("-Xlog:")?.into(),
        },
    })
}

/// Applies a specification. Gives the selections that ask for messages which Fathom does not have.
pub(super) fn apply<'s>(logs: &mut Vec<Log>, specification: &'s str) -> Result<Vec<&'s str>> {
    match specification {
        "disable" => logs.clear(),
        // These only tune how HotSpot writes.
        "async" | "async:drop" | "async:stall" => {}
        "help" => {
            let tags = TagSet::ALL.map(|tag_set| tag_set.tags().join("+")).join(", ");
            return Err(LaunchError::Command(format!(
                "write -Xlog:TAGS[=LEVEL][:OUTPUT[:DECORATORS[:OPTIONS]]]. Fathom logs {tags}."
            )));
        }
        _ => {
            return configure(logs, specification).map_err(|problem| {
                LaunchError::Option(format!(
                    "Invalid -Xlog option '-Xlog:{specification}': {problem}"
                ))
            });
        }
    }
    Ok(Vec::new())
}

type Parsed<T> = std::result::Result<T, String>;

fn configure<'s>(logs: &mut Vec<Log>, specification: &'s str) -> Parsed<Vec<&'s str>> {
    let mut is_quoted = false;
    let mut parts = specification.splitn(4, |character| {
        is_quoted ^= character == '"';
        character == ':' && !is_quoted
    });
    let [selections, output, decorators, options] =
        [(); 4].map(|()| parts.next().unwrap_or_default());
    let output = parse_output(output)?;
    let log = match logs.iter().position(|log| log.output == output) {
        Some(index) => &mut logs[index],
        None => logs.push_mut(Log::to(output)),
    };
    let mut missing = Vec::new();
    for selection in if selections.is_empty() { "all" } else { selections }.split(',') {
        if !select(log, selection)? {
            missing.push(selection);
        }
    }
    match decorators {
        "" => {}
        "none" => log.decorators.clear(),
        list => log.decorators = list.split(',').map(parse_decorator).collect::<Parsed<_>>()?,
    }
    options
        .split(',')
        .filter(|option| !option.is_empty())
        .try_for_each(|option| set(log, option))?;
    Ok(missing)
}

fn parse_output(text: &str) -> Parsed<Output> {
    Ok(match text {
        "" | "stdout" | "#0" => Output::Stdout,
        "stderr" | "#1" => Output::Stderr,
        _ if text.contains('=') && !text.starts_with("file=") && !text.starts_with('"') => {
            return Err(format!("'{text}' is not stdout, stderr or file=NAME"));
        }
        _ => match text.strip_prefix("file=").unwrap_or(text).trim_matches('"') {
            "" => return Err("the file has no name".into()),
            name => Output::File(name.into()),
        },
    })
}

/// False if the selection asks for messages, and no tag set has its tags.
fn select(log: &mut Log, selection: &str) -> Parsed<bool> {
    let lower_case = selection.to_ascii_lowercase();
    let (tags, level) = lower_case.split_once('=').unwrap_or((&lower_case, "info"));
    let rank = |level: &str| LEVELS.iter().position(|known| *known == level);
    let least = rank(level).ok_or_else(|| format!("'{level}' is no level"))?;
    let wanted: Vec<_> = tags.strip_suffix('*').unwrap_or(tags).split('+').collect();
    let is_tag =
        |tag: &&str| !tag.is_empty() && tag.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !wanted.iter().all(is_tag) {
        return Err(format!("'{selection}' is no selection of tags"));
    }
    let matches = |tag_set: &TagSet| {
        let has_all = wanted.iter().all(|tag| tag_set.tags().contains(tag));
        tags == "all" || has_all && (tags.ends_with('*') || wanted.len() == tag_set.tags().len())
    };
    let matching: Vec<_> = TagSet::ALL.into_iter().filter(matches).collect();
    log.tag_sets.retain(|tag_set| !matching.contains(tag_set));
    log.tag_sets.extend(matching.iter().filter(|tag_set| rank(tag_set.level()) >= Some(least)));
    Ok(!matching.is_empty() || Some(least) > rank("info"))
}

fn parse_decorator(word: &str) -> Parsed<Decorator> {
    let is_it = |name: &str| name.eq_ignore_ascii_case(word);
    let found = DECORATORS.iter().find(|(name, short, _)| is_it(name) || is_it(short));
    found.map(|entry| entry.2).ok_or_else(|| format!("'{word}' is no decorator"))
}

fn set(log: &mut Log, option: &str) -> Parsed<()> {
    let wrong = || format!("'{option}' is not filecount=0..{MOST_FILES} or filesize=SIZE");
    match option.split_once('=').ok_or_else(wrong)? {
        ("filecount", count) => {
            log.file_count =
                count.parse().ok().filter(|&count| count <= MOST_FILES).ok_or_else(wrong)?;
        }
        ("filesize", size) => log.file_size = parse_size(size).ok_or_else(wrong)?,
        // A message is always one line.
        ("foldmultilines", "true" | "false") => {}
        _ => return Err(wrong()),
    }
    Ok(())
}
