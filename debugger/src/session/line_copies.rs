//! Finds the bytecode indices at which an execution of a source line begins.
//!
//! A line can have several entries in the line table. Some are copies: the compiler repeats a
//! `finally` block for each exit, and puts a `for` loop's update after its body. Others only continue
//! a statement that spans several lines, and stopping there would report one execution twice.

use std::collections::HashSet;

use fathom_classfile::Instruction;
use fathom_classfile::bytecode::{self, BytecodeError};
use fathom_protocol::LineEntry;

struct Node {
    bci: usize,
    next: Option<usize>,
    jumps: Vec<usize>,
}

/// The indices at which a run of the line starts. The table is sorted by index.
pub(super) fn starts(
    code: &[u8],
    table: &[LineEntry],
    line: i32,
) -> Result<Vec<i64>, BytecodeError> {
    let nodes = decode(code)?;
    let entry_at = |bci: usize| {
        let started = table.partition_point(|entry| entry.index <= bci as i64);
        table.get(started.saturating_sub(1)).filter(|entry| entry.line == line)
    };

    // Follow the code from each way in, as far as the line. JDWP does not list the exception
    // handlers, but they are the code that nothing else leads to.
    let mut starts = Vec::new();
    let mut seen = HashSet::new();
    for root in roots(&nodes) {
        follow(&nodes, root, &mut seen, |node| {
            let entry = entry_at(node.bci).filter(|entry| entry.index == node.bci as i64);
            starts.extend(entry.map(|entry| entry.index));
            entry.is_none()
        });
    }
    // The update clause of a `for` loop ends with a jump back to the loop's test, on the same line.
    for node in &nodes {
        if node.jumps.iter().any(|&target| target < node.bci && entry_at(target).is_some()) {
            starts.extend(entry_at(node.bci).map(|entry| entry.index));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    Ok(starts)
}

fn roots(nodes: &[Node]) -> Vec<usize> {
    let mut roots = Vec::new();
    let mut seen = HashSet::new();
    for node in nodes {
        if !seen.contains(&node.bci) {
            roots.push(node.bci);
            follow(nodes, node.bci, &mut seen, |_| true);
        }
    }
    roots
}

fn follow(
    nodes: &[Node],
    root: usize,
    seen: &mut HashSet<usize>,
    mut goes_on: impl FnMut(&Node) -> bool,
) {
    let mut pending = vec![root];
    while let Some(bci) = pending.pop() {
        if let Ok(index) = nodes.binary_search_by_key(&bci, |node| node.bci)
            && seen.insert(bci)
            && goes_on(&nodes[index])
        {
            pending.extend(nodes[index].next.iter().chain(&nodes[index].jumps));
        }
    }
}

fn decode(code: &[u8]) -> Result<Vec<Node>, BytecodeError> {
    use Instruction::*;
    let mut nodes = Vec::new();
    let mut bci = 0;
    while bci < code.len() {
        let (instruction, next) = bytecode::decode(code, bci)?;
        let jumps = match instruction {
            IfZero(_, to) | IfInts(_, to) | IfRefs(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => {
                vec![to]
            }
            Switch => {
                let table = bytecode::switch_at(code, bci)?;
                table.cases.iter().map(|case| case.1).chain([table.default]).collect()
            }
            _ => Vec::new(),
        };
        let falls_through = !matches!(instruction, Goto(_) | Switch | Ret(_) | Return(_) | Throw);
        let jumps = jumps.into_iter().map(usize::from).collect();
        nodes.push(Node { bci, next: falls_through.then_some(next), jumps });
        bci = next;
    }
    Ok(nodes)
}
