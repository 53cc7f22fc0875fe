//! Reads a source file, and works out the name by which class files know it.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

/// No more of a file is read.
const MOST_BYTES: u64 = 16 << 20;
const PAGE_EXTENSIONS: [&str; 5] = ["jsp", "jspf", "jspx", "tag", "tagx"];

/// What a breakpoint's file is compared as. One that is on disk goes by its package, or else by its absolute path.
pub(crate) fn comparable_name(written: &str) -> String {
    let path = Path::new(written);
    let on_disk =
        std::path::absolute(path).ok().filter(|_| written.contains('/') && path.is_file());
    let name = on_disk.and_then(|path| relative_name(&path).or(path.to_str().map(str::to_owned)));
    name.unwrap_or_else(|| written.to_owned())
}

/// Either path may lack the other's outer folders, but `admin/index.jsp` is not the `index.jsp` at the root.
pub(crate) fn is_same_file(written: &str, of_class: &str) -> bool {
    let may_have_more = written.starts_with('/') || of_class.contains('/');
    Path::new(of_class).ends_with(written)
        || may_have_more && Path::new(written).ends_with(of_class)
}

/// A file's path below its source folder, if the file or its surroundings tell.
pub(crate) fn relative_name(path: &Path) -> Option<String> {
    let is_page = path.extension().is_some_and(|own| PAGE_EXTENSIONS.iter().any(|it| own == *it));
    if !is_page {
        return in_declared_package(path);
    }
    let is_root = |folder: &&Path| folder.ends_with("webapp") || folder.join("WEB-INF").is_dir();
    let root = path.ancestors().skip(1).find(is_root)?;
    path.strip_prefix(root).ok()?.to_str().map(str::to_owned)
}

/// A file's name after the folders of the package that it declares, if it declares one. Java, Kotlin, Groovy and Scala do that alike.
fn in_declared_package(path: &Path) -> Option<String> {
    let nests_comments = path.extension().is_some_and(|it| it == "kt" || it == "scala");
    let text = without_comments(&read_file(path), nests_comments);
    let lines = text.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
    // No declaration comes after the start of a body.
    let head = lines.take_while(|line| line.starts_with("package") || !line.contains('{'));
    let declared = head.filter_map(|line| line.strip_prefix("package")?.strip_prefix([' ', '\t']));
    let names =
        declared.filter_map(|rest| rest.trim_start().split([';', ' ', '\t', '{', ':']).next());
    let mut parts: Vec<_> = names
        .take_while(|name| *name != "object")
        .map(|name| name.replace('.', "/").replace('`', ""))
        .collect();
    // Only Scala has more than one declaration. In the others, a second is text in a string.
    if path.extension().is_none_or(|extension| extension != "scala") {
        parts.truncate(1);
    }
    parts.first()?;
    Some(format!("{}/{}", parts.join("/"), path.file_name()?.to_str()?))
}

/// It is meant for the head of a file, so it knows nothing of strings.
fn without_comments(mut rest: &str, nests: bool) -> String {
    let mut text = String::new();
    let mut depth = 0;
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("/*") && (depth == 0 || nests) {
            depth += 1;
            2
        } else if depth > 0 && rest.starts_with("*/") {
            depth -= 1;
            text.push(' ');
            2
        } else if depth == 0 && rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            text.extend((depth == 0).then_some(first));
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    text
}

pub(crate) fn read_file(path: &Path) -> String {
    let is_regular = fs::metadata(path).is_ok_and(|found| found.is_file());
    is_regular.then(|| File::open(path).ok()).flatten().map(read).unwrap_or_default()
}

pub(crate) fn read(source: impl Read) -> String {
    let mut bytes = Vec::new();
    // What has been read before an error is still worth showing.
    let _ = source.take(MOST_BYTES).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_one_name_are_told_apart() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["WEB-INF", "admin"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        let page = root.path().join("admin/index.jsp");
        fs::write(&page, "").unwrap();
        let name = comparable_name(page.to_str().unwrap());
        assert!(is_same_file(&name, "admin/index.jsp") && !is_same_file(&name, "index.jsp"));
    }

    #[test]
    fn only_a_declaration_names_the_package() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text, expected) in [
            ("A.java", "/* This\n package holds /* */ package\tp.q; // x", Some("p/q/A.java")),
            ("B.java", "class B { String s = \"\"\"\n package p;\n\"\"\"; }", None),
            ("C.kt", "/* /* */\npackage no\n*/\n@file:JvmName(\"D\")\npackage p", Some("p/C.kt")),
            ("E.scala", "package p\npackage q {\n", Some("p/q/E.scala")),
        ] {
            let path = folder.path().join(name);
            fs::write(&path, text).unwrap();
            assert_eq!(relative_name(&path).as_deref(), expected);
        }
    }
}
