//! Source maps (JSR 45), through which a class compiled from another language names its files and lines.
//!
//! Whatever is malformed in one is passed over.

use std::borrow::Cow;

/// The text of a `SourceDebugExtension`.
#[derive(Debug)]
pub struct SourceMap<'a>(pub Cow<'a, str>);

/// A line in one of a stratum's files.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SourceLine {
    /// The file's number within the stratum.
    pub file: u32,
    /// Counted from one.
    pub line: u32,
}

/// One of a stratum's files.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SourceFile<'m> {
    /// The stratum's name.
    pub stratum: &'m str,
    /// Its number there.
    pub id: u32,
    /// Without folders.
    pub name: &'m str,
    /// Relative to a source folder. Kotlin puts a class's name here.
    pub path: Option<&'m str>,
}

impl SourceMap<'_> {
    /// The lines in each section of this kind, with their stratum.
    fn entries(&self, wanted: &str) -> impl Iterator<Item = (&str, &str)> {
        let mut stratum = "";
        let mut section = "";
        self.0.lines().map(str::trim).filter_map(move |line| {
            let Some(header) = line.strip_prefix('*') else {
                return (section == wanted).then_some((stratum, line));
            };
            section = header;
            stratum = header.strip_prefix("S ").map_or(stratum, str::trim);
            None
        })
    }

    /// The files of every stratum.
    pub fn files(&self) -> impl Iterator<Item = SourceFile<'_>> {
        let mut entries = self.entries("F");
        let parsed = std::iter::from_fn(move || {
            let (stratum, entry) = entries.next()?;
            let path = entry.starts_with('+').then(|| entries.next()).flatten().map(|next| next.1);
            let parts = entry.trim_start_matches('+').trim_start().split_once(' ');
            Some(parts.and_then(|(id, name)| {
                Some(SourceFile { stratum, id: number(id)?, name: name.trim_start(), path })
            }))
        });
        parsed.flatten()
    }

    /// `preferred` if the map has it, or else the map's default. `None` stands for plain Java lines.
    pub fn stratum<'m>(&'m self, preferred: &'m str) -> Option<&'m str> {
        let has = |name: &&str| self.entries("L").any(|(stratum, _)| stratum == *name);
        let default = self.0.lines().nth(2).map(str::trim);
        [Some(preferred), default]
            .into_iter()
            .flatten()
            .take_while(|name| *name != "Java")
            .find(has)
    }

    /// What a line of the class file's line table was compiled from.
    pub fn source_line(&self, stratum: &str, class_line: u16) -> Option<SourceLine> {
        let mut file = 0;
        self.entries("L").filter(|(owner, _)| *owner == stratum).find_map(|(_, entry)| {
            // LINE[#FILE][,COUNT]:CLASS_LINE[,STRIDE]
            let (source, compiled) = entry.split_once(':')?;
            let (source, count) = source.split_once(',').unwrap_or((source, "1"));
            let (compiled, stride) = compiled.split_once(',').unwrap_or((compiled, "1"));
            let (line, named_file) = source.split_once('#').unwrap_or((source, ""));
            file = number(named_file).unwrap_or(file);
            let offset = u32::from(class_line)
                .checked_sub(number(compiled)?)?
                .checked_div(number(stride)?)?;
            (offset < number(count)?)
                .then_some(SourceLine { file, line: number(line)?.checked_add(offset)? })
        })
    }
}

fn number(text: &str) -> Option<u32> {
    text.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAP: SourceMap = SourceMap(Cow::Borrowed(
        "SMAP\nPage.java\nJSP\n*S JSP\n*F\n+ 1 Page.jsp\n7 pages/Page.jsp\n2 Part.jsp\n*L\n\
         5#1,2:10,3\n1#2:20\n9:21,2\nbad:0\n*S Other\n*F\n1 Page.other\n*L\n1#1,99:1\n*E\n",
    ));

    #[test]
    fn paths_are_not_names() {
        let files: Vec<_> = MAP.files().map(|file| (file.id, file.name, file.path)).collect();
        let page = (1, "Page.jsp", Some("7 pages/Page.jsp"));
        assert_eq!(files, [page, (2, "Part.jsp", None), (1, "Page.other", None)]);
    }

    #[test]
    fn a_missing_stratum_gives_way_to_the_default() {
        let chosen = ["", "Kotlin", "Other", "Java"].map(|preferred| MAP.stratum(preferred));
        assert_eq!(chosen, [Some("JSP"), Some("JSP"), Some("Other"), None]);
    }

    #[test]
    fn lines_follow_counts_strides_and_the_last_named_file() {
        let found = [9, 10, 12, 13, 16, 20, 22]
            .map(|line| MAP.source_line("JSP", line).map(|at| (at.file, at.line)));
        assert_eq!(
            found,
            [None, Some((1, 5)), Some((1, 5)), Some((1, 6)), None, Some((2, 1)), Some((2, 9))]
        );
    }
}
