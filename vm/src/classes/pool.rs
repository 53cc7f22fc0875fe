//! The run-time constant pool. Each entry resolves once, to one value or to one linkage error.
//!
//! A pool also stands for one version of its class, and owns all that is derived from that class file.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fathom_classfile::{ClassFile, Constant, MemberRef, mutf8};
use parking_lot::Mutex;

use super::metaspace::{Arena, Charge};
use super::{Body, Class, Field, Method, access, constraints, dynamic, known, load, resolve};
use crate::heap::{Handle, Obj, Root, Strength};
use crate::runtime::{Exception, Result, Thrown, Value, exceptions, strings};
use crate::threads::{State, Thread, lifecycle};

#[derive(Clone, Copy)]
pub(crate) enum Resolved {
    Class(&'static Class),
    Field(&'static Field),
    Method(&'static Method),
    Object(&'static Root),
    /// The bits of a dynamic constant of a primitive type.
    Primitive(u64),
    /// A call site or a signature-polymorphic call.
    Linked(&'static dynamic::Linkage),
    Failed(&'static Root),
}

/// The outcome of a resolution that all threads agree on.
#[derive(Default)]
pub(crate) struct Entry(OnceLock<Resolved>);

impl Entry {
    pub fn resolve(
        &self,
        thread: &mut Thread,
        owner: &Pool,
        work: impl FnOnce(&mut Thread) -> Result<Resolved>,
    ) -> Result<Resolved> {
        let settled = match self.0.get() {
            Some(&settled) => settled,
            None => match thread.scope(work) {
                Ok(resolved) => *self.0.get_or_init(|| resolved),
                Err(thrown) if thread.has_pending(Exception::Linkage) => {
                    if self.0.set(Resolved::Failed(owner.own(thread.pending_exception()))).is_ok() {
                        return Err(thrown);
                    }
                    thread.take_exception();
                    *self.0.wait()
                }
                Err(thrown) => return Err(thrown),
            },
        };
        match settled {
            Resolved::Failed(error) => Err(thread.scope(|thread| throw_again(thread, error))),
            resolved => Ok(resolved),
        }
    }
}

/// Throws a new error like the one that the first attempt met.
fn throw_again(thread: &mut Thread, first: &Root) -> Thrown {
    let first = first.handle(thread).expect("a failure records its error");
    let message = thread.handle_of(first.get(thread).get_ref(&known::THROWABLE_MESSAGE));
    match exceptions::construct(
        thread,
        first.class(thread),
        "(Ljava/lang/String;)V",
        &[message.into()],
    ) {
        Ok(error) => {
            let cause = first
                .get(thread)
                .get_ref(&known::THROWABLE_CAUSE)
                .filter(|&cause| cause != first.get(thread));
            error.get(thread).set_ref(&known::THROWABLE_CAUSE, cause);
            thread.throw_object(error)
        }
        Err(_) => thread.throw_object(first),
    }
}

/// A class file that has been read, and is not part of a class yet.
pub(super) struct Parsed {
    pub file: &'static ClassFile<'static>,
    /// What a retransformation starts from: the bytes before any agent that can repeat its work.
    pub original_bytes: &'static [u8],
    /// Owns both.
    pub arena: Arena,
}

/// What in the heap keeps a version of a class alive.
#[derive(Clone, Copy)]
pub(super) enum Keeper {
    /// Nothing need: it is the original of a class that is never unloaded.
    Permanent,
    /// For the original of any other class.
    Mirror,
    /// For a later version: an object of its own, which refers to the mirror.
    Anchor(&'static Root),
}

pub struct Pool {
    class: &'static Class,
    file: &'static ClassFile<'static>,
    original_bytes: &'static [u8],
    /// Made on first use, since many classes are loaded and never run.
    entries: OnceLock<Box<[Entry]>>,
    pub(super) keeper: Keeper,
    /// The objects that entries and call sites have resolved to.
    pub(super) owned: Mutex<Vec<&'static Root>>,
    pub(super) bodies: Mutex<Vec<&'static Body>>,
    /// Set by the collection that is about to free it.
    pub(super) is_dead: AtomicBool,
    pub(crate) arena: Arena,
    _charge: Charge,
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.owned.get_mut().drain(..).for_each(Root::free);
        if let Keeper::Anchor(anchor) = self.keeper {
            anchor.free();
        }
    }
}

impl Pool {
    pub(super) fn new(class: &'static Class, parsed: Parsed, keeper: Keeper) -> Box<Pool> {
        let Parsed { file, original_bytes, arena } = parsed;
        Box::new(Pool {
            class,
            file,
            original_bytes,
            entries: OnceLock::new(),
            keeper,
            owned: Mutex::default(),
            bodies: Mutex::default(),
            is_dead: AtomicBool::new(false),
            arena,
            _charge: match keeper {
                Keeper::Permanent => Charge::default(),
                Keeper::Mirror | Keeper::Anchor(_) => Charge::for_class_file(file.bytes),
            },
        })
    }

    pub(super) fn lend(&self) -> &'static Pool {
        // SAFETY: the class keeps a version until a collection has found that nothing can reach it.
        unsafe { &*std::ptr::from_ref(self) }
    }

    /// The object that has to stay reachable for this version to stay, if it can go at all.
    #[inline]
    pub(crate) fn keeper<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        match self.keeper {
            Keeper::Permanent => None,
            Keeper::Mirror => self.class.mirror.get(thread),
            Keeper::Anchor(anchor) => anchor.get(thread),
        }
    }

    /// Keeps this version, and its class, until the thread's scope ends.
    #[inline]
    pub(crate) fn keep(&self, thread: &Thread) {
        if let Some(keeper) = self.keeper(thread) {
            thread.context().handles.push_unless_recent(keeper);
        }
    }

    /// Whoever asks a class for its current version holds only the class, and may be paused while a
    /// redefinition makes that version obsolete and a collection frees it.
    #[inline]
    pub(super) fn keep_for_reader(&self) {
        if let Keeper::Anchor(_) = self.keeper
            && let Some(current) = lifecycle::current()
        {
            // SAFETY: this is the calling thread's, and the token is used only within this call.
            let thread = unsafe { Thread::from_raw(current) };
            // In any other state it reaches no safepoint, or has no business with the heap.
            if thread.state() == State::Vm {
                self.keep(&thread);
            }
        }
    }

    /// Holds an object for as long as this version lives.
    pub(super) fn own(&self, object: Option<Obj>) -> &'static Root {
        let root = Root::new(Strength::ClassOwned, object);
        self.owned.lock().push(root);
        root
    }

    pub(super) fn is_dead(&self) -> bool {
        self.is_dead.load(Relaxed)
    }

    pub fn original_bytes(&self) -> &'static [u8] {
        self.original_bytes
    }

    pub fn owner(&self) -> &'static Class {
        self.class
    }

    pub fn file(&self) -> &'static ClassFile<'static> {
        self.file
    }

    pub(crate) fn resolve(
        &self,
        thread: &mut Thread,
        index: u16,
        work: impl FnOnce(&mut Thread) -> Result<Resolved>,
    ) -> Result<Resolved> {
        let entries = self
            .entries
            .get_or_init(|| (0..self.file.pool.len()).map(|_| Entry::default()).collect());
        match entries.get(usize::from(index)) {
            Some(entry) => entry.resolve(thread, self, work),
            None => Err(self.wrong_entry(thread, index)),
        }
    }

    /// What the entry has resolved to, if it has. This loads nothing and cannot fail.
    pub(crate) fn peek(&self, index: u16) -> Option<Resolved> {
        self.entries.get()?.get(usize::from(index))?.0.get().copied()
    }

    pub(crate) fn resolved_class(&self, index: u16) -> Option<&'static Class> {
        if let Some(Resolved::Class(class)) = self.peek(index) { Some(class) } else { None }
    }

    pub(crate) fn resolved_field(&self, index: u16) -> Option<&'static Field> {
        if let Some(Resolved::Field(field)) = self.peek(index) { Some(field) } else { None }
    }

    pub(crate) fn wrong_entry(&self, thread: &mut Thread, index: u16) -> Thrown {
        let message = format!(
            "Illegal type at constant pool entry {index} in class {}",
            self.class.java_name()
        );
        thread.throw(Exception::Verify, message)
    }

    pub fn class(&self, thread: &mut Thread, index: u16) -> Result<&'static Class> {
        let Some(name) = self.file.pool.class_name(index) else {
            return Err(self.wrong_entry(thread, index));
        };
        let resolved = self.resolve(thread, index, |thread| {
            // A hidden class cannot be found by name, not even its own.
            let class = if name == self.file.name() {
                self.class
            } else {
                load(thread, self.class.loader(), name)?
            };
            access::check_class(thread, self.class, class)?;
            Ok(Resolved::Class(class))
        })?;
        let Resolved::Class(class) = resolved else { return Err(self.wrong_entry(thread, index)) };
        Ok(class)
    }

    pub fn member(&self, thread: &mut Thread, index: u16) -> Result<MemberRef<'static>> {
        self.file.pool.member(index).ok_or_else(|| self.wrong_entry(thread, index))
    }

    pub fn field(&self, thread: &mut Thread, index: u16) -> Result<&'static Field> {
        let member = self.member(thread, index)?;
        let resolved = self.resolve(thread, index, |thread| {
            let class = self.class(thread, member.class_index)?;
            let field =
                resolve::field(thread, Some(self.class), class, member.name, member.descriptor)?;
            constraints::check_field(thread, self.class, field)?;
            Ok(Resolved::Field(field))
        })?;
        let Resolved::Field(field) = resolved else { return Err(self.wrong_entry(thread, index)) };
        Ok(field)
    }

    /// A method, or the linkage of a call to `MethodHandle.invoke` or its like.
    pub(crate) fn callee(&self, thread: &mut Thread, index: u16) -> Result<Resolved> {
        let member = self.member(thread, index)?;
        self.resolve(thread, index, |thread| {
            let class = self.class(thread, member.class_index)?;
            resolve::expect_interface(thread, class, member.is_interface)?;
            let method =
                resolve::method(thread, Some(self.class), class, member.name, member.descriptor)?;
            if resolve::find_polymorphic(class, member.name).is_some()
                && dynamic::Intrinsic::of(method).is_none()
            {
                return dynamic::link_polymorphic(thread, self, method, member.descriptor)
                    .map(Resolved::Linked);
            }
            constraints::check_call(thread, self.class, class, method)?;
            Ok(Resolved::Method(method))
        })
    }

    /// A string, class, method type, method handle or dynamic constant, as a root or as bits.
    pub(crate) fn resolved_constant(&self, thread: &mut Thread, index: u16) -> Result<Resolved> {
        let keep =
            |thread: &Thread, object: Handle| Resolved::Object(self.own(Some(object.get(thread))));
        match self.file.pool.get(index) {
            Some(Constant::Class { .. }) => {
                Ok(Resolved::Object(self.class(thread, index)?.mirror_root()))
            }
            Some(&Constant::String { text }) => self.resolve(thread, index, |thread| {
                let bytes = self.file.pool.utf8_bytes(text).unwrap_or_default();
                let string = match str::from_utf8(bytes) {
                    Ok(plain) => strings::new(thread, plain)?,
                    Err(_) => {
                        strings::from_utf16(thread, &mutf8::to_utf16(bytes).unwrap_or_default())?
                    }
                };
                Ok(keep(thread, strings::intern(thread, string)))
            }),
            Some(&Constant::MethodType { descriptor }) => self.resolve(thread, index, |thread| {
                let method_type = dynamic::method_type(
                    thread,
                    self.class,
                    self.file.pool.utf8(descriptor).unwrap_or_default(),
                )?;
                Ok(keep(thread, method_type))
            }),
            Some(&Constant::MethodHandle { kind, member }) => {
                self.resolve(thread, index, |thread| {
                    let handle = dynamic::method_handle(thread, self, kind, member)?;
                    Ok(keep(thread, handle))
                })
            }
            Some(Constant::Dynamic { .. }) => self.resolve(thread, index, |thread| {
                Ok(match dynamic::constant(thread, self, index)? {
                    Value::Object(object) => {
                        Resolved::Object(self.own(object.map(|object| object.get(thread))))
                    }
                    primitive => Resolved::Primitive(primitive.to_bits(thread)),
                })
            }),
            _ => Err(self.wrong_entry(thread, index)),
        }
    }

    /// Any loadable constant.
    pub fn constant(&self, thread: &mut Thread, index: u16) -> Result<Value> {
        Ok(match self.file.pool.get(index) {
            Some(&Constant::Integer(value)) => value.into(),
            Some(&Constant::Float(value)) => value.into(),
            Some(&Constant::Long(value)) => value.into(),
            Some(&Constant::Double(value)) => value.into(),
            _ => match (self.resolved_constant(thread, index)?, self.file.pool.dynamic(index)) {
                (Resolved::Object(root), _) => thread.handle_of(root.get(thread)).into(),
                (Resolved::Primitive(bits), Some((_, _, descriptor))) => {
                    Value::primitive(fathom_classfile::Kind::of(descriptor), bits)
                }
                _ => return Err(self.wrong_entry(thread, index)),
            },
        })
    }
}
