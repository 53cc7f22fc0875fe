//! Where the boot loader finds class files: patched modules, the JDK's image, and `-Xbootclasspath/a`.
//!
//! This is the one place where the VM itself reads a class's bytes. All others are handed to it by Java or C code.

use std::sync::OnceLock;

use super::ClassBytes;
use crate::image::{Archive, ArchiveError, Image};
use crate::model::Loader;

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
    pub(super) fn class(
        &self,
        name: &str,
    ) -> Option<std::result::Result<(ClassBytes, String), ArchiveError>> {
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
