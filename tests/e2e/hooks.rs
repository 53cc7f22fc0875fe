//! What `fathom_vm::tool` does with the misuses that its types cannot rule out. Its doctests show the rest.
//!
//! A process has one VM, so each test is ignored, and is run in a process of its own by the last two.

use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use fathom_vm::image::Jdk;
use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{
    self, Call, CallKind, Class, Handle, Hit, Hook, Interest, Key, MetadataAccess, Method, Outcome,
    Thread, Tool, native,
};
use fathom_vm::{Config, Vm};

use crate::support::{Ended, JDK, Program, run};

fn with_vm(work: fn(&mut Thread, &'static Class)) {
    let classes = Program::compile("hooks/Watched").classes();
    let properties = vec![("java.class.path".to_owned(), classes.display().to_string())];
    let config = Config { properties, error_file: Some("/dev/stderr".into()), ..Config::default() };
    let status = Vm::run(Jdk::at(&JDK).unwrap(), config, move |mut vm| {
        let watched = load_watched(vm.thread());
        work(vm.thread(), watched);
        vm.shut_down()
    });
    assert_eq!(status.unwrap(), 0);
}

fn method(class: &'static Class, name: &str) -> &'static Method {
    class.methods().iter().find(|method| method.name() == name).unwrap()
}

fn call<'s>(
    thread: &mut Thread<'s>,
    method: &'static Method,
    receiver: Option<Handle>,
) -> Outcome<'s> {
    tool::invoke(thread, Call { method, receiver, arguments: Vec::new(), kind: CallKind::Exact })
}

fn returned(outcome: Outcome) -> Handle {
    let Outcome::Returned(value) = outcome else { panic!("the call threw") };
    value.object().unwrap()
}

fn thrown(thread: &Thread, outcome: Outcome) -> String {
    let Outcome::Threw(exception) = outcome else { panic!("the call returned") };
    exception.class(thread).java_name()
}

fn load_watched(thread: &mut Thread) -> &'static Class {
    let loaders = native::boot_class(thread, "java/lang/ClassLoader").unwrap();
    let loader = returned(call(thread, method(loaders, "getSystemClassLoader"), None));
    let load = Call {
        method: loaders
            .declared_method("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")
            .unwrap(),
        receiver: Some(loader),
        arguments: vec![inspect::new_string(thread, "Watched").unwrap().into()],
        kind: CallKind::Virtual,
    };
    let mirror = returned(tool::invoke(thread, load));
    inspect::reflected_class(thread, mirror).unwrap()
}

/// Pops the frame at its first hit.
#[derive(Default)]
struct PopsOnce(AtomicBool);

impl Hook for PopsOnce {
    fn on_hits(&self, thread: &mut Thread, _: &[Hit]) {
        if !self.0.swap(true, Ordering::Relaxed) {
            let own = thread.shared();
            tool::with_stack(thread, &own, |_, stack| stack.pop_through(0)).unwrap();
        }
    }
}

#[derive(Default)]
struct Counts(AtomicUsize);

impl Hook for Counts {
    fn on_hits(&self, _: &mut Thread, hits: &[Hit]) {
        self.0.fetch_add(hits.len(), Ordering::Relaxed);
    }
}

fn a_gate_skips_throws(thread: &mut Thread) {
    let counts = Arc::new(Counts::default());
    let tool = Tool::new(counts.clone());
    let gate = tool::Gate { skips: 2, ..Default::default() };
    tool.watch_through(thread, Key(1), Interest::ExceptionThrow, gate).unwrap();
    let objects = native::boot_class(thread, "java/util/Objects").unwrap();
    let method = objects
        .declared_method("requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;")
        .unwrap();
    for _ in 0..3 {
        let call = Call {
            method,
            receiver: None,
            arguments: vec![tool::Value::NULL],
            kind: CallKind::Exact,
        };
        let outcome = tool::invoke(thread, call);
        assert_eq!(thrown(thread, outcome), "java.lang.NullPointerException");
    }
    assert_eq!(counts.0.load(Ordering::Relaxed), 1);
    tool.unwatch(thread, Key(1));
}

fn only_a_throwable_can_be_thrown(thread: &mut Thread) {
    let text = inspect::new_string(thread, "text").unwrap();
    let refusal = inspect::Error::Expected(Category::Throwable);
    assert_eq!(tool::throw_in(thread, thread, text), Err(refusal));
}

fn the_vms_own_fields_have_no_ids(thread: &mut Thread) {
    // The VM adds one field to the class, after those that it declares.
    let fields = native::boot_class(thread, "java/lang/ClassLoader").unwrap().fields();
    let [.., before, last] = fields.iter().collect::<Vec<_>>()[..] else { unreachable!() };
    let [before, last] = [before, last].map(native::field_id);
    assert!(native::field_by_id(thread, last).is_some());
    assert!(native::field_by_id(thread, last + (last - before)).is_none());
}

fn an_unloaded_class_can_be_read_but_not_used(thread: &mut Thread, watched: &'static Class) {
    let class = thread.scope(|thread| {
        let mirror = returned(call(thread, method(watched, "disposableClass"), None));
        inspect::reflected_class(thread, mirror).unwrap()
    });
    tool::collect_garbage(thread);
    assert!(class.is_unloaded());
    assert_eq!(class.name(), "Watched$Item");
    let one = method(class, "one");
    let outcome = call(thread, one, None);
    assert_eq!(thrown(thread, outcome), "java.lang.IllegalArgumentException");
    let tool = Tool::new(Arc::new(PopsOnce::default()));
    let watching = tool.watch(thread, Key(1), Interest::Breakpoint { method: one, bci: 0 });
    assert_eq!(watching, Err(tool::Error::ClassUnloaded));
}

fn a_write_binds_the_name_of_the_fields_type(thread: &mut Thread, watched: &'static Class) {
    let holder = returned(call(thread, method(watched, "foreignHolder"), None));
    let item = returned(call(thread, method(watched, "item"), None));
    let class = holder.class(thread);
    inspect::set_field(thread, Some(holder), &class.fields()[0], item.into()).unwrap();
    // JVMS 5.3.4: the holder's loader can no longer define an `Item` of its own.
    let outcome = call(thread, method(class, "toString"), Some(holder));
    assert_eq!(thrown(thread, outcome), "java.lang.LinkageError");
}

fn a_hidden_thread_that_invokes_has_an_object(thread: &mut Thread, watched: &'static Class) {
    let hidden = tool::spawn(thread.access(), "hidden", move |thread| {
        let name = returned(call(thread, method(watched, "threadName"), None));
        assert_eq!(inspect::string_text(thread, name).unwrap(), "Tool");
    });
    thread.blocking(|| hidden.unwrap().join()).unwrap();
}

fn a_repeated_call_gets_no_argument_of_another_class(thread: &mut Thread, watched: &'static Class) {
    const NEW_INT_ARRAY_IN_LOCAL_2: [u8; 3] = [0xBC, 10, 0x4D];
    const ASTORE_0: u8 = 0x4B;
    let mut bytes = watched.file().unwrap().bytes.to_vec();
    let store = bytes.windows(3).position(|code| code == NEW_INT_ARRAY_IN_LOCAL_2).unwrap() + 2;
    bytes[store] = ASTORE_0;
    tool::redefine(thread, vec![(watched, bytes)]).unwrap();

    let describe = method(watched, "describe");
    let bci = describe.body().code().unwrap().bytecode.len() as u16 - 1;
    let tool = Tool::new(Arc::new(PopsOnce::default()));
    tool.watch(thread, Key(1), Interest::Breakpoint { method: describe, bci }).unwrap();
    let kind = returned(call(thread, method(watched, "callDescribe"), None));
    assert_eq!(inspect::string_text(thread, kind).unwrap(), "null");
}

#[test]
#[ignore = "it needs a process of its own"]
fn misuse() {
    assert!(tool::spawn(MetadataAccess::keep_forever(), "early", |_| {}).is_err());
    with_vm(|thread, watched| {
        only_a_throwable_can_be_thrown(thread);
        a_gate_skips_throws(thread);
        the_vms_own_fields_have_no_ids(thread);
        an_unloaded_class_can_be_read_but_not_used(thread, watched);
        a_write_binds_the_name_of_the_fields_type(thread, watched);
        a_hidden_thread_that_invokes_has_an_object(thread, watched);
        a_repeated_call_gets_no_argument_of_another_class(thread, watched);
    });
}

#[test]
#[ignore = "it ends its process"]
fn unwinding() {
    with_vm(|thread, _| {
        let unwind = || thread.blocking(|| panic::resume_unwind(Box::new(())));
        let _ = panic::catch_unwind(AssertUnwindSafe(unwind));
    });
}

fn in_own_process(test: &str) -> Ended {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", &format!("hooks::{test}")]);
    run(command)
}

#[test]
fn misuses_are_refused_or_made_harmless() {
    let stdout = in_own_process("misuse").expect_status(0).stdout;
    assert!(stdout.contains("1 passed"), "{stdout}");
}

#[test]
fn a_tool_that_unwinds_into_the_vm_ends_the_process() {
    let stderr = in_own_process("unwinding").expect_status(70).stderr;
    assert!(stderr.contains("a tool's panic has unwound into the VM"), "{stderr}");
}
