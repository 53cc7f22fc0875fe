//! `jdk.internal.reflect.ConstantPool`, through which the JDK parses annotations.
//!
//! The object holds the class's mirror, and passes that to each function here after itself.

use fathom_classfile::{Constant, MemberRef, mutf8};

use crate::heap;
use crate::heap::Handle;
use crate::jni::{Ref, exported};
use crate::model::known::known_classes;
use crate::model::pool::{Pool, Resolved};
use crate::model::{Class, lookup};
use crate::runtime::{arrays, reflection, strings};
use crate::threads::{Exception, Result, Thread, Thrown};

known_classes! {
    CONSTANT_POOL = "jdk/internal/reflect/ConstantPool" {
        POOL_CLASS = "constantPoolOop",
    }
}

/// An index that is inside its pool.
#[derive(Clone, Copy)]
struct Entry {
    pool: &'static Pool,
    index: u16,
    constant: &'static Constant<'static>,
}

/// Whether a class that an entry names may be loaded for the answer.
#[derive(Clone, Copy)]
enum Loading {
    Allowed,
    Forbidden,
}

impl Entry {
    fn at(thread: &mut Thread, class: Ref, index: i32) -> Result<Self> {
        let entry = class.class(thread)?.pool().and_then(|pool| {
            let index = u16::try_from(index).ok().filter(|&index| index != 0)?;
            Some(Self { pool, index, constant: pool.file().pool.get(index)? })
        });
        entry.ok_or_else(|| {
            thread.throw(Exception::IllegalArgument, "Constant pool index out of bounds")
        })
    }

    fn member(self, thread: &mut Thread) -> Result<MemberRef<'static>> {
        self.pool.file().pool.member(self.index).ok_or_else(|| wrong_type(thread))
    }

    fn class(
        self,
        thread: &mut Thread,
        index: u16,
        loading: Loading,
    ) -> Result<Option<&'static Class>> {
        let name = self.pool.file().pool.class_name(index).ok_or_else(|| wrong_type(thread))?;
        let loader = self.pool.owner().loader();
        match (loading, self.pool.peek(index)) {
            (Loading::Allowed, _) => self.pool.class(thread, index).map(Some),
            (Loading::Forbidden, Some(Resolved::Class(class))) => Ok(Some(class)),
            (Loading::Forbidden, _) => Ok(loader.find_loaded(name)),
        }
    }

    fn method(self, thread: &mut Thread, loading: Loading) -> Result<Option<Handle>> {
        if matches!(self.constant, Constant::Field { .. }) {
            return Err(wrong_type(thread));
        }
        let member = self.member(thread)?;
        let Some(class) = self.class(thread, member.class_index, loading)? else { return Ok(None) };
        match lookup::find_method(class, member.name, member.descriptor) {
            Some(method) => reflection::method_object(thread, method).map(Some),
            None => {
                Err(thread.throw(Exception::Runtime, "Unable to look up method in target class"))
            }
        }
    }

    fn field(self, thread: &mut Thread, loading: Loading) -> Result<Option<Handle>> {
        if !matches!(self.constant, Constant::Field { .. }) {
            return Err(wrong_type(thread));
        }
        let member = self.member(thread)?;
        let Some(class) = self.class(thread, member.class_index, loading)? else { return Ok(None) };
        match lookup::find_field(class, member.name, member.descriptor) {
            Some(field) => reflection::field_object(thread, field).map(Some),
            None => {
                Err(thread.throw(Exception::Runtime, "Unable to look up field in target class"))
            }
        }
    }
}

fn wrong_type(thread: &mut Thread) -> Thrown {
    thread.throw(Exception::IllegalArgument, "Wrong type at constant pool index")
}

/// The number that stands for the constant's kind in a class file (JVMS 4.4).
fn tag(constant: &Constant) -> i8 {
    match constant {
        Constant::Unusable => 0,
        Constant::Utf8(_) => 1,
        Constant::Integer(_) => 3,
        Constant::Float(_) => 4,
        Constant::Long(_) => 5,
        Constant::Double(_) => 6,
        Constant::Class { .. } => 7,
        Constant::String { .. } => 8,
        Constant::Field { .. } => 9,
        Constant::Method { .. } => 10,
        Constant::InterfaceMethod { .. } => 11,
        Constant::NameAndType { .. } => 12,
        Constant::MethodHandle { .. } => 15,
        Constant::MethodType { .. } => 16,
        Constant::Dynamic { .. } => 17,
        Constant::InvokeDynamic { .. } => 18,
        Constant::Module { .. } => 19,
        Constant::Package { .. } => 20,
    }
}

macro_rules! numbers {
    ($($name:ident: $variant:ident($type:ty),)*) => {
        exported! {$(
            fn $name(thread: &mut Thread, _: Ref, class: Ref, index: i32) -> Result<$type> {
                match *Entry::at(thread, class, index)?.constant {
                    Constant::$variant(value) => Ok(value),
                    _ => Err(wrong_type(thread)),
                }
            }
        )*}
    };
}

numbers! {
    JVM_ConstantPoolGetIntAt: Integer(i32),
    JVM_ConstantPoolGetLongAt: Long(i64),
    JVM_ConstantPoolGetFloatAt: Float(f32),
    JVM_ConstantPoolGetDoubleAt: Double(f64),
}

exported! {
    fn JVM_GetClassConstantPool(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        if class.class(thread)?.pool().is_none() {
            return Ok(None);
        }
        let pool_class = CONSTANT_POOL.initialised(thread)?;
        let pool = heap::new_instance(thread, pool_class)?;
        pool.get(thread).set_ref(&POOL_CLASS, class.peek(thread));
        Ok(Some(pool))
    }

    fn JVM_ConstantPoolGetSize(thread: &mut Thread, _: Ref, class: Ref) -> Result<i32> {
        Ok(class.class(thread)?.file().map_or(0, |file| file.pool.len() as i32))
    }

    fn JVM_ConstantPoolGetTagAt(thread: &mut Thread, _: Ref, class: Ref, index: i32) -> Result<i8> {
        Ok(tag(Entry::at(thread, class, index)?.constant))
    }

    fn JVM_ConstantPoolGetUTF8At(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Handle> {
        let Constant::Utf8(text) = Entry::at(thread, class, index)?.constant else {
            return Err(wrong_type(thread));
        };
        strings::from_utf16(thread, &mutf8::to_utf16(text.as_bytes()).unwrap_or_default())
    }

    fn JVM_ConstantPoolGetStringAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Option<Handle>> {
        let entry = Entry::at(thread, class, index)?;
        let Constant::String { .. } = entry.constant else { return Err(wrong_type(thread)) };
        Ok(entry.pool.constant(thread, entry.index)?.object())
    }

    fn JVM_ConstantPoolGetClassAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Option<&'static Class>> {
        let entry = Entry::at(thread, class, index)?;
        entry.class(thread, entry.index, Loading::Allowed)
    }

    fn JVM_ConstantPoolGetClassAtIfLoaded(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Option<&'static Class>> {
        let entry = Entry::at(thread, class, index)?;
        entry.class(thread, entry.index, Loading::Forbidden)
    }

    fn JVM_ConstantPoolGetMethodAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Option<Handle>> {
        Entry::at(thread, class, index)?.method(thread, Loading::Allowed)
    }

    fn JVM_ConstantPoolGetMethodAtIfLoaded(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Option<Handle>> {
        Entry::at(thread, class, index)?.method(thread, Loading::Forbidden)
    }

    fn JVM_ConstantPoolGetFieldAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Option<Handle>> {
        Entry::at(thread, class, index)?.field(thread, Loading::Allowed)
    }

    fn JVM_ConstantPoolGetFieldAtIfLoaded(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Option<Handle>> {
        Entry::at(thread, class, index)?.field(thread, Loading::Forbidden)
    }

    fn JVM_ConstantPoolGetMemberRefInfoAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Handle> {
        let member = Entry::at(thread, class, index)?.member(thread)?;
        arrays::of_strings(thread, &[member.class, member.name, member.descriptor])
    }

    fn JVM_ConstantPoolGetClassRefIndexAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<i32> {
        Ok(Entry::at(thread, class, index)?.member(thread)?.class_index.into())
    }

    fn JVM_ConstantPoolGetNameAndTypeRefIndexAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<i32> {
        match *Entry::at(thread, class, index)?.constant {
            Constant::Field { name_and_type, .. }
            | Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => Ok(name_and_type.into()),
            _ => Err(wrong_type(thread)),
        }
    }

    fn JVM_ConstantPoolGetNameAndTypeRefInfoAt(
        thread: &mut Thread,
        _: Ref,
        class: Ref,
        index: i32,
    ) -> Result<Handle> {
        let entry = Entry::at(thread, class, index)?;
        let (name, descriptor) =
            entry.pool.file().pool.name_and_type(entry.index).ok_or_else(|| wrong_type(thread))?;
        arrays::of_strings(thread, &[name, descriptor])
    }
}
