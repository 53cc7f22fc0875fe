//! `java.lang.LiveStackFrame`: a walked frame's locals, operands and monitors.

use crate::code::SlotType;
use crate::heap::{Handle, Value};
use crate::model::known;
use crate::model::known::known_classes;
use crate::runtime::arrays;
use crate::stack::{FrameKey, FrameRef};
use crate::threads::{Result, Stopped, Thread};

known_classes! {
    LIVE_INFO = "java/lang/LiveStackFrameInfo" {
        LOCALS = "locals",
        OPERANDS = "operands",
        MONITORS = "monitors",
        AS_PRIMITIVE = "asPrimitive" "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;",
    }
}

/// Each value is a reference, or a slot's 64 bits.
#[derive(Default)]
pub(super) struct Contents {
    locals: Vec<Value>,
    operands: Vec<Value>,
    monitors: Vec<Value>,
}

impl Contents {
    pub(super) fn of(current: &Thread, owner: Stopped, key: FrameKey) -> Self {
        let callee = owner.frames().take_while(|frame| frame.key() != key).last();
        let Some(frame) = owner.frames().find(|frame| frame.key() == key) else {
            return Self::default();
        };
        let mut locals = slots(current, frame, callee.map_or(usize::MAX, FrameRef::base));
        let count = frame.code().map_or(0, |code| code.layout.locals());
        let operands = locals.split_off(count.min(locals.len()));
        let locks = owner.context().locks.borrow();
        let own = locks.iter().filter(|record| record.frame == Some(key));
        let monitors = own.map(|record| current.handle(record.object(current)).into()).collect();
        Self { locals, operands, monitors }
    }

    pub(super) fn store(self, thread: &mut Thread, info: Handle) -> Result<()> {
        let Self { locals, operands, monitors } = self;
        for (field, values) in [(&LOCALS, locals), (&OPERANDS, operands), (&MONITORS, monitors)] {
            let array =
                arrays::collect(thread, &known::OBJECT, values, |thread, value| match value {
                    Value::Long(_) => AS_PRIMITIVE.call(thread, &[value]).map(Value::object),
                    _ => Ok(value.object()),
                })?;
            info.get(thread).set_ref(field, Some(array.get(thread)));
        }
        Ok(())
    }
}

/// The locals and then the operands. Those from `callee_base` on are arguments, and the callee's.
fn slots(current: &Thread, frame: FrameRef, callee_base: usize) -> Vec<Value> {
    let Some(code) = frame.code() else { return Vec::new() };
    let mut values: Vec<Value> = Vec::new();
    let mut second_half = None;
    for (index, found) in frame.slot_types().iter().enumerate() {
        let slot = frame.slot(code.layout.slot(index));
        if slot as usize >= callee_base {
            break;
        }
        let bits = frame.slot_bits(index);
        values.push(match found {
            SlotType::Reference => current.handle_of(frame.slot_object(current, index)).into(),
            SlotType::Int | SlotType::Float => Value::Long((bits as u32).into()),
            // As on HotSpot, a wide value shows in the second of its slots.
            SlotType::Long | SlotType::Double => {
                second_half = Some(bits as i64);
                Value::Long(0)
            }
            SlotType::Unusable => Value::Long(second_half.take().unwrap_or(0)),
        });
    }
    values
}
