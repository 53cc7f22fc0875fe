//! The commands about the heap and its classes, in HotSpot's layouts.

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::Path;

use fathom_vm::tool::monitoring::{self, ClassShare, DumpOptions, Occupancy, Reach};
use fathom_vm::tool::{self, Class, Loader, Thread, inspect};
use rustc_hash::FxHashMap;

use super::arguments::Arguments;
use super::error::{Error, Result};

/// HotSpot's number of threads for a walk of the heap, which only tunes it.
const PARALLEL: &str = "-parallel";

pub fn dump(thread: &mut Thread, words: &[&str]) -> Result<String> {
    let mut arguments = Arguments::of(words);
    let options = DumpOptions {
        has_weakly_reachable: arguments.switch("-all")?,
        gzip_level: arguments.value("-gz")?,
    };
    if let Some(level) = options.gzip_level.filter(|level| !(1..=9).contains(level)) {
        return Err(Error::Value(format!("-gz={level}")));
    }
    if arguments.switch("-overwrite")? {
        return Err(Error::Overwrite);
    }
    arguments.value::<u32>(PARALLEL)?;
    let file = arguments.file().ok_or(Error::NoFile)?;
    arguments.finish()?;
    let summary = monitoring::dump_heap(thread, Path::new(&file), options)?;
    Ok(format!("Dumping heap to {file} ...\n{summary}\n"))
}

pub fn histogram(thread: &mut Thread, words: &[&str]) -> Result<String> {
    let mut arguments = Arguments::of(words);
    let has_weakly_reachable = arguments.switch("-all")?;
    arguments.value::<u32>(PARALLEL)?;
    arguments.finish()?;
    // Users count on this side effect of HotSpot's.
    if !has_weakly_reachable {
        tool::collect_garbage(thread);
    }
    let reach = if has_weakly_reachable { Reach::Anyone } else { Reach::Surviving };
    let shares = monitoring::histogram(thread, reach);
    let mut text =
        format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    for (number, ClassShare { class, instances, bytes }) in (1..).zip(&shares) {
        let module =
            monitoring::module_of(class).map(|name| format!(" ({name})")).unwrap_or_default();
        _ = writeln!(
            text,
            "{number:>4}: {instances:>13} {bytes:>14}  {}{module}",
            class.java_name()
        );
    }
    let instances: u64 = shares.iter().map(|share| share.instances).sum();
    let bytes: u64 = shares.iter().map(|share| share.bytes).sum();
    Ok(text + &format!("Total {instances:>13} {bytes:>14}\n"))
}

pub fn info() -> String {
    let monitoring::Counters { heap, metadata, .. } = monitoring::counters();
    let space = |name: &str, Occupancy { used, capacity }| {
        format!("  {name:<10} total {}K, used {}K\n", capacity >> 10, used >> 10)
    };
    let [committed, used, max] = [heap.committed, heap.used, heap.max].map(|bytes| bytes >> 10);
    [
        format!(" heap        total {committed}K, used {used}K, max {max}K\n"),
        space("eden", heap.eden),
        space("survivors", heap.survivors),
        space("old", heap.old),
        format!(" Metaspace   used {}K\n", metadata >> 10),
    ]
    .concat()
}

pub fn loader_stats(thread: &mut Thread) -> String {
    let mut by_loader = FxHashMap::<*const Loader, (&Class, usize, usize)>::default();
    for class in tool::classes(thread).into_iter().filter(|class| !class.is_array()) {
        let (_, classes, hidden) = by_loader.entry(class.loader()).or_insert((class, 0, 0));
        *classes += 1;
        *hidden += usize::from(class.is_hidden());
    }
    let mut rows: Vec<_> = by_loader.into_values().collect();
    rows.sort_by_key(|&(first, classes, _)| (Reverse(classes), first.id()));
    let mut text = "ClassLoader        Classes  Hidden  Type\n".to_owned();
    for (first, classes, hidden) in &rows {
        let address = std::ptr::from_ref(first.loader()).addr();
        let name = match inspect::loader_object(thread, first.loader()) {
            Some(loader) => loader.class(thread).java_name(),
            None => "<boot class loader>".into(),
        };
        _ = writeln!(text, "{address:#018x} {classes:>7} {hidden:>7}  {name}");
    }
    let classes: usize = rows.iter().map(|row| row.1).sum();
    text + &format!("Total = {:<10} {classes:>7}\n", rows.len())
}
