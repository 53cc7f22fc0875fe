//! The main section of a jar's manifest (JAR File Specification).

/// The main attributes of a `META-INF/MANIFEST.MF`, such as `Main-Class`.
#[derive(Clone, Debug)]
pub struct Manifest {
    headers: Vec<String>,
}

impl Manifest {
    pub(super) fn parse(bytes: &[u8]) -> Manifest {
        // Lines are joined before they are decoded: a fold may fall inside a character.
        let mut headers: Vec<Vec<u8>> = Vec::new();
        let lines = bytes
            .split(|&byte| byte == b'\n')
            .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
        for line in lines.take_while(|line| !line.is_empty()) {
            match (line.strip_prefix(b" "), headers.last_mut()) {
                (Some(continuation), Some(header)) => header.extend(continuation),
                _ => headers.push(line.to_vec()),
            }
        }
        Manifest {
            headers: headers.iter().map(|header| String::from_utf8_lossy(header).into()).collect(),
        }
    }

    /// The value of a header such as `Main-Class`, in any letter case. A later one wins.
    pub fn get(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter().rev().filter_map(|header| header.split_once(':'));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_folded_lines_and_stops_after_the_main_section() {
        let manifest = Manifest::parse(b"A: caf\xc3\r\n \xa9\rB: 1\nB: x:y\r\n\r\nC: 3\n");
        assert_eq!(
            ["a", "B", "C"].map(|name| manifest.get(name)),
            [Some("café"), Some("x:y"), None]
        );
    }
}
