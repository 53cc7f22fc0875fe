//! Reading and changing objects, classes and threads.
//!
//! Nothing here runs Java code, loads a class or leaves an exception pending, and every argument's type
//! is checked. Handles are made in the calling thread's current scope.

mod addresses;
mod arrays;
mod category;
mod census;
mod classes;
mod error;
mod fields;
mod monitors;
mod objects;
mod properties;
mod threads;

pub use addresses::ObjectIndex;
pub use arrays::{array_length, elements, new_array, set_elements};
pub use category::Category;
pub use census::{instance_counts, instances, referrers};
pub use classes::{
    boot_class_path, boot_loader, check_value, is_assignable, java_version, loader_object, mirror,
    module_loader, module_name, module_of, modules, property, reflected_class, visible_classes,
    with_its_arrays,
};
pub use error::{Error, Result};
pub use fields::{field_value, set_field};
pub use monitors::{MonitorUsage, Wait, contended_monitor, monitor_owner, monitor_usage, wait_of};
pub use objects::{Kept, Pinnable, describe_exception, identity_hash, new_string, string_text};
pub use properties::{published_properties, system_properties};
pub use threads::{
    awaits_first_run, group_name, group_parent, group_threads, interrupt, is_virtual_thread,
    live_thread, pending_thread, started_thread, subgroups, thread_group, thread_label,
    thread_name, thread_object, thread_status, top_groups,
};

pub use crate::config::agent_properties;
