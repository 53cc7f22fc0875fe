//! Class redefinition: gives loaded classes new method bodies, and moves frames and breakpoints over.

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
use crate::loading::{RedefineError, Redefinition};
use crate::model::{Body, Class, ClassId, Method};
use crate::replay;
use crate::replay::Mode;
use crate::replay::scheduler;
use crate::threads::Env;
use crate::threads::{ThreadId, World};
use crate::{compiled, heap, threads};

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
/// Verifying the new versions may run class loaders on the calling thread.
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
    let result = replace(thread, definitions, replacement);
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
            thread.scope(|thread| replace(thread, definitions, replacement))
        });
    });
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
    let redefinitions: Vec<_> = definitions.into_iter().map(check).collect::<Result<_, _>>()?;
    let classes: Vec<_> = redefinitions.iter().map(|redefinition| redefinition.class).collect();
    let methods = || classes.iter().copied().flat_map(Class::methods);
    for (watch, ..) in methods().flat_map(breakpoints) {
        if !watch.tool.listener().keeps_breakpoints() {
            watch.tool.unwatch(thread, watch.key);
        }
    }
    threads::stop_the_world(thread, |world| {
        let kept: Vec<_> = methods().flat_map(breakpoints).collect();
        compiled::invalidate(
            &world.threads(),
            methods().filter_map(|method| method.existing_body()),
        );
        let unchanged: FxHashSet<_> = redefinitions
            .into_iter()
            .flat_map(|redefinition| redefinition.install(world))
            .collect();
        for (watch, old, bci) in kept {
            let method = old.method();
            let bci = match unchanged.contains(&old) {
                true => Some(bci),
                false => same_place(old, bci, method.body()),
            };
            watch.tool.move_breakpoint(&watch, bci.map(|bci| Interest::Breakpoint { method, bci }));
        }
        move_frames(world, &unchanged);
        Ok(())
    })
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

/// Each breakpoint in a method, with the body and the index that it is at.
fn breakpoints(method: &'static Method) -> Vec<(Arc<Watch>, &'static Body, u16)> {
    let at = |bci| {
        let watches = registry::find(Subject::Site(method, bci), |_| true).into_iter().rev();
        watches.map(move |watch| (watch, method.body(), bci))
    };
    registry::sites(method).into_iter().flat_map(at).collect()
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
