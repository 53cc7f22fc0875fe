//! The patterns that class names and source names are matched with.

/// A name, which may either begin or end with `*`.
#[derive(Clone)]
pub struct Pattern(pub String);

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        match (self.0.strip_prefix('*'), self.0.strip_suffix('*')) {
            (Some(suffix), _) => name.ends_with(suffix),
            (None, Some(prefix)) => name.starts_with(prefix),
            (None, None) => name == self.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_counts_only_at_one_end() {
        let matches = |pattern: &str| Pattern(pattern.into()).matches("app.Main");
        assert!(["app.Main", "app.*", "*.Main", "*", "app.Main*"].into_iter().all(matches));
        assert!(!["app", "", "app*Main", "*.Ma*", "*app"].into_iter().any(matches));
    }
}
