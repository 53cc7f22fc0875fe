//! Stack traces of throwables and of threads, as `StackTraceElement`s.

use super::classes::name_of;
use crate::heap::{Handle, Obj};
use crate::instrument::visible_frames;
use crate::jni::{Ref, exported};
use crate::model::known;
use crate::model::known::{KnownField, known_classes};
use crate::runtime::{arrays, backtrace, strings};
use crate::stack::Location;
use crate::threads::{Exception, Operation, Result, Stopped, Thread};
use crate::{heap, interpreter, loading, threads};

known_classes! {
    ELEMENT = "java/lang/StackTraceElement" {
        ELEMENT_CLASS = "declaringClassObject",
        ELEMENT_LOADER_NAME = "classLoaderName",
        ELEMENT_MODULE_NAME = "moduleName",
        ELEMENT_MODULE_VERSION = "moduleVersion",
        ELEMENT_CLASS_NAME = "declaringClass",
        ELEMENT_METHOD_NAME = "methodName",
        ELEMENT_FILE_NAME = "fileName",
        ELEMENT_LINE = "lineNumber",
    }
}

static LOADER_NAME: KnownField = KnownField::new(&known::LOADER, "name");

const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// Makes a `StackTraceElement` describe `location`, whose class the caller keeps loaded.
pub(super) fn fill_element(thread: &mut Thread, element: Handle, location: Location) -> Result<()> {
    let method = location.method();
    let class = method.class();
    let file = location.body.file();
    let module = class.module();
    let texts = [
        (&ELEMENT_METHOD_NAME, Some(method.name())),
        (&ELEMENT_FILE_NAME, file.source_file.and_then(|index| file.pool.utf8(index))),
        (&ELEMENT_MODULE_NAME, module.name.as_deref()),
        (&ELEMENT_MODULE_VERSION, module.version.as_deref()),
    ];
    for (field, text) in texts {
        let Some(text) = text else { continue };
        let string = strings::new_interned(thread, text)?;
        element.get(thread).set_ref(field, Some(string.get(thread)));
    }
    let class_name = name_of(thread, class)?;
    let element = element.get(thread);
    let mirror = class.mirror(thread);
    let loader = mirror.get_ref(&known::CLASS_LOADER);
    element.set_ref(&ELEMENT_CLASS, Some(mirror));
    element.set_ref(&ELEMENT_CLASS_NAME, Some(class_name.get(thread)));
    element.set_ref(&ELEMENT_LOADER_NAME, loader.and_then(|loader| loader.get_ref(&LOADER_NAME)));
    let no_line = if location.bci.is_none() { NATIVE_LINE } else { UNKNOWN_LINE };
    element.set(&ELEMENT_LINE, location.line().map_or(no_line, i32::from));
    Ok(())
}

/// The frames of a thread. Handles in the caller's scope keep their classes loaded.
pub fn stack_locations(current: &Thread, stopped: Stopped, most: usize) -> Vec<Location> {
    let locations: Vec<_> =
        visible_frames::frames(stopped).map(|(_, location)| location).take(most).collect();
    locations.iter().for_each(|location| location.body.keep(current));
    locations
}

/// A `StackTraceElement[]`.
pub fn stack_trace(thread: &mut Thread, locations: Vec<Location>) -> Result<Handle> {
    let class = ELEMENT.initialised(thread)?;
    arrays::collect_as(thread, class, locations, |thread, location| {
        let element = heap::new_instance(thread, class)?;
        fill_element(thread, element, location).map(|()| element)
    })
}

exported! {
    fn JVM_FillInStackTrace(thread: &mut Thread, throwable: Ref) -> Result<()> {
        let throwable = throwable.object(thread)?;
        backtrace::fill(thread, throwable)
    }

    fn JVM_InitStackTraceElementArray(
        thread: &mut Thread,
        elements: Ref,
        source: Ref,
    ) -> Result<()> {
        let elements = elements.object(thread)?;
        let source = source.object(thread)?;
        let trace = match crate::image::release::passes_backtraces() {
            true => Some(source),
            false => thread.handle_of(source.get(thread).get_ref(&known::THROWABLE_BACKTRACE)),
        };
        let locations =
            trace.map(|trace| backtrace::decode(thread, trace.get(thread))).unwrap_or_default();
        if locations.len() != elements.get(thread).length() {
            return Err(thread.throw_bare(Exception::IndexOutOfBounds));
        }
        locations.into_iter().enumerate().try_for_each(|(index, location)| {
            thread.scope(|thread| {
                let element = Ref::from(thread.handle_of(elements.get(thread).element(index)))
                    .object(thread)?;
                fill_element(thread, element, location)
            })
        })
    }

    fn JVM_GetExtendedNPEMessage(thread: &mut Thread, throwable: Ref) -> Result<Option<Handle>> {
        let trace = throwable
            .peek(thread)
            .and_then(|throwable| throwable.get_ref(&known::THROWABLE_BACKTRACE));
        let explains = crate::config::config().tuning.explains_nulls;
        let trace = trace.filter(|&trace| explains && !backtrace::top_is_hidden(thread, trace));
        let top = trace.and_then(|trace| backtrace::decode(thread, trace).first().copied());
        let message = top.and_then(|top| interpreter::null_message(top.body, top.bci?));
        message.map(|message| strings::new(thread, &message)).transpose()
    }

    /// Null if the thread is not alive.
    fn JVM_GetStackTrace(thread: &mut Thread, object: Ref) -> Result<Option<Handle>> {
        let Some(target) = object.peek(thread).and_then(|object| threads::find(thread, object))
        else {
            return Ok(None);
        };
        let mut locations = threads::hold(thread, &target, |current, stopped| {
            stack_locations(current, stopped, usize::MAX)
        });
        locations
            .iter_mut()
            .for_each(|locations| locations.retain(|location| !location.body.is_hidden()));
        locations.map(|locations| stack_trace(thread, locations)).transpose()
    }

    /// A `StackTraceElement[]` for each thread, all of one moment, or null for one that is not alive.
    fn JVM_DumpThreads(thread: &mut Thread, _: Ref, objects: Ref) -> Result<Handle> {
        let objects = objects.object(thread)?;
        let stacks: Vec<_> = threads::stop_the_world(thread, Operation::ThreadDump, |world| {
            let current = world.current();
            let stack_of = |object| {
                let target = threads::find(current, object)?;
                Some(stack_locations(current, world.stopped(&target)?, usize::MAX))
            };
            Obj::reference_elements(objects.get(current)).map(|object| object.and_then(stack_of)).collect()
        });
        let element = ELEMENT.loaded(thread)?;
        let trace = loading::array_of(thread, element)?;
        arrays::collect_as(thread, trace, stacks, |thread, stack| {
            stack.map(|stack| stack_trace(thread, stack)).transpose()
        })
    }
}
