//! Resolves a class name in an expression.
//!
//! Class files record neither imports nor the blocks that local classes are declared in. The constant
//! pool and the line tables decide most cases, and a name that stays ambiguous is an error.

use std::sync::Arc;

use fathom_classfile::ConstantPool;
use fathom_protocol::commands::reference_type;

use super::class_info::Class;
use super::context::{Evaluation, refuse};
use crate::expression::Type;
use crate::session::{ClassName, USUAL_IMPORTS, is_jdk, simple_name};
use crate::{Error, Result};

/// Taken for granted besides the usual imports.
const STREAM_IMPORTS: [&str; 2] = ["java.util.stream", "java.util.function"];

/// Searched last, when no loaded class has the name.
const RARE_IMPORTS: [&str; 5] = [
    "java.util.concurrent",
    "java.util.concurrent.atomic",
    "java.util.regex",
    "java.time",
    "java.nio.file",
];

/// Class files record no imports, so the static methods of these are taken for granted.
pub(super) const STATIC_IMPORTS: [&str; 2] =
    ["java.util.stream.Collectors", "java.util.Comparator"];

/// The package of the debugger's own helper classes. Looking up a name skips it.
const INTERPRETER_PACKAGE: &str = "jdk.fathom.";

/// What a class name means in a snippet.
pub(super) enum Named {
    Loaded(Arc<Class>),
    /// The binary names that it may have in the JDK. A replay loads such a class only within a call.
    InLibrary(Vec<String>),
}

/// Whether the frame is in the scope of a local class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InScope {
    No,
    Perhaps,
    Yes,
}

impl Evaluation<'_> {
    pub(super) async fn find_class(&mut self, name: &str) -> Result<Option<Arc<Class>>> {
        if self.session.frame(self.frame).await.is_err() {
            return self.find_named(name, &[]).await;
        }
        let enclosing = self.enclosing_classes().await?;
        let mut possible = Vec::new();
        for local in self.local_classes(name, &enclosing).await? {
            match self.is_in_scope(&local, &enclosing).await? {
                InScope::Yes => return Ok(Some(local)),
                InScope::Perhaps => possible.push(local),
                InScope::No => {}
            }
        }
        let named = self.find_named(name, &enclosing).await?;
        possible.extend(named.filter(|named| possible.iter().all(|local| local.id != named.id)));
        if possible.len() > 1 {
            return ambiguous(name, possible.iter().map(|class| class.name()));
        }
        Ok(possible.pop())
    }

    pub(super) async fn find_for_snippet(&mut self, name: &str) -> Result<Option<Named>> {
        if !self.session.connection().is_replay() {
            return Ok(self.find_class(name).await?.map(Named::Loaded));
        }
        let may_load = std::mem::replace(&mut self.may_load, false);
        let found = self.find_class(name).await;
        self.may_load = may_load;
        if !matches!(found, Err(Error::NotFound(_))) {
            return Ok(found?.map(Named::Loaded));
        }
        let fits = |class: &String| ClassName(name).fit(class).is_some();
        let mut mentioned = Vec::new();
        for class in self.enclosing_classes().await? {
            mentioned.extend(self.mentions(&class).await?.iter().filter(|it| fits(it)).cloned());
        }
        if let Some(own) = mentioned.iter().find(|class| !is_jdk(class)) {
            return refuse(format!("the run has yet to load {own}"));
        }
        let mut loaded = self.session.loaded_classes().await?;
        if loaded.any(|(_, class)| !is_jdk(&class) && fits(&class)) && mentioned.is_empty() {
            return Ok(self.only_class_called(name).await?.map(Named::Loaded));
        }
        let (package, class) = name.split_at(name.find(char::is_uppercase).unwrap_or(0));
        let binary = format!("{package}{}", class.replace('.', "$"));
        mentioned.retain(|class| class.ends_with(&format!(".{binary}")));
        let imports = USUAL_IMPORTS.iter().chain(&STREAM_IMPORTS).chain(&RARE_IMPORTS);
        mentioned.extend(imports.map(|import| format!("{import}.{binary}")));
        Ok(Some(Named::InLibrary(if package.is_empty() { mentioned } else { vec![binary] })))
    }

    /// Looks among members, the package and the imports, as the compiler does.
    async fn find_named(
        &mut self,
        name: &str,
        enclosing: &[Arc<Class>],
    ) -> Result<Option<Arc<Class>>> {
        let nested = name.replace('.', "$");
        let mut candidates = Vec::new();
        let mut mentioned = Vec::new();
        if let Some(own) = enclosing.first() {
            let mut scopes = enclosing.to_vec();
            scopes.extend(self.supertypes(own.id).await?.into_iter().skip(1));
            scopes.retain(|scope| scope.declared != Type::object());
            candidates.extend(scopes.iter().map(|scope| format!("{}${nested}", scope.declared)));
            let package = &own.name()[..own.name().rfind('.').map_or(0, |dot| dot + 1)];
            candidates.push(format!("{package}{nested}"));
            for class in enclosing {
                mentioned.extend(self.mentions(class).await?.iter().filter(|mention| {
                    ClassName(name).fit(mention).is_some() && !is_local(mention)
                }));
            }
        }
        let mut qualified = vec![name.to_owned()];
        for (dot, _) in name.rmatch_indices('.') {
            qualified.push(format!("{}{}", &name[..dot], &nested[dot..]));
        }
        let starts_with_package = name.starts_with(char::is_lowercase);
        let place = if starts_with_package { 0 } else { candidates.len() };
        candidates.splice(place..place, qualified);

        // A class that the code uses is the one that it has imported, whether it is loaded or not.
        for candidate in &candidates {
            let class = match mentioned.contains(&candidate) {
                true => Some(self.require(&Type::class(candidate)).await?),
                false => self.loaded(&Type::class(candidate)).await?,
            };
            if let Some(class) = class {
                return self.class(class).await.map(Some);
            }
        }
        if !name.contains(char::is_uppercase) {
            return Ok(None);
        }
        mentioned.sort();
        mentioned.dedup();
        // The compiler mentions the JDK's nested classes for purposes of its own.
        let is_top_level = |mention: &&String| mention.ends_with(&format!(".{nested}"));
        if mentioned.iter().any(is_top_level) {
            mentioned.retain(is_top_level);
        }
        match mentioned[..] {
            [] => {}
            [only] => {
                let class = self.require(&Type::class(only)).await?;
                return self.class(class).await.map(Some);
            }
            _ => return ambiguous(name, mentioned.into_iter().map(String::as_str)),
        }

        let in_package = |package| format!("{package}.{nested}");
        let imported: Vec<_> =
            USUAL_IMPORTS.iter().chain(&STREAM_IMPORTS).map(in_package).collect();
        for candidate in &imported {
            if let Some(class) = self.loaded(&Type::class(candidate)).await? {
                return self.class(class).await.map(Some);
            }
        }
        // Loading runs code in the program, so it comes last.
        for candidate in candidates.iter().chain(&imported) {
            if let Some(class) = self.load(&Type::class(candidate)).await? {
                return self.class(class).await.map(Some);
            }
        }
        if let Some(class) = self.only_class_called(name).await? {
            return Ok(Some(class));
        }
        for candidate in RARE_IMPORTS.iter().map(in_package) {
            if let Some(class) = self.load(&Type::Class(candidate)).await? {
                return self.class(class).await.map(Some);
            }
        }
        Ok(None)
    }

    async fn only_class_called(&mut self, name: &str) -> Result<Option<Arc<Class>>> {
        let all = self.session.loaded_classes().await?;
        let fitting: Vec<_> = all
            .filter(|(_, class)| {
                !class.starts_with(INTERPRETER_PACKAGE) && ClassName(name).fit(class).is_some()
            })
            .collect();
        match &fitting[..] {
            [] => Ok(None),
            [(only, _)] => self.class(only.id).await.map(Some),
            _ => ambiguous(name, fitting.iter().map(|(_, class)| class.as_str())),
        }
    }

    async fn mentions<'c>(&mut self, class: &'c Class) -> Result<&'c [String]> {
        if let Some(known) = class.mentions.get() {
            return Ok(known);
        }
        let asked =
            self.session.connection().send(reference_type::ConstantPool { class: class.id });
        let data = asked.await?;
        let bytes = [&(data.count as u16).to_be_bytes(), &data.bytes[..]].concat();
        let pool =
            ConstantPool::parse(&bytes).map_err(|error| Error::Malformed(error.to_string()))?;
        let names = (1..pool.len()).filter_map(|index| pool.class_name(index as u16));
        let names = names.filter(|name| !name.starts_with('[')).map(|name| name.replace('/', "."));
        Ok(class.mentions.get_or_init(|| names.collect()))
    }

    /// The local classes of a name that the enclosing classes declare, innermost first.
    async fn local_classes(
        &mut self,
        name: &str,
        enclosing: &[Arc<Class>],
    ) -> Result<Vec<Arc<Class>>> {
        let mut found = Vec::new();
        for outer in enclosing {
            for mention in self.mentions(outer).await? {
                let is_declared =
                    mention.rsplit_once('$').is_some_and(|split| split.0 == outer.name());
                if is_declared && is_local(mention) && simple_name(mention) == name {
                    let class = self.require(&Type::class(mention)).await?;
                    found.push(self.class(class).await?);
                }
            }
        }
        Ok(found)
    }

    async fn is_in_scope(&mut self, local: &Class, enclosing: &[Arc<Class>]) -> Result<InScope> {
        let variables = self.session.locals(self.frame).await.unwrap_or_default();
        let signature = local.declared.signature();
        if enclosing.iter().any(|class| class.id == local.id)
            || variables
                .iter()
                .any(|variable| variable.signature.trim_start_matches('[') == signature)
        {
            return Ok(InScope::Yes);
        }
        let place = self.session.frame_place(self.frame).await?;
        let declared = self.lines_of(local, |_| true).await?.into_iter().min();
        let Some((here, declared)) = place.line.zip(declared) else { return Ok(InScope::Perhaps) };
        if here < declared {
            return Ok(InScope::No);
        }
        // If another method has a line between the declaration and this frame's line, the class is out of scope.
        let own = &enclosing[0];
        let is_declarer = local.name().rsplit_once('$').is_some_and(|split| split.0 == own.name());
        let is_lambda = |method: &str| method.starts_with("lambda$");
        if !is_declarer || is_lambda(&place.method) {
            return Ok(InScope::Perhaps);
        }
        let others =
            self.lines_of(own, |method| method != place.method && !is_lambda(method)).await?;
        let has_ended = others.iter().any(|line| (declared + 1..here).contains(line));
        Ok(if has_ended { InScope::No } else { InScope::Perhaps })
    }

    async fn lines_of(
        &mut self,
        class: &Class,
        is_meant: impl Fn(&str) -> bool,
    ) -> Result<Vec<i32>> {
        let mut lines = Vec::new();
        for method in self.session.class(class.id).await?.source_methods() {
            if is_meant(&method.name) {
                lines.extend(self.session.lines(class.id, method).await?.iter().map(|at| at.line));
            }
        }
        Ok(lines)
    }
}

fn is_local(binary: &str) -> bool {
    let last = binary.rsplit_once('$').map_or("", |(_, last)| last);
    last.starts_with(|first: char| first.is_ascii_digit())
}

fn ambiguous<'a, T>(name: &str, classes: impl Iterator<Item = &'a str>) -> Result<T> {
    let classes: Vec<_> = classes.take(5).collect();
    refuse(format!("`{name}` is ambiguous here; write one of {}", classes.join(", ")))
}
