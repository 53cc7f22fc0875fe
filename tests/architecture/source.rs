//! Reading what a Rust file imports and defines. It works on tokens, so macros' bodies count too.

use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module's path, without `crate`.
pub type ModulePath = Vec<String>;

pub struct Source {
    /// From the crate's `src`.
    pub file: String,
    pub module: ModulePath,
    pub tokens: Vec<TokenTree>,
}

pub fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

pub fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
}

pub fn inside(token: Option<&TokenTree>) -> Option<Vec<TokenTree>> {
    match token {
        Some(TokenTree::Group(group)) => Some(group.stream().into_iter().collect()),
        _ => None,
    }
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn is_in_parentheses(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis)
}

/// Shows `visit` the tokens of every group, at any depth.
fn each_group(tokens: &[TokenTree], visit: &mut impl FnMut(&[TokenTree])) {
    visit(tokens);
    for inner in tokens.iter().filter_map(|token| inside(Some(token))) {
        each_group(&inner, visit);
    }
}

/// The names that follow any of these keywords.
fn names_after(tokens: &[TokenTree], keywords: &[&str]) -> Vec<String> {
    let pairs = tokens.windows(2);
    let named = pairs.filter(|pair| keywords.iter().any(|keyword| is_word(pair.first(), keyword)));
    named.map(|pair| pair[1].to_string()).collect()
}

/// Follows the path at the start of `tokens` from `base`, into each branch of a `{…}`.
fn follow(mut base: ModulePath, tokens: &[TokenTree], found: &mut Vec<ModulePath>) {
    match tokens.first() {
        Some(TokenTree::Ident(segment)) => match segment.to_string().as_str() {
            "crate" => base.clear(),
            "super" => drop(base.pop()),
            "self" => {}
            name => base.push(name.to_owned()),
        },
        Some(block) if is_block(block) => {
            let branches = inside(Some(block)).unwrap_or_default();
            for branch in branches.split(|token| is_mark(Some(token), ',')) {
                if !branch.is_empty() {
                    follow(base.clone(), branch, found);
                }
            }
            return;
        }
        _ => {}
    }
    if is_mark(tokens.get(1), ':') && is_mark(tokens.get(2), ':') {
        follow(base, &tokens[3..], found);
    } else {
        found.push(base);
    }
}

fn find_paths(module: &ModulePath, tokens: &[TokenTree], found: &mut Vec<ModulePath>) {
    for (index, token) in tokens.iter().enumerate() {
        let before = |distance| index.checked_sub(distance).and_then(|at| tokens.get(at));
        let is_root = ["crate", "super", "self"].iter().any(|root| is_word(Some(token), root));
        let is_continued = is_mark(before(1), ':') && is_mark(before(2), ':');
        if is_root && !is_continued && is_mark(tokens.get(index + 1), ':') {
            follow(module.clone(), &tokens[index..], found);
        } else if let Some(inner) = inside(Some(token)).filter(|_| !is_continued) {
            let mut module = module.clone();
            module.extend(before(1).filter(|_| is_word(before(2), "mod")).map(ToString::to_string));
            find_paths(&module, &inner, found);
        }
    }
}

impl Source {
    pub fn parse(file: &str, text: &str) -> Self {
        let mut module: ModulePath =
            file.trim_end_matches(".rs").split('/').map(str::to_owned).collect();
        module.pop_if(|last| last == "mod" || last == "lib");
        let tokens = text.parse::<TokenStream>().unwrap().into_iter().collect();
        Self { file: file.to_owned(), module, tokens }
    }

    /// Every file of the crate in this folder of the workspace.
    pub fn all_of(folder: &str) -> Vec<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).join("src");
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
        let paths = entries.map(|entry| entry.unwrap().into_path());
        let parse = |path: std::path::PathBuf| {
            let file = path.strip_prefix(&root).unwrap().to_str().unwrap();
            Self::parse(file, &std::fs::read_to_string(&path).unwrap())
        };
        paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(parse).collect()
    }

    /// Every path that starts with `crate`, `super` or `self`, in a `use` or in code.
    pub fn paths(&self) -> Vec<ModulePath> {
        let mut found = Vec::new();
        find_paths(&self.module, &self.tokens, &mut found);
        found
    }

    pub fn types(&self) -> Vec<String> {
        self.everywhere(|tokens| names_after(tokens, &["struct", "enum"]))
    }

    /// Whether the keyword `unsafe` occurs.
    pub fn has_unsafe(&self) -> bool {
        let mut is_found = false;
        each_group(&self.tokens, &mut |group| {
            is_found |= group.iter().any(|token| is_word(Some(token), "unsafe"));
        });
        is_found
    }

    pub fn functions(&self) -> Vec<String> {
        self.everywhere(|tokens| names_after(tokens, &["fn"]))
    }

    /// The type and the name of each function in an `impl` block that is not a trait's.
    pub fn inherent_methods(&self) -> Vec<(String, String)> {
        let mut methods = Vec::new();
        for item in self.tokens.split_inclusive(|it| is_block(it) || is_mark(Some(it), ';')) {
            let has = |word| item.iter().any(|token| is_word(Some(token), word));
            if !has("impl") || has("for") || has("fn") {
                continue;
            }
            let mut words = item.iter().filter(|token| matches!(token, TokenTree::Ident(_)));
            let owner = words.find(|word| word.to_string().starts_with(char::is_uppercase));
            let body = inside(item.last()).unwrap_or_default();
            let names = names_after(&body, &["fn"]).into_iter();
            methods.extend(names.filter_map(|name| Some((owner?.to_string(), name))));
        }
        methods
    }

    /// The names in calls of the form `.name(…)` and `Type::name`.
    pub fn calls(&self) -> Vec<String> {
        self.everywhere(|tokens| {
            let is_method = |run: &&[TokenTree]| {
                is_mark(run.get(2), '.') && is_in_parentheses(&run[4])
                    || run[0].to_string().starts_with(char::is_uppercase)
                        && is_mark(run.get(1), ':')
                        && is_mark(run.get(2), ':')
            };
            let padding = TokenTree::from(proc_macro2::Literal::u8_unsuffixed(0));
            let padded = [std::slice::from_ref(&padding), tokens, std::slice::from_ref(&padding)];
            padded.concat().windows(5).filter(is_method).map(|run| run[3].to_string()).collect()
        })
    }

    fn everywhere(&self, find: impl Fn(&[TokenTree]) -> Vec<String>) -> Vec<String> {
        let mut found = Vec::new();
        each_group(&self.tokens, &mut |tokens| found.extend(find(tokens)));
        found
    }
}
