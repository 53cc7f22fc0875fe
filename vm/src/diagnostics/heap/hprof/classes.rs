//! The classes of a dump, and the layout in which their instances are written.
//!
//! HPROF has no place for a mirror's own fields or a class's constants. They are written as static fields with names in
//! angle brackets, so that readers see what they keep alive.

use fathom_classfile::Kind;
use rustc_hash::FxHashMap;

use super::records::{ID_SIZE, NO_TRACE, Records, Tag, type_code};
use crate::diagnostics::heap::edges;
use crate::heap::{LiveObjects, Obj};
use crate::model::{Class, ClassId, Field, known, layout, table};

const CLASS_DUMP: u8 = 0x20;
const CONSTANT: &str = "<constant>";
const OF_MIRROR: &str = "<mirror>";

pub struct Dumped<'w> {
    pub serial: u32,
    pub mirror: Obj<'w>,
    /// The offset and kind of each instance field: the class's own, and then its superclasses'.
    pub fields: Vec<(usize, Kind)>,
    /// What those take in the dump.
    pub field_bytes: usize,
}

pub struct Classes<'w> {
    in_order: Vec<&'static Class>,
    by_id: FxHashMap<ClassId, Dumped<'w>>,
}

fn fields(class: &'static Class, is_static: bool) -> impl Iterator<Item = &'static Field> {
    class.all_fields().iter().filter(move |field| field.is_static() == is_static)
}

pub fn size_in_dump(kind: Kind) -> usize {
    if kind == Kind::Reference { ID_SIZE } else { layout::size_of_kind(kind) }
}

impl<'w> Classes<'w> {
    /// Writes the live classes' names and serial numbers.
    pub fn announce(records: &mut Records, live: &LiveObjects<'w>) -> Self {
        let mut classes = Self { in_order: Vec::new(), by_id: FxHashMap::default() };
        records.text(CONSTANT);
        records.text(OF_MIRROR);
        for class in table::every_class().into_iter().filter(|class| !class.is_primitive()) {
            let mirror = class.mirror_root().get(live.world.current());
            let Some(mirror) = mirror.filter(|&mirror| live.contains(mirror)) else { continue };
            class.all_fields().iter().for_each(|field| _ = records.text(field.name()));
            classes.in_order.push(class);
            let serial = classes.in_order.len() as u32;
            let name = records.text(class.name());
            let record = records.record(Tag::LoadClass, 8 + 2 * ID_SIZE);
            record.u32(serial).object(mirror).u32(NO_TRACE).u64(name);
            let all = class.superclass_chain().flat_map(|each| fields(each, false));
            let fields: Vec<_> = all.map(|field| (field.offset(), field.kind())).collect();
            let field_bytes = fields.iter().map(|&(_, kind)| size_in_dump(kind)).sum();
            classes.by_id.insert(class.id(), Dumped { serial, mirror, fields, field_bytes });
        }
        classes
    }

    #[inline]
    pub fn get(&self, class: &Class) -> Option<&Dumped<'w>> {
        self.by_id.get(&class.id())
    }

    pub fn write(&self, records: &mut Records, live: &LiveObjects) {
        self.in_order.iter().for_each(|class| self.write_class(records, live, class));
    }

    fn write_class(&self, records: &mut Records, live: &LiveObjects, class: &'static Class) {
        let thread = live.world.current();
        let Dumped { mirror, field_bytes, .. } = self.by_id[&class.id()];
        let superclass = class.superclass().and_then(|parent| self.get(parent));
        let [signers, domain] = [&class.signers, &class.protection_domain]
            .map(|root| root.get().and_then(|root| root.get(thread)));
        records.sub_record(CLASS_DUMP).object(mirror).u32(NO_TRACE);
        records.object(superclass.map(|parent| parent.mirror));
        records.object(mirror.get_ref(&known::CLASS_LOADER)).object(signers).object(domain);
        // Two reserved ids, the size of an instance, and an empty constant pool.
        records.u64(0).u64(0).u32(field_bytes as u32).u16(0);

        let constants = edges::constants(thread, class).into_iter();
        let mut others: Vec<_> = constants.map(|constant| (CONSTANT, constant)).collect();
        mirror.each_reference(|offset, held| {
            others.extend((offset < layout::STATICS).then_some((OF_MIRROR, held)));
        });
        let statics: Vec<_> = fields(class, true).collect();
        others.truncate(usize::from(u16::MAX).saturating_sub(statics.len()));
        records.u16((statics.len() + others.len()) as u16);
        for field in statics {
            let mut stored = [0; size_of::<u64>()];
            mirror.bytes().read(field.offset(), &mut stored[..field.size()]);
            name_field(records, field.name(), field.kind()).value(field.kind(), &stored);
        }
        for (name, held) in others {
            name_field(records, name, Kind::Reference).object(held);
        }

        records.u16(fields(class, false).count() as u16);
        fields(class, false).for_each(|field| _ = name_field(records, field.name(), field.kind()));
    }
}

fn name_field<'r, 'o>(
    records: &'r mut Records<'o>,
    name: &'static str,
    kind: Kind,
) -> &'r mut Records<'o> {
    let name = records.text(name);
    records.u64(name).u8(type_code(kind))
}
