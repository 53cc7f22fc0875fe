//! The table of loader constraints (JVMS 5.3.4): which loaders must take a name to mean one class.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Class, Loader};

/// Loaders that must agree on a name, and the class once one of them has loaded it.
#[derive(Default)]
struct Constraint {
    loaders: Vec<&'static Loader>,
    class: Option<&'static Class>,
}

/// The constraints on one name. A loader is in at most one.
#[derive(Default)]
struct Constraints {
    /// One that has been joined to another stays as an empty place.
    all: Vec<Constraint>,
    index_of: FxHashMap<&'static Loader, usize>,
}

impl Constraints {
    fn of(&mut self, loader: &Loader) -> Option<&mut Constraint> {
        self.all.get_mut(*self.index_of.get(loader)?)
    }

    fn add(&mut self, constraint: Constraint) -> usize {
        self.index_of.extend(constraint.loaders.iter().map(|&loader| (loader, self.all.len())));
        self.all.push(constraint);
        self.all.len() - 1
    }

    /// Puts two loaders in one constraint. The smaller side moves, so no loader moves often.
    fn join(&mut self, loaders: [&'static Loader; 2]) -> &mut Constraint {
        let mut indices = loaders.map(|loader| match self.index_of.get(loader) {
            Some(&index) => index,
            None => self.add(Constraint { loaders: vec![loader], class: None }),
        });
        indices.sort_by_key(|&index| self.all[index].loaders.len());
        let [smaller, larger] = indices;
        if smaller != larger {
            let moved = std::mem::take(&mut self.all[smaller]).loaders;
            self.index_of.extend(moved.iter().map(|&loader| (loader, larger)));
            self.all[larger].loaders.extend(moved);
        }
        &mut self.all[larger]
    }
}

/// Loaders learn of classes only under this lock.
static CONSTRAINTS: LazyLock<Mutex<FxHashMap<Box<str>, Constraints>>> =
    LazyLock::new(Mutex::default);

/// Records `class` in `loader`, and returns the class that has its name there from now on.
///
/// The error is the other class that a constraint has already given that name.
pub fn record(
    loader: &'static Loader,
    class: &'static Class,
) -> Result<&'static Class, &'static Class> {
    let mut all = CONSTRAINTS.lock();
    let constraint = all.get_mut(class.name()).and_then(|constraints| constraints.of(loader));
    let agreed = constraint.map_or(class, |constraint| *constraint.class.get_or_insert(class));
    if agreed == class || loader.find_loaded(class.name()).is_some() {
        return Ok(loader.record(class));
    }
    Err(agreed)
}

/// Drops what concerns only loaders and classes that have been unloaded.
pub fn forget(is_dead: impl Fn(&Loader) -> bool) {
    CONSTRAINTS.lock().retain(|_, constraints| {
        for mut constraint in std::mem::take(constraints).all {
            constraint.loaders.retain(|loader| !is_dead(loader));
            constraint.class.take_if(|class| class.is_unloaded());
            if constraint.loaders.len() > 1 {
                constraints.add(constraint);
            }
        }
        !constraints.all.is_empty()
    });
}

/// Binds two loaders to one meaning of `name`. False if they already differ.
pub fn impose(name: &'static str, loaders: [&'static Loader; 2]) -> bool {
    let mut all = CONSTRAINTS.lock();
    let loaded = loaders.map(|loader| loader.find_loaded(name));
    if let [Some(one), Some(other)] = loaded {
        return one == other;
    }
    let constraints = all.entry(name.into()).or_default();
    let agreed = loaders.map(|loader| constraints.of(loader)?.class);
    let mut classes = agreed.into_iter().chain(loaded).flatten();
    let class = classes.next();
    if classes.any(|other| Some(other) != class) {
        return false;
    }
    constraints.join(loaders).class = class;
    true
}
