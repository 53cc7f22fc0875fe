//! The VM as a whole.

use std::env;

use fathom_protocol::commands::virtual_machine::*;
use fathom_protocol::{
    AllCapabilities, BasicCapabilities, ClassInfo, ClassWithStatus, GenericClassInfo, IdWidths,
    ObjectId, ReservedCapabilities, SearchPaths, ThreadGroupId, ThreadId, VersionInfo,
};
use fathom_vm::tool::replay;
use fathom_vm::tool::{self, Class, ClassState, inspect};

use super::context::{Context, Next};
use super::handlers::Handlers;
use crate::jdwp::ids::status;
use crate::jdwp::refusal::Result;

/// Clients send the vendor commands only to a VM whose name contains this.
const VM_NAME: &str = "Fathom";

const BASIC_CAPABILITIES: BasicCapabilities = BasicCapabilities {
    can_watch_field_modification: true,
    can_watch_field_access: true,
    can_get_bytecodes: true,
    can_get_synthetic_attribute: true,
    can_get_owned_monitor_info: true,
    can_get_current_contended_monitor: true,
    can_get_monitor_info: true,
};

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(version);
    handlers.add(classes_by_signature);
    handlers.add(all_classes);
    handlers.add(all_classes_with_generic);
    handlers.add(all_threads);
    handlers.add(top_level_thread_groups);
    handlers.add(all_modules);
    handlers.add(dispose);
    handlers.add(exit);
    handlers.add(id_sizes);
    handlers.add(suspend);
    handlers.add_deferred(resume);
    handlers.add(create_string);
    handlers.add(dispose_objects);
    handlers.add(capabilities);
    handlers.add(capabilities_new);
    handlers.add(class_paths);
    handlers.add(hold_events);
    handlers.add(release_events);
    handlers.add(set_default_stratum);
    handlers.add(instance_counts);
}

fn version(cx: &mut Context, _: Version) -> Result<VersionInfo> {
    let vm_version = inspect::java_version(cx.thread).unwrap_or_default();
    // The protocol's version is that of the JDK.
    let jdwp_major =
        vm_version.split('.').next().and_then(|feature| feature.parse().ok()).unwrap_or_default();
    let own_version = env!("CARGO_PKG_VERSION");
    let mode = if replay::is_replaying() { ", in a replay" } else { "" };
    Ok(VersionInfo {
        description: format!(
            "JDWP {jdwp_major}.0 on {VM_NAME} {own_version}, with the class library of Java {vm_version}{mode}"
        ),
        jdwp_major,
        jdwp_minor: 0,
        vm_version,
        vm_name: VM_NAME.into(),
    })
}

/// The classes that have been linked. The debugger learns of the rest from their `ClassPrepare` events.
fn prepared_classes(cx: &Context) -> impl Iterator<Item = &'static Class> + use<> {
    tool::classes(cx.thread).into_iter().filter(|class| class.state() != ClassState::Loaded)
}

fn classes_by_signature(
    cx: &mut Context,
    command: ClassesBySignature,
) -> Result<Vec<ClassWithStatus>> {
    let found = prepared_classes(cx).filter(|class| class.signature() == command.signature);
    Ok(found
        .map(|class| ClassWithStatus { class: cx.ids.tagged_type(class), status: status(class) })
        .collect())
}

fn all_classes(cx: &mut Context, _: AllClasses) -> Result<Vec<ClassInfo>> {
    let describe = |class| ClassInfo {
        class: cx.ids.tagged_type(class),
        signature: class.signature(),
        status: status(class),
    };
    Ok(prepared_classes(cx).map(describe).collect())
}

fn all_classes_with_generic(
    cx: &mut Context,
    _: AllClassesWithGeneric,
) -> Result<Vec<GenericClassInfo>> {
    let describe = |class| GenericClassInfo {
        class: cx.ids.tagged_type(class),
        signature: class.signature(),
        generic_signature: class.generic_signature().unwrap_or_default().into(),
        status: status(class),
    };
    Ok(prepared_classes(cx).map(describe).collect())
}

fn all_threads(cx: &mut Context, _: AllThreads) -> Result<Vec<ThreadId>> {
    let listed = tool::threads(cx.thread)
        .into_iter()
        .filter(|each| !each.is_virtual() || cx.session.lists_virtual_threads);
    Ok(listed.filter_map(|each| cx.id_of_thread(&each)).collect())
}

fn top_level_thread_groups(
    cx: &mut Context,
    _: TopLevelThreadGroups,
) -> Result<Vec<ThreadGroupId>> {
    Ok(inspect::top_groups(cx.thread)
        .into_iter()
        .map(|group| cx.ids.group_id(cx.thread, group))
        .collect())
}

fn all_modules(cx: &mut Context, _: AllModules) -> Result<Vec<ObjectId>> {
    Ok(inspect::modules(cx.thread).into_iter().map(|module| cx.object_id(module)).collect())
}

fn dispose(cx: &mut Context, _: Dispose) -> Result<()> {
    cx.next = Next::Disconnect;
    Ok(())
}

fn exit(cx: &mut Context, command: Exit) -> Result<()> {
    cx.next = Next::Exit(command.status);
    Ok(())
}

fn id_sizes(_: &mut Context, _: IDSizes) -> Result<IdWidths> {
    Ok(IdWidths::SUPPORTED)
}

fn suspend(cx: &mut Context, _: Suspend) -> Result<()> {
    cx.session.suspensions.lock().suspend_all(cx.thread);
    cx.session.settle(cx.thread);
    Ok(())
}

/// It is answered under the lock, so that the next event follows the reply.
fn resume(cx: &mut Context, _: Resume) -> Result<()> {
    cx.ids.release_fresh();
    let mut suspensions = cx.session.suspensions.lock();
    suspensions.resume_all(cx.thread);
    cx.answer::<Resume>(&());
    Ok(())
}

fn create_string(cx: &mut Context, command: CreateString) -> Result<ObjectId> {
    let string = inspect::new_string(cx.thread, &command.text)?;
    let string = cx.object_id(string);
    cx.ids.keep_fresh(cx.thread, string);
    Ok(string)
}

fn dispose_objects(cx: &mut Context, command: DisposeObjects) -> Result<()> {
    for release in command.objects {
        cx.ids.dispose(cx.thread, release.object, release.count.try_into().unwrap_or(0));
    }
    Ok(())
}

fn capabilities(_: &mut Context, _: Capabilities) -> Result<BasicCapabilities> {
    Ok(BASIC_CAPABILITIES)
}

fn capabilities_new(_: &mut Context, _: CapabilitiesNew) -> Result<AllCapabilities> {
    let is_live = !replay::is_replaying();
    Ok(AllCapabilities {
        basic: BASIC_CAPABILITIES,
        can_redefine_classes: is_live,
        can_add_method: is_live,
        can_unrestrictedly_redefine_classes: is_live,
        can_pop_frames: true,
        can_use_instance_filters: true,
        can_get_source_debug_extension: true,
        can_request_vm_death_event: true,
        can_set_default_stratum: true,
        can_get_instance_info: true,
        can_request_monitor_events: true,
        can_get_monitor_frame_info: true,
        can_use_source_name_filters: true,
        can_get_constant_pool: true,
        can_force_early_return: is_live,
        reserved: ReservedCapabilities,
    })
}

fn class_paths(_: &mut Context, _: ClassPaths) -> Result<SearchPaths> {
    let class_path = inspect::property("java.class.path").filter(|path| !path.is_empty());
    Ok(SearchPaths {
        base_dir: env::current_dir().unwrap_or_default().display().to_string(),
        class_path: class_path
            .into_iter()
            .flat_map(env::split_paths)
            .map(|entry| entry.display().to_string())
            .collect(),
        boot_class_path: inspect::boot_class_path()
            .iter()
            .map(|entry| entry.display().to_string())
            .collect(),
    })
}

fn hold_events(cx: &mut Context, _: HoldEvents) -> Result<()> {
    cx.session.outbox.hold_events();
    Ok(())
}

fn release_events(cx: &mut Context, _: ReleaseEvents) -> Result<()> {
    cx.session.outbox.release_events();
    Ok(())
}

fn set_default_stratum(cx: &mut Context, command: SetDefaultStratum) -> Result<()> {
    cx.session.requests.stratum.set(command.stratum);
    Ok(())
}

/// A class that has been unloaded has no instances.
fn instance_counts(cx: &mut Context, command: InstanceCounts) -> Result<Vec<i64>> {
    let classes: Vec<_> = command.classes.iter().map(|&id| cx.class(id).ok()).collect();
    let loaded: Vec<_> = classes.iter().flatten().copied().collect();
    let mut counts = inspect::instance_counts(cx.thread, &loaded).into_iter();
    Ok(classes
        .iter()
        .map(|class| class.and_then(|_| counts.next()).unwrap_or(0).cast_signed())
        .collect())
}
