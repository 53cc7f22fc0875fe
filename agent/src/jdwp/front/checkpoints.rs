//! The checkpoints that the front keeps: dense near the present, and thinning with distance, within a budget of memory.

use std::os::fd::OwnedFd;

/// Each is a process, and a descriptor here.
const MOST: usize = 64;

pub struct Checkpoint<Control = OwnedFd> {
    pub time: u64,
    /// Closing it ends the process.
    pub control: Control,
    /// The bytes that it does not share with its neighbours are estimated from these.
    pub young: usize,
    pub written: usize,
    pub resident: usize,
}

pub struct Checkpoints<Control = OwnedFd> {
    /// Oldest first. The first is at the start of the run, and is never dropped.
    all: Vec<Checkpoint<Control>>,
    budget: usize,
}

impl<Control> Checkpoints<Control> {
    pub fn new(budget: usize) -> Self {
        Self { all: Vec::new(), budget }
    }

    /// The new one counts as the present.
    pub fn add(&mut self, new: Checkpoint<Control>) {
        let present = new.time;
        if let Err(index) = self.all.binary_search_by_key(&present, |each| each.time) {
            self.all.insert(index, new);
        }
        while self.all.len() > MOST || self.bytes() > self.budget {
            let Some(index) = (1..self.all.len()).min_by(|&one, &other| {
                self.worth(one, present).total_cmp(&self.worth(other, present))
            }) else {
                break;
            };
            let dropped = self.all.remove(index);
            self.all.get_mut(index).into_iter().for_each(|next| next.written += dropped.written);
        }
    }

    fn bytes(&self) -> usize {
        self.all.iter().skip(1).map(|each| each.resident.min(each.young + each.written)).sum()
    }

    /// The gap that dropping it would leave, over its distance from the present.
    fn worth(&self, index: usize, present: u64) -> f64 {
        let time = self.all[index].time;
        let next = self.all.get(index + 1).map_or(time, |next| next.time);
        (next - self.all[index - 1].time) as f64 / (time.abs_diff(present) + 1) as f64
    }

    /// The last at or before this time, or else the first.
    pub fn before(&self, time: u64) -> Option<&Checkpoint<Control>> {
        self.all.get(self.all.partition_point(|each| each.time <= time).saturating_sub(1))
    }

    /// Drops one that cannot be resumed. False for the first.
    pub fn discard(&mut self, time: u64) -> bool {
        let index = self.all.iter().position(|each| each.time == time).filter(|&index| index > 0);
        index.map(|index| self.all.remove(index)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_a_run(count: u64, budget: usize) -> Vec<u64> {
        let mut kept = Checkpoints::new(budget);
        for time in 0..count {
            kept.add(Checkpoint { time, control: (), young: 10, written: 0, resident: 100 });
        }
        kept.all.iter().map(|each| each.time).collect()
    }

    #[test]
    fn the_budget_holds_and_the_start_is_kept() {
        assert_eq!(after_a_run(1000, 0), [0]);
        assert_eq!(after_a_run(1000, 105).len(), 11);
        assert_eq!(after_a_run(1000, usize::MAX).len(), MOST);
    }

    #[test]
    fn no_gap_is_longer_than_its_distance_from_the_present() {
        let times = after_a_run(10_000, usize::MAX);
        assert_eq!(times.last(), Some(&9_999));
        assert!(times.windows(2).all(|pair| pair[1] - pair[0] <= 10_000 - pair[1]), "{times:?}");
    }
}
