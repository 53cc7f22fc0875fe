//! Parsing boot classes on another thread before they are loaded, and analysing the methods that are going to run.
//!
//! This defines no class, so nothing can observe it. If the loader comes to a class first, it does the work itself.

use std::thread;

use fathom_classfile::{Checks, ClassFile};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::BootPath;
use crate::code::Flow;
use crate::model::{Class, Method, table};

/// A class of the JDK's image that is expected to be loaded.
#[derive(Serialize, Deserialize)]
pub struct Expected {
    name: String,
    /// The indices of the methods that are expected to run.
    methods: Vec<u16>,
}

/// What has been done for one class. Boot classes are never unloaded, so the file is never freed.
pub(super) struct Prepared {
    pub file: &'static ClassFile<'static>,
    flows: Vec<(u16, Flow)>,
}

/// By the address of the class file's bytes in the image. `None` marks a class that the loader has come to.
type Table = FxHashMap<usize, Option<Prepared>>;

/// It exists for as long as a [`ReadAhead`] does.
static TABLE: Mutex<Option<Table>> = Mutex::new(None);

/// The boot classes that have been loaded so far, oldest first.
pub fn loaded_classes() -> Vec<Expected> {
    let describe = |class: &'static Class| {
        let has_run =
            |method: &&Method| method.existing_body().is_some_and(|body| body.flow().is_some());
        let methods = class.methods().iter().filter(has_run).map(|method| method.index() as u16);
        Expected { name: class.name().to_owned(), methods: methods.collect() }
    };
    let is_from_file = |class: &&Class| class.loader().is_boot() && !class.is_array();
    table::all_classes().into_iter().filter(is_from_file).map(describe).collect()
}

/// Stops the work when it is dropped.
pub struct ReadAhead(());

impl ReadAhead {
    /// Starts the thread, which calls `list` and prepares those classes in order.
    pub fn start(list: impl FnOnce() -> Vec<Expected> + Send + 'static) -> Self {
        *TABLE.lock() = Some(Table::default());
        let work = || {
            for expected in list().iter().take_while(|_| TABLE.lock().is_some()) {
                prepare(expected);
            }
        };
        // Without the thread, the loader does all the work.
        drop(thread::Builder::new().name("read-ahead".into()).spawn(work));
        Self(())
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        TABLE.lock().take();
    }
}

/// `None` if the class is left to the loader.
fn prepare(expected: &Expected) -> Option<()> {
    let bytes = BootPath::get().image.class(&expected.name)?.bytes;
    let key = bytes.as_ptr().addr();
    if TABLE.lock().as_ref()?.contains_key(&key) {
        return None;
    }
    let file: &ClassFile = Box::leak(Box::new(ClassFile::parse(bytes, Checks::Trusted).ok()?));
    let analyse = |&index: &u16| {
        let code = file.methods.get(usize::from(index))?.code.as_ref()?;
        Some((index, Flow::analyse(code, &file.pool).ok()?))
    };
    let flows = expected.methods.iter().filter_map(analyse).collect();
    TABLE.lock().as_mut()?.entry(key).or_insert(Some(Prepared { file, flows }));
    Some(())
}

/// What is ready for a class file that is to be trusted.
pub(super) fn take(bytes: &[u8]) -> Option<Prepared> {
    TABLE.lock().as_mut()?.insert(bytes.as_ptr().addr(), None)?
}

impl Prepared {
    /// `class` has been made of this file.
    pub(super) fn hand_flows_to(self, class: &'static Class) {
        for (index, flow) in self.flows {
            let method = class.method_at(index.into()).expect("the file has this method");
            method.body().adopt_flow(flow);
        }
    }
}
