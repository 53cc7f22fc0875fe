//! The breakpoints that an editor has asked for, as the commands of a script. They outlive a restart.

use fathom_protocol::ObjectId;

use crate::Spot;
use crate::expression::syntax;
use crate::script::command::{Arrivals, Break, Piece, SourceExpr};
use crate::script::{Done, Failure, location};

/// The breakpoints that one request replaces.
#[derive(Clone, PartialEq, Eq)]
pub enum Group {
    /// By the editor's path.
    File(String),
    /// A source in an archive, by its reference.
    Archived(u32),
    Functions,
    Data,
    Exceptions,
}

/// One breakpoint, in the editor's words.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Wish {
    /// A line, a function, a data id or a filter, as the group has it.
    pub place: String,
    /// The file of a line, as class files name it.
    pub file: String,
    pub condition: Option<String>,
    pub hits: Option<String>,
    pub message: Option<String>,
    pub is_alone: bool,
}

pub struct Wanted {
    pub id: u64,
    pub group: Group,
    pub wish: Wish,
    /// The runner's number for it, or why it has none.
    pub number: Result<usize, String>,
    /// What the editor has last been told.
    pub told: dapts::Breakpoint,
}

pub fn expression(text: &str) -> Done<SourceExpr> {
    let text = text.trim();
    let tree = syntax::parse(text)
        .map_err(|error| Failure::new(format!("`{text}`: {}", error.message)))?;
    Ok(SourceExpr { text: text.into(), tree })
}

pub fn data_id(class: &str, field: &str, object: Option<ObjectId>) -> String {
    format!("{class} {field} {}", object.unwrap_or_default().0)
}

impl Wish {
    pub fn is_log(&self) -> bool {
        given(&self.message).is_some()
    }

    pub fn command(&self, group: &Group) -> Done<Break> {
        let place = self.place.trim();
        let at = |spot| Break::at(spot, place.to_owned());
        let command = match group {
            Group::File(_) | Group::Archived(_) => place.parse().ok().map(|line| {
                let file = &self.file;
                Break::at(Spot::SourceLine { file: file.clone(), line }, format!("{file}:{line}"))
            }),
            Group::Functions => function(place).map(at),
            Group::Data => watchpoint(place),
            Group::Exceptions => ["caught", "uncaught"].contains(&place).then(|| {
                let spot = Spot::Throw {
                    class: "java.lang.Throwable".into(),
                    only_uncaught: place == "uncaught",
                };
                Break { skips_jdk: true, ..at(spot) }
            }),
        };
        let hint = if *group == Group::Functions { "; write Class.method" } else { "" };
        let mut command =
            command.ok_or_else(|| Failure::new(format!("cannot break at `{place}`{hint}")))?;
        command.scope.is_alone = self.is_alone;
        command.condition = given(&self.condition).map(expression).transpose()?;
        command.every = given(&self.hits).map(arrivals).transpose()?;
        command.message = given(&self.message).map(pieces).transpose()?;
        Ok(command)
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

/// The types of its parameters may follow, and choose among its overloads.
fn function(text: &str) -> Option<Spot> {
    let (name, parameters) = text.split_at(text.find('(').unwrap_or(text.len()));
    let mut spot = location(&name.trim_end().replace("::", ".").replace('#', "."))?;
    match &mut spot {
        _ if matches!(parameters, "" | "()") => {}
        Spot::Method { method, .. } if parameters.ends_with(')') => *method += parameters,
        _ => return None,
    }
    Some(spot)
}

fn watchpoint(data_id: &str) -> Option<Break> {
    let [class, field, object] = data_id.split(' ').collect::<Vec<_>>()[..] else { return None };
    let spot = Spot::Write { class: class.into(), field: field.into() };
    let mut command = Break::at(spot, format!("{class}.{field}"));
    command.scope.instance =
        Some(ObjectId(object.parse().ok()?)).filter(|object| !object.is_null());
    Some(command)
}

fn arrivals(text: &str) -> Done<Arrivals> {
    let (operator, number) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    match (operator.trim(), number.trim().parse::<u64>()) {
        ("" | "=" | "==", Ok(number @ 1..)) => Ok(Arrivals::Only(number)),
        (">=", Ok(number)) => Ok(Arrivals::From(number)),
        (">", Ok(number)) => Ok(Arrivals::From(number.saturating_add(1))),
        ("%", Ok(number @ 1..)) => Ok(Arrivals::MultiplesOf(number)),
        _ => Err(Failure::new(format!("`{text}` is no hit count; write 5, >5, >=5 or %5"))),
    }
}

/// A log message has expressions in braces.
fn pieces(mut rest: &str) -> Done<Vec<Piece>> {
    let mut pieces = Vec::new();
    while let Some((text, inside)) = rest.split_once('{') {
        pieces.push(Piece::Text(text.encode_utf16().collect()));
        // An expression may have braces of its own.
        let mut ends = inside.match_indices('}').map(|(end, _)| (end, expression(&inside[..end])));
        let first =
            ends.next().ok_or_else(|| Failure::new("a brace in the log message is not closed"))?;
        let (end, value) =
            if first.1.is_ok() { first } else { ends.find(|end| end.1.is_ok()).unwrap_or(first) };
        pieces.push(Piece::Value(value?));
        rest = &inside[end + 1..];
    }
    pieces.push(Piece::Text(rest.encode_utf16().collect()));
    Ok(pieces)
}
