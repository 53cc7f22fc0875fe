//! `ManagementAgent.*`: the JDK's JMX agent, which is loaded when it is first asked for.

use fathom_vm::tool::{Thread, inspect};

use super::error::{Error, Result};
use super::java_call::{call, on_java_thread};

const AGENT: &str = "jdk/internal/agent/Agent";
const LOAD_MODULE: [&str; 3] =
    ["jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;"];

/// Each word is a property of the agent, without `com.sun.management.`.
pub fn start(thread: &mut Thread, words: &[&str]) -> Result<String> {
    let property = |word: &&str| {
        let is_known = word.starts_with("jmxremote.")
            || word.starts_with("jdp.")
            || word.starts_with("config.file=");
        match is_known && word.contains('=') {
            true => Ok(format!("com.sun.management.{word}")),
            false => Err(Error::Argument((*word).into())),
        }
    };
    let properties: Vec<_> = words.iter().map(property).collect::<Result<_>>()?;
    ask(thread, "startRemoteManagementAgent", "(Ljava/lang/String;)V", Some(properties.join(",")))
}

pub fn start_local(thread: &mut Thread) -> Result<String> {
    ask(thread, "startLocalManagementAgent", "()V", None)
}

pub fn stop(thread: &mut Thread) -> Result<String> {
    ask(thread, "stopRemoteManagementAgent", "()V", None)
}

pub fn status(thread: &mut Thread) -> Result<String> {
    ask(thread, "getManagementAgentStatus", "()Ljava/lang/String;", None)
}

fn ask(
    thread: &mut Thread,
    name: &'static str,
    descriptor: &'static str,
    argument: Option<String>,
) -> Result<String> {
    on_java_thread(thread, "Management Agent", move |thread| {
        let module = inspect::new_string(thread, "jdk.management.agent")?;
        call(thread, LOAD_MODULE, vec![module.into()])?;
        let argument = argument.map(|text| inspect::new_string(thread, &text)).transpose()?;
        match call(
            thread,
            [AGENT, name, descriptor],
            argument.into_iter().map(Into::into).collect(),
        )? {
            Some(reply) => Ok(inspect::string_text(thread, reply)?),
            None => Ok(String::new()),
        }
    })
}
