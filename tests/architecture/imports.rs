//! Which files of a crate each file depends on. A name is followed through re-exports and globs to
//! the file that defines it.
//!
//! `mod` and `pub use` lines are no dependencies. Method calls and macros in textual scope need no
//! path, so they are not seen.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenTree;

use crate::source::{ModulePath, Source, inside, is_mark, is_word};

/// For each node, the others that it depends on.
pub type Graph = BTreeMap<String, BTreeSet<String>>;

/// Bounds the resolution of an import such as `use name::name`, which seems to lead to itself.
const MAX_REEXPORTS: usize = 16;

/// The names in one file. Paths start at the crate's root, and those of other crates resolve to the
/// file itself.
#[derive(Default)]
struct Names {
    file: String,
    /// What each `use` binds, whether it is public or not.
    bindings: BTreeMap<String, ModulePath>,
    globs: Vec<ModulePath>,
    private_globs: Vec<ModulePath>,
    /// The paths in code and in private imports.
    used: Vec<ModulePath>,
    words: BTreeSet<String>,
}

fn is_separator(tokens: &[TokenTree]) -> bool {
    is_mark(tokens.first(), ':') && is_mark(tokens.get(1), ':')
}

fn is_public(before: &[TokenTree]) -> bool {
    match before {
        [.., keyword, TokenTree::Group(_)] | [.., keyword] => is_word(Some(keyword), "pub"),
        [] => false,
    }
}

/// Appends the segments at the start of `tokens` to `path`, and returns the tokens after them.
fn read_path<'t>(path: &mut ModulePath, mut tokens: &'t [TokenTree]) -> &'t [TokenTree] {
    while let [TokenTree::Ident(segment), rest @ ..] = tokens {
        match segment.to_string().as_str() {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            name => path.push(name.to_owned()),
        }
        if !is_separator(rest) {
            return rest;
        }
        tokens = &rest[2..];
    }
    tokens
}

/// The leaves of a `use` tree, each with the name that it binds. A glob binds none.
fn leaves(mut path: ModulePath, tokens: &[TokenTree]) -> Vec<(Option<String>, ModulePath)> {
    match read_path(&mut path, tokens) {
        [] => vec![(path.last().cloned(), path)],
        [_as, alias] => vec![(Some(alias.to_string()), path)],
        rest => match inside(rest.first()) {
            None => vec![(None, path)],
            Some(list) => list
                .split(|token| is_mark(Some(token), ','))
                .filter(|branch| !branch.is_empty())
                .flat_map(|branch| leaves(path.clone(), branch))
                .collect(),
        },
    }
}

impl Names {
    fn read(&mut self, module: &ModulePath, tokens: &[TokenTree]) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let (before, rest) = tokens.split_at(at);
            at += 1;
            if is_word(Some(token), "use") && !is_mark(rest.get(1), '<') {
                let length = rest.iter().take_while(|it| !is_mark(Some(it), ';')).count();
                self.import(leaves(module.clone(), &rest[1..length]), before);
                at += length;
            } else if is_word(Some(token), "mod") {
                // A module's name is no use of a function with the same name.
                at += 1;
            } else if let Some(inner) = inside(Some(token)) {
                let mut module = module.clone();
                if let [.., keyword, name] = before
                    && is_word(Some(keyword), "mod")
                {
                    module.push(name.to_string());
                }
                self.read(&module, &inner);
            } else if let TokenTree::Ident(word) = token {
                self.words.insert(word.to_string());
                if is_separator(&rest[1..]) {
                    let mut path = module.clone();
                    at = tokens.len() - read_path(&mut path, rest).len();
                    self.used.push(path);
                }
            }
        }
    }

    fn import(&mut self, leaves: Vec<(Option<String>, ModulePath)>, before: &[TokenTree]) {
        for (name, path) in leaves {
            if !is_public(before) {
                let list = if name.is_some() { &mut self.used } else { &mut self.private_globs };
                list.push(path.clone());
            }
            match name {
                Some(name) => drop(self.bindings.entry(name).or_insert(path)),
                None => self.globs.push(path),
            }
        }
    }
}

struct Crate(BTreeMap<ModulePath, Names>);

impl Crate {
    /// The file that defines the item at `path`. A module is no item.
    fn definer(&self, path: &[String], hops: usize) -> Option<&str> {
        let is_module = |length: &usize| self.0.contains_key(&path[..*length]);
        let length = (0..path.len()).rfind(is_module)?;
        let names = &self.0[&path[..length]];
        let name = &path[length];
        if let Some(target) = names.bindings.get(name).filter(|_| hops < MAX_REEXPORTS) {
            return self.definer(&[target, &path[length + 1..]].concat(), hops + 1);
        }
        if self.0.contains_key(path) {
            return None;
        }
        // A macro may define the item, so any file that has its name and does not import it counts.
        let globbed = names.globs.iter().filter_map(|module| self.0.get(module));
        let defines = |it: &&Names| it.words.contains(name) && !it.bindings.contains_key(name);
        Some(&[names].into_iter().chain(globbed).find(defines).unwrap_or(names).file)
    }

    fn dependencies(&self, names: &Names) -> BTreeSet<String> {
        let mut paths = names.used.clone();
        // A file depends on what it re-exports only if its own code names that too.
        let named = names.bindings.iter().filter(|(name, _)| names.words.contains(*name));
        paths.extend(named.map(|(_, path)| path.clone()));
        for module in &names.private_globs {
            paths.extend(
                names.words.iter().map(|word| [module, std::slice::from_ref(word)].concat()),
            );
        }
        let files = paths.iter().filter_map(|path| self.definer(path, 0));
        files.filter(|&file| file != names.file).map(str::to_owned).collect()
    }
}

/// The dependencies between the files of one crate. A `main.rs` is its root, if it has one.
pub fn between_files(sources: &[Source]) -> Graph {
    let read = |source: &Source| {
        let module = if source.file == "main.rs" { Vec::new() } else { source.module.clone() };
        let mut names = Names { file: source.file.clone(), ..Names::default() };
        names.read(&module, &source.tokens);
        (module, names)
    };
    let all = Crate(sources.iter().map(read).collect());
    all.0.values().map(|names| (names.file.clone(), all.dependencies(names))).collect()
}

/// The same, with each top-level folder as one node.
pub fn between_folders(sources: &[Source]) -> Graph {
    let top = |file: &String| file.split('/').next().unwrap_or_default().to_owned();
    let mut folders = Graph::new();
    for (file, used) in between_files(sources) {
        let others = used.iter().map(top).filter(|folder| *folder != top(&file));
        folders.entry(top(&file)).or_default().extend(others);
    }
    folders
}
