//! Finding which lambda of a new version is which of the old.
//!
//! A compiler numbers the methods that hold the bodies of lambdas, so a new lambda shifts the names of others. A stored
//! lambda calls its method by name. So the new class file is rewritten: a lambda that was there before gets the name
//! that it had, and any other a name that the class has never used.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use fathom_classfile::{ClassFile, Constant, Instruction, MethodInfo, bytecode, descriptor, mutf8};
use rustc_hash::{FxHashMap, FxHashSet};

use super::equivalence::code_text;
use super::serializable;
use crate::model::Class;

type File = &'static ClassFile<'static>;

/// How deeply nested lambdas count for the fingerprint of the one around them.
const DEEPEST_NESTING: usize = 8;

/// What stands before and after the number in a name. It tells the method that the lambda is written in.
type Stem = (&'static str, &'static str);

struct Lambda {
    name: &'static str,
    /// Its descriptor, whether it is static, and where it is made.
    kind: (&'static str, bool, Site),
    /// A hash of its code, and of that of the lambdas in it.
    fingerprint: u64,
}

/// What tells apart the call sites that have the same stem.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
struct Site {
    interface: &'static str,
    /// The field that the lambda is stored in at once, or else the descriptor of the method that it is written in.
    place: &'static str,
}

impl Lambda {
    fn is_same_as(&self, other: &Self) -> bool {
        self.kind == other.kind && self.fingerprint == other.fingerprint
    }
}

/// The bytes of `new` with its lambdas renamed, unless each has the right name already.
pub(super) fn rename(class: &'static Class, old: File, new: File) -> Option<Vec<u8>> {
    let groups = lambdas_of(new);
    if groups.is_empty() {
        return None;
    }
    let current = lambdas_of(old);
    let mut retired = retired_lambdas(class);
    let known: FxHashSet<_> = class.all_methods().iter().map(|method| method.name()).collect();
    let declared = new.methods.iter().filter_map(|info| new.pool.utf8(info.name));
    let mut taken: FxHashSet<_> =
        known.iter().copied().chain(declared).map(str::to_owned).collect();
    let mut names = FxHashMap::default();
    for (stem @ (prefix, suffix), lambdas) in &groups {
        let earlier = current.get(stem).map_or(&[][..], Vec::as_slice);
        let mut unused = (0..).map(|number| format!("{prefix}{number}{suffix}"));
        for (lambda, partner) in lambdas.iter().zip(pair(earlier, lambdas)) {
            let revived = || {
                let candidates = retired.get_mut(stem)?;
                let place = candidates.iter().position(|other| other.is_same_as(lambda))?;
                Some(candidates.swap_remove(place).name)
            };
            let name = match partner.map(|place| earlier[place].name).or_else(revived) {
                Some(name) => name.to_owned(),
                None if !known.contains(lambda.name) => continue,
                None => unused.find(|name| taken.insert(name.clone()))?,
            };
            if name != lambda.name {
                names.insert(lambda.name, name);
            }
        }
    }
    (!names.is_empty()).then(|| replace_texts(new, &names))?
}

/// For each new lambda, the index of the matching old one. Both lists come from one method.
fn pair(old: &[Lambda], new: &[Lambda]) -> Vec<Option<usize>> {
    let same_place = |place: usize| {
        (old.len() == new.len() && old[place].is_same_as(&new[place])).then_some(place)
    };
    let mut partners: Vec<_> = (0..new.len()).map(same_place).collect();
    let mut paired: FxHashSet<_> = partners.iter().flatten().copied().collect();
    for (lambda, partner) in new.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none())
    {
        *partner = (0..old.len()).find(|&at| old[at].is_same_as(lambda) && paired.insert(at));
    }
    // Group the unmatched lambdas by kind and by the match before them. A group of unchanged size is paired in order.
    let mut gaps: FxHashMap<_, [Vec<usize>; 2]> = FxHashMap::default();
    let old_partners = (0..old.len()).map(|place| paired.get(&place).copied()).collect();
    for (side, (lambdas, partners)) in
        [(old, &old_partners), (new, &partners)].into_iter().enumerate()
    {
        let mut previous = None;
        for (place, (lambda, &partner)) in lambdas.iter().zip::<&Vec<_>>(partners).enumerate() {
            match partner {
                Some(_) => previous = partner,
                None => gaps.entry((previous, lambda.kind)).or_default()[side].push(place),
            }
        }
    }
    for [before, after] in gaps.into_values().filter(|[before, after]| before.len() == after.len())
    {
        before.into_iter().zip(after).for_each(|(was, is)| partners[is] = Some(was));
    }
    partners
}

/// The names are those of javac, Eclipse, Kotlin and Scala.
fn stem_of(file: File, info: &MethodInfo) -> Option<Stem> {
    let name = file.pool.utf8(info.name)?;
    let is_named_so = ["lambda$", "$lambda-", "$anonfun$"].iter().any(|mark| name.contains(mark));
    let numbered = name.strip_suffix("$adapted").unwrap_or(name);
    let prefix = numbered.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_internal = info.access.is_private() || info.access.is_synthetic();
    (is_named_so && is_internal && prefix != numbered).then(|| (prefix, &name[numbered.len()..]))
}

/// For each method of the class that a call site refers to: the first such site, and its number.
fn call_sites(file: File) -> FxHashMap<&'static str, (u16, Site)> {
    let mut sites = FxHashMap::default();
    for info in file.methods.iter().filter(|info| !serializable::is_deserializer(file, info)) {
        // The descriptor of a lambda changes with what it captures.
        let holder = file.pool.utf8(info.descriptor).filter(|_| stem_of(file, info).is_none());
        let bytes = info.code.as_ref().map_or(&[][..], |code| code.bytecode);
        let mut bci = 0;
        while let Ok((instruction, next)) = bytecode::decode(bytes, bci) {
            bci = next;
            let Instruction::InvokeDynamic(index) = instruction else { continue };
            let Some((number, _, text)) = file.pool.dynamic(index) else { continue };
            let field = match bytecode::decode(bytes, next) {
                Ok((Instruction::PutField(field) | Instruction::PutStatic(field), _)) => {
                    file.pool.member(field).map(|field| field.name)
                }
                _ => None,
            };
            let place = field.or(holder).unwrap_or_default();
            let site = Site { interface: descriptor::result(text), place };
            for name in handle_arguments(file, number) {
                sites.entry(name).or_insert((number, site));
            }
        }
    }
    sites
}

/// The names of the members whose handles a bootstrap method takes.
pub(super) fn handle_arguments(file: File, bootstrap: u16) -> impl Iterator<Item = &'static str> {
    let bootstrap = file.bootstrap_methods.get(usize::from(bootstrap));
    bootstrap.into_iter().flat_map(|it| &it.arguments).filter_map(|&argument| {
        let &Constant::MethodHandle { member, .. } = file.pool.get(argument)? else { return None };
        Some(file.pool.member(member)?.name)
    })
}

/// By the method that they are written in, and in the order of their call sites.
fn lambdas_of(file: File) -> BTreeMap<Stem, Vec<Lambda>> {
    let text = |index| file.pool.utf8(index).unwrap_or_default();
    let mut found: Vec<_> = (file.methods.iter())
        .filter_map(|info| Some((text(info.name), stem_of(file, info)?, info)))
        .collect();
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    if found.is_empty() {
        return groups;
    }
    let sites = call_sites(file);
    found.sort_by_key(|(name, ..)| sites.get(name).map(|&(number, _)| number));
    let places: FxHashMap<_, _> = found.iter().map(|&(name, ..)| name).zip(0..).collect();
    let codes: Vec<_> = found.iter().map(|(_, _, info)| own_code(file, info, &places)).collect();
    let mut fingerprints = vec![0; found.len()];
    for _ in 0..DEEPEST_NESTING {
        let refine = |(own, nested): &(u64, Vec<usize>)| {
            hash((own, nested.iter().map(|&place| fingerprints[place]).collect::<Vec<u64>>()))
        };
        fingerprints = codes.iter().map(refine).collect();
    }
    for ((name, stem, info), fingerprint) in found.into_iter().zip(fingerprints) {
        let site = sites.get(name).map(|&(_, site)| site).unwrap_or_default();
        let kind = (text(info.descriptor), info.access.is_static(), site);
        groups.entry(stem).or_default().push(Lambda { name, kind, fingerprint });
    }
    groups
}

/// A hash of a lambda's code without the names of lambdas, and the places of those that it names.
fn own_code(file: File, info: &MethodInfo, places: &FxHashMap<&str, usize>) -> (u64, Vec<usize>) {
    let mut nested = Vec::new();
    let mut is_lambda = |text: &str| places.get(text).map(|&place| nested.push(place)).is_some();
    (hash(code_text(file, info, &mut is_lambda)), nested)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The lambdas that the class has lost. One that comes back unchanged takes its old method again.
fn retired_lambdas(class: &'static Class) -> BTreeMap<Stem, Vec<Lambda>> {
    let mut versions: Vec<(_, FxHashSet<_>)> = Vec::new();
    for method in class.retired_methods() {
        let pool = method.body().pool();
        match versions.iter_mut().find(|(other, _)| *other == pool) {
            Some((_, names)) => _ = names.insert(method.name()),
            None => versions.push((pool, [method.name()].into_iter().collect())),
        }
    }
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (pool, names) in versions {
        for (stem, lambdas) in lambdas_of(pool.file()) {
            let retired = lambdas.into_iter().filter(|lambda| names.contains(lambda.name));
            groups.entry(stem).or_default().extend(retired);
        }
    }
    groups
}

/// The file's bytes, with other texts in these `Utf8` constants. A new name differs from the old only in its number.
fn replace_texts(file: File, names: &FxHashMap<&str, String>) -> Option<Vec<u8>> {
    let source = serializable::with_new_hashes(file, names)?;
    let mut bytes = Vec::with_capacity(source.len());
    let mut copied = 0;
    for constant in file.pool.iter() {
        let Constant::Utf8(old) = constant else { continue };
        let Some(name) = names.get(old.as_str()) else { continue };
        let new = mutf8::from_str(name);
        let start = old.as_bytes().as_ptr().addr() - file.bytes.as_ptr().addr();
        bytes.extend(&source[copied..start - size_of::<u16>()]);
        bytes.extend(u16::try_from(new.len()).ok()?.to_be_bytes());
        bytes.extend(new.iter());
        copied = start + old.as_bytes().len();
    }
    bytes.extend(&source[copied..]);
    Some(bytes)
}
