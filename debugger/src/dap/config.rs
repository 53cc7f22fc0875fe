//! The keys of `launch` and `attach`, which are those of VS Code's Java debugger. Editors add keys of their own, so unknown
//! ones are ignored.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::Spot;
use crate::script::{Done, Failure};
use crate::session::library_classes;

/// What an editor wants to debug.
#[derive(Clone, Debug)]
pub enum Target {
    /// A program to start.
    Program(Program),
    /// A program to record to its end, and then to replay.
    Record(Program),
    /// A recording to replay.
    Recording(PathBuf),
    /// A VM that listens at `HOST:PORT`.
    Address(String),
    /// A running VM, whose debug server is to be started.
    Process(u32),
}

/// A program and how it is started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// Another JVM than Fathom.
    pub vm: Option<String>,
    /// As `java` takes them.
    pub arguments: Vec<String>,
    /// Its working folder.
    pub directory: Option<PathBuf>,
    /// A variable with no value is removed.
    pub environment: Vec<(String, Option<String>)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Console {
    #[default]
    #[serde(rename = "internalConsole")]
    Internal,
    IntegratedTerminal,
    ExternalTerminal,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Words {
    Line(String),
    List(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Number {
    Plain(u32),
    /// As an editor's variables give it.
    Text(String),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StepFilters {
    #[serde(alias = "classNameFilters")]
    skip_classes: Option<Vec<String>>,
}

#[derive(Clone)]
pub struct Config {
    pub target: Target,
    pub console: Console,
    pub source_paths: Vec<PathBuf>,
    pub skipped: Vec<String>,
    pub stops_on_entry: bool,
    /// The start of `main`, if its class is known.
    pub entry: Option<Spot>,
    pub stops_all_threads: bool,
    pub replaces_code: bool,
    pub is_debugged: bool,
}

/// Reads keys one by one, so that an error names its key.
struct Keys<'a>(&'a Value);

impl<'a> Keys<'a> {
    /// An empty string counts as absent, since editors' templates are full of those.
    fn get<T: Deserialize<'a>>(&self, key: &str) -> Done<Option<T>> {
        let value = self.0.get(key).filter(|value| !value.is_null() && *value != "");
        value
            .map(T::deserialize)
            .transpose()
            .map_err(|error| Failure::new(format!("`{key}`: {error}")))
    }

    fn or_default<T: Deserialize<'a> + Default>(&self, key: &str) -> Done<T> {
        Ok(self.get(key)?.unwrap_or_default())
    }

    fn words(&self, key: &str) -> Done<Vec<String>> {
        match self.get(key)? {
            Some(Words::Line(line)) => shlex::split(&line)
                .ok_or_else(|| Failure::new(format!("`{key}`: a quote is not closed"))),
            Some(Words::List(words)) => Ok(words),
            None => Ok(Vec::new()),
        }
    }

    fn number(&self, key: &str) -> Done<Option<u32>> {
        match self.get(key)? {
            Some(Number::Plain(number)) => Ok(Some(number)),
            Some(Number::Text(text)) => text
                .trim()
                .parse()
                .map(Some)
                .map_err(|_| Failure::new(format!("`{key}`: expected a number"))),
            None => Ok(None),
        }
    }

    fn path_option(&self, option: &str, key: &str) -> Done<Vec<String>> {
        let entries: Vec<String> = self.or_default(key)?;
        if let Some(entry) =
            entries.iter().find(|entry| ["$Auto", "$Runtime", "$Test"].contains(&entry.as_str()))
        {
            return Err(Failure::new(format!(
                "`{key}`: {entry} needs a language server; list the folders and jars"
            )));
        }
        Ok(if entries.is_empty() { Vec::new() } else { vec![option.into(), entries.join(":")] })
    }

    fn program(&self) -> Done<Program> {
        let mut arguments = self.words("vmArgs")?;
        arguments.extend(self.path_option("-cp", "classPaths")?);
        arguments.extend(self.path_option("--module-path", "modulePaths")?);
        match (self.get::<String>("mainClass")?, self.get("jar")?) {
            (Some(main), None) if main.contains('/') && !is_source_file(&main) => {
                arguments.extend(["-m".into(), main])
            }
            (Some(main), None) => arguments.push(main),
            (None, Some(jar)) => arguments.extend(["-jar".into(), jar]),
            _ => {
                return Err(Failure::new(
                    "a launch needs one of `mainClass`, `jar` and `recording`",
                ));
            }
        }
        arguments.extend(self.words("args")?);
        let directory: Option<PathBuf> = self.get("cwd")?;
        if let Some(missing) = directory.as_ref().filter(|directory| !directory.is_dir()) {
            return Err(Failure::new(format!("`cwd`: there is no folder {}", missing.display())));
        }
        let environment = self.or_default::<BTreeMap<_, _>>("env")?.into_iter().collect();
        Ok(Program { vm: self.get("javaExec")?, arguments, directory, environment })
    }

    fn launched(&self) -> Done<Target> {
        if let Some(recording) = self.get::<PathBuf>("recording")? {
            return Ok(Target::Recording(self.or_default::<PathBuf>("cwd")?.join(recording)));
        }
        let program = self.program()?;
        match self.or_default("record")? {
            true if program.vm.is_some() => {
                Err(Failure::new("only Fathom can record, so leave out `javaExec`"))
            }
            true => Ok(Target::Record(program)),
            false => Ok(Target::Program(program)),
        }
    }

    fn attached(&self) -> Done<Target> {
        match (self.number("port")?, self.number("processId")?) {
            (Some(port), None) => Ok(Target::Address(format!(
                "{}:{port}",
                self.get("hostName")?.unwrap_or("127.0.0.1")
            ))),
            (None, Some(id)) => Ok(Target::Process(id)),
            _ => Err(Failure::new("an attach needs either `port` or `processId`")),
        }
    }

    fn config(&self, target: Target) -> Done<Config> {
        let directory: PathBuf = self.or_default("cwd")?;
        let main: Option<&str> = self.get("mainClass")?;
        let main_file = main.filter(|main| is_source_file(main)).map(Path::new);
        let mut source_paths: Vec<PathBuf> = self.or_default("sourcePaths")?;
        source_paths.extend(main_file.and_then(Path::parent).map(Path::to_owned));
        let main_class = match main_file {
            Some(file) => file.file_stem().and_then(|stem| stem.to_str()),
            None => main.and_then(|main| main.rsplit('/').next()),
        };
        let expand =
            |pattern: String| if pattern == "$JDK" { library_classes() } else { vec![pattern] };
        let filters: StepFilters = self.or_default("stepFilters")?;
        let is_debugged = !self.or_default::<bool>("noDebug")?;
        Ok(Config {
            target,
            console: self.or_default("console")?,
            source_paths: source_paths.iter().map(|path| directory.join(path)).collect(),
            skipped: filters
                .skip_classes
                .map_or_else(library_classes, |all| all.into_iter().flat_map(expand).collect()),
            stops_on_entry: self.or_default::<bool>("stopOnEntry")? && is_debugged,
            entry: main_class.map(|class| Spot::method(class, "main")),
            stops_all_threads: self.get("suspendAllThreads")?.unwrap_or(true),
            replaces_code: self.get("hotCodeReplace")?.unwrap_or(true),
            is_debugged,
        })
    }
}

fn is_source_file(main: &str) -> bool {
    main.ends_with(".java")
}

impl Config {
    pub fn of_launch(keys: &Value) -> Done<Self> {
        Keys(keys).config(Keys(keys).launched()?)
    }

    pub fn of_attach(keys: &Value) -> Done<Self> {
        Keys(keys).config(Keys(keys).attached()?)
    }

    pub fn is_attach(&self) -> bool {
        matches!(self.target, Target::Address(_) | Target::Process(_))
    }
}
