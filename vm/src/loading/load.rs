//! Finding classes by name: through the boot loader's image, or by asking a `ClassLoader`.

use fathom_classfile::{Kind, descriptor};

use super::boot_path;
use super::{Origin, constraints, define, mirror};
use crate::model::synthetic::{create_primitives, primitive, synthetic};
use crate::model::{Class, Loader, Shape, known, table};
use crate::runtime::strings;
use crate::stack::BreakReason;
use crate::threads::{Exception, Result, Thread, monitor};

const MAX_DIMENSIONS: usize = 255;

/// Loads the classes without which no object can be made.
pub fn bootstrap(thread: &mut Thread) -> Result<()> {
    let primitives = create_primitives();
    known::CLASS.loaded(thread)?;
    known::CLONEABLE.loaded(thread)?;
    known::SERIALIZABLE.loaded(thread)?;
    let early = table::every_class();
    for class in early.into_iter().filter(|class| class.mirror.address() == 0).collect::<Vec<_>>() {
        mirror::create(thread, class, None)?;
    }
    for class in primitives.iter().filter(|class| class.kind() != Kind::Void) {
        array_of(thread, class)?;
    }
    Ok(())
}

pub fn array_of(thread: &mut Thread, component: &'static Class) -> Result<&'static Class> {
    if component.kind() == Kind::Void
        || component.name().bytes().take_while(|&byte| byte == b'[').count() >= MAX_DIMENSIONS
    {
        return Err(thread.throw_bare(Exception::IllegalArgument));
    }
    let array = *component.array.get_or_init(|| {
        let name = match component.shape() {
            Shape::Primitive(kind) => format!("[{}", kind.letter()),
            Shape::Array(_) => format!("[{}", component.name()),
            _ => format!("[L{};", component.name()),
        };
        synthetic(name, Shape::Array(component.kind()), Some(component))
    });
    if array.mirror.address() == 0 {
        thread.scope(|thread| mirror::create(thread, array, None).map(drop))?;
    }
    Ok(array)
}

/// The type that a field descriptor, or `V`, names in `loader`.
pub fn class_of_descriptor(
    thread: &mut Thread,
    loader: &'static Loader,
    text: &str,
) -> Result<&'static Class> {
    match Kind::of(text) {
        Kind::Reference => load(
            thread,
            loader,
            text.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(text),
        ),
        kind => Ok(primitive(kind)),
    }
}

/// Loads a class or array class as resolution does: if it is missing, that is a `NoClassDefFoundError`.
pub fn load(thread: &mut Thread, loader: &'static Loader, name: &str) -> Result<&'static Class> {
    match find(thread, loader, name) {
        Ok(Some(class)) => Ok(class),
        Ok(None) => Err(thread.throw(Exception::NoClassDefFound, name)),
        Err(_) if thread.has_pending(Exception::ClassNotFound) => Err(thread.scope(|thread| {
            let cause = thread.take_exception();
            thread.throw_caused(Exception::NoClassDefFound, name, cause)
        })),
        Err(thrown) => Err(thrown),
    }
}

/// Loads a class or array class. A `ClassLoader`'s `ClassNotFoundException` is passed on as it is.
pub fn find(
    thread: &mut Thread,
    loader: &'static Loader,
    name: &str,
) -> Result<Option<&'static Class>> {
    if let Some(class) = loader.find_loaded(name) {
        return Ok(Some(class));
    }
    if let Some(component) = name.strip_prefix('[') {
        if !descriptor::is_field(name) {
            return Ok(None);
        }
        let component = match Kind::of(component) {
            Kind::Reference if component.starts_with('L') => {
                find(thread, loader, &component[1..component.len() - 1])?
            }
            Kind::Reference => find(thread, loader, component)?,
            kind => Some(primitive(kind)),
        };
        return component.map(|component| array_of(thread, component)).transpose();
    }
    if thread.context().defining.borrow().iter().any(|definition| definition.is(loader, name)) {
        return Err(thread.throw(Exception::ClassCircularity, name));
    }
    thread.scope(|thread| {
        if loader.is_boot() { find_on_boot_path(thread, name) } else { ask(thread, loader, name) }
    })
}

fn find_on_boot_path(thread: &mut Thread, name: &str) -> Result<Option<&'static Class>> {
    let (bytes, source) = match boot_path::find(thread, name) {
        None => return Ok(None),
        Some(Ok(found)) => found,
        Some(Err(error)) => {
            return Err(thread.throw(Exception::NoClassDefFound, format_args!("{name} ({error})")));
        }
    };
    let origin = Origin {
        name: Some(name),
        source: Some(&source),
        may_race: true,
        ..Origin::new(Loader::boot())
    };
    define(thread, bytes, origin).map(Some)
}

/// Defines a class of one of the JDK's modules without asking the loader that has the module.
pub fn define_from_image(
    thread: &mut Thread,
    loader: &'static Loader,
    name: &str,
) -> Result<Option<&'static Class>> {
    let module = name.rsplit_once('/').and_then(|(package, _)| loader.modules.owner_of(package));
    let module = module.and_then(|module| module.location.as_deref()?.strip_prefix("jrt:/"));
    let Some(bytes) = module.and_then(|module| boot_path::find_in_module(module, name)) else {
        return Ok(None);
    };
    define(thread, bytes, Origin { name: Some(name), ..Origin::new(loader) }).map(Some)
}

fn ask(thread: &mut Thread, loader: &'static Loader, name: &str) -> Result<Option<&'static Class>> {
    let Some(object) = loader.object(thread) else { return Ok(None) };
    let java_name = strings::new(thread, &name.replace('/', "."))?;
    let call = |thread: &mut Thread| {
        known::LOADER_LOAD_CLASS.call_for(
            thread,
            BreakReason::ClassLoading,
            &[object.into(), java_name.into()],
        )
    };
    let is_parallel = object.get(thread).get_ref(&known::LOADER_PARALLEL_LOCKS).is_some();
    let answer = if is_parallel { call(thread) } else { monitor::holding(thread, object, call) }?;
    let class = answer.object().and_then(|mirror| mirror.get(thread).as_class());
    let class = class.filter(|class| class.name() == name && !class.is_primitive());
    class.map(|class| constraints::record(thread, loader, class)).transpose()
}
