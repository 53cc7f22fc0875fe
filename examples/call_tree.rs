//! Runs a Java program and prints its calls as a tree, through the hooks alone and with no JDWP.
//!
//!     cargo run --example call_tree -- CLASS-PATH MAIN-CLASS [ARGUMENTS]

use std::process::ExitCode;
use std::sync::Arc;

use fathom_vm::image::Jdk;
use fathom_vm::tool::{self, Class, Event, Hit, Hook, Interest, Key, Scope, Thread, Tool, Value};
use fathom_vm::{Config, Program, Vm};

struct Printer;

impl Hook for Printer {
    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]) {
        let me = thread.shared();
        let depth = tool::with_stack(thread, &me, |_, stack| Ok(stack.counter())).unwrap_or(0);
        for hit in hits {
            let line = match hit.event {
                Event::MethodEntry(location) => format!("> {}", location.method()),
                Event::MethodExit { value: None, .. } => "< threw".to_owned(),
                Event::MethodExit { value: Some(Value::Object(Some(object))), .. } => {
                    format!("< a {}", object.class(thread).source_name())
                }
                Event::MethodExit { value: Some(value), .. } => format!("< {value:?}"),
                _ => continue,
            };
            println!("{depth:>3} {}{line}", "  ".repeat(depth.saturating_sub(1)));
        }
    }
}

fn trace(mut vm: Vm, main: String, arguments: &[String]) -> tool::Result<u8> {
    // Only the methods of the main class and its nested classes get probes. The rest run at full speed.
    let prefix = main.replace('.', "/");
    let is_traced = move |class: &'static Class| class.name().split('$').next() == Some(&prefix);
    let scope = Scope { thread: None, classes: Some(Arc::new(is_traced)) };
    let tool = Tool::new(Arc::new(Printer));
    tool.watch(vm.thread(), Key(1), Interest::MethodEntry(scope.clone()))?;
    tool.watch(vm.thread(), Key(2), Interest::MethodExit(scope))?;
    Ok(vm.run_main(&Program::Class(main), arguments))
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let (Some(class_path), Some(main)) = (words.next(), words.next()) else {
        return Err("usage: call_tree CLASS-PATH MAIN-CLASS [ARGUMENTS]".into());
    };
    let arguments: Vec<String> = words.collect();
    let properties = vec![("java.class.path".to_owned(), class_path)];
    let config = Config { properties, verify_depth: true, ..Config::default() };
    Ok(Vm::run(Jdk::locate()?, config, move |vm| trace(vm, main, &arguments))??.into())
}
