//! One version of a class, as a value that can be made the current one. That installs a redefinition, or undoes it.
//!
//! The world is stopped for all that changes a class here.

use fathom_classfile::{Access, MethodInfo};
use rustc_hash::{FxHashMap, FxHashSet};

use super::members::MemberTable;
use super::pool::Pool;
use super::{Body, Class, Field, Member, Method};

/// It is good for as long as its pool is kept alive.
pub(crate) struct Version {
    pub pool: &'static Pool,
    /// One for each method.
    pub bodies: Vec<&'static Body>,
    /// In the class file's order.
    pub fields: Vec<&'static Field>,
    pub interfaces: Vec<&'static Class>,
    /// The last bodies of the retired methods. A later version that is undone may have revived those.
    retired: Vec<&'static Body>,
}

impl Version {
    /// The pool stays until the calling thread's scope ends.
    pub fn current(class: &'static Class) -> Self {
        Self {
            pool: class.pool().expect("a class that can be redefined has a pool"),
            bodies: class.methods().iter().map(Method::body).collect(),
            fields: class.fields().iter().collect(),
            interfaces: class.interfaces().to_vec(),
            retired: class.retired_methods().map(Method::body).collect(),
        }
    }

    /// A version of the class's that is not current yet. A method of its class file is the one that the class has, or
    /// has once had, with that name, type and staticness.
    pub fn new(
        pool: &'static Pool,
        fields: Vec<&'static Field>,
        interfaces: Vec<&'static Class>,
    ) -> Self {
        let class = pool.class;
        let key = |method: &Method| (method.name(), method.descriptor(), method.is_static());
        let known: FxHashMap<_, _> =
            class.all_methods().iter().map(|method| (key(method), method)).collect();
        let mut next_index = class.all_methods().len();
        let text = |index| pool.file.pool.utf8(index).unwrap_or_default();
        let body = |info: &'static MethodInfo<'static>| {
            let [name, descriptor] = [info.name, info.descriptor].map(text);
            let method = known.get(&(name, descriptor, info.access.is_static())).copied();
            let method = method.unwrap_or_else(|| {
                next_index += 1;
                class.arena.keep(Method::added(
                    class,
                    name,
                    descriptor,
                    info.access,
                    next_index - 1,
                ))
            });
            method.new_body(pool, info)
        };
        let bodies = pool.file.methods.iter().map(body).collect();
        Self { pool, bodies, fields, interfaces, retired: Vec::new() }
    }

    pub fn class(&self) -> &'static Class {
        self.pool.class
    }

    /// Whether more than code would change with this version, so that links and dispatch tables go stale.
    pub fn changes_shape(&self) -> bool {
        let class = self.class();
        let is_as_declared = |body: &&Body| {
            body.method().access() - Access::NATIVE == body.info().access - Access::NATIVE
        };
        let access = self.pool.file.fields.iter().map(|info| info.access);
        !(self.has_current_methods()
            && self.bodies.iter().all(is_as_declared)
            && class.fields().iter().eq(self.fields.iter().copied())
            && class.fields().iter().map(Field::access).eq(access)
            && class.interfaces() == self.interfaces)
    }

    fn has_current_methods(&self) -> bool {
        let class = self.class();
        let is_declared =
            |method: &Method| method.index() < class.all_methods().len() && !method.is_retired();
        self.bodies.len() == class.methods().len()
            && self.bodies.iter().all(|body| is_declared(body.method()))
    }

    /// Makes this the current version. A new epoch must have begun, and all that subtypes derive is left to the caller.
    pub fn activate(&self) {
        let class = self.class();
        let members = class.members.get().expect("a class with a pool has members");
        class.methods().iter().for_each(|method| method.entry.clear());
        if !self.has_current_methods() {
            let methods: Vec<_> = self.bodies.iter().map(|body| body.method()).collect();
            declare(class, &members.methods, class.methods(), &methods);
        }
        self.bodies.iter().chain(&self.retired).for_each(|body| body.activate());
        if !class.fields().iter().eq(self.fields.iter().copied()) {
            declare(class, &members.fields, class.fields(), &self.fields);
        }
        for (field, info) in self.fields.iter().zip(&self.pool.file.fields) {
            field.set_access(info.access);
        }
        if class.interfaces() != self.interfaces {
            class.info.interfaces.replace(&class.arena, self.interfaces.clone());
        }
        let mut versions = class.versions.lock();
        for former in versions.iter().filter(|pool| pool.lifetime.last().is_none()) {
            former.lifetime.end();
        }
        self.pool.lifetime.reopen();
        let place = versions.iter().position(|pool| pool.lend() == self.pool);
        versions[place.expect("the class owns its versions")..].rotate_left(1);
    }
}

/// Retires those of `former` that are not among `members`, and enters the new ones.
fn declare<M: Member + Send + Sync>(
    class: &'static Class,
    table: &MemberTable<M>,
    former: impl IntoIterator<Item = &'static M>,
    members: &[&'static M],
) {
    let kept: FxHashSet<_> = members.iter().map(|member| member.position()).collect();
    for member in former.into_iter().filter(|member| !kept.contains(&member.position())) {
        member.lifetime().end();
    }
    members.iter().for_each(|member| member.lifetime().reopen());
    let known = M::all_of(class).len();
    let new: Vec<_> = members.iter().copied().filter(|member| member.position() >= known).collect();
    table.declare(&class.arena, members, &new);
}
