//! Looks for fewer moves that break the same rule, each try in a new run of the program.

use std::time::{Duration, Instant};

use super::checker::Checker;
use super::moves::{Move, StepKind};
use super::plan::Check;
use super::replay::History;
use super::report::Report;
use super::rules::Rule;
use crate::Session;

const MAX_TRIES: usize = 60;
const MAX_TIME: Duration = Duration::from_secs(60);

/// Shortens the report's replay script, if it can. `launch` starts the program afresh.
pub async fn shrink(
    check: &Check,
    report: &mut Report,
    mut launch: impl AsyncFnMut() -> Option<Session>,
) {
    let Some(first) = report.violations.first() else { return };
    let rule = first.rule;
    let moves = check.planned_moves(report.is_of_replay).take(first.at_move).collect();
    let began = Instant::now();
    minimise(moves, async |moves| {
        if began.elapsed() > MAX_TIME {
            return None;
        }
        let history = attempt(check, launch().await?, moves, rule).await?;
        Some(report.history.insert(history).moves())
    })
    .await;
}

async fn attempt(
    check: &Check,
    mut session: Session,
    moves: &[Move],
    rule: Rule,
) -> Option<History> {
    let mut checker = Checker::begin(&mut session, &check.start).await.ok()?;
    for &next in moves {
        checker.make(next).await.ok()?;
        if let Some(violation) = checker.violations.first() {
            return (violation.rule == rule).then_some(checker.history);
        }
    }
    None
}

/// `fails_after` tells how many of some moves it takes to show the violation, if they do.
async fn minimise(
    mut best: Vec<Move>,
    mut fails_after: impl AsyncFnMut(&[Move]) -> Option<usize>,
) -> Vec<Move> {
    let mut tries = 0;
    let mut improve = async |best: &mut Vec<Move>, mut candidate: Vec<Move>| {
        tries += 1;
        if tries > MAX_TRIES || candidate.is_empty() {
            return false;
        }
        let Some(needed) = fails_after(&candidate).await else { return false };
        candidate.truncate(needed);
        *best = candidate;
        true
    };

    // Removing one move changes where all later ones go, so first try only steps out, and then only steps over.
    for kind in [StepKind::Out, StepKind::Over] {
        let candidate = vec![Move::Step(kind); best.len().saturating_sub(1)];
        improve(&mut best, candidate).await;
    }
    let mut size = best.len() / 2;
    while size > 0 {
        let mut start = 0;
        while start + size <= best.len() {
            let candidate = [&best[..start], &best[start + size..]].concat();
            if !improve(&mut best, candidate).await {
                start += size;
            }
        }
        size /= 2;
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_the_moves_that_matter_remain() {
        let needed = [Move::RunTo { choice: 5 }, Move::RunTo { choice: 40 }];
        let moves = (0..=40).map(|choice| Move::RunTo { choice }).collect();
        let fails_after = async |moves: &[Move]| {
            let last = moves.iter().position(|next| *next == needed[1])?;
            moves[..last].contains(&needed[0]).then_some(last + 1)
        };
        assert_eq!(minimise(moves, fails_after).await, needed);
    }
}
