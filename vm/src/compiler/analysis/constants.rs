//! Constant folding of objects, trusted final fields and `@Stable` arrays. It reads the heap, so the
//! thread is in the VM.

use fathom_classfile::Kind;

use crate::compiled::CompiledMethod;
use crate::compiler::state::{Constant, Facts, Slot};
use crate::config::config;
use crate::heap::{Obj, Value};
use crate::model::{Class, Field, Root};
use crate::threads::Thread;

#[derive(Clone, Copy)]
pub struct Constants<'t> {
    pub thread: &'t Thread,
    /// Owns the roots of the objects that are folded.
    pub compiled: &'t CompiledMethod,
}

impl<'t> Constants<'t> {
    /// The object in a slot, if it is a constant.
    pub fn object(self, slot: Slot) -> Option<Obj<'t>> {
        self.object_and_keeper(slot).map(|(object, _)| object)
    }

    /// The object in `root`, which `keeper` keeps alive.
    pub fn root(self, root: &'static Root, keeper: &'static Class) -> Slot {
        let Some(object) = root.get(self.thread) else { return Slot::bits(Kind::Reference, 0) };
        let constant = Some(Constant::Object(root, keeper));
        Slot::reference(Facts { constant, ..Facts::exactly(object.class()) })
    }

    pub fn mirror(self, class: &'static Class) -> Slot {
        self.root(class.mirror_root(), class)
    }

    /// The value of a field, if its holder is a constant and the value will not change.
    pub fn field(self, holder: Slot, field: &Field) -> Option<Slot> {
        let (holder, keeper) = self.object_and_keeper(holder)?;
        let is_stable = field.is_stable();
        let is_constant = field.is_constant();
        let may_fold = field.is_in(holder) && !field.is_watched() && (is_stable || is_constant);
        if !may_fold || !field.is_never_rewritten.rely() {
            return None;
        }
        let mut slot = self.slot_of(Value::of_field(self.thread, holder, field), keeper);
        slot.facts.is_stable = is_stable && field.descriptor().starts_with('[');
        // A stable field may still change while it has its default value.
        (is_constant || slot.constant_bits() != Some(0)).then_some(slot)
    }

    /// Whether code that has folded the field must check it, because it may be written again.
    ///
    /// The JDK gives a method handle a new lambda form, and racing threads may each set a stable field. The old value
    /// serves as well as the new, but may take other ticks. A program may write its own finals through `Unsafe`.
    pub fn needs_guard(field: &Field) -> bool {
        let class = field.class();
        let is_form =
            || field.name() == "form" && class.is_boot_class("java/lang/invoke/MethodHandle");
        let is_of_program = !class.loader().is_boot() && !class.is_hidden();
        config().counts_ticks && (!field.is_constant() || is_of_program || is_form())
    }

    /// The value of an element, if the array is stable, the index is a constant and the element is set.
    pub fn element(self, array: Slot, index: Slot) -> Option<Slot> {
        let (array, keeper) = self.object_and_keeper(array).filter(|_| array.facts.is_stable)?;
        let index =
            Some(index.constant_bits()? as usize).filter(|&index| index < array.length())?;
        let slot = self.slot_of(Value::of_element(self.thread, array, index), keeper);
        (slot.constant_bits() != Some(0)).then_some(slot)
    }

    /// An object that the constant in `holder` leads to.
    pub fn reached_from(self, holder: Slot, object: Obj) -> Option<Slot> {
        let (_, keeper) = self.object_and_keeper(holder)?;
        Some(self.root(self.compiled.constant(keeper, Some(object)), keeper))
    }

    fn object_and_keeper(self, slot: Slot) -> Option<(Obj<'t>, &'static Class)> {
        let Constant::Object(root, keeper) = slot.facts.constant? else { return None };
        Some((root.get(self.thread)?, keeper))
    }

    fn slot_of(self, value: Value, keeper: &'static Class) -> Slot {
        let Value::Object(handle) = value else {
            return Slot::bits(value.kind(), value.to_bits(self.thread));
        };
        let object = handle.map(|handle| handle.get(self.thread));
        self.root(self.compiled.constant(keeper, object), keeper)
    }
}
