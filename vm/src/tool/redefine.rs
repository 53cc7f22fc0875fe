//! Giving loaded classes new method bodies.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use crate::code::Form;
use crate::instrument::agents::{ClassSource, Purpose};
use crate::instrument::registry::{Subject, Watch};
use crate::instrument::{Interest, agents, probes, registry};
use crate::loading::{RedefineError, Redefinition};
use crate::model::{Body, Class, ClassId, Method};
use crate::threads;
use crate::threads::{Thread, ThreadId};

/// The claims that stand, oldest first. A thread may claim a class again, from an agent's hook.
static CLAIMS: Mutex<Vec<(ThreadId, FxHashSet<ClassId>)>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

/// Keeps other threads from some classes, so that versions are installed in the order of their making.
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
/// Verifying the new versions may run class loaders, so the thread must be able to run Java code.
pub fn redefine(
    thread: &mut Thread,
    definitions: Vec<(&'static Class, Vec<u8>)>,
) -> Result<(), RedefineError> {
    let _claim = Claim::take(thread, definitions.iter().map(|(class, _)| class.id()).collect());
    thread.scope(|thread| replace(thread, definitions, Purpose::Redefine))
}

/// Like [`redefine`], but with the bytes that each class had before agents that can retransform saw it.
pub fn retransform(thread: &mut Thread, classes: &[&'static Class]) -> Result<(), RedefineError> {
    let _claim = Claim::take(thread, classes.iter().map(|class| class.id()).collect());
    thread.scope(|thread| {
        let original =
            |&class: &&'static Class| Some((class, class.pool()?.original_bytes().into()));
        let definitions: Option<_> = classes.iter().map(original).collect();
        replace(thread, definitions.ok_or(RedefineError::Unmodifiable)?, Purpose::Retransform)
    })
}

fn replace(
    thread: &mut Thread,
    definitions: Vec<(&'static Class, Vec<u8>)>,
    purpose: fn(&'static Class) -> Purpose,
) -> Result<(), RedefineError> {
    if !definitions.iter().all(|(class, _)| class.is_modifiable()) {
        return Err(RedefineError::Unmodifiable);
    }
    definitions.iter().for_each(|(class, _)| class.keep(thread));
    crate::heap::collect_for_metadata(thread);
    let check = |(class, bytes): (&'static Class, Vec<u8>)| {
        let domain = class.protection_domain.get().and_then(|root| root.get(thread));
        let source = ClassSource {
            purpose: purpose(class),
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
        if !watch.tool.hook().keeps_breakpoints() {
            watch.tool.unwatch(thread, watch.key);
        }
    }
    threads::stop_the_world(thread, |world| {
        let kept: Vec<_> = methods().flat_map(breakpoints).collect();
        crate::compiled::invalidate(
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
        for frame in world.threads().iter().flat_map(threads::Stopped::frames) {
            let Some(old) = frame.code().filter(|code| unchanged.contains(&code.body)) else {
                continue;
            };
            let new = old.body.method().body();
            if new.analyse().is_ok() {
                probes::probed_code(new);
                frame.move_to(new.form(if old.form == Form::Stepping {
                    Form::Stepping
                } else {
                    Form::Exact
                }));
            }
        }
        Ok(())
    })
}

/// Each breakpoint in a method, with the body and the index that it is at.
fn breakpoints(method: &'static Method) -> Vec<(Arc<Watch>, &'static Body, u16)> {
    let at = |bci| {
        let watches = registry::find(Subject::Site(method, bci), |_| true).into_iter().rev();
        watches.map(move |watch| (watch, method.body(), bci))
    };
    registry::sites(method).into_iter().flat_map(at).collect()
}

/// The start of the same copy of the same line in new code, or else the method's start for its start.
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
