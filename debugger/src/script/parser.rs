//! From lines of text to statements.

use std::num::NonZeroI32;

use fathom_protocol::Moment;

use super::command::{
    Arrivals, Break, Command, Destination, Piece, Repetition, SourceExpr, Statement, StepKind,
};
use super::help;
use crate::Spot;
use crate::expression::syntax::{self, SyntaxError};
use crate::session::Scope;

const MAX_LOOP_NESTING: usize = 64;
const MAX_MISTAKES: usize = 100;
const LISTED_CLASSES: usize = 20;
const LISTED_OBJECTS: usize = 10;

/// These tell a file's name from that of a class in a package.
const SOURCE_EXTENSIONS: [&str; 15] = [
    "java", "kt", "kts", "scala", "sc", "groovy", "gvy", "gradle", "clj", "cljc", "jsp", "jspf",
    "jspx", "tag", "tagx",
];

/// Variables that the debugger keeps.
pub(super) const BUILT_IN: [&str; 9] = [
    "$depth",
    "$line",
    "$method",
    "$level",
    "$return",
    "$entries",
    "$exits",
    "$exception",
    "$exit",
];

/// A syntax error. It is displayed as `LINE:COLUMN: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    /// Counted from one.
    pub line: usize,
    /// Counted in characters, from one.
    pub column: usize,
    /// What is wrong, often with a fix.
    pub message: String,
}

/// Commands that are ready to run.
#[derive(Clone, Debug, Default)]
pub struct Script(pub(crate) Vec<Statement>);

impl Script {
    /// Parses a whole script, whatever its line ends.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        Self::parse_all(text).map_err(|mut mistakes| mistakes.swap_remove(0))
    }

    /// The same, with every mistake up to a hundred.
    pub fn parse_all(text: &str) -> Result<Self, Vec<ParseError>> {
        let mut builder = ScriptBuilder::default();
        let mut script = Self::default();
        let mut mistakes = Vec::new();
        for line in text.lines().flat_map(|line| line.split('\r')) {
            match builder.push(line) {
                Ok(complete) => script.0.extend(complete.0),
                Err(_) if mistakes.len() == MAX_MISTAKES => return Err(mistakes),
                Err(mistake) => {
                    mistakes.push(mistake);
                    // Or its `end` would be a mistake too.
                    if matches!(line.split_whitespace().next(), Some("repeat" | "while")) {
                        builder.open_loops.push((builder.lines, Repetition::Times(0), Vec::new()));
                    }
                }
            }
        }
        mistakes.extend(builder.finish().err());
        if mistakes.is_empty() { Ok(script) } else { Err(mistakes) }
    }

    /// Whether there were only blank lines and comments.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Parses a script as its lines arrive.
#[derive(Debug, Default)]
pub struct ScriptBuilder {
    lines: usize,
    /// Each with its line, outermost first.
    open_loops: Vec<(usize, Repetition, Vec<Statement>)>,
}

impl ScriptBuilder {
    /// Returns what the line completes, which is nothing inside a loop.
    pub fn push(&mut self, text: &str) -> Result<Script, ParseError> {
        self.lines += 1;
        let mut line = self.lines;
        let text = text.trim_start_matches('\u{feff}');
        let located = |SyntaxError { offset, message }| ParseError {
            line: self.lines,
            column: text[..offset].chars().count() + 1,
            message,
        };
        let at_start =
            |message| located(SyntaxError::new(text.len() - text.trim_start().len(), message));
        // In a comment, it would hide the commands after it.
        if let Some(offset) = text.trim_end().find('\r') {
            return Err(located(SyntaxError::new(offset, "end each line with a line feed")));
        }
        let command = match (Cursor { text, rest: text }).line().map_err(located)? {
            Line::Blank => return Ok(Script::default()),
            Line::Command(command) => command,
            Line::Open(_) if self.open_loops.len() >= MAX_LOOP_NESTING => {
                return Err(at_start("the loops are nested too deeply"));
            }
            Line::Open(repetition) => {
                self.open_loops.push((line, repetition, Vec::new()));
                return Ok(Script::default());
            }
            Line::End => {
                let Some((opened, repetition, body)) = self.open_loops.pop() else {
                    return Err(at_start("`end` closes no `repeat` or `while`; remove it"));
                };
                line = opened;
                Command::Loop(repetition, body)
            }
        };
        let mut complete = Vec::new();
        let body = self.open_loops.last_mut().map_or(&mut complete, |open| &mut open.2);
        body.push(Statement { line, command });
        Ok(Script(complete))
    }

    /// Fails while a loop is open.
    pub fn finish(&self) -> Result<(), ParseError> {
        self.open_loops.last().map_or(Ok(()), |&(line, ..)| {
            let message = "this loop is not closed; add a line with `end`".into();
            Err(ParseError { line, column: 1, message })
        })
    }
}

enum Line {
    Blank,
    Command(Command),
    Open(Repetition),
    End,
}

type Parsed<T> = Result<T, SyntaxError>;

struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    fn line(&mut self) -> Parsed<Line> {
        let start = self.offset();
        let name = self.take_while(|c| !c.is_whitespace() && !"#(\"$!".contains(c));
        if name.is_empty() && self.at_end() {
            return Ok(Line::Blank);
        }
        let is_jdb_break = name == "stop" && (self.keyword("at") || self.keyword("in"));
        let name = if is_jdb_break { "break" } else { help::in_full(name) };
        let Some(form) = help::form(name) else {
            return Err(SyntaxError::new(start, help::unknown(name)));
        };
        let line = match name {
            "repeat" => self.number().map(Repetition::Times).map(Line::Open),
            "while" => self.expression().map(Repetition::While).map(Line::Open),
            "end" => Ok(Line::End),
            _ => self.command(name, start).map(Line::Command),
        };
        let line = line.and_then(|line| match self.at_end() {
            true => Ok(line),
            false if self.rest.starts_with('=') => Err(self.error("to compare, write `==`")),
            false => Err(self.error("unexpected text")),
        });
        line.map_err(|error| SyntaxError {
            message: format!("{} (usage: {form})", error.message),
            ..error
        })
    }

    fn command(&mut self, name: &str, start: usize) -> Parsed<Command> {
        Ok(match name {
            "break" | "log" | "watch" | "catch" => self.breakpoint(name, start)?,
            "trace" => Command::Trace(self.checked_name("pkg.Class.method or pkg.*", |word| {
                let prefix = word.strip_suffix('*');
                let is_valid =
                    prefix.map_or(member(word).is_some(), |prefix| !prefix.contains('*'));
                is_valid.then(|| word.to_owned())
            })?),
            "breaks" => Command::Breaks,
            "delete" => Command::Delete(self.number()?),
            "run" | "continue" => Command::Continue,
            "resume" => Command::Resume,
            "wait" => Command::Wait,
            "pause" => Command::Pause,
            "step" => Command::Step(StepKind::Into),
            "next" => Command::Step(StepKind::Over),
            "finish" => Command::Step(StepKind::Out),
            "stepi" => Command::Step(StepKind::Bytecode),
            "reverse-continue" => Command::ReverseContinue,
            "reverse-step" => Command::ReverseStep(StepKind::Into),
            "reverse-next" => Command::ReverseStep(StepKind::Over),
            "reverse-finish" => Command::ReverseStep(StepKind::Out),
            "reverse-stepi" => Command::ReverseStep(StepKind::Bytecode),
            "last-write" => Command::LastWrite(self.assignable()?),
            "history" => Command::History(self.assignable()?),
            "born" => Command::Born(self.expression()?),
            "heap" => Command::Heap(self.number_or(LISTED_CLASSES)?),
            "instances" => Command::Instances(self.class()?, self.number_or(LISTED_OBJECTS)?),
            "referrers" => Command::Referrers(self.expression()?, self.number_or(LISTED_OBJECTS)?),
            "why-alive" => self.why_alive()?,
            "dump" => Command::Dump(self.free_text("a file")?.into()),
            "mark" => Command::Mark(self.checked_word(
                "a name other than `start` and `end` that begins with no digit",
                |word| match destination(word)? {
                    Destination::Mark(name) => Some(name),
                    Destination::Moment(_) => None,
                },
            )?),
            "goto" => {
                Command::Goto(self.checked_word("a mark, a moment, `start` or `end`", destination)?)
            }
            "filter" => Command::Filter(self.checked_word("`on` or `off`", |word| {
                matches!(word, "on" | "off").then_some(word == "on")
            })?),
            "print" => Command::Print(self.parsed_by(syntax::parse_assigning_prefix)?),
            "call" => Command::Call(self.parsed_by(syntax::parse_assigning_prefix)?),
            "assert" => Command::Assert(self.expression()?),
            "set" => Command::Set(self.assignable()?, self.assigned()?),
            "let" => Command::Let(self.variable()?, self.assigned()?),
            "depth" => Command::Depth,
            "where" => Command::Where {
                native: self.keyword("--native"),
                most: self.number_or(usize::MAX)?,
            },
            "up" => Command::Up(self.number_or(1)?),
            "down" => Command::Down(self.number_or(1)?),
            "threads" => Command::Threads,
            "thread" => Command::Thread(self.free_text("a thread's name")?),
            "frame" => Command::Frame(self.number()?),
            "locals" => Command::Locals,
            "list" => Command::List,
            "pop" => Command::Pop,
            "return" if self.at_end() => Command::Return(None),
            "return" => Command::Return(Some(self.expression()?)),
            "redefine" => Command::Redefine(self.free_text("a file or a folder")?.into()),
            "detach" => Command::Detach,
            "quit" => Command::Quit,
            "help" if self.at_end() => Command::Help(None),
            "help" => Command::Help(Some(self.checked_word("a command", |word| {
                let name = help::in_full(word);
                help::form(name).map(|_| name.to_owned())
            })?)),
            _ => return Err(SyntaxError::new(start, help::unknown(name))),
        })
    }

    fn why_alive(&mut self) -> Parsed<Command> {
        let word = self.rest.split_whitespace().next().unwrap_or_default();
        if is_class(word) && (word.ends_with("[]") || word.contains("/0x")) {
            return Ok(Command::WhyAlive(self.class()?, None));
        }
        let expression = self.expression()?;
        Ok(Command::WhyAlive(expression.text.clone(), Some(expression)))
    }

    fn class(&mut self) -> Parsed<String> {
        self.checked_word("a class", |word| is_class(word).then(|| word.into()))
    }

    fn assignable(&mut self) -> Parsed<SourceExpr> {
        let offset = self.offset();
        let target = self.expression()?;
        if !target.tree.is_assignable() {
            return Err(SyntaxError::new(offset, "expected a variable, a field or an element"));
        }
        Ok(target)
    }

    fn breakpoint(&mut self, name: &str, start: usize) -> Parsed<Command> {
        let spot = match name {
            "watch" => self.checked_name("pkg.Class.field", |word| {
                member(word).map(|(class, field)| Spot::Write { class, field })
            })?,
            "catch" => {
                let class =
                    self.checked_name("a class", |word| is_name(word).then(|| word.into()))?;
                Spot::Throw { class, only_uncaught: self.keyword("uncaught") }
            }
            _ => {
                self.checked_name("pkg.Class:LINE, File.java:LINE or pkg.Class.method", location)?
            }
        };
        let message = if name == "log" { Some(self.message()?) } else { None };
        let hit = match name == "break" && self.keyword("hit") {
            true => Some(self.checked_word("a number from 1 to 2147483647", |word| {
                word.parse().ok().filter(|count: &NonZeroI32| count.is_positive())
            })?),
            false => None,
        };
        let thread = if self.keyword("thread") { Some(self.thread_name()?) } else { None };
        let is_alone = self.keyword("alone");
        let condition = if self.keyword("if") { Some(self.expression()?) } else { None };
        let text = self.text[start..self.offset()].trim_end().to_owned();
        // The VM would count the arrivals of all threads.
        let every = hit
            .filter(|_| thread.is_some())
            .map(|hit| Arrivals::OnlyAtEachLocation(hit.get().unsigned_abs().into()));
        let scope = Scope { count: hit.filter(|_| thread.is_none()), instance: None, is_alone };
        Ok(Command::Break(Break {
            scope,
            thread,
            condition,
            every,
            message,
            ..Break::at(spot, text)
        }))
    }

    fn message(&mut self) -> Parsed<Vec<Piece>> {
        self.expect('"')?;
        let mut pieces = Vec::new();
        loop {
            let plain = self.take_while(|character| !"\"\\{".contains(character));
            pieces.push(Piece::Text(plain.encode_utf16().collect()));
            let offset = self.text.len() - self.rest.len();
            let Some((special, rest)) = self.rest.split_at_checked(1) else {
                return Err(self.error("the quote is not closed; add a \""));
            };
            self.rest = rest;
            match special {
                "\"" => return Ok(pieces),
                "{" => {
                    pieces.push(Piece::Value(self.expression()?));
                    self.expect('}')?;
                }
                _ if rest.starts_with('{') => {
                    pieces.push(Piece::Text(vec![b'{'.into()]));
                    self.rest = &rest[1..];
                }
                _ => {
                    let unit = syntax::escape(&mut self.rest);
                    pieces.push(Piece::Text(vec![unit.map_err(|e| SyntaxError::new(offset, e))?]));
                }
            }
        }
    }

    fn variable(&mut self) -> Parsed<String> {
        let offset = self.offset();
        match self.take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '$')) {
            name if BUILT_IN.contains(&name) => {
                Err(SyntaxError::new(offset, format!("`{name}` is the debugger's; choose another")))
            }
            name if name.len() > 1 && name.starts_with('$') => Ok(name.to_owned()),
            _ => Err(SyntaxError::new(offset, "expected a name that starts with `$`")),
        }
    }

    fn assigned(&mut self) -> Parsed<SourceExpr> {
        self.expect('=')?;
        self.expression()
    }

    fn expression(&mut self) -> Parsed<SourceExpr> {
        self.parsed_by(syntax::parse_prefix)
    }

    fn parsed_by(
        &mut self,
        parse: fn(&str) -> Parsed<(syntax::Expr, usize)>,
    ) -> Parsed<SourceExpr> {
        let start = self.offset();
        let (tree, length) = parse(self.rest)
            .map_err(|error| SyntaxError { offset: start + error.offset, ..error })?;
        let text;
        (text, self.rest) = self.rest.split_at(length);
        let is_letter = |character: char| character.is_alphanumeric() || "_$)]".contains(character);
        if text.ends_with(is_letter)
            && self.rest.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        {
            return Err(self.error("write `.` for a member, or a blank before a comment"));
        }
        Ok(SourceExpr { text: text.trim_end().to_owned(), tree })
    }

    /// A string literal, or the rest of the line up to a comment.
    fn free_text(&mut self, what: &str) -> Parsed<String> {
        if self.at_end() {
            return Err(self.error(&format!("expected {what}")));
        }
        if self.rest.starts_with('"') {
            let offset = self.offset();
            return match self.expression()?.tree.kind {
                syntax::Kind::Text(units) => Ok(String::from_utf16_lossy(&units)),
                _ => Err(SyntaxError::new(offset, format!("expected {what}"))),
            };
        }
        let mut comments = self.rest.match_indices('#').map(|(index, _)| index);
        let end = comments.find(|&index| self.rest[..index].ends_with(char::is_whitespace));
        let text = std::mem::take(&mut self.rest);
        Ok(text[..end.unwrap_or(text.len())].trim_end().to_owned())
    }

    fn number(&mut self) -> Parsed<usize> {
        self.checked_word("a whole number", |word| word.parse().ok())
    }

    fn number_or(&mut self, default: usize) -> Parsed<usize> {
        if self.at_end() { Ok(default) } else { self.number() }
    }

    /// A string literal, or one word.
    fn thread_name(&mut self) -> Parsed<String> {
        const WHAT: &str = "a thread's name";
        let offset = self.offset();
        let Some(quoted) = self.rest.strip_prefix('"') else {
            return self.checked_word(WHAT, |word| (!word.is_empty()).then(|| word.to_owned()));
        };
        let (name, rest) = quoted
            .split_once('"')
            .ok_or_else(|| SyntaxError::new(offset, "the quote is not closed; add a \""))?;
        self.rest = rest;
        Ok(name.to_owned())
    }

    fn checked_word<T>(&mut self, what: &str, check: impl Fn(&str) -> Option<T>) -> Parsed<T> {
        let offset = self.offset();
        let word = self.take_while(|character| !character.is_whitespace() && character != '#');
        check(word).ok_or_else(|| SyntaxError::new(offset, format!("expected {what}")))
    }

    /// A word in which a member may also be written as in Javadoc or as a method reference:
    /// `Cart#total`, `Cart#total()` or `Cart::total`.
    fn checked_name<T>(&mut self, what: &str, check: impl Fn(&str) -> Option<T>) -> Parsed<T> {
        let offset = self.offset();
        let is_part = |character: char| !character.is_whitespace() && character != '#';
        let mut word = self.take_while(is_part).replace("::", ".");
        let starts_member = |first: char| first.is_alphabetic() || "_$<*".contains(first);
        if let Some(member) =
            self.rest.strip_prefix('#').filter(|rest| rest.starts_with(starts_member))
            && !word.contains(':')
        {
            self.rest = member;
            word = format!("{word}.{}", self.take_while(is_part));
        }
        let word = word.strip_suffix("()").unwrap_or(&word);
        check(word).ok_or_else(|| SyntaxError::new(offset, format!("expected {what}")))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(keyword);
        let after = after.filter(|after| !after.starts_with(char::is_alphanumeric));
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, symbol: char) -> Parsed<()> {
        let after = self.rest.trim_start().strip_prefix(symbol);
        self.rest = after.ok_or_else(|| self.error(&format!("expected `{symbol}`")))?;
        Ok(())
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        taken
    }

    /// Skips blanks.
    fn offset(&mut self) -> usize {
        self.rest = self.rest.trim_start();
        self.text.len() - self.rest.len()
    }

    fn at_end(&mut self) -> bool {
        self.offset() == self.text.len() || self.rest.starts_with('#')
    }

    fn error(&mut self, message: &str) -> SyntaxError {
        SyntaxError::new(self.offset(), message)
    }
}

pub(crate) fn location(word: &str) -> Option<Spot> {
    let Some((place, line)) = word.rsplit_once(':') else {
        let (class, method) = member(word).filter(|(_, method)| method != "java")?;
        return Some(Spot::Method { class, method });
    };
    let line = line.parse().ok().filter(|line| *line > 0)?;
    let is_file = place.rsplit_once('.').is_some_and(|(_, last)| SOURCE_EXTENSIONS.contains(&last));
    if (is_file || place.contains('/')) && !place.contains('*') {
        return Some(Spot::SourceLine { file: place.trim_start_matches("./").to_owned(), line });
    }
    is_name(place).then(|| Spot::line(place, line))
}

fn member(word: &str) -> Option<(String, String)> {
    let (class, member) = word.rsplit_once('.')?;
    let is_valid = is_name(class) && (is_name(member) || matches!(member, "<init>" | "<clinit>"));
    is_valid.then(|| (class.to_owned(), member.to_owned()))
}

/// As `heap` lists it, so also an array class, or a hidden class with its address.
fn is_class(word: &str) -> bool {
    word.trim_end_matches("[]").split('/').all(|part| is_name(part) || part.starts_with("0x"))
}

fn is_name(dotted: &str) -> bool {
    let belongs = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii();
    dotted.split('.').all(|part| !part.is_empty() && part.chars().all(belongs))
}

fn destination(word: &str) -> Option<Destination> {
    Some(match word {
        "start" => Destination::Moment(Moment::START),
        "end" => Destination::Moment(Moment::END),
        _ if word.chars().next()?.is_ascii_digit() => Destination::Moment(word.parse().ok()?),
        _ => Destination::Mark(word.to_owned()),
    })
}
