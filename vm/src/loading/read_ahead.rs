//! Parsing boot classes on another thread before they are loaded, and translating the methods that are going to run.
//!
//! This defines no class, so nothing can observe it. If the loader comes to a class first, it does the work itself.

use std::cell::LazyCell;

use fathom_classfile::{Checks, ClassFile};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::BootPath;
use crate::code;
use crate::model::{Class, Method, table};
use crate::platform::{memory, resources, sys};

/// A class of the JDK's image that is expected to be loaded.
#[derive(Serialize, Deserialize)]
pub struct Expected {
    name: String,
    /// The methods, of any class, that first run after this class is loaded and before the next is.
    methods: Vec<ExpectedMethod>,
}

#[derive(Serialize, Deserialize)]
struct ExpectedMethod {
    /// The index of its class in the list.
    class: usize,
    index: usize,
}

/// By the address of the class file's bytes in the image. `None` marks a class that the loader has come to.
/// Boot classes are never unloaded, so the files are never freed.
type Table = FxHashMap<usize, Option<&'static ClassFile<'static>>>;

/// It exists from [`start`] on.
static TABLE: Mutex<Option<Table>> = Mutex::new(None);

/// The boot classes that have been loaded from files so far, oldest first.
pub fn loaded_classes() -> Vec<&'static Class> {
    let mut classes = table::all_classes();
    classes.retain(|class| class.loader().is_boot() && !class.is_array() && !class.is_hidden());
    classes.sort_by_key(|class| class.id());
    classes
}

/// The list for the next run. `classes` are the first of the [loaded classes](loaded_classes).
pub fn expect(classes: &[&'static Class]) -> Vec<Expected> {
    let expect_class = |class: &&Class| Expected { name: class.name().into(), methods: Vec::new() };
    let mut list: Vec<_> = classes.iter().map(expect_class).collect();
    for (place, class) in classes.iter().enumerate() {
        for body in class.methods().iter().filter_map(Method::existing_body) {
            let Some(next) = body.analysed_before() else { continue };
            let last = classes.partition_point(|class| class.id() < next).saturating_sub(1);
            list[last].methods.push(ExpectedMethod { class: place, index: body.method().index() });
        }
    }
    list
}

/// Starts the thread, which calls `list` and works through it, unless the program would pay for that.
pub fn start(list: impl FnOnce() -> Vec<Expected> + Send + 'static) {
    // A thread's arena takes much address space.
    if resources::processors() == 1 || memory::address_space() != usize::MAX {
        return;
    }
    *TABLE.lock() = Some(Table::default());
    let work = || {
        memory::allocate_from_huge_pages();
        follow(&list());
    };
    // Without the thread, the loader does all the work.
    drop(sys::spawn_elsewhere("read-ahead", work));
}

fn follow(list: &[Expected]) {
    let parse_lazily = |class| LazyCell::new(move || parse(bytes_of(class)?));
    let files: Vec<_> = list.iter().map(parse_lazily).collect();
    for (class, file) in list.iter().zip(&files) {
        // What the loader has passed is skipped, so as to get ahead of it again.
        let Some(key) = bytes_of(class).map(key_of).filter(|&key| !is_in_table(key)) else {
            continue;
        };
        let file = *LazyCell::force(file);
        TABLE.lock().get_or_insert_default().entry(key).or_insert(file);
        for method in &class.methods {
            let file = files.get(method.class).and_then(|file| *LazyCell::force(file));
            let Some(file) = file else { continue };
            file.methods.get(method.index).inspect(|info| code::pretranslate(file, info));
        }
    }
}

fn bytes_of(class: &Expected) -> Option<&'static [u8]> {
    Some(BootPath::get().image.class(&class.name)?.bytes)
}

fn parse(bytes: &'static [u8]) -> Option<&'static ClassFile<'static>> {
    Some(Box::leak(Box::new(ClassFile::parse(bytes, Checks::Trusted).ok()?)))
}

fn key_of(bytes: &[u8]) -> usize {
    bytes.as_ptr().addr()
}

fn is_in_table(key: usize) -> bool {
    TABLE.lock().as_ref().is_some_and(|table| table.contains_key(&key))
}

/// The class file of these bytes, which are to be trusted, if it has been parsed.
pub(super) fn take(bytes: &[u8]) -> Option<&'static ClassFile<'static>> {
    TABLE.lock().as_mut()?.insert(key_of(bytes), None)?
}
