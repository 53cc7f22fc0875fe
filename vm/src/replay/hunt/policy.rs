//! Where a hunt preempts a thread, and for how long.
//!
//! Each arrival of a thread at a site has a *key*, and the seed and the key alone decide what happens there. So leaving one
//! preemption out does not change the others, and a failing run can be shrunk.
//!
//! A race mostly shows the first few times that its code runs, so the chance falls with each arrival. It is higher at sites
//! that have touched shared memory, in this run or an earlier one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{Access, Subject, Use};
use super::notes::{Note, Place, tell};
use super::site::Site;
use super::spin::SpinDetector;
use super::turns::{self, Pause};
use crate::config::Schedule;
use crate::model::Body;
use crate::stack::describe;
use crate::threads::Thread;

/// A run's chance of a preemption at a site's first arrivals. Some faults need many, and others an undisturbed rest.
const INTENSITIES: [f64; 4] = [0.5, 0.25, 0.12, 0.05];
const EARLY_ARRIVALS: f64 = 2.0;
const CHANCE_AT_START: f64 = 0.35;
/// What is left of the chance at a site that earlier runs have not seen to share anything.
const UNSHARED: f64 = 0.1;

/// How many accesses are watched after new code has run, and after a wait. A time slice counts for some.
const AFTER_NEW_CODE: u32 = 50_000;
const AFTER_WAIT: u32 = 2_000;
const ACCESSES_PER_SLICE: u32 = 10_000;
const MOST_CELLS: usize = 1 << 18;
/// The class of the threads that run the JDK's own timers.
const JDK_THREAD: &str = "jdk/internal/misc/InnocuousThread";

static POLICY: OnceLock<Mutex<Policy>> = OnceLock::new();

pub fn with_policy<R>(work: impl FnOnce(&mut Policy) -> R) -> R {
    work(&mut POLICY.get().expect("the schedule is hostile").lock())
}

#[derive(Clone, Copy)]
struct Touch {
    thread: u64,
    site: u64,
    usage: Use,
}

/// A thread that has been preempted before an access.
struct Pending {
    key: u64,
    touch: Touch,
    cell: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Booting,
    OneThread,
    ManyThreads,
}

#[derive(Default)]
pub struct Policy {
    schedule: Schedule,
    phase: Phase,
    /// How many more accesses are watched.
    allowance: u32,
    /// By a site's context, and thread.
    arrivals: FxHashMap<(u64, u64), u32>,
    first_runs: FxHashSet<(u32, usize, u16)>,
    shared_sites: FxHashSet<u64>,
    /// The last read of each cell, and the last other use.
    cells: FxHashMap<u64, [Option<Touch>; 2]>,
    pending: Vec<Pending>,
    spins: FxHashMap<u64, SpinDetector>,
    /// The thread that is to run as soon as the running one has made its present access, and that preemption's key.
    due: Option<(u64, u64)>,
    /// Whether the program's own code has made no access since a thread was started.
    follows_start: bool,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn number_of(thread: &Thread) -> u64 {
    thread.context().ticks.number.get().0
}

fn place(thread: &Thread, action: impl ToString, site: Option<&Site>) -> Place {
    let at = site.map(Site::to_string).unwrap_or_default();
    Place { thread: describe::thread_name(&thread.as_stopped()), action: action.to_string(), at }
}

impl Policy {
    pub fn new(schedule: Schedule) -> Self {
        Self {
            shared_sites: schedule.shared_sites.iter().copied().collect(),
            schedule,
            ..Self::default()
        }
    }

    pub fn install(self) {
        POLICY.get_or_init(|| Mutex::new(self));
    }

    /// A number in `0..1` that follows from the seed and the question.
    fn draw(&self, question: impl Hash) -> f64 {
        hash((self.schedule.seed, question)) as f64 / u64::MAX as f64
    }

    /// The JDK seeds its random numbers, and the order of its immutable sets, from the clock.
    pub fn start_time(&self) -> Duration {
        Duration::from_secs_f64(1e3 + 1e3 * self.draw("start"))
    }

    pub fn note_main(&mut self) {
        self.phase = Phase::OneThread;
    }

    pub fn note_thread(&mut self) {
        if self.phase != Phase::Booting {
            self.phase = Phase::ManyThreads;
            self.follows_start = true;
            self.allowance = AFTER_NEW_CODE;
        }
    }

    pub fn note_first_run(&mut self, body: &Body, bci: u16) {
        let method = body.method();
        if self.phase == Phase::ManyThreads
            && self.first_runs.insert((method.class().id().0, method.index(), bci))
        {
            self.allowance = AFTER_NEW_CODE;
        }
    }

    pub fn is_watching(&self) -> bool {
        self.phase == Phase::ManyThreads && self.allowance > 0
    }

    /// Returns the ticks of the next slice.
    pub fn end_slice(&mut self) -> u32 {
        self.allowance = self.allowance.saturating_sub(ACCESSES_PER_SLICE);
        (50_000.0 * (1.0 + self.draw("slice"))) as u32
    }

    pub fn at_start(&mut self, thread: &Thread) -> Option<Pause> {
        let key = hash(("start", number_of(thread)));
        let pause =
            self.decide(key, CHANCE_AT_START).filter(|_| self.phase == Phase::ManyThreads)?;
        tell(|| Note::Preempted { key, place: place(thread, "starts", None) });
        Some(pause)
    }

    pub fn at_wake(&mut self, thread: &Thread) -> Option<Pause> {
        self.spins.remove(&number_of(thread));
        if thread.as_stopped().object().is_some_and(|own| own.class().name() != JDK_THREAD) {
            turns::note_progress();
        }
        let site = Site::of(thread).filter(|_| self.phase == Phase::ManyThreads)?;
        self.allowance = self.allowance.max(AFTER_WAIT);
        let (key, chance) = self.arrive(thread, !site.context);
        let pause = self.decide(key, chance)?;
        tell(|| Note::Preempted { key, place: place(thread, "goes on after a wait", Some(&site)) });
        Some(pause)
    }

    pub fn before_access(
        &mut self,
        thread: &Thread,
        access: &Access,
        site: &Site,
    ) -> Option<Pause> {
        let number = number_of(thread);
        self.allowance = self.allowance.saturating_sub(1);
        if let Some((due, key)) = self.due.take().filter(|&(due, _)| due != number) {
            self.note_preemption(key, thread, access, site);
            return Some(Pause::For(due));
        }
        let spin = self.spins.entry(number).or_default();
        // A loop that polls through C may be waiting for another process.
        if turns::take_c_call() || access.usage == Use::Write {
            *spin = SpinDetector::default();
        } else if spin.note_read(thread, site.id) {
            self.allowance = self.allowance.max(AFTER_WAIT);
            return Some(Pause::Spin);
        }
        // A static initialiser runs once, so its sites are never seen as shared. Treat them as if they were.
        let is_initialiser = matches!(access.subject, Subject::Class);
        let follows_start = site.inner == site.own && std::mem::take(&mut self.follows_start);
        let is_promising = is_initialiser
            || follows_start
            || self.schedule.shared_sites.is_empty()
            || self.shared_sites.contains(&site.id);
        let (key, chance) = self.arrive(thread, site.context);
        let pause =
            self.decide(key, chance * site.weight() * if is_promising { 1.0 } else { UNSHARED })?;
        self.note_preemption(key, thread, access, site);
        Some(pause)
    }

    fn note_preemption(&mut self, key: u64, thread: &Thread, access: &Access, site: &Site) {
        tell(|| Note::Preempted { key, place: place(thread, access, Some(site)) });
        let touch = Touch { thread: number_of(thread), site: site.id, usage: access.usage };
        self.pending.push(Pending { key, touch, cell: access.cell });
    }

    /// The thread makes the access now.
    pub fn note_access(&mut self, thread: &Thread, access: &Access, site: &Site) {
        let own = Touch { thread: number_of(thread), site: site.id, usage: access.usage };
        let is_rival =
            |other: &Touch| other.thread != own.thread && access.conflicts_with(other.usage);
        turns::note_progress();
        self.pending.retain(|pending| pending.touch.thread != own.thread);
        let is_overtaken =
            |pending: &mut Pending| pending.cell == access.cell && is_rival(&pending.touch);
        for Pending { key, touch, .. } in
            self.pending.extract_if(.., is_overtaken).collect::<Vec<_>>()
        {
            tell(|| Note::Overtaken { key, place: place(thread, access, Some(site)) });
            // Sometimes resume the preempted thread right after this access, before the value changes again.
            let back = hash((key, "back"));
            if self.draw((key, "follows at once")) < 0.4 && self.is_allowed(back) {
                self.due = Some((touch.thread, back));
            }
        }

        if self.cells.len() == MOST_CELLS {
            self.cells.clear();
        }
        let touches = self.cells.entry(access.cell).or_default();
        for rival in touches.iter().flatten().filter(|touch| is_rival(touch)) {
            let new =
                [rival.site, own.site].into_iter().filter(|&site| self.shared_sites.insert(site));
            new.for_each(|site| tell(|| Note::SharedSite(site)));
        }
        touches[usize::from(own.usage != Use::Read)] = Some(own);
    }

    /// Counts an arrival. Returns its key, and its chance of a preemption.
    fn arrive(&mut self, thread: &Thread, context: u64) -> (u64, f64) {
        let number = number_of(thread);
        let count = self.arrivals.entry((context, number)).or_default();
        *count += 1;
        let count = *count;
        if count == 1 {
            self.allowance = AFTER_NEW_CODE;
        }
        let intensity = INTENSITIES
            [(self.draw("intensity") * INTENSITIES.len() as f64) as usize % INTENSITIES.len()];
        (hash((context, number, count)), intensity * (EARLY_ARRIVALS / f64::from(count)).min(1.0))
    }

    fn is_allowed(&self, key: u64) -> bool {
        self.schedule.only.as_ref().is_none_or(|only| only.contains(&key))
    }

    /// The preemption with this key, if it is drawn, allowed, and would let another thread run.
    fn decide(&self, key: u64, chance: f64) -> Option<Pause> {
        if self.draw(key) >= chance || !self.is_allowed(key) {
            return None;
        }
        let run_starves = self.draw("starves") < 0.4;
        let length = self.draw((key, "length"));
        let pause = match self.draw((key, "kind")) {
            ..0.4 => Pause::Brief(hash((self.schedule.seed, key))),
            0.6.. if run_starves => {
                Pause::Starve(turns::MOST_STARVATION.mul_f64((2.0 * length).min(1.0)))
            }
            _ => Pause::Hold(turns::MOST_STARVATION.mul_f64(1e-3_f64.powf(length))),
        };
        turns::has_effect(pause).then_some(pause)
    }
}
