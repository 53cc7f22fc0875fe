//! Where the boot loader finds class files: patched modules, the JDK's image, and `-Xbootclasspath/a`.
//!
//! This is the one place where the VM itself reads a class's bytes. All others are handed to it by Java or C code.

use std::sync::OnceLock;

use serde_bytes::{ByteBuf, Bytes};

use super::ClassBytes;
use crate::image::{Archive, ArchiveError, Image};
use crate::model::Loader;
use crate::replay::fork;
use crate::replay::{self, Event, Mode};
use crate::threads::Thread;

/// Where the boot loader looks.
pub struct BootPath {
    /// Each with the name of the module that it patches.
    pub patches: Vec<(String, Archive)>,
    pub image: Image,
    pub appended: parking_lot::RwLock<Vec<Archive>>,
}

static BOOT_PATH: OnceLock<BootPath> = OnceLock::new();

impl BootPath {
    pub fn install(self) {
        BOOT_PATH.get_or_init(|| self);
    }

    pub fn get() -> &'static BootPath {
        BOOT_PATH.get().expect("the boot path is set before any class is loaded")
    }

    /// A class file, and where it was found.
    fn class(&self, name: &str) -> Option<std::result::Result<(ClassBytes, String), ArchiveError>> {
        let is_visible = |module: &str| Loader::boot().modules.may_load_from(module);
        let read = |archive: &Archive| {
            let bytes = archive.class(name).transpose()?;
            Some(bytes.map(|bytes| (bytes.into(), archive.path().display().to_string())))
        };
        let in_image = || {
            let class = self.image.class(name).filter(|class| is_visible(class.module))?;
            Some(Ok((class.bytes.into(), format!("jrt:/{}", class.module))))
        };
        let mut patches = self.patches.iter().filter(|(module, _)| is_visible(module));
        patches
            .find_map(|(_, archive)| read(archive))
            .or_else(in_image)
            .or_else(|| self.appended.read().iter().find_map(read))
    }
}

/// The file of a class in the image, if there is one at hand.
pub(super) fn find_in_module(module: &str, name: &str) -> Option<ClassBytes> {
    Some(BOOT_PATH.get()?.image.class_in(module, name)?.bytes.into())
}

/// A boot class's file and where it was found, or why it cannot be read.
pub(super) fn find(thread: &Thread, name: &str) -> Option<Result<(ClassBytes, String), String>> {
    let mode = replay::mode(thread);
    if mode == Mode::Replaying {
        let found: Option<Result<(ByteBuf, String), String>> =
            replay::read(thread, Event::ClassFile);
        return found.map(|found| found.map(|(bytes, source)| (bytes.into_vec().into(), source)));
    }
    if BOOT_PATH.get().is_none() {
        fork::forbid(format_args!("loads the class {name}, {}", fork::NEEDS_JDK));
    }
    let found = BOOT_PATH.get()?.class(name).map(|found| found.map_err(|error| error.to_string()));
    if mode == Mode::Recording {
        let logged = found
            .as_ref()
            .map(|found| found.as_ref().map(|(bytes, source)| (Bytes::new(bytes), source)));
        replay::write(thread, Event::ClassFile, &logged);
    }
    found
}
