//! Why an object is alive: the shortest strong path to it from a root, found breadth first. Soft, weak and phantom
//! references are followed only if there is none.

use std::iter::successors;

use super::edges::Edge;
use super::graph::{Graph, Node};
use super::retention::Retention;
use super::roots::Holder;
use crate::heap::{self, Obj, Reach};
use crate::model::known;
use crate::runtime::strings;
use crate::stack::describe;
use crate::threads::Thread;

const UNSEEN: Node = Node::MAX;
/// A longer path keeps this many steps at each end.
const STEPS_AT_EACH_END: usize = 20;

/// A chain of references from a root to an object.
pub struct RootPath {
    /// The first is the root.
    pub steps: Vec<PathStep>,
    /// False if it passes a soft, weak or phantom reference, because no other path exists.
    pub is_strong: bool,
}

/// One object on a path.
pub struct PathStep {
    /// The field or element that leads here, or for the first step what makes it a root.
    pub via: String,
    /// The object's type. A class and a thread are named too.
    pub object: String,
    /// How many steps before this one are left out.
    pub skipped: usize,
}

/// If `is_wanted` accepts several objects, the path is to their median in search order, weighted by retained size.
pub fn find(thread: &mut Thread, is_wanted: impl Fn(&Thread, Obj) -> bool) -> Option<RootPath> {
    heap::with_live_objects(thread, Reach::Program, |live| {
        let graph = Graph::of(live);
        let is_wanted = |node| is_wanted(live.world.current(), graph.object(node));
        let path = |is_strong: bool| {
            let may_follow = |edge: Edge| edge.is_strong() || !is_strong;
            let nodes = search(&graph, may_follow, is_wanted)?;
            Some(RootPath { steps: describe_path(&graph, &nodes, may_follow), is_strong })
        };
        path(true).or_else(|| path(false))
    })
}

/// The nodes from the root on.
fn search(
    graph: &Graph,
    may_follow: impl Fn(Edge) -> bool,
    is_wanted: impl Fn(Node) -> bool,
) -> Option<Vec<Node>> {
    // A root comes from itself.
    let mut sources = vec![UNSEEN; graph.len()];
    let mut queue = Vec::new();
    let mut reach = |queue: &mut Vec<Node>, node: Node, source| {
        if sources[node as usize] == UNSEEN {
            sources[node as usize] = source;
            queue.push(node);
        }
    };
    graph.each_root(|_, root| reach(&mut queue, root, root));
    let mut next = 0;
    while let Some(&node) = queue.get(next) {
        graph.each_edge(node, |edge, target| {
            if may_follow(edge) {
                reach(&mut queue, target, node);
            }
        });
        next += 1;
    }
    queue.retain(|&node| is_wanted(node));
    let target = weighted_median(graph, &queue)?;
    let source_of = |&node: &Node| Some(sources[node as usize]).filter(|&source| source != node);
    let mut path: Vec<_> = successors(Some(target), source_of).collect();
    path.reverse();
    Some(path)
}

/// The node at which the running total of retained sizes reaches half of the whole.
fn weighted_median(graph: &Graph, nodes: &[Node]) -> Option<Node> {
    if nodes.len() < 2 {
        return nodes.first().copied();
    }
    let Retention { tree, retained } = Retention::of(graph);
    let mut weights = vec![0; graph.len() + 1];
    tree.nodes.into_iter().zip(retained).for_each(|(node, bytes)| weights[node as usize] = bytes);
    let total: u64 = nodes.iter().map(|&node| weights[node as usize]).sum();
    let mut passed = 0;
    nodes.iter().copied().find(|&node| {
        passed += weights[node as usize];
        2 * passed >= total
    })
}

fn describe_path(graph: &Graph, path: &[Node], may_follow: impl Fn(Edge) -> bool) -> Vec<PathStep> {
    let left_out = STEPS_AT_EACH_END..path.len().saturating_sub(STEPS_AT_EACH_END);
    let step = |index: usize| {
        let node = path[index];
        let mut via = None;
        match index.checked_sub(1).map(|before| path[before]) {
            None => graph.each_root(|holder, root| {
                if root == node {
                    via.get_or_insert_with(|| describe_holder(holder));
                }
            }),
            Some(source) => graph.each_edge(source, |edge, target| {
                if target == node && may_follow(edge) {
                    via.get_or_insert_with(|| edge.describe(graph.object(source)));
                }
            }),
        }
        PathStep {
            via: via.expect("the search has come this way"),
            object: describe_object(graph.object(node)),
            skipped: if index == left_out.end { left_out.len() } else { 0 },
        }
    };
    (0..path.len()).filter(|index| !left_out.contains(index)).map(step).collect()
}

fn describe_holder(holder: Holder) -> String {
    let thread = holder.thread().map(|thread| describe::thread_name(&thread)).unwrap_or_default();
    match holder {
        Holder::Global => "a global reference of native code or the VM".into(),
        Holder::BootClass => "a class of the boot loader".into(),
        Holder::Thread(_) => "a live thread".into(),
        Holder::Monitor(_) => format!("locked by the thread {thread}"),
        Holder::Local { location, .. } => format!("a local of {location} in the thread {thread}"),
        Holder::Running { location, .. } => format!("the thread {thread} runs {location}"),
        Holder::NativeLocal { .. } | Holder::Other(_) => {
            format!("held by native code or the VM in the thread {thread}")
        }
    }
}

pub fn describe_object(object: Obj) -> String {
    if let Some(class) = object.as_class() {
        return format!("class {}", class.source_name());
    }
    let class = object.class();
    let is_thread = known::THREAD.is_supertype_of(class);
    match is_thread.then(|| object.get_ref(&known::THREAD_NAME)).flatten() {
        Some(name) => format!("{} {:?}", class.source_name(), strings::to_rust(name)),
        None => class.source_name(),
    }
}
