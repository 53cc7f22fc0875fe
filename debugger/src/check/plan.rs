//! Which moves a seed makes, and where among them the untraced stretches lie.
//!
//! Nobody knows how long the program is, and a stretch that is long enough to get code compiled
//! would run a short one to its end. So the stretches lie in the last tenth of the moves, and grow.

use super::moves::Move;

/// At least this many moves lead from one stretch to the next.
const MIN_SPACING: usize = 5;
const MAX_STRETCHES: usize = 100;

/// The first stretch passes its line up to 2^12 times, and those from halfway on up to 2^22 times.
const FIRST_POWER: usize = 12;
const LAST_POWER: usize = 22;

/// The moves depend on the seed and their number alone, so they need not be kept.
pub(super) fn moves(seed: u64, total: usize) -> impl Iterator<Item = Move> {
    let spacing = (total / 10 / MAX_STRETCHES).max(MIN_SPACING);
    let stretches = total / 10 / spacing;
    let first = total - stretches * spacing;
    let mut random = fastrand::Rng::with_seed(seed);
    (0..total).map(move |index| match index.checked_sub(first) {
        Some(offset) if offset % spacing == 0 => {
            let growth = (LAST_POWER - FIRST_POWER) * 2 * (offset / spacing) / stretches;
            let most = 1 << (FIRST_POWER + growth).min(LAST_POWER);
            Move::Stretch { count: random.i32(most / 2..most), choice: random.u16(..) }
        }
        _ => Move::random(&mut random),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stretches(total: usize) -> Vec<(usize, i32)> {
        let stretch = |(index, next)| match next {
            Move::Stretch { count, .. } => Some((index, count)),
            _ => None,
        };
        moves(1, total).enumerate().filter_map(stretch).collect()
    }

    #[test]
    fn stretches_come_last_and_grow() {
        let found = stretches(1000);
        assert_eq!((found.len(), found[0].0, found[19].0), (20, 900, 995));
        assert!(found[0].1 < 5000 && found[19].1 > 2_000_000, "{found:?}");
        assert_eq!(stretches(49), []);
        assert_eq!(stretches(100_000).len(), MAX_STRETCHES);
    }
}
