//! Parses one option of the VM, and applies it.

use fathom_vm::Verify;

use super::values::{Agent, AssertionDirective, AssertionScope, Options};
use crate::launcher::error::{LaunchError, Result};
use crate::launcher::flags::parse_size;
use crate::launcher::{logs, tuning};

const MAX_STACK: u64 = 1 << 30;

/// Each module option, and the property that the JDK reads it from. A name that ends in a dot is
/// numbered, so that option may be repeated.
const MODULE_OPTIONS: [(&str, &str); 9] = [
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-reads", "jdk.module.addreads."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
];

/// Each option that says how strict the JDK is, the property that it sets, and its values.
const POLICY_OPTIONS: [(&str, &str, &[&str]); 2] = [
    ("--illegal-native-access", "jdk.module.illegal.native.access", &["allow", "warn", "deny"]),
    (
        "--sun-misc-unsafe-memory-access",
        "sun.misc.unsafe.memory.access",
        &["allow", "warn", "debug", "deny"],
    ),
];

/// HotSpot's options that change nothing here. One that ends in a colon takes a value.
const IGNORED: [&str; 8] = [
    "-Xbatch",
    "-Xcomp",
    "-Xdebug",
    "-Xnoagent",
    "-Xnoclassgc",
    "-Xshare:on",
    "-splash:",
    "-verbose:module",
];

impl Options {
    pub(in crate::launcher) fn apply(
        &mut self,
        word: &str,
        notices: &mut Vec<String>,
    ) -> Result<()> {
        let is_class_path = word.starts_with("-Djava.class.path=");
        if !is_class_path {
            self.vm_arguments.push(word.to_owned());
        }
        if let Some(tier) = word.strip_prefix("-XX:TieredStopAtLevel=") {
            self.switches.stops_at_tier_zero = tier == "0";
        }
        if self.switch(word) {
            return Ok(());
        }
        if let Some(specification) = logs::specification(word) {
            let missing = logs::apply(&mut self.logs, &specification)?;
            self.ignored.extend(missing.into_iter().map(|selection| format!("-Xlog:{selection}")));
        } else if let Some(definition) = word.strip_prefix("-D") {
            let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
            if is_reserved(name) {
                notices.push(format!(
                    "Warning: Ignoring {word}; that property is reserved for internal use"
                ));
            } else if !name.is_empty() {
                self.properties.set(name, value);
            }
        } else if let Some(limit) = word.strip_prefix("-XX:AutoBoxCacheMax=") {
            let improper =
                || LaunchError::Option(format!("Improperly specified VM option '{word}'"));
            let limit = parse_size(limit).ok_or_else(improper)?;
            self.properties.set("java.lang.Integer.IntegerCache.high", &limit.to_string());
        } else if let Some(flag) = word.strip_prefix("-XX:") {
            if let Some(option) = tuning::short_form(flag) {
                self.size(&option)?;
            } else if !tuning::apply(&mut self.tuning, flag)? && !self.flags.apply(flag)? {
                self.ignored.push(word.to_owned());
            }
        } else if word.starts_with("--illegal-access=") {
            notices.push(format!("Warning: Ignoring option {word}; support was removed in 17.0"));
        } else if is_ignored(word) {
            self.ignored.push(word.to_owned());
        } else if !(self.size(word)?
            || self.module_option(word)?
            || self.policy_option(word)?
            || self.colon_option(word)?)
        {
            self.unrecognised.push(word.to_owned());
        }
        Ok(())
    }

    // Each of the next five says whether `word` is an option of its sort.

    fn switch(&mut self, word: &str) -> bool {
        match word {
            "-esa" | "-enablesystemassertions" => self.system_assertions = true,
            "-dsa" | "-disablesystemassertions" => self.system_assertions = false,
            "-Xverify" | "-Xverify:all" | "-Xfuture" => self.set_verification(Verify::All),
            "-Xverify:remote" => self.set_verification(Verify::Remote),
            "-Xverify:none" => self.set_verification(Verify::None),
            "-XX:+BytecodeVerificationLocal" => self.switches.verifies_local = true,
            "-XX:-BytecodeVerificationLocal" => self.switches.verifies_local = false,
            "-XX:+BytecodeVerificationRemote" => self.switches.trusts_remote = false,
            "-XX:-BytecodeVerificationRemote" => self.switches.trusts_remote = true,
            "-Xshare:off" => self.skips_cache = true,
            "-Xshare:auto" => self.skips_cache = false,
            "-Xint" => self.interpret_only = true,
            "-Xmixed" => {
                self.interpret_only = false;
                self.switches.compiler_is_off = false;
            }
            "-XX:+UseCompiler" => self.switches.compiler_is_off = false,
            "-XX:-UseCompiler" => self.switches.compiler_is_off = true,
            "-XX:TieredStopAtLevel=0" => {}
            "-Xcheck:jni" | "-XX:+CheckJNICalls" => self.check_jni = true,
            "-XX:-CheckJNICalls" => self.check_jni = false,
            "-Xrs" | "-XX:+ReduceSignalUsage" => self.reduce_signals = true,
            "-XX:-ReduceSignalUsage" => self.reduce_signals = false,
            "-XX:+StartAttachListener" => self.listens_at_start = true,
            "-XX:-StartAttachListener" => self.listens_at_start = false,
            "-XX:+PrintWarnings" => self.hides_warnings = false,
            "-XX:-PrintWarnings" => self.hides_warnings = true,
            "-XX:+IgnoreUnrecognizedVMOptions" => self.ignores_unrecognised = true,
            "-XX:-IgnoreUnrecognizedVMOptions" => self.ignores_unrecognised = false,
            "-XX:+ErrorFileToStderr" => self.flags.error_file = Some("/dev/stderr".to_owned()),
            "-XX:+ErrorFileToStdout" => self.flags.error_file = Some("/dev/stdout".to_owned()),
            // The floating-point mode is always put back.
            "-XX:+RestoreMXCSROnJNICalls" => {}
            "--enable-preview" => self.enable_preview = true,
            "--finalization=enabled" => self.tuning.finalises = true,
            "--finalization=disabled" => self.tuning.finalises = false,
            _ => return false,
        }
        true
    }

    fn size(&mut self, word: &str) -> Result<bool> {
        let Some((option, text)) = word.split_at_checked("-Xmx".len()) else {
            return Ok(false);
        };
        let size = |what: &str, allowed: std::ops::RangeInclusive<u64>| {
            let size = parse_size(text).filter(|size| allowed.contains(size));
            size.ok_or_else(|| LaunchError::Option(format!("Invalid {what} size: {word}")))
        };
        // Zero asks for the default.
        let unless_zero = |size| Some(size).filter(|&size| size != 0);
        match option {
            "-Xmx" => self.max_heap = Some(size("maximum heap", 1..=u64::MAX)?),
            "-Xms" => self.initial_heap = unless_zero(size("initial heap", 0..=u64::MAX)?),
            "-Xss" => self.stack_size = unless_zero(size("thread stack", 0..=MAX_STACK)?),
            "-Xmn" => {
                size("initial young generation", 1..=u64::MAX)?;
                self.ignored.push(word.to_owned());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn module_option(&mut self, word: &str) -> Result<bool> {
        let Some((name, value)) = word.split_once('=') else {
            return Ok(false);
        };
        let Some(&(_, property)) = MODULE_OPTIONS.iter().find(|&&(option, _)| option == name)
        else {
            return Ok(false);
        };
        if name == "--patch-module" {
            let missing =
                || LaunchError::Option("Missing '=' in --patch-module specification".to_owned());
            let (module, path) = value.split_once('=').ok_or_else(missing)?;
            self.patches.push((module.to_owned(), entries(path).collect()));
        }
        if property.ends_with('.') {
            self.properties.set_numbered(property, value);
        } else {
            self.properties.set(property, value);
        }
        Ok(true)
    }

    fn policy_option(&mut self, word: &str) -> Result<bool> {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let Some((_, property, values)) =
            POLICY_OPTIONS.iter().find(|(option, ..)| *option == name)
        else {
            return Ok(false);
        };
        if !values.contains(&value) {
            return Err(LaunchError::Option(format!(
                "Value specified to {name} not recognized: '{value}'"
            )));
        }
        self.properties.set(property, value);
        Ok(true)
    }

    fn colon_option(&mut self, word: &str) -> Result<bool> {
        let (name, value) = word.split_once(':').unwrap_or((word, ""));
        let (target, options) = match value.split_once('=') {
            Some((target, options)) => (target.to_owned(), Some(options.to_owned())),
            None => (value.to_owned(), None),
        };
        match name {
            "-ea" | "-enableassertions" => self
                .assertions
                .push(AssertionDirective { enable: true, scope: assertion_scope(value) }),
            "-da" | "-disableassertions" => self
                .assertions
                .push(AssertionDirective { enable: false, scope: assertion_scope(value) }),
            "-Xbootclasspath/a" => self.boot_class_path.extend(entries(value)),
            "-Xbootclasspath" | "-Xbootclasspath/p" => {
                return Err(LaunchError::Option(format!(
                    "{name} is no longer a supported option."
                )));
            }
            "-agentlib" | "-agentpath" | "-javaagent" | "-Xrun"
                if target.is_empty() || name == "-Xrun" =>
            {
                return Err(LaunchError::Option(format!("{word} does not name an agent")));
            }
            "-agentlib" => self.add_library(target, options)?,
            "-agentpath" => self.agents.push(Agent::Path { path: target, options }),
            "-javaagent" => {
                self.properties.set_numbered("jdk.module.addmods.", "java.instrument");
                self.agents.push(Agent::Java { jar: target, options });
            }
            _ => match name.strip_prefix("-Xrun") {
                Some(library) => self.add_library(
                    library.to_owned(),
                    (!value.is_empty()).then(|| value.to_owned()),
                )?,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    fn set_verification(&mut self, verify: Verify) {
        self.switches.verifies_local = verify == Verify::All;
        self.switches.trusts_remote = verify == Verify::None;
    }

    fn add_library(&mut self, name: String, options: Option<String>) -> Result<()> {
        if name != "jdwp" {
            self.agents.push(Agent::Library { name, options });
        } else if self.agents.iter().any(|agent| matches!(agent, Agent::Jdwp(_))) {
            return Err(LaunchError::Initialization(
                "Cannot load this JVM TI agent twice, check your java command line for duplicate jdwp options.",
            ));
        } else {
            self.agents.push(Agent::Jdwp(options.unwrap_or_default()));
        }
        Ok(())
    }
}

/// Whether a property may be set only through its module option.
fn is_reserved(name: &str) -> bool {
    MODULE_OPTIONS.iter().any(|&(_, property)| {
        let rest = name.strip_prefix(property.trim_end_matches('.'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

fn is_ignored(word: &str) -> bool {
    IGNORED
        .iter()
        .any(|&option| word == option || (option.ends_with(':') && word.starts_with(option)))
}

fn entries(path: &str) -> impl Iterator<Item = String> {
    path.split(':').filter(|entry| !entry.is_empty()).map(str::to_owned)
}

fn assertion_scope(name: &str) -> AssertionScope {
    match name.strip_suffix("...") {
        Some(package) => AssertionScope::Package(package.to_owned()),
        None if name.is_empty() => AssertionScope::All,
        None => AssertionScope::Class(name.to_owned()),
    }
}
