//! Putting new versions in place, with all that their subtypes derive from them. The world is stopped throughout.

use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{find_method, permitted_subclasses};
use super::equivalence::has_same_code;
use super::{Obstacle, RedefineError, Redefinition, new_statics, relink};
use crate::loading::{constraints, define};
use crate::model::class::Liveness;
use crate::model::field::Layouts;
use crate::model::known::{self, KnownField};
use crate::model::pool::{KeepAlive, Pool};
use crate::model::{Class, ClassState, Epoch, Field, Root, Strength, Version, dispatch, table};
use crate::threads::World;
use crate::{compiled, heap};

/// The versions that have been replaced. They stay until the thread's scope ends.
pub struct Installed {
    pub former: Vec<Version>,
    /// They are for [`new_statics::initialise`] to complete.
    pub new_statics: Vec<&'static Field>,
}

/// Makes the new versions current. After an error the classes declare and run what they did before.
pub fn install(
    world: &World,
    redefinitions: Vec<Redefinition>,
) -> Result<Installed, RedefineError> {
    let kept: Vec<_> = redefinitions.iter().map(kept_fields).collect();
    for (redefinition, kept) in redefinitions.iter().zip(&kept) {
        check_additions(redefinition, kept).map_err(|obstacle| obstacle.of(redefinition.class))?;
    }
    Epoch::advance();
    let added = add_fields(world, &redefinitions, &kept)?;
    let former: Vec<_> = redefinitions.iter().map(|each| Version::current(each.class)).collect();
    let new_statics: Vec<_> =
        added.iter().flatten().copied().filter(|field| field.is_static()).collect();
    let versions: Vec<_> = (redefinitions.into_iter().zip(kept).zip(added))
        .map(|((redefinition, kept), added)| new_version(world, redefinition, kept, added))
        .collect();
    let reshaped = activate(world, &former, &versions);
    if let Err(error) = reshaped.into_iter().try_for_each(check_hierarchy) {
        switch_to(world, &former);
        return Err(error);
    }
    new_statics::announce(world.current(), &new_statics);
    Ok(Installed { former, new_statics })
}

/// Makes earlier versions current again, and returns the ones that were.
pub fn switch_to(world: &World, versions: &[Version]) -> Vec<Version> {
    let former: Vec<_> = versions.iter().map(|version| Version::current(version.class())).collect();
    Epoch::advance();
    activate(world, &former, versions);
    former
}

/// For each field of the new class file, the one with its name, type and staticness that the class has now.
fn kept_fields(redefinition: &Redefinition) -> Vec<Option<&'static Field>> {
    let class = redefinition.class;
    let file = redefinition.parsed.file;
    let current: FxHashMap<_, _> = (class.fields().iter())
        .map(|field| ((field.name(), field.descriptor(), field.is_static()), field))
        .collect();
    let keeps_initialiser = || {
        let initialiser = |file| Some((file, find_method(file, ["<clinit>", "()V"])?));
        let both = class.file().and_then(initialiser).zip(initialiser(file));
        both.is_some_and(|(old, new)| has_same_code(old, new))
    };
    // Such a table numbers the cases of the switches on an enum, so code needs the one that was compiled with it.
    let is_outdated = |field: &Field| {
        field.is_static()
            && ["$SwitchMap$", "$EnumSwitchMapping$"].iter().any(|it| field.name().starts_with(it))
            && !class.loader().is_boot()
            && !keeps_initialiser()
    };
    let text = |index| file.pool.utf8(index).unwrap_or_default();
    let keys =
        file.fields.iter().map(|it| (text(it.name), text(it.descriptor), it.access.is_static()));
    keys.map(|key| current.get(&key).copied().filter(|field| !is_outdated(field))).collect()
}

fn check_additions(redefinition: &Redefinition, kept: &[Option<&Field>]) -> Result<(), Obstacle> {
    let class = redefinition.class;
    let file = redefinition.parsed.file;
    let added = || file.fields.iter().zip(kept).filter(|(_, kept)| kept.is_none());
    if class.state() == ClassState::Initialising && added().any(|(it, _)| it.access.is_static()) {
        return Err(Obstacle::BeingInitialised);
    }
    let known: FxHashSet<_> = (class.all_methods().iter())
        .map(|method| (Some(method.name()), Some(method.descriptor()), method.is_static()))
        .collect();
    let text = |index| file.pool.utf8(index);
    let keys =
        file.methods.iter().map(|it| (text(it.name), text(it.descriptor), it.access.is_static()));
    let methods = known.len() + keys.filter(|key| !known.contains(key)).count();
    let fields = class.all_fields().len() + added().count();
    if methods.max(fields) > u16::MAX.into() { Err(Obstacle::TooManyMembers) } else { Ok(()) }
}

/// Makes the fields that each class lacks, and room for them in every object.
fn add_fields(
    world: &World,
    redefinitions: &[Redefinition],
    kept: &[Vec<Option<&'static Field>>],
) -> Result<Vec<Vec<&'static Field>>, RedefineError> {
    if kept.iter().flatten().all(Option::is_some) {
        return Ok(vec![Vec::new(); redefinitions.len()]);
    }
    // This comes first, since it may unload subclasses.
    heap::compact(world);
    let mut layouts = Layouts::default();
    let add = |(redefinition, kept): (&Redefinition, &Vec<Option<_>>)| {
        let file = redefinition.parsed.file;
        let infos = file.fields.iter().zip(kept).filter(|(_, kept)| kept.is_none());
        layouts.add_fields(redefinition.class, file, infos.map(|(info, _)| info))
    };
    let added = redefinitions.iter().zip(kept).map(add).collect();
    if !heap::grow_objects(world, &layouts) {
        return Err(RedefineError::OutOfMemory);
    }
    layouts.apply();
    Ok(added)
}

fn new_version(
    world: &World,
    redefinition: Redefinition,
    kept: Vec<Option<&'static Field>>,
    added: Vec<&'static Field>,
) -> Version {
    let Redefinition { class, parsed, interfaces, anchor } = redefinition;
    let anchor = Root::new(Strength::ClassOwned, Some(anchor.get(world.current())));
    let owned = Pool::new(class, parsed, KeepAlive::Anchor(anchor));
    let pool = owned.lend();
    // The current version stays the last.
    let mut versions = class.versions.lock();
    let last = versions.len() - 1;
    versions.insert(last, owned);
    drop(versions);
    let mut added = added.into_iter();
    let fields = kept.into_iter().filter_map(|kept| kept.or_else(|| added.next())).collect();
    Version::new(pool, fields, interfaces)
}

/// Replaces `former` by `versions`. Returns the classes whose shape has changed, with their subtypes.
fn activate(world: &World, former: &[Version], versions: &[Version]) -> Vec<&'static Class> {
    let changes_shape = |(old, new): &(&Version, &Version)| {
        new.changes_shape()
            || permitted_subclasses(old.pool.file()) != permitted_subclasses(new.pool.file())
    };
    let reshaped: Vec<_> =
        former.iter().zip(versions).filter(changes_shape).map(|(_, new)| new.class()).collect();
    let affected = with_subtypes(&reshaped);
    let threads = world.threads();
    compiled::invalidate(&threads, former.iter().flat_map(|version| version.bodies.clone()));
    if !affected.is_empty() {
        compiled::invalidate_all(&threads);
    }
    versions.iter().for_each(Version::activate);
    for &class in &affected {
        class.derive_interfaces();
        let subclasses =
            affected.iter().filter(|other| other.superclass_chain().any(|it| it == class));
        let longest = || subclasses.map(|other| other.tables.virtuals().len()).max().unwrap_or(0);
        class.tables.rebuild(class, longest);
        dispatch::overridden(class).for_each(|(inherited, _)| inherited.has_no_override.settle());
    }
    relink::forget_links_to(&affected);
    let redefined = versions.iter().map(Version::class).filter(|class| !reshaped.contains(class));
    redefined.chain(affected.iter().copied()).for_each(|class| empty_caches(world, class));
    affected
}

/// A superclass comes before its subclasses. Those whose definition is under way are included.
fn with_subtypes(classes: &[&'static Class]) -> Vec<&'static Class> {
    if classes.is_empty() {
        return Vec::new();
    }
    let mut all = table::every_class();
    all.retain(|other| classes.iter().any(|class| other.is_subtype_of(class)));
    all
}

/// Empties the caches of reflection.
fn empty_caches(world: &World, class: &Class) {
    static GENERIC_INFO: KnownField = KnownField::new(&known::CLASS, "genericInfo");
    let Some(mirror) = class.mirror.get(world.current()) else { return };
    let count = mirror.get::<i32>(&known::CLASS_REDEFINED_COUNT);
    mirror.set(&known::CLASS_REDEFINED_COUNT, count.wrapping_add(1));
    if !class.loader().is_boot() {
        mirror.set_ref(&GENERIC_INFO, None);
    }
}

/// What loading and linking would have checked of the class and its supertypes as they are now.
fn check_hierarchy(class: &'static Class) -> Result<(), RedefineError> {
    if class.liveness() != Liveness::Loaded {
        return Ok(());
    }
    let mut supertypes = class.interfaces().iter().copied().chain(class.superclass());
    let obstacle = if class.all_interfaces().contains(&class) {
        Obstacle::Supertype("it would be its own superinterface".to_owned())
    } else if let Some(sealed) = supertypes.find(|parent| !define::permits(parent, class)) {
        Obstacle::Supertype(format!("the sealed type {} does not permit it", sealed.java_name()))
    } else if let Some(method) = dispatch::overridden_final(class) {
        Obstacle::FinalMethod(method.to_string())
    } else if let Some(name) = constraints::disagreement_in_hierarchy(class) {
        Obstacle::LoaderConstraint(name.replace('/', "."))
    } else {
        return Ok(());
    };
    Err(obstacle.of(class))
}
