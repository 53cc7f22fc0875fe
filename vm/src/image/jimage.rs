//! Reads the JDK's run-time image, `lib/modules`.
//!
//! The file holds a header, a perfect hash table of two arrays, the resources' attributes, a pool
//! of strings, and then the resources. Its words are in the machine's byte order. Reading it here
//! saves loading `libjimage` and the C++ runtime at every start, and copying each class.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use parking_lot::Mutex;

use super::{Jdk, JdkError};
use crate::platform::memory;

const MAGIC: u32 = 0xcafe_dada;
const VERSION: u32 = 0x0001_0000;
const HEADER_SIZE: usize = 28;
const HASH_PRIME: u32 = 0x0100_0193;

// A compressed resource opens with a header of its own, which names the method used.
const COMPRESSION_HEADER_SIZE: usize = 29;
const COMPRESSION_METHOD_OFFSET: usize = 20;

/// A class file, and the module it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageClass {
    /// The module's name, such as `java.base`.
    pub module: &'static str,
    /// The class file, uncompressed.
    pub bytes: &'static [u8],
}

/// The image, mapped for the life of the process.
pub struct Image {
    redirects: &'static [[u8; 4]],
    location_offsets: &'static [[u8; 4]],
    locations: &'static [u8],
    strings: &'static [u8],
    resources: &'static [u8],
    /// Compressed resources that have been read, by offset, so that each is kept only once.
    inflated: Mutex<HashMap<usize, &'static [u8]>>,
}

/// A resource's attributes. The first four are offsets of strings, and make up its name:
/// `/module/parent/base.extension`.
#[derive(Default)]
struct Location {
    module: usize,
    parent: usize,
    base: usize,
    extension: usize,
    offset: usize,
    compressed_size: usize,
    size: usize,
}

impl Image {
    /// Maps the JDK's `lib/modules` into memory, and checks its header.
    pub fn open(jdk: &Jdk) -> Result<Image, JdkError> {
        let broken = |problem: &str| JdkError::Broken {
            home: jdk.home().to_owned(),
            reason: format!("lib/modules {problem}"),
        };
        let mapping = File::open(jdk.lib_dir().join("modules"))
            .and_then(|file| memory::map_installed_file(&file))
            .map_err(|error| broken(&format!("cannot be read ({error})")))?;
        let image = Image::from_bytes(mapping)
            .ok_or_else(|| broken("is not a run-time image, or is cut short"))?;
        match image.class("java/lang/Object") {
            Some(_) => Ok(image),
            None => Err(broken(
                "is damaged, or was made with jlink --compress=1, which is not supported",
            )),
        }
    }

    fn from_bytes(mut file: &'static [u8]) -> Option<Image> {
        let header = file.split_off(..HEADER_SIZE)?.as_chunks().0;
        let [magic, version, _flags, _resources, slots, locations_size, strings_size] =
            std::array::from_fn(|i| u32::from_ne_bytes(header[i]));
        if magic != MAGIC || version != VERSION || slots == 0 {
            return None;
        }
        let image = Image {
            redirects: file.split_off(..slots as usize * 4)?.as_chunks().0,
            location_offsets: file.split_off(..slots as usize * 4)?.as_chunks().0,
            locations: file.split_off(..locations_size as usize)?,
            strings: file.split_off(..strings_size as usize)?,
            resources: file,
            inflated: Mutex::default(),
        };
        Some(image)
    }

    /// The class named like `java/lang/Object`, from whichever module has its package.
    ///
    /// The image also holds the modules of the platform and application loaders.
    pub fn class(&self, name: &str) -> Option<ImageClass> {
        // Nearly every class of the start-up is in java.base.
        self.class_in("java.base", name).or_else(|| {
            let (package, _) = name.rsplit_once('/')?;
            self.modules_with(package)?.find_map(|module| self.class_in(module, name))
        })
    }

    /// The class named like `java/lang/Object`, if `module` has it.
    pub fn class_in(&self, module: &str, name: &str) -> Option<ImageClass> {
        let location = self.find(&["/", module, "/", name, ".class"].concat())?;
        Some(ImageClass { module: self.string(location.module)?, bytes: self.content(&location)? })
    }

    /// The modules that have a folder for `package`.
    fn modules_with(&self, package: &str) -> Option<impl Iterator<Item = &'static str>> {
        let location = self.find(&format!("/packages/{}", package.replace('/', ".")))?;
        // Each entry is a flag that says whether the folder is empty, and the module's name.
        let entries = self.content(&location)?.chunks_exact(8);
        Some(entries.filter_map(|entry| self.string(word_at(entry, 4)?)))
    }

    fn find(&self, path: &str) -> Option<Location> {
        let slot_for = |seed| {
            let hash = path
                .bytes()
                .fold(seed, |hash: u32, byte| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte));
            (hash & 0x7fff_ffff) as usize % self.redirects.len()
        };
        let slot = match i32::from_ne_bytes(self.redirects[slot_for(HASH_PRIME)]) {
            0 => return None,
            seed @ 1.. => slot_for(seed.cast_unsigned()),
            complement => !complement as usize,
        };
        let location =
            self.location(u32::from_ne_bytes(*self.location_offsets.get(slot)?) as usize)?;
        // A perfect hash also gives a slot to names that it does not hold.
        self.after_name(&location, path)?.is_empty().then_some(location)
    }

    /// What is left of `path` after the name of `location`, if it starts with that.
    fn after_name<'p>(&self, location: &Location, mut path: &'p str) -> Option<&'p str> {
        let parts = [
            ("/", location.module, "/"),
            ("", location.parent, "/"),
            ("", location.base, ""),
            (".", location.extension, ""),
        ];
        for (before, offset, after) in parts {
            let part = self.string(offset)?;
            if !part.is_empty() {
                path = path.strip_prefix(before)?.strip_prefix(part)?.strip_prefix(after)?;
            }
        }
        Some(path)
    }

    /// Each attribute is a byte with its kind and its length, then a big-endian value.
    fn location(&self, offset: usize) -> Option<Location> {
        let mut bytes = self.locations.get(offset..)?;
        let mut location = Location::default();
        loop {
            let head = *bytes.split_off_first()?;
            let attribute = match head >> 3 {
                0 => return Some(location),
                1 => &mut location.module,
                2 => &mut location.parent,
                3 => &mut location.base,
                4 => &mut location.extension,
                5 => &mut location.offset,
                6 => &mut location.compressed_size,
                7 => &mut location.size,
                _ => return None,
            };
            let value = bytes.split_off(..usize::from(head & 7) + 1)?;
            *attribute = value.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
        }
    }

    fn string(&self, offset: usize) -> Option<&'static str> {
        std::ffi::CStr::from_bytes_until_nul(self.strings.get(offset..)?).ok()?.to_str().ok()
    }

    fn content(&self, location: &Location) -> Option<&'static [u8]> {
        let stored = self.resources.get(location.offset..)?;
        if location.compressed_size == 0 {
            return stored.get(..location.size);
        }
        let mut inflated = self.inflated.lock();
        if let Some(&bytes) = inflated.get(&location.offset) {
            return Some(bytes);
        }
        let bytes = self.inflate(stored.get(..location.compressed_size)?, location.size)?.leak();
        inflated.insert(location.offset, bytes);
        Some(bytes)
    }

    fn inflate(&self, stored: &[u8], size: usize) -> Option<Vec<u8>> {
        let (header, stream) = stored.split_at_checked(COMPRESSION_HEADER_SIZE)?;
        if self.string(word_at(header, COMPRESSION_METHOD_OFFSET)?)? != "zip" {
            return None;
        }
        let mut bytes = Vec::new();
        flate2::bufread::ZlibDecoder::new(stream).take(size as u64).read_to_end(&mut bytes).ok()?;
        (bytes.len() == size).then_some(bytes)
    }
}

fn word_at(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use fathom_classfile::{Checks, ClassFile};

    use super::super::jdk::tests::fake_jdk;
    use super::*;

    #[test]
    fn finds_classes_by_name_in_any_module() {
        let image = Image::open(&Jdk::locate().unwrap()).unwrap();
        assert_eq!(image.class("java/lang/Object").unwrap().module, "java.base");
        assert_eq!(image.class("java/util/logging/Logger").unwrap().module, "java.logging");
        assert_eq!(image.class("java/sql/Date"), image.class_in("java.sql", "java/sql/Date"));
        assert_eq!(image.class_in("java.sql", "java/lang/Object"), None);
        for absent in ["", "/", "Main", "java/lang/Objec", "java.lang.Object", "no/such/Class"] {
            assert_eq!(image.class(absent), None, "{absent}");
        }
    }

    #[test]
    fn every_class_that_jimage_lists_is_found_and_passes_the_format_checks() {
        let jdk = Jdk::locate().unwrap();
        let image = Image::open(&jdk).unwrap();
        let mut list = Command::new(jdk.home().join("bin/jimage"));
        let listing = list.arg("list").arg(jdk.lib_dir().join("modules")).output().unwrap().stdout;
        let listing = String::from_utf8(listing).unwrap();
        let names: Vec<_> =
            listing.lines().filter_map(|line| line.trim().strip_suffix(".class")).collect();
        assert!(names.len() > 5000);
        for name in names.into_iter().filter(|&name| name != "module-info") {
            let bytes = image.class(name).unwrap_or_else(|| panic!("{name} is missing")).bytes;
            assert_eq!(ClassFile::parse(bytes, Checks::Full).unwrap().name(), name);
        }
    }

    #[test]
    fn reads_an_image_that_jlink_compressed() {
        let jdk = Jdk::locate().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let run = |tool: &str, arguments: &[&str]| {
            let mut command = Command::new(jdk.home().join("bin").join(tool));
            assert!(command.args(arguments).current_dir(&folder).status().unwrap().success());
        };
        // Not every JDK has `jmods`, so the module is linked from the image's own classes.
        let image = jdk.lib_dir().join("modules");
        run("jimage", &["extract", "--include=regex:/java.base/.*", image.to_str().unwrap()]);
        run(
            "jlink",
            &[
                "--module-path=java.base",
                "--add-modules=java.base",
                "--disable-plugin=generate-jli-classes",
                "--disable-plugin=system-modules",
                "--compress=2:filter=**/java/lang/*",
                "--output=linked",
            ],
        );

        let linked = std::fs::read(folder.path().join("linked/lib/modules")).unwrap();
        let compressed = Image::from_bytes(linked.leak()).unwrap();
        let plain = Image::open(&jdk).unwrap();
        assert_eq!(compressed.class("java/lang/String"), plain.class("java/lang/String"));
        assert!(!compressed.inflated.lock().is_empty());
    }

    #[test]
    fn a_damaged_image_is_refused() {
        let mut start = Vec::new();
        let file = File::open(Jdk::locate().unwrap().lib_dir().join("modules")).unwrap();
        file.take(4096).read_to_end(&mut start).unwrap();
        for bytes in [&b""[..], &[7; 100], &start] {
            let home = fake_jdk("17", bytes);
            let error = Image::open(&Jdk::at(home.path()).unwrap()).err().unwrap().to_string();
            assert!(error.contains("lib/modules"), "{error}");
        }
    }
}
