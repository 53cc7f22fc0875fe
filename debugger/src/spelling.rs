//! Suggestions for misspelt names.

/// The candidate that is closest to a misspelt word, if any is within two edits.
pub(crate) fn nearest<'a>(word: &str, of: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.chars().take(100).collect::<String>().to_lowercase();
    let distances = of.map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name));
    let close = distances.filter(|(distance, _)| *distance <= 2 && *distance < word.len());
    close.min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}
