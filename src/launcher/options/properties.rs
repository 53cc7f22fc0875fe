//! The system properties that options define.

/// System properties, each once, in the order in which they were first set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties(Vec<(String, String)>);

impl Properties {
    /// The value that was set last.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|&(key, _)| key == name).map(|(_, value)| value)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(in crate::launcher) fn set(&mut self, name: &str, value: &str) {
        match self.0.iter_mut().find(|(key, _)| key == name) {
            Some((_, old)) => value.clone_into(old),
            None => self.0.push((name.to_owned(), value.to_owned())),
        }
    }

    pub(super) fn set_numbered(&mut self, prefix: &str, value: &str) {
        let number = self.iter().filter(|(name, _)| name.starts_with(prefix)).count();
        self.set(&format!("{prefix}{number}"), value);
    }

    pub(super) fn set_default(&mut self, name: &str, value: &str) {
        if self.get(name).is_none() {
            self.set(name, value);
        }
    }
}
