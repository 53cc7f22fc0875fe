//! Reads a class file from front to back, and stops at its first fault.
//!
//! Lengths, and the kinds of the constants that the class's own structures name, are always
//! checked. `Checks::Full` adds the rules in `constants`, `flags` and `names`, and duplicates.

mod attributes;
mod code;
mod constants;
mod flags;
mod members;
mod names;
mod parser;
mod versions;

use crate::error::{Result, refuse, require};
use crate::reader::Reader;
use crate::{Checks, ClassFile, ConstantPool};
use parser::Parser;

const MAGIC: u32 = 0xcafe_babe;
const OBJECT: &str = "java/lang/Object";

impl<'a> ClassFile<'a> {
    /// Reads a class file of any version; whether that version may run is for the caller to say.
    ///
    /// A module descriptor is not a class. It is read without checks, for the caller to refuse.
    pub fn parse(bytes: &'a [u8], checks: Checks) -> Result<Self> {
        class_file(bytes, checks)
    }
}

fn class_file(bytes: &[u8], checks: Checks) -> Result<ClassFile<'_>> {
    let mut reader = Reader(bytes);
    let magic = reader.u32()?;
    let minor_version = reader.u16()?;
    let major_version = reader.u16()?;
    require!(magic == MAGIC, "Incompatible magic value {magic}");
    let pool = ConstantPool::read(&mut reader)?;
    let access = flags::of_class(reader.u16()?, major_version);
    let this_class = reader.u16()?;
    let strict = checks == Checks::Full && !access.is_module();
    let parser = Parser { pool: &pool, version: major_version, access, strict };
    let mut class = ClassFile {
        bytes,
        minor_version,
        major_version,
        access,
        this_class,
        ..ClassFile::default()
    };
    parser.class(&mut reader, &mut class).map_err(|error| match pool.class_name(this_class) {
        Some(name) => error.for_class(name),
        None => error,
    })?;
    class.pool = pool;
    Ok(class)
}

impl<'a> Parser<'_, 'a> {
    fn class(&self, reader: &mut Reader<'a>, class: &mut ClassFile<'a>) -> Result<()> {
        self.check_constants()?;
        self.check_class_flags(self.access)?;
        let index = class.this_class;
        let Some(name) = self.pool.class_name(index) else {
            refuse!("Invalid this class index {index} in constant pool in class file");
        };
        require!(!name.starts_with('['), "Bad class name");
        class.super_class = self.superclass(reader, name)?;
        class.interfaces = self.interfaces(reader)?;
        class.fields = self.fields(reader)?;
        class.methods = self.methods(reader)?;
        self.class_attributes(reader, class)?;
        if !reader.0.is_empty() {
            refuse!("Extra bytes at the end of class file");
        }
        if self.access.is_interface()
            && class.super_class.and_then(|index| self.pool.class_name(index)) != Some(OBJECT)
        {
            refuse!("Interfaces must have java.lang.Object as superclass in class file");
        }
        Ok(())
    }

    fn superclass(&self, reader: &mut Reader<'a>, own_name: &str) -> Result<Option<u16>> {
        let index = reader.u16()?;
        if index == 0 && (own_name == OBJECT || self.access.is_module()) {
            return Ok(None);
        }
        let Some(name) = self.pool.class_name(index) else {
            refuse!("Invalid superclass index {index} in class file");
        };
        require!(!name.starts_with('['), "Bad superclass name");
        Ok(Some(index))
    }

    fn interfaces(&self, reader: &mut Reader<'a>) -> Result<Vec<u16>> {
        let interfaces = reader.list(|reader| {
            let index = reader.u16()?;
            let Some(name) = self.pool.class_name(index) else {
                refuse!("Interface name has bad constant pool index {index} in class file");
            };
            require!(!name.starts_with('['), "Bad interface name");
            Ok(index)
        })?;
        let names = interfaces.iter().filter_map(|&index| self.pool.class_name(index));
        if let Some(name) = self.first_duplicate(names) {
            refuse!("Duplicate interface name \"{name}\" in class file");
        }
        Ok(interfaces)
    }
}
