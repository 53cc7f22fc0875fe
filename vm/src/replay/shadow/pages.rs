//! The shadow's memory, by the page.
//!
//! A thread finds the pages that it has used lately without a lock, which would cost more than all the rest of an access.
//! So a page is never freed: one that is forgotten waits to stand for another address.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::PAGE;
use crate::platform::shared_slice::SharedSlice;

/// The number of a page that stands for no address.
const SPARE: usize = usize::MAX;
const CACHE_SIZE: usize = 64;

struct Page {
    /// Its address, divided by [`PAGE`].
    number: AtomicUsize,
    bytes: [AtomicU8; PAGE],
}

struct Pages {
    used: FxHashMap<usize, &'static Page>,
    spare: Vec<&'static Page>,
}

static PAGES: Mutex<Pages> =
    Mutex::new(Pages { used: FxHashMap::with_hasher(FxBuildHasher), spare: Vec::new() });

thread_local! {
    /// By the low bits of the number that a page had when it was found.
    static CACHE: [Cell<Option<&'static Page>>; CACHE_SIZE] =
        const { [const { Cell::new(None) }; CACHE_SIZE] };
}

/// The page that holds the address, unless it is all zeros and has not been needed.
#[inline(always)]
pub fn find(address: usize) -> Option<SharedSlice<'static, u8>> {
    let number = address / PAGE;
    let cached = CACHE.with(|cache| cache[number % CACHE_SIZE].get());
    let page = cached.filter(|page| page.number.load(Relaxed) == number);
    page.or_else(|| look_up(number)).map(|page| SharedSlice::from_atomics(&page.bytes))
}

#[inline(always)]
pub fn find_or_add(address: usize) -> SharedSlice<'static, u8> {
    find(address).unwrap_or_else(|| SharedSlice::from_atomics(&add(address / PAGE).bytes))
}

#[cold]
fn look_up(number: usize) -> Option<&'static Page> {
    let page = PAGES.lock().used.get(&number).copied()?;
    CACHE.with(|cache| cache[number % CACHE_SIZE].set(Some(page)));
    Some(page)
}

#[cold]
fn add(number: usize) -> &'static Page {
    let Pages { used, spare } = &mut *PAGES.lock();
    used.entry(number).or_insert_with(|| match spare.pop() {
        Some(page) => {
            SharedSlice::from_atomics(&page.bytes).write(0, &[0; PAGE]);
            page.number.store(number, Relaxed);
            page
        }
        None => {
            let bytes = [const { AtomicU8::new(0) }; PAGE];
            Box::leak(Box::new(Page { number: number.into(), bytes }))
        }
    })
}

/// Drops the shadow of the whole pages in a range that the program has given back.
pub fn forget(range: Range<usize>) {
    let numbers = range.start.div_ceil(PAGE)..range.end / PAGE;
    let Pages { used, spare } = &mut *PAGES.lock();
    let forgotten: Vec<_> = if numbers.len() < used.len() {
        numbers.filter_map(|number| used.remove(&number)).collect()
    } else {
        used.extract_if(|number, _| numbers.contains(number)).map(|(_, page)| page).collect()
    };
    for page in forgotten {
        page.number.store(SPARE, Relaxed);
        spare.push(page);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_has_what_was_written_since_it_was_last_forgotten() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut expected = [None; 3 * CACHE_SIZE];
        for _ in 0..20_000 {
            let number = random.usize(..expected.len());
            let address = number * PAGE;
            if random.u8(..50) == 0 {
                let end = random.usize(number + 1..=expected.len());
                forget(address + 1..end * PAGE + 1);
                expected[number + 1..end].fill(None);
            } else {
                assert_eq!(find(address).and_then(|page| page.get(7)), expected[number]);
                let page = find_or_add(address);
                assert_eq!(page.get(7), expected[number].or(Some(0)));
                page.set(7, *expected[number].insert(random.u8(1..)));
            }
        }
        let pages = PAGES.lock();
        assert!(pages.used.len() + pages.spare.len() <= expected.len());
    }
}
