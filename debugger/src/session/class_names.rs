//! Matches a class name as a user writes it against binary names: `Cart`, `shop.Cart.Item` and
//! `Cart$Item` are all accepted. There is no frame here whose imports could be consulted.

use super::is_jdk;

/// Class files do not record imports, so these are taken for granted.
pub(crate) const USUAL_IMPORTS: [&str; 4] = ["java.lang", "java.util", "java.math", "java.io"];

/// How well a name fits a class. Of the loaded classes, only those that fit best are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    /// Too weak to count as a match, but good for a "did you mean".
    Hint,
    /// It leaves out a package of the JDK that is not among the usual imports.
    Library,
    /// It leaves out one of the usual imports.
    Imported,
    /// It leaves out the package or the outer classes of one of the program's classes.
    Program,
    Whole,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClassName<'a>(pub &'a str);

impl ClassName<'_> {
    /// A JDWP pattern for all the classes that may fit.
    pub fn pattern(self) -> String {
        format!("*{}", parts(self.0).next().unwrap_or_default())
    }

    /// The binary names that it could have in the JDK, where only classes start with a capital.
    pub fn in_jdk(self) -> impl Iterator<Item = String> {
        let (package, class) = self.0.split_at(self.0.find(char::is_uppercase).unwrap_or(0));
        let binary = format!("{package}{}", class.replace('.', "$"));
        let imported = USUAL_IMPORTS.map(|import| format!("{import}.{binary}"));
        let imported = imported.into_iter().filter(move |_| package.is_empty());
        [binary].into_iter().chain(imported).filter(|name| is_jdk(name))
    }

    /// `binary` is a name such as `shop.Cart$1Item`.
    pub fn fit(self, binary: &str) -> Option<Fit> {
        let mut rest = parts(binary);
        let is_same = |written: &str, part: &str| written == part || written == unnumbered(part);
        if !parts(self.0).all(|written| rest.next().is_some_and(|part| is_same(written, part))) {
            return None;
        }
        let mut omitted: Vec<_> = rest.collect();
        omitted.reverse();
        let package = binary.rsplit_once('.').map_or("", |(package, _)| package);
        let is_package = omitted.join(".") == package;
        Some(match () {
            () if omitted.is_empty() => Fit::Whole,
            () if !is_jdk(binary) && !binary.starts_with("com.sun.tools.") => Fit::Program,
            () if is_package && USUAL_IMPORTS.contains(&package) => Fit::Imported,
            () if is_package && package.starts_with("java") => Fit::Library,
            () => Fit::Hint,
        })
    }
}

/// The name that a class has in its declaration. An anonymous one keeps its number.
pub(crate) fn simple_name(binary: &str) -> &str {
    let unqualified = binary.rsplit('.').next().unwrap_or(binary);
    if let Some(start) = unqualified.find("$$Lambda") {
        return &unqualified[..start + "$$Lambda".len()];
    }
    // A hidden class's name ends with an address.
    let unqualified = unqualified.split('/').next().unwrap_or(unqualified);
    let last = unqualified.rsplit_once('$').filter(|(outer, _)| !outer.is_empty());
    last.map(|(_, last)| unnumbered(last)).filter(|name| !name.is_empty()).unwrap_or(unqualified)
}

/// The segments of a name, last first.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.rsplit(['.', '$'])
}

/// Drops the number that the compiler puts before the name of a local class.
fn unnumbered(part: &str) -> &str {
    part.trim_start_matches(|character: char| character.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_fits_the_classes_that_source_code_could_mean_by_it() {
        for (written, binary, expected) in [
            ("shop.Cart$Item", "shop.Cart$Item", Some(Fit::Whole)),
            ("shop.Cart.Item", "shop.Cart$Item", Some(Fit::Whole)),
            ("Cart.Item", "shop.Cart$1Item", Some(Fit::Program)),
            ("Cart$1", "shop.Cart$1", Some(Fit::Program)),
            ("Cart", "shop.GoCart", None),
            ("Cart", "shop.Cart$Item", None),
            ("other.Cart", "shop.Cart", None),
            ("Map.Entry", "java.util.Map$Entry", Some(Fit::Imported)),
            ("TimeoutException", "java.util.concurrent.TimeoutException", Some(Fit::Library)),
            ("Node", "java.util.HashMap$Node", Some(Fit::Hint)),
            ("Main", "com.sun.tools.javac.launcher.Main", Some(Fit::Hint)),
        ] {
            assert_eq!(ClassName(written).fit(binary), expected, "{written} for {binary}");
        }
    }

    #[test]
    fn a_simple_name_is_the_declared_one() {
        for (binary, expected) in [
            ("shop.Cart$Item", "Item"),
            ("shop.Cart$12Label", "Label"),
            ("shop.Cart$1", "Cart$1"),
            ("shop.Cart$$Lambda$14/0x01", "Cart$$Lambda"),
            ("jdk.proxy1.$Proxy0", "$Proxy0"),
        ] {
            assert_eq!(simple_name(binary), expected);
        }
    }
}
