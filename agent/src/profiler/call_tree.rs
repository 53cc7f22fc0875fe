//! The samples, as a tree of calls. It grows with the number of distinct stacks, and not with time.

use std::iter::successors;
use std::sync::Arc;

use rustc_hash::FxHashMap;

type Call = (Option<usize>, Arc<str>);

#[derive(Default)]
pub struct CallTree {
    /// Each node's caller and function, with the samples that end there.
    nodes: Vec<(Call, u64)>,
    indices: FxHashMap<Call, usize>,
}

impl CallTree {
    /// `stack` has the outermost function first.
    pub fn add(&mut self, stack: Vec<Arc<str>>) {
        let mut node = None;
        for function in stack {
            node = Some(*self.indices.entry((node, function)).or_insert_with_key(|call| {
                self.nodes.push((call.clone(), 0));
                self.nodes.len() - 1
            }));
        }
        if let Some(innermost) = node {
            self.nodes[innermost].1 += 1;
        }
    }

    /// Each stack as its functions, separated by semicolons, with its samples. They are sorted.
    pub fn folded(&self) -> Vec<(String, u64)> {
        let stack = |index: usize| {
            let callers = successors(Some(index), |&index| self.nodes[index].0.0);
            let mut names: Vec<_> = callers.map(|index| harmless(&self.nodes[index].0.1)).collect();
            names.reverse();
            (names.join(";"), self.nodes[index].1)
        };
        let sampled = (0..self.nodes.len()).filter(|&index| self.nodes[index].1 > 0);
        let mut stacks: Vec<_> = sampled.map(stack).collect();
        stacks.sort_unstable();
        stacks
    }
}

/// The format has no escapes.
fn harmless(name: &str) -> String {
    name.replace(|character: char| character == ';' || character.is_control(), "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_stacks_are_counted_together_and_a_name_cannot_split_one() {
        let mut tree = CallTree::default();
        for stack in [&["a", "b"][..], &["a"], &[], &["a", "b"], &["b", "c;d\n"]] {
            tree.add(stack.iter().map(|&name| name.into()).collect());
        }
        let expected = [("a", 1), ("a;b", 2), ("b;c?d?", 1)];
        assert_eq!(tree.folded(), expected.map(|(stack, samples)| (stack.to_owned(), samples)));
    }
}
