//! The settings that an operator may change while the VM runs, with `jinfo -flag`.

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::config;

#[derive(Clone)]
pub struct Manageable {
    pub dumps_on_out_of_memory: bool,
    /// Empty for the default.
    pub heap_dump_path: String,
}

pub fn manageable() -> MappedMutexGuard<'static, Manageable> {
    static CURRENT: Mutex<Option<Manageable>> = Mutex::new(None);
    let tuning = &config().tuning;
    let initial = || Manageable {
        dumps_on_out_of_memory: tuning.dumps_on_out_of_memory,
        heap_dump_path: tuning.heap_dump_path.clone().unwrap_or_default(),
    };
    MutexGuard::map(CURRENT.lock(), |current| current.get_or_insert_with(initial))
}
