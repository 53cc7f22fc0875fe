//! Text that the system hands over as bytes: arguments, variables and the names of files.

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

unsafe extern "C" {
    fn mbrtowc(wide: *mut u32, bytes: *const c_char, length: usize, state: *mut u64) -> isize;
}

/// Reads `text` in the encoding of the user's locale, in which the JDK also writes the names of
/// files. As with `java`, a byte that means nothing there becomes U+FFFD.
pub fn decode(text: &OsStr) -> String {
    if text.is_ascii() {
        return text.to_string_lossy().into_owned();
    }
    // SAFETY: the locale is in use only on this thread, and only until it is freed. Like the JDK,
    // this stays in the C locale if any part of the user's is missing.
    unsafe {
        let users = libc::newlocale(libc::LC_ALL_MASK, c"".as_ptr(), ptr::null_mut());
        let previous = libc::uselocale(users);
        let is_utf8 = std::ffi::CStr::from_ptr(libc::nl_langinfo(libc::CODESET)) == c"UTF-8";
        let decoded =
            if is_utf8 { text.to_string_lossy().into_owned() } else { convert(text.as_bytes()) };
        libc::uselocale(previous);
        if !users.is_null() {
            libc::freelocale(users);
        }
        decoded
    }
}

fn convert(mut bytes: &[u8]) -> String {
    let mut text = String::new();
    while !bytes.is_empty() {
        let mut wide = 0;
        // An `mbstate_t`. No locale's encoding carries one over from one character to the next.
        let mut state = 0;
        // SAFETY: the call reads no more than the bytes that there are.
        let length = unsafe { mbrtowc(&mut wide, bytes.as_ptr().cast(), bytes.len(), &mut state) };
        let character = char::from_u32(wide).filter(|_| length >= 0);
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
        bytes = &bytes[length.max(1) as usize..];
    }
    text
}
