//! What a started VM is to do, and all else that a replay needs to start as the recorded run did.

use std::path::PathBuf;

use crate::launcher::{Action, Launch, text_of};
use fathom_vm::image::Jdk;
use fathom_vm::{Config, Program, Query, Vm};
use serde::{Deserialize, Serialize};

use crate::config::texts_of;
use crate::console::usage;

/// What a command line asks of a started VM. Its words are as Java is to see them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    /// Answered first, in order.
    queries: Vec<Query>,
    task: Task,
}

#[derive(Clone, Serialize, Deserialize)]
enum Task {
    Main { program: Program, arguments: Vec<String> },
    DryRun(Program),
    Usage,
    Nothing,
}

impl Work {
    pub fn of(launch: &Launch) -> Self {
        let settings = launch.show_settings.clone().map(Query::Settings);
        let version = launch.show_version.map(Query::Version);
        let query = match &launch.action {
            Action::Version(stream) => Some(Query::Version(*stream)),
            Action::ListModules => Some(Query::Modules),
            Action::DescribeModule(name) => Some(Query::Module(text_of(name))),
            _ => None,
        };
        let task = match &launch.action {
            Action::Run(program) if launch.dry_run => Task::DryRun(in_java_text(program)),
            Action::Run(program) => Task::Main {
                program: in_java_text(program),
                arguments: texts_of(&launch.arguments),
            },
            Action::Usage => Task::Usage,
            _ => Task::Nothing,
        };
        Self { queries: [settings, version, query].into_iter().flatten().collect(), task }
    }

    /// Ends the VM, and gives the exit status.
    pub fn perform(&self, mut vm: Vm) -> u8 {
        for query in &self.queries {
            vm.print(query);
        }
        match &self.task {
            Task::Main { program, arguments } => vm.run_main(program, arguments),
            Task::DryRun(program) => vm.dry_run(program),
            Task::Usage => vm.shut_down().max(usage()),
            Task::Nothing => vm.shut_down(),
        }
    }
}

fn in_java_text(program: &Program) -> Program {
    match program {
        Program::Class(name) => Program::Class(text_of(name)),
        Program::Jar(path) => Program::Jar(text_of(path)),
        Program::Module(name) => Program::Module(text_of(name)),
        Program::Source(path) => Program::Source(text_of(path)),
    }
}

/// A recording's `Launch` record. Only the build that wrote it reads it, so it may change freely.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub jdk_home: String,
    pub jdk_version: String,
    jdk_feature: u32,
    pub config: Config,
    pub work: Work,
    /// What the launcher printed before the VM started.
    pub notices: Vec<String>,
}

impl Run {
    pub fn new(jdk: &Jdk, config: &Config, work: &Work, notices: Vec<String>) -> Self {
        // Only text can be stored. A replay opens none of these paths.
        let mut config = config.clone();
        let patches = config.patches.iter_mut().flat_map(|(_, entries)| entries);
        for path in patches.chain(&mut config.boot_class_path).chain(&mut config.error_file) {
            *path = PathBuf::from(&*path.to_string_lossy());
        }
        Self {
            jdk_home: jdk.home().to_string_lossy().into_owned(),
            jdk_version: jdk.version().to_owned(),
            jdk_feature: jdk.feature(),
            config,
            work: work.clone(),
            notices,
        }
    }

    pub fn jdk(&self) -> Jdk {
        Jdk::recorded(self.jdk_home.clone().into(), self.jdk_version.clone(), self.jdk_feature)
    }
}
