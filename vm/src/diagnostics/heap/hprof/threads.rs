//! The stack traces and the roots of a dump.

use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::records::{ID_SIZE, NO_TRACE, Records, Tag};
use crate::diagnostics::heap::roots::{Holder, each_root};
use crate::stack::Location;
use crate::threads::{ThreadId, World};

const ROOT_JNI_GLOBAL: u8 = 0x01;
const ROOT_JNI_LOCAL: u8 = 0x02;
const ROOT_JAVA_FRAME: u8 = 0x03;
const ROOT_STICKY_CLASS: u8 = 0x05;
const ROOT_MONITOR_USED: u8 = 0x07;
const ROOT_THREAD_OBJECT: u8 = 0x08;
const ROOT_UNKNOWN: u8 = 0xFF;
const NO_FRAME: u32 = u32::MAX;
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -3;

/// The serial number of each of the program's threads. That of its trace is greater by [`NO_TRACE`].
pub type Serials = FxHashMap<ThreadId, u32>;

pub fn write_traces(records: &mut Records, world: &World, classes: &Classes) -> Serials {
    let mut serials = Serials::default();
    let mut frame_ids = FxHashMap::<Location, u64>::default();
    for thread in world.threads().iter().filter(|each| !each.is_hidden() && each.object().is_some())
    {
        let id_of = |location| {
            let next = frame_ids.len() as u64 + 1;
            *frame_ids.entry(location).or_insert_with(|| {
                write_frame(records, classes, next, location);
                next
            })
        };
        let frames: Vec<_> =
            thread.frames().filter_map(|frame| frame.location()).map(id_of).collect();
        let serial = serials.len() as u32 + 1;
        serials.insert(thread.id(), serial);
        records.record(Tag::StackTrace, 12 + ID_SIZE * frames.len());
        records.u32(serial + NO_TRACE).u32(serial).u32(frames.len() as u32);
        frames.into_iter().for_each(|id| _ = records.u64(id));
    }
    serials
}

fn write_frame(records: &mut Records, classes: &Classes, id: u64, location: Location) {
    let method = location.method();
    let source = method.class().source_file().unwrap_or("Unknown Source");
    let [name, descriptor, source] =
        [method.name(), method.descriptor(), source].map(|text| records.text(text));
    let class = classes.get(method.class()).expect("a frame keeps its class alive");
    let line = match location.bci {
        Some(_) => location.line().map_or(UNKNOWN_LINE, i32::from),
        None => NATIVE_LINE,
    };
    records.record(Tag::StackFrame, 4 * ID_SIZE + 8).u64(id).u64(name).u64(descriptor).u64(source);
    records.u32(class.serial).u32(line as u32);
}

pub fn write_roots(records: &mut Records, world: &World, serials: &Serials) {
    each_root(world, |holder, object| {
        let serial = holder.thread().and_then(|thread| serials.get(&thread.id()).copied());
        match (holder, serial) {
            (Holder::Global, _) => records.sub_record(ROOT_JNI_GLOBAL).object(object).u64(0),
            (Holder::BootClass, _) => records.sub_record(ROOT_STICKY_CLASS).object(object),
            (Holder::Monitor(_), _) => records.sub_record(ROOT_MONITOR_USED).object(object),
            (Holder::Thread(_), Some(serial)) => records
                .sub_record(ROOT_THREAD_OBJECT)
                .object(object)
                .u32(serial)
                .u32(serial + NO_TRACE),
            (Holder::Local { depth, .. } | Holder::Running { depth, .. }, Some(serial)) => {
                records.sub_record(ROOT_JAVA_FRAME).object(object).u32(serial).u32(depth as u32)
            }
            (Holder::NativeLocal { .. }, Some(serial)) => {
                records.sub_record(ROOT_JNI_LOCAL).object(object).u32(serial).u32(NO_FRAME)
            }
            _ => records.sub_record(ROOT_UNKNOWN).object(object),
        };
    });
}
