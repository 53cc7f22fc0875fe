//! The container: what is written is read back, and nothing else is.

use std::fs::{self, File};
use std::iter::repeat_with;
use std::os::unix::fs::{FileExt, symlink};
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;

use crate::chunk::{self, FILE_HEADER, Header, Kind, MOST_RAW, MOST_STORED, Part};
use crate::{CreateError, Destination, End, Entry, Info, Outcome, ReadError, Reader};
use crate::{WriteError, Writer};

#[derive(Debug, PartialEq)]
struct Content {
    info: Info,
    engine: Vec<u8>,
    launch: Vec<u8>,
    blocks: Vec<Vec<u8>>,
    end: End,
}

/// Half of the results compress, and half do not.
fn bytes(rng: &mut Rng, lengths: &[usize]) -> Vec<u8> {
    let mut bytes = vec![rng.u8(..); *rng.choice(lengths).unwrap()];
    if rng.bool() {
        rng.fill(&mut bytes);
    }
    bytes
}

impl Content {
    fn random(seed: u64, lengths: &[usize]) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let text: String = repeat_with(|| rng.char(..)).take(8).collect();
        let status = rng.i32(..);
        let outcomes =
            [Outcome::Exited(status), Outcome::Crashed(status), Outcome::Stopped(text.clone())];
        Self {
            info: Info { command: vec![text], engine_checksum: rng.u32(..), ..Info::default() },
            engine: bytes(rng, lengths),
            launch: bytes(rng, lengths),
            blocks: (0..rng.u8(1..5)).map(|_| bytes(rng, lengths)).collect(),
            end: End {
                outcome: rng.choice(outcomes).unwrap(),
                duration: Duration::from_micros(rng.u64(..)),
            },
        }
    }

    fn write(&self, path: &Path, limit: u64) -> Result<(), WriteError> {
        let mut writer = Writer::new(Destination::replacing(path).unwrap(), limit).unwrap();
        let begun = writer.begin(&self.info, &self.engine[..], &self.launch);
        let written = begun.and_then(|()| self.blocks.iter().try_for_each(|it| writer.block(it)));
        writer.finish(&self.end).unwrap();
        written
    }

    /// Asserts that all which can be read is as it was written, and counts the blocks.
    fn compare(&self, path: &Path) -> Result<usize, ReadError> {
        let mut reader = Reader::open(path)?;
        assert_eq!(reader.info()?, self.info);
        let mut engine = Vec::new();
        reader.engine(&mut engine)?;
        assert!(engine == self.engine && reader.launch()? == self.launch);
        let mut count = 0;
        loop {
            match reader.entry()? {
                Entry::Block(block) => assert!(block == self.blocks[count]),
                Entry::End(end) => {
                    assert_eq!(end, self.end);
                    return Ok(count);
                }
            }
            count += 1;
        }
    }
}

fn with_path(test: impl FnOnce(&Path)) {
    test(&tempfile::tempdir().unwrap().path().join("run.fathom"));
}

const SMALL: [usize; 4] = [0, 1, 17, 60];

#[test]
fn what_is_written_is_read_back() {
    with_path(|path| {
        for seed in 0..16 {
            let content = Content::random(seed, &[0, 1, 999, MOST_RAW - 1, MOST_RAW, MOST_RAW + 1]);
            content.write(path, u64::MAX).unwrap();
            assert_eq!(content.compare(path).unwrap(), content.blocks.len(), "seed {seed}");
            assert_eq!(Reader::open(path).unwrap().end().unwrap(), content.end);
        }
    });
}

#[test]
fn every_flipped_bit_and_every_cut_is_caught() {
    with_path(|path| {
        for seed in 0..3 {
            let content = Content::random(seed, &SMALL);
            content.write(path, u64::MAX).unwrap();
            let whole = fs::read(path).unwrap();
            let file = File::options().write(true).open(path).unwrap();
            for (at, &byte) in whole.iter().enumerate().rev() {
                for bit in 0..8 {
                    file.write_all_at(&[byte ^ 1 << bit], at as u64).unwrap();
                    assert!(content.compare(path).is_err(), "seed {seed}, byte {at}, bit {bit}");
                    assert!(Reader::open(path).and_then(|mut reader| reader.end()).is_err());
                }
                file.write_all_at(&[byte], at as u64).unwrap();
            }
            for length in (0..whole.len()).rev() {
                file.set_len(length as u64).unwrap();
                match content.compare(path) {
                    Err(ReadError::Foreign) if length < FILE_HEADER => {}
                    Err(ReadError::CutShort) => {}
                    other => panic!("seed {seed}, length {length}: {other:?}"),
                }
            }
        }
    });
}

#[test]
fn a_file_stays_within_its_limit_and_keeps_its_whole_blocks() {
    with_path(|path| {
        let mut content = Content::random(1, &SMALL);
        content.blocks = vec![vec![0; 3 * MOST_RAW / 2]; 3];
        content.blocks.iter_mut().for_each(|block| Rng::with_seed(2).fill(block));
        content.end.outcome = Outcome::Stopped("full".into());
        for (limit, whole_blocks) in [(1 << 20, 0), (3 << 19, 0), (3 << 20, 1), (4 << 20, 2)] {
            assert!(matches!(content.write(path, limit), Err(WriteError::Limit(_))));
            assert!(fs::metadata(path).unwrap().len() <= limit);
            assert_eq!(content.compare(path).unwrap(), whole_blocks);
        }
        content.write(path, 0).unwrap_err();
        assert!(matches!(content.compare(path), Err(ReadError::Empty(reason)) if reason == "full"));
    });
}

/// The fault in a file whose chunks all have the right checksum.
fn fault_of(chunks: &[Vec<u8>]) -> String {
    let file = tempfile::tempfile().unwrap();
    file.write_all_at(&[chunk::file_header(), chunks.concat()].concat(), 0).unwrap();
    Reader::new(file).unwrap().launch().unwrap_err().to_string()
}

#[test]
fn forged_lengths_and_orders_are_refused() {
    let compress = |length| zstd::bulk::compress(&vec![0; length], 1).unwrap();
    let chunk =
        |kind, part, sequence, raw| chunk::encode(kind, part, sequence, raw, &compress(raw));
    let start =
        [chunk(Kind::Info, Part::Last, 0, 0), chunk(Kind::Engine, Part::Last, 1, 0)].concat();
    let launch = |raw, stored: &[u8]| chunk::encode(Kind::Launch, Part::Last, 2, raw, stored);
    let full = compress(MOST_RAW);
    let endless = (2..70)
        .flat_map(|number| chunk::encode(Kind::Launch, Part::Continued, number, MOST_RAW, &full));
    for (rest, fault) in [
        (launch(u32::MAX as usize, &full), "beyond the format's limit"),
        (
            launch(0, &vec![0; MOST_STORED + 1])[..Header::SIZE].to_vec(),
            "beyond the format's limit",
        ),
        (launch(10, &full), "does not decompress"),
        (launch(10, &compress(9)), "does not decompress"),
        (endless.collect(), "larger than the format allows"),
        (chunk(Kind::Launch, Part::Last, 3, 0), "missing or out of order"),
        (chunk(Kind::Log, Part::Last, 2, 0), "a record is out of order"),
        (chunk(Kind::End, Part::Last, 2, 15), "last record cannot be read"),
        (chunk(Kind::End, Part::Last, 2, 16), "a record is missing"),
    ] {
        let found = fault_of(&[start.clone(), rest]);
        assert!(found.contains(fault), "{found}, and not {fault}");
    }
}

#[test]
fn only_an_empty_file_or_an_abandoned_recording_is_replaced() {
    with_path(|path| {
        fs::write(path, "").unwrap();
        let live = Destination::replacing(path).unwrap();
        assert!(matches!(Destination::replacing(path), Err(CreateError::InUse)));
        drop(live);

        let old = Content::random(1, &SMALL);
        old.write(path, u64::MAX).unwrap();
        assert!(Destination::new(path).unwrap().is_none());
        let mut replay = Reader::open(path).unwrap();
        Destination::replacing(path).unwrap();
        assert_eq!(replay.end().unwrap(), old.end);

        let link = path.with_extension("link");
        symlink(path, &link).unwrap();
        assert!(matches!(Destination::replacing(&link), Err(CreateError::Link)));
        fs::write(path, "class Main {}").unwrap();
        for taken in [path, path.parent().unwrap()] {
            assert!(matches!(Destination::replacing(taken), Err(CreateError::Occupied)));
        }
        assert_eq!(fs::read_to_string(path).unwrap(), "class Main {}");
    });
}

#[test]
fn of_racing_writers_at_most_one_has_the_name() {
    with_path(|path| {
        for _ in 0..100 {
            let claims = std::thread::scope(|scope| {
                let racers = [(); 4].map(|()| scope.spawn(|| Destination::replacing(path)));
                racers.map(|racer| racer.join().unwrap())
            });
            assert!(claims.iter().all(|claim| matches!(claim, Ok(_) | Err(CreateError::InUse))));
            assert!(claims.iter().flatten().count() <= 1);
        }
    });
}
