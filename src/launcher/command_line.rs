//! The launcher's half of the command line: it finds the program, and hands every option that is
//! the VM's to `Options` as a single word.

use fathom_vm::{Program, Stream};

use super::error::{LaunchError, Refusal, Result};
use super::words::{LAUNCHER_VARIABLE, Words, split_variable};
use super::{Action, Host, Launch, Options};

const OPTIONS_FILE: &str = "-XX:VMOptionsFile=";

pub(super) fn parse(
    arguments: Vec<String>,
    host: &dyn Host,
) -> std::result::Result<Launch, Refusal> {
    parse_by(host, |parser| parser.read_all(arguments))
}

/// There is no launcher here, so its options and its variables do not count.
pub(super) fn parse_for_embedder(
    words: &[String],
    ignores_unrecognised: bool,
    host: &dyn Host,
) -> std::result::Result<Launch, Refusal> {
    parse_by(host, |parser| {
        parser.set_property("sun.java.launcher", "generic");
        parser.apply_variable("JAVA_TOOL_OPTIONS")?;
        for word in words {
            match word.as_str() {
                // These carry functions, which the caller takes.
                "exit" | "abort" => {}
                "vfprintf" => parser.launch.options.ignored.push("the hook vfprintf".into()),
                _ => parser.vm_option(word)?,
            }
        }
        if ignores_unrecognised {
            let options = &mut parser.launch.options;
            // JNI has a VM pass over only these, but hosts rely on HotSpot, which passes over any.
            let is_expected = |word: &String| word.starts_with("-X") || word.starts_with('_');
            options
                .ignored
                .extend(options.unrecognised.drain(..).filter(|word| !is_expected(word)));
        }
        parser.apply_variable("_JAVA_OPTIONS")?;
        parser.launch.options.finish(host, &mut parser.launch.notices)
    })
}

fn parse_by(
    host: &dyn Host,
    read: impl FnOnce(&mut Parser) -> Result<()>,
) -> std::result::Result<Launch, Refusal> {
    let launch = Launch {
        action: Action::Usage,
        arguments: Vec::new(),
        options: Options::default(),
        show_version: None,
        show_settings: None,
        dry_run: false,
        notices: Vec::new(),
    };
    let mut parser = Parser { host, launch, mode: Mode::Class, has_class_path: false };
    match read(&mut parser) {
        Ok(()) => Ok(parser.launch),
        Err(error) => Err(Refusal { notices: parser.launch.notices, error }),
    }
}

/// What the first word that is not an option will name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Class,
    Jar,
    Module,
    Source,
}

struct Parser<'h> {
    host: &'h dyn Host,
    launch: Launch,
    mode: Mode,
    has_class_path: bool,
}

impl Parser<'_> {
    fn read_all(&mut self, arguments: Vec<String>) -> Result<()> {
        let mut from_variable = Vec::new();
        if let Some(text) = self.host.variable(LAUNCHER_VARIABLE) {
            self.launch.notices.push(format!("NOTE: Picked up {LAUNCHER_VARIABLE}: {text}"));
            from_variable = split_variable(&text).ok_or_else(|| in_variable("Unmatched quote"))?;
        }
        let mut words = Words::new(from_variable, arguments, self.host);
        self.apply_variable("JAVA_TOOL_OPTIONS")?;
        if let Some(class_path) = self.host.variable("CLASSPATH") {
            self.set_class_path(&class_path);
        }
        if let Some(name) = self.read_options(&mut words)? {
            self.set_program(name, words.rest())?;
        }
        self.apply_variable("_JAVA_OPTIONS")?;
        self.launch.options.finish(self.host, &mut self.launch.notices)
    }

    /// Applies an environment variable that holds options of the VM.
    fn apply_variable(&mut self, name: &str) -> Result<()> {
        let Some(text) = self.host.variable(name) else {
            return Ok(());
        };
        self.launch.notices.push(format!("Picked up {name}: {text}"));
        let words = split_variable(&text)
            .ok_or_else(|| LaunchError::Option(format!("Unmatched quote in {name}")))?;
        words.iter().try_for_each(|word| self.vm_option(word))
    }

    /// Applies a file that is written like such a variable.
    fn apply_file(&mut self, path: &str) -> Result<()> {
        let refuse = |problem| LaunchError::Option(format!("{problem} options file '{path}'"));
        let text = self.host.read(path).map_err(|_| refuse("Could not open"))?;
        let words = split_variable(&text).ok_or_else(|| refuse("Unmatched quote in"))?;
        if words.iter().any(|word| word.starts_with(OPTIONS_FILE)) {
            return Err(refuse("Another options file is named in"));
        }
        words.iter().try_for_each(|word| self.vm_option(word))
    }

    /// Reads up to the program's name and gives it, unless the command is to run none.
    fn read_options(&mut self, words: &mut Words<'_>) -> Result<Option<String>> {
        while let Some(word) = words.next()? {
            if !word.starts_with('-') {
                if words.in_variable() {
                    return Err(in_variable("Cannot specify main class"));
                }
                return Ok(Some(word));
            }
            let (name, attached) = match word.split_once('=') {
                Some((name, value)) if name.starts_with("--") => (name, Some(value)),
                _ => (word.as_str(), None),
            };
            let query = query(&word);
            if words.in_variable()
                && (query.is_some() || matches!(name, "-jar" | "-m" | "--module" | "--dry-run"))
            {
                return Err(in_variable(&format!("Option {word} is not allowed")));
            }
            if let Some(query) = query {
                self.launch.action = query;
                return Ok(None);
            }
            if let Some((long_name, wanted)) = option_with_value(name) {
                let value = match attached {
                    Some(value) => Some(value.to_owned()),
                    None => words.next()?,
                };
                let value = value
                    .filter(|value| {
                        long_name == "--class-path" || !(value.is_empty() || value.starts_with('-'))
                    })
                    .ok_or_else(|| LaunchError::Command(format!("{word} requires {wanted}")))?;
                if long_name == "--module" {
                    self.set_mode(Mode::Module)?;
                    return Ok(Some(value));
                }
                self.valued_option(long_name, value)?;
            } else if word == "--disable-@files" {
                words.disable_files();
            } else {
                self.plain_option(&word)?;
            }
        }
        if self.mode == Mode::Jar {
            return Err(LaunchError::Command("-jar requires jar file specification".to_owned()));
        }
        Ok(None)
    }

    fn valued_option(&mut self, name: &str, value: String) -> Result<()> {
        match name {
            "--class-path" => self.set_class_path(&value),
            "--describe-module" => self.launch.action = Action::DescribeModule(value),
            "--source" => {
                self.set_mode(Mode::Source)?;
                self.vm_option(&format!("-Djdk.internal.javac.source={value}"))?;
            }
            _ => self.vm_option(&format!("{name}={value}"))?,
        }
        Ok(())
    }

    fn plain_option(&mut self, word: &str) -> Result<()> {
        match word {
            "-jar" => self.set_mode(Mode::Jar)?,
            "-showversion" | "--show-version" => self.launch.show_version = Some(stream_of(word)),
            "--dry-run" => self.launch.dry_run = true,
            "--list-modules" => self.launch.action = Action::ListModules,
            "--validate-modules" => {
                self.set_property("jdk.module.validation", "true");
                self.launch.action = Action::ValidateModules;
            }
            "--show-module-resolution" => {
                self.set_property("jdk.module.showModuleResolution", "true")
            }
            "-Xdiag" => self.vm_option("-Dsun.java.launcher.diag=true")?,
            "-server" | "-client" => {}
            "-noverify" => self.vm_option("-Xverify:none")?,
            "-verify" => self.vm_option("-Xverify:all")?,
            "-verifyremote" => self.vm_option("-Xverify:remote")?,
            "-verbosegc" => self.vm_option("-verbose:gc")?,
            _ if word == "-XshowSettings" || word.starts_with("-XshowSettings:") => {
                self.launch.show_settings = Some(word.to_owned());
            }
            _ if is_old_size_option(word) => self.vm_option(&word.replacen('-', "-X", 1))?,
            _ => self.vm_option(word)?,
        }
        Ok(())
    }

    fn set_mode(&mut self, mode: Mode) -> Result<()> {
        if self.mode != Mode::Class && (self.mode == Mode::Source) != (mode == Mode::Source) {
            return Err(LaunchError::Command(
                "options -jar and --module are not allowed with --source".to_owned(),
            ));
        }
        self.mode = mode;
        Ok(())
    }

    fn set_program(&mut self, name: String, mut arguments: Vec<String>) -> Result<()> {
        if self.mode == Mode::Class && !self.has_class_path {
            self.set_class_path(".");
        }
        let is_source_file = name.ends_with(".java") && self.host.exists(&name);
        let program = match self.mode {
            Mode::Class if !is_source_file => Program::Class(name),
            Mode::Class | Mode::Source => {
                self.vm_option("--add-modules=ALL-DEFAULT")?;
                arguments.insert(0, name.clone());
                Program::Source(name)
            }
            Mode::Jar if !self.host.exists(&name) => {
                return Err(LaunchError::Command(format!("Unable to access jarfile {name}")));
            }
            Mode::Jar => {
                self.set_property("java.class.path", &name);
                Program::Jar(name)
            }
            Mode::Module => {
                self.set_property(
                    "jdk.module.main",
                    name.split_once('/').map_or(&name, |(module, _)| module),
                );
                Program::Module(name)
            }
        };
        let mut command = vec![program.command()];
        command.extend(arguments.iter().map(String::as_str));
        self.set_property("sun.java.command", &command.join(" "));
        if self.launch.action == Action::Usage {
            self.launch.action = Action::Run(program);
        }
        self.launch.arguments = arguments;
        Ok(())
    }

    fn set_class_path(&mut self, class_path: &str) {
        let entries: Vec<_> =
            class_path.split(':').flat_map(|entry| self.expand_wildcard(entry)).collect();
        self.set_property("java.class.path", &entries.join(":"));
        self.has_class_path = true;
    }

    /// The jars that an entry such as `lib/*` stands for, or else the entry itself.
    fn expand_wildcard(&self, entry: &str) -> Vec<String> {
        let mut jars = Vec::new();
        if let Some(folder) = entry.strip_suffix('*')
            && (folder.is_empty() || folder.ends_with('/'))
            && !self.host.exists(entry)
        {
            let names = self.host.list(if folder.is_empty() { "." } else { folder });
            let is_jar = |name: &&String| {
                (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':')
            };
            jars.extend(names.iter().filter(is_jar).map(|name| format!("{folder}{name}")));
            // The order is unspecified; a sorted one makes runs repeatable.
            jars.sort();
        }
        if jars.is_empty() { vec![entry.to_owned()] } else { jars }
    }

    fn vm_option(&mut self, word: &str) -> Result<()> {
        if let Some(path) = word.strip_prefix(OPTIONS_FILE) {
            return self.apply_file(path);
        }
        self.has_class_path |= word.starts_with("-Djava.class.path=");
        self.launch.options.apply(word, &mut self.launch.notices)
    }

    fn set_property(&mut self, name: &str, value: &str) {
        self.launch.options.properties.set(name, value);
    }
}

/// An option that is answered in place of running a program, and ends the command line.
fn query(word: &str) -> Option<Action> {
    Some(match word {
        "-version" | "--version" => Action::Version(stream_of(word)),
        "-fullversion" | "--full-version" => Action::FullVersion(stream_of(word)),
        "-help" | "-h" | "-?" | "-X" | "--help" | "--help-extra" => Action::Help(stream_of(word)),
        _ => return None,
    })
}

/// The long name of an option whose value may be the next word, and what that value is.
fn option_with_value(name: &str) -> Option<(&str, &'static str)> {
    Some(match name {
        "-cp" | "-classpath" | "--class-path" => ("--class-path", "class path specification"),
        "-p" | "--module-path" => ("--module-path", "module path specification"),
        "--upgrade-module-path" => (name, "module path specification"),
        "-m" | "--module" => ("--module", "module name"),
        "-d" | "--describe-module" => ("--describe-module", "module name"),
        "--source" => (name, "source version"),
        "--add-modules"
        | "--limit-modules"
        | "--add-exports"
        | "--add-opens"
        | "--add-reads"
        | "--patch-module"
        | "--enable-native-access" => (name, "modules to be specified"),
        _ => return None,
    })
}

/// Whether `word` is like `-mx1g`, the spelling from before `-Xmx1g`.
fn is_old_size_option(word: &str) -> bool {
    let mut sizes =
        ["-mx", "-ms", "-ss"].into_iter().filter_map(|prefix| word.strip_prefix(prefix));
    sizes.any(|size| size.starts_with(|c: char| c.is_ascii_digit()))
}

/// An option with one dash answers on standard error, and its twin with two on standard output.
fn stream_of(word: &str) -> Stream {
    if word.starts_with("--") { Stream::Stdout } else { Stream::Stderr }
}

fn in_variable(problem: &str) -> LaunchError {
    LaunchError::Command(format!("{problem} in environment variable {LAUNCHER_VARIABLE}"))
}
