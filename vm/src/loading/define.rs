//! Turning the bytes of a class file into a loaded class (JVMS 5.3.5).

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use fathom_classfile::{Checks, ClassFile};

use super::{access, constraints, load, mirror, read_ahead};
use crate::config::{TagSet, Verify, config};
use crate::heap::Handle;
use crate::instrument::agents::{ClassSource, Purpose, Transformed};
use crate::instrument::{agents, raise};
use crate::jni::recorded;
use crate::model::class::{ClassInfo, Liveness};
use crate::model::members::{MemberTable, Members};
use crate::model::metaspace::Arena;
use crate::model::pool::{KeepAlive, Parsed, Pool};
use crate::model::table;
use crate::model::{
    Class, Definition, Field, Loader, Method, ReferenceKind, Shape, dispatch, field, known, layout,
};
use crate::stack::BreakReason;
use crate::threads::{Exception, Result, Thread};
use crate::{heap, logging, threads};

/// Who defines a class, and how.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub loader: &'static Loader,
    /// The name that the class must have. For a hidden class, the name to give it.
    pub name: Option<&'a str>,
    pub protection_domain: Option<Handle>,
    pub source: Option<&'a str>,
    pub hidden: Option<Hidden>,
    /// Whether to settle for the class that another thread has defined meanwhile.
    pub may_race: bool,
}

impl Origin<'_> {
    pub fn new(loader: &'static Loader) -> Self {
        Self {
            loader,
            name: None,
            protection_domain: None,
            source: None,
            hidden: None,
            may_race: false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Hidden {
    /// The host of the nest that the class joins.
    pub nest_host: Option<&'static Class>,
    /// Whether the class lives as long as its loader.
    pub is_strong: bool,
}

/// The JDK's image lasts as long as the VM. Any other class file is owned by its class.
pub type ClassBytes = Cow<'static, [u8]>;

/// The bytes to parse, and those that a retransformation is to start from, both kept in `arena`.
pub(super) fn keep_class_file(
    arena: &Arena,
    bytes: ClassBytes,
    transformed: Option<Transformed>,
) -> [&'static [u8]; 2] {
    match transformed {
        None => [arena.keep_bytes(bytes); 2],
        Some(Transformed { bytes: changed, original }) => {
            [changed.into(), original.map_or(bytes, Cow::from)].map(|each| arena.keep_bytes(each))
        }
    }
}

/// Defines a class, and leaves a handle to its mirror in the current scope to keep it loaded.
pub fn define(thread: &mut Thread, bytes: ClassBytes, origin: Origin) -> Result<&'static Class> {
    heap::collect_for_metadata(thread);
    let Origin { loader, name, protection_domain, .. } = origin;
    let purpose = Purpose::Load;
    let source = ClassSource { purpose, loader, name, protection_domain, bytes: &bytes };
    let transformed = origin.hidden.is_none().then(|| agents::transform(thread, source)).flatten();
    let checks = if loader.is_boot() && transformed.is_none() && config().verify != Verify::All {
        Checks::Trusted
    } else {
        Checks::Full
    };
    let is_in_image = matches!(bytes, Cow::Borrowed(_));
    let arena = Arena::default();
    let [bytes, original_bytes] = keep_class_file(&arena, bytes, transformed);
    let parsed =
        (checks == Checks::Trusted && is_in_image).then(|| read_ahead::take(bytes)).flatten();
    let file = match parsed {
        Some(file) => file,
        None => arena.keep(parse(thread, bytes, &origin, checks)?),
    };
    if origin.hidden.is_none() {
        check_name(thread, file.name(), &origin)?;
        thread.context().defining.borrow_mut().push(Definition { loader, name: file.name() });
    }
    let supertypes = load_supertypes(thread, file, loader);
    if origin.hidden.is_none() {
        thread.context().defining.borrow_mut().pop();
    }
    let (superclass, interfaces) = supertypes?;
    let class = build(Parsed { file, original_bytes, arena }, &origin, superclass, interfaces);
    recorded::agents::note_definition(thread, class);
    let winner =
        publish(thread, class, &origin).inspect_err(|_| class.set_liveness(Liveness::Discarded))?;
    if winner != class {
        class.set_liveness(Liveness::Discarded);
        return match origin.may_race {
            true => Ok(winner),
            false => Err(duplicate(thread, loader, winner.name())),
        };
    }
    if let Some(object) = loader.object(thread).filter(|_| origin.hidden.is_none()) {
        let arguments = [object.into(), thread.mirror(class).into()];
        known::LOADER_ADD_CLASS.call_for(thread, BreakReason::ClassLoading, &arguments)?;
    }
    table::note_defined();
    logging::write(TagSet::ClassLoad, || {
        format!("{} source: {}", class.java_name(), origin.source.unwrap_or("__JVM_DefineClass__"))
    });
    raise::class_loaded(thread, class);
    Ok(class)
}

/// Completes the class and enters it in its loader. Gives the class that has its name from now on.
fn publish(thread: &mut Thread, class: &'static Class, origin: &Origin) -> Result<&'static Class> {
    check_supertypes(thread, class)?;
    mirror::create(thread, class, origin.protection_domain)?;
    let Some(hidden) = origin.hidden else {
        return constraints::record(thread, origin.loader, class);
    };
    class.nest_host.get_or_init(|| hidden.nest_host.unwrap_or(class));
    class.set_liveness(Liveness::Loaded);
    if hidden.is_strong {
        origin.loader.strong_hidden.lock().push(class);
    }
    Ok(class)
}

fn parse(
    thread: &mut Thread,
    bytes: &'static [u8],
    origin: &Origin,
    checks: Checks,
) -> Result<ClassFile<'static>> {
    const MAGIC: [u8; 4] = [0xCA, 0xFE, 0xBA, 0xBE];
    let name = origin.name.unwrap_or("<Unknown>");
    if let Some((&MAGIC, &[minor_high, minor_low, major_high, major_low, ..])) =
        bytes.split_first_chunk()
    {
        let major = u16::from_be_bytes([major_high, major_low]);
        let minor = u16::from_be_bytes([minor_high, minor_low]);
        if let Some(problem) = version_problem(name, major, minor) {
            return Err(thread.throw(Exception::UnsupportedClassVersion, problem));
        }
    }

    ClassFile::parse(bytes, checks)
        .map_err(|error| thread.throw(Exception::ClassFormat, error.for_class(name)))
}

/// HotSpot's words for a class-file version that this JDK cannot run.
pub(crate) fn version_problem(name: &str, major: u16, minor: u16) -> Option<String> {
    const OLDEST: u16 = 45;
    const FIRST_WITH_PREVIEW: u16 = 56;
    const PREVIEW: u16 = u16::MAX;
    let newest = crate::image::release::newest_class_file();
    let class = format_args!("{name} (class file version {major}.{minor})");
    if major < OLDEST {
        Some(format!("{class} was compiled with an invalid major version"))
    } else if major > newest {
        Some(format!(
            "{name} has been compiled by a more recent version of the Java Runtime (class file version {major}.{minor}), \
             this version of the Java Runtime only recognizes class file versions up to {newest}.0"
        ))
    } else if major < FIRST_WITH_PREVIEW || minor == 0 {
        None
    } else if minor != PREVIEW {
        Some(format!("{class} was compiled with an invalid non-zero minor version"))
    } else if major != newest {
        Some(format!(
            "{class} was compiled with preview features that are unsupported. This version of the Java Runtime \
             only recognizes preview features for class file version {newest}.{PREVIEW}"
        ))
    } else {
        (!config().enable_preview).then(|| {
            format!(
                "Preview features are not enabled for {class}. Try running with '--enable-preview'"
            )
        })
    }
}

fn check_name(thread: &mut Thread, name: &str, origin: &Origin) -> Result<()> {
    if let Some(expected) = origin.name.filter(|&expected| expected != name) {
        return Err(thread
            .throw(Exception::NoClassDefFound, format_args!("{expected} (wrong name: {name})")));
    }
    if name.starts_with("java/") && !origin.loader.is_privileged() {
        let package = name.rsplit_once('/').map_or(name, |(package, _)| package).replace('/', ".");
        return Err(
            thread.throw(Exception::Security, format_args!("Prohibited package name: {package}"))
        );
    }
    if !origin.may_race && origin.loader.find_loaded(name).is_some() {
        return Err(duplicate(thread, origin.loader, name));
    }
    Ok(())
}

fn duplicate(thread: &mut Thread, loader: &Loader, name: &str) -> threads::Thrown {
    let existing = loader.find_loaded(name);
    let kind = existing.map_or("class", access::kind_of_class);
    let place =
        existing.map(|class| access::describe_module_and_loader(thread, class)).unwrap_or_default();
    let parent = loader
        .parent_loader(thread)
        .map(|parent| format!(", parent loader {}", parent.describe(thread)));
    let place = place + &parent.unwrap_or_default();
    let loader = loader.describe(thread);
    let name = name.replace('/', ".");
    thread.throw(
        Exception::Linkage,
        format_args!("loader {loader} attempted duplicate {kind} definition for {name}. ({place})"),
    )
}

type Supertypes = (Option<&'static Class>, Vec<&'static Class>);

fn load_supertypes(
    thread: &mut Thread,
    file: &'static ClassFile,
    loader: &'static Loader,
) -> Result<Supertypes> {
    if file.access.is_module() {
        let message =
            format!("{} is not a class because access_flag ACC_MODULE is set", file.name());
        return Err(thread.throw(Exception::NoClassDefFound, message));
    }
    let mut load = |index| load(thread, loader, file.pool.class_name(index).unwrap_or_default());
    let interfaces = file.interfaces.iter().map(|&index| load(index)).collect::<Result<_>>()?;
    Ok((file.super_class.map(load).transpose()?, interfaces))
}

fn build(
    parsed: Parsed,
    origin: &Origin,
    superclass: Option<&'static Class>,
    interfaces: Vec<&'static Class>,
) -> &'static Class {
    static HIDDEN_CLASSES: AtomicU64 = AtomicU64::new(1);
    let file = parsed.file;
    let is_boot = origin.loader.is_boot();
    let arena = Arena::default();
    let name = match origin.hidden {
        Some(_) => {
            let number = HIDDEN_CLASSES.fetch_add(1, Ordering::Relaxed);
            arena.keep(format!("{}+{number:#018x}", origin.name.unwrap_or(file.name()))).as_str()
        }
        None => file.name(),
    };
    let (plans, storage) = field::lay_out(file, superclass, is_boot);
    let shape = match name {
        "java/lang/Class" if is_boot => Shape::Mirror,
        "java/lang/ref/SoftReference" if is_boot => Shape::Reference(ReferenceKind::Soft),
        "java/lang/ref/WeakReference" if is_boot => Shape::Reference(ReferenceKind::Weak),
        "java/lang/ref/FinalReference" if is_boot => Shape::Reference(ReferenceKind::Final),
        "java/lang/ref/PhantomReference" if is_boot => Shape::Reference(ReferenceKind::Phantom),
        _ => superclass
            .map(Class::shape)
            .filter(|shape| matches!(shape, Shape::Reference(_)))
            .unwrap_or(Shape::Instance),
    };
    assert!(shape != Shape::Mirror || storage.fields_end as usize <= layout::MIRRORED_CLASS);
    let finalize = file.methods.iter().find(|method| {
        file.pool.utf8(method.name) == Some("finalize")
            && file.pool.utf8(method.descriptor) == Some("()V")
    });
    let has_finalizer = match finalize.and_then(|method| method.code.as_ref()) {
        // A lone `return` needs no finalisation.
        Some(code) => code.bytecode.len() > 1,
        None => superclass.is_some_and(Class::has_finalizer),
    };
    let is_class_loader = is_boot && name == "java/lang/ClassLoader"
        || superclass.is_some_and(Class::is_class_loader);
    let info = ClassInfo {
        name,
        access: file.access,
        shape,
        loader: origin.loader,
        superclass,
        interfaces: interfaces.into(),
        component: None,
        file: Some(file),
        is_hidden: origin.hidden.is_some(),
        has_finalizer,
        is_class_loader,
        storage: storage.into(),
    };
    let class = Class::new(info, arena);
    let is_permanent =
        origin.loader.is_built_in() && origin.hidden.is_none_or(|hidden| hidden.is_strong);
    let keep_alive = if is_permanent { KeepAlive::Permanent } else { KeepAlive::Mirror };
    let pool = class.versions.lock().push_mut(Pool::new(class, parsed, keep_alive)).lend();
    let fields = plans.into_iter().map(|plan| Field::new(class, plan)).collect();
    let methods = (0..file.methods.len() as u16).map(|index| Method::new(class, pool, index));
    class.members.get_or_init(|| Members {
        fields: MemberTable::new(fields, file.fields.len()),
        methods: MemberTable::new(methods.collect(), file.methods.len()),
    });
    class.tables.build(class);
    class
}

fn check_supertypes(thread: &mut Thread, class: &'static Class) -> Result<()> {
    if class.loader().is_boot() {
        return Ok(());
    }
    let name = class.java_name();
    let direct = class.superclass().into_iter().map(|parent| (parent, false));
    for (parent, is_listed_as_interface) in
        direct.chain(class.interfaces().iter().map(|&interface| (interface, true)))
    {
        let parent_name = parent.java_name();
        let problem = if is_listed_as_interface && !parent.is_interface() {
            let place = access::describe_module_and_loader(thread, parent);
            Some(format!(
                "class {name} can not implement {parent_name}, because it is not an interface ({place})"
            ))
        } else if !is_listed_as_interface && parent.is_interface() {
            Some(format!("class {name} has interface {parent_name} as super class"))
        } else if parent.access().is_final() {
            Some(format!("class {name} cannot inherit from final class {parent_name}"))
        } else if !permits(parent, class) {
            let relation = match (is_listed_as_interface, class.is_interface()) {
                (false, _) => "inherit from sealed class",
                (true, false) => "implement sealed interface",
                (true, true) => "extend sealed interface",
            };
            Some(format!("class {name} cannot {relation} {parent_name}"))
        } else {
            None
        };
        if let Some(problem) = problem {
            return Err(thread.throw(Exception::IncompatibleClassChange, problem));
        }
        access::check_supertype(thread, class, parent)?;
    }
    if let Some(method) = dispatch::overridden_final(class) {
        let owner = method.class().java_name();
        let name_and_type = format!("{}{}", method.name(), method.descriptor());
        let message = format!("class {name} overrides final method {owner}.{name_and_type}");
        return Err(thread.throw(Exception::IncompatibleClassChange, message));
    }
    Ok(())
}

pub(super) fn permits(parent: &'static Class, class: &'static Class) -> bool {
    let Some((file, permitted)) =
        parent.file().and_then(|file| Some((file, file.permitted_subclasses.as_ref()?)))
    else {
        return true;
    };
    parent.module() == class.module()
        && (class.access().is_public() || parent.is_in_package_of(class))
        && permitted.iter().any(|&index| file.pool.class_name(index) == Some(class.name()))
}
