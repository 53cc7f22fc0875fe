//! Class redefinition: gives loaded classes new versions, and moves frames and breakpoints over.

use std::sync::Arc;

use linkme::distributed_slice;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::invoke::{DEFAULT_THREAD_NAME, ensure_thread_object};
use super::thread::Thread;
use crate::code::Form;
use crate::instrument::agents::{ClassSource, Purpose};
use crate::instrument::registry::{Subject, Watch};
use crate::instrument::{Interest, agents, probes, registry};
use crate::jni::enter_unscoped;
use crate::jni::recorded::agents::ClassName;
use crate::jni::recorded::{self, ENTRY_POINTS, EntryPoint, Plain};
use crate::loading::RedefineError;
use crate::loading::redefine::uncommitted::Uncommitted;
use crate::loading::redefine::{self, Installed, Redefinition, new_statics};
use crate::model::{Body, Class, ClassId, Method, Version};
use crate::replay;
use crate::replay::Mode;
use crate::replay::scheduler;
use crate::threads::Env;
use crate::threads::{Operation, ThreadId, World};
use crate::{error_line, heap, threads};

/// The current claims, oldest first. They are reentrant, since an agent's hook may redefine too.
static CLAIMS: Mutex<Vec<(ThreadId, FxHashSet<ClassId>)>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

/// A lock on a set of classes, so that their versions are installed in the order in which they were made.
struct Claim(ThreadId);

impl Claim {
    /// It is taken only in the VM, so a thread that is suspended while it waits holds nothing.
    fn take(thread: &mut Thread, classes: FxHashSet<ClassId>) -> Self {
        let own = thread.id();
        let is_taken = |claims: &mut Vec<(ThreadId, FxHashSet<ClassId>)>| {
            claims.iter().any(|(owner, claimed)| *owner != own && !claimed.is_disjoint(&classes))
        };
        loop {
            let mut claims = CLAIMS.lock();
            if !is_taken(&mut claims) {
                claims.push((own, classes));
                return Self(own);
            }
            drop(claims);
            thread.blocking(|| RELEASED.wait_while(&mut CLAIMS.lock(), is_taken));
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = CLAIMS.lock();
        if let Some(newest) = claims.iter().rposition(|(owner, _)| *owner == self.0) {
            claims.remove(newest);
        }
        RELEASED.notify_all();
    }
}

/// Redefines all the classes at once, or none of them, and ends or moves the breakpoints in them.
///
/// New calls run the new bodies. A frame of a method that has changed goes on in its old body, which
/// is obsolete from then on; the other frames move to the new one.
///
/// Classes other than the boot loader's may gain and lose methods, fields and interfaces. Class loaders and the
/// initialisers of new static fields may run on the calling thread.
pub fn redefine(
    thread: &mut Thread,
    definitions: Vec<(&'static Class, Vec<u8>)>,
) -> Result<(), RedefineError> {
    let _claim = Claim::take(thread, definitions.iter().map(|(class, _)| class.id()).collect());
    thread.raw_mut().scope(|thread| replace_logged(thread, definitions, Replacement::Redefine))
}

/// Like [`redefine`], but with the bytes that each class had before agents that can retransform saw it.
pub fn retransform(thread: &mut Thread, classes: &[&'static Class]) -> Result<(), RedefineError> {
    let _claim = Claim::take(thread, classes.iter().map(|class| class.id()).collect());
    thread.raw_mut().scope(|thread| {
        let original =
            |&class: &&'static Class| Some((class, class.pool()?.original_bytes().into()));
        let definitions: Option<_> = classes.iter().map(original).collect();
        replace_logged(
            thread,
            definitions.ok_or(RedefineError::Unmodifiable)?,
            Replacement::Retransform,
        )
    })
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Replacement {
    Redefine,
    Retransform,
}

type LoggedReplacement = Plain<(Vec<(ClassName, ByteBuf)>, Replacement)>;

#[distributed_slice(ENTRY_POINTS)]
#[allow(unsafe_code, reason = "the linker collects the entries")]
static ENTRY: EntryPoint =
    EntryPoint { replay: |thread| recorded::replay_call(thread, replay_replacement) };

/// An agent's redefinition goes into a recording like a JNI call.
fn replace_logged(
    thread: &mut threads::Thread,
    definitions: Vec<(&'static Class, Vec<u8>)>,
    replacement: Replacement,
) -> Result<(), RedefineError> {
    let logged =
        |(class, bytes): &(&Class, Vec<u8>)| Some((ClassName::of(class)?, bytes.clone().into()));
    let is_recorded = replay::vm_mode() == Mode::Recording
        && definitions.iter().map(logged).collect::<Option<_>>().is_some_and(|definitions| {
            let arguments: LoggedReplacement = Plain((definitions, replacement));
            recorded::log_call(thread, &ENTRY, &arguments)
        });
    if !is_recorded {
        replay::refuse("a redefinition that no agent's call has asked for");
    }
    let result = replace(thread, definitions, replacement).inspect_err(warn);
    if is_recorded {
        scheduler::lend_baton(thread);
    }
    result
}

fn replay_replacement(env: Env, Plain((definitions, replacement)): LoggedReplacement) {
    enter_unscoped(env, |thread| {
        let definitions = definitions
            .into_iter()
            .map(|(name, bytes)| (name.find(thread), bytes.into_vec()))
            .collect();
        // The agent has got the outcome, and what it did about that is in the log.
        let _ = thread.setting_exception_aside(|thread| {
            thread.scope(|thread| replace(thread, definitions, replacement)).inspect_err(warn)
        });
    });
}

/// JDWP and JVMTI have only error codes to say it with.
fn warn(error: &RedefineError) {
    let is_quiet = replay::is_replay() && !replay::prints_output();
    if matches!(error, RedefineError::Shape(..)) && !is_quiet {
        error_line!("fathom: warning: {error}");
    }
}

fn replace(
    thread: &mut threads::Thread,
    definitions: Vec<(&'static Class, Vec<u8>)>,
    replacement: Replacement,
) -> Result<(), RedefineError> {
    if !definitions.iter().all(|(class, _)| class.is_modifiable()) {
        return Err(RedefineError::Unmodifiable);
    }
    definitions.iter().for_each(|(class, _)| class.keep(thread));
    let has_object = thread.setting_exception_aside(|thread| {
        ensure_thread_object(thread, DEFAULT_THREAD_NAME).map_err(|_| thread.take_exception())
    });
    has_object.map_err(|_| RedefineError::OutOfMemory)?;
    heap::collect_for_metadata(thread);
    let check = |(class, bytes): (&'static Class, Vec<u8>)| {
        let domain = class.protection_domain.get().and_then(|root| root.get(thread));
        let source = ClassSource {
            purpose: match replacement {
                Replacement::Redefine => Purpose::Redefine(class),
                Replacement::Retransform => Purpose::Retransform(class),
            },
            loader: class.loader(),
            name: Some(class.name()),
            protection_domain: thread.handle_of(domain),
            bytes: &bytes,
        };
        let transformed = agents::transform(thread, source);
        Redefinition::check(thread, class, bytes, transformed)
    };
    let mut redefinitions: Vec<_> = definitions.into_iter().map(check).collect::<Result<_, _>>()?;
    // Of several definitions of one class, the last counts.
    let mut seen = FxHashSet::default();
    redefinitions.reverse();
    redefinitions.retain(|redefinition| seen.insert(redefinition.class));
    redefinitions.reverse();
    let pause = threads::stop_the_world(thread, Operation::Redefinition, |world| {
        let installed = redefine::install(world, redefinitions)?;
        let unchanged = unchanged_bodies(&installed.former);
        let moved = move_breakpoints(&installed.former, &unchanged);
        move_frames(world, &unchanged);
        let may_be_undone = !installed.new_statics.is_empty();
        let uncommitted = may_be_undone
            .then(|| Uncommitted::new(world, changed_methods(&installed.former, &unchanged)));
        Ok((installed, moved, uncommitted))
    });
    let (Installed { former, new_statics }, moved, _uncommitted) = pause?;
    new_statics::initialise(thread, &new_statics).inspect_err(|_| {
        threads::stop_the_world(thread, Operation::Redefinition, |world| {
            let undone = redefine::switch_to(world, &former);
            for (watch, was_ended) in moved {
                watch.tool.clone().restore_breakpoint(watch, was_ended);
            }
            move_frames(world, &unchanged_bodies(&undone));
        })
    })
}

fn bodies(versions: &[Version]) -> impl Iterator<Item = &'static Body> {
    versions.iter().flat_map(|version| version.bodies.iter().copied())
}

/// The bodies of `former` that do the same as their successors.
fn unchanged_bodies(former: &[Version]) -> FxHashSet<&'static Body> {
    let is_unchanged = |old: &&'static Body| {
        !old.method().is_retired() && redefine::is_equivalent(old, old.method().body())
    };
    bodies(former).filter(is_unchanged).collect()
}

/// The methods that are new since `former`, or have other code.
fn changed_methods(
    former: &[Version],
    unchanged: &FxHashSet<&'static Body>,
) -> FxHashSet<&'static Method> {
    let kept: FxHashSet<_> = unchanged.iter().map(|body| body.method()).collect();
    let methods = former.iter().flat_map(|version| version.class().methods().iter());
    methods.filter(|method| !kept.contains(method)).collect()
}

/// Moves or ends the breakpoints in `former`. Returns each as it was, and whether it has ended.
fn move_breakpoints(
    former: &[Version],
    unchanged: &FxHashSet<&'static Body>,
) -> Vec<(Arc<Watch>, bool)> {
    let all: Vec<_> = bodies(former).flat_map(breakpoints).collect();
    let move_one = |(watch, old, bci): (Arc<Watch>, &'static Body, u16)| {
        let method = old.method();
        let bci = match unchanged.contains(old) {
            _ if method.is_retired() || !watch.tool.listener().keeps_breakpoints() => None,
            true => Some(bci),
            false => same_place(old, bci, method.body()),
        };
        watch.tool.move_breakpoint(&watch, bci.map(|bci| Interest::Breakpoint { method, bci }));
        (watch, bci.is_none())
    };
    all.into_iter().map(move_one).collect()
}

/// Moves the frames of the bodies whose code has not changed to their new versions.
fn move_frames(world: &World, unchanged: &FxHashSet<&'static Body>) {
    for frame in world.threads().iter().flat_map(threads::Stopped::frames) {
        let Some(old) = frame.code().filter(|code| unchanged.contains(&code.body)) else {
            continue;
        };
        let new = old.body.method().body();
        if new.analyse().is_ok() {
            probes::probed_code(new);
            let form = if old.form == Form::Stepping { Form::Stepping } else { Form::Exact };
            frame.move_to(new.form(form));
        }
    }
}

/// Each breakpoint in the method of `body`, with that body and the index that it is at.
fn breakpoints(body: &'static Body) -> Vec<(Arc<Watch>, &'static Body, u16)> {
    let at = |bci| {
        let watches = registry::find(Subject::Site(body.method(), bci), |_| true).into_iter().rev();
        watches.map(move |watch| (watch, body, bci))
    };
    registry::sites(body.method()).into_iter().flat_map(at).collect()
}

/// Where a breakpoint goes in changed code: to the start of the same line, and of a line that was
/// compiled several times, to the same copy. Failing that, one at the method's start stays there.
fn same_place(old: &Body, bci: u16, new: &Body) -> Option<u16> {
    let on_line = old.line_at(bci).and_then(|line| {
        let starts = |body: &Body| {
            let entries = body.code().into_iter().flat_map(|code| code.lines());
            let mut starts: Vec<_> =
                entries.filter(|at| at.line == line).map(|at| at.start).collect();
            starts.sort_unstable();
            starts
        };
        let copy = starts(old).partition_point(|&start| start <= bci).saturating_sub(1);
        starts(new).get(copy).copied()
    });
    on_line.or((bci == 0).then_some(0))
}
