//! A check's result as JUnit XML.

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::printable::printable;
use super::report::Report;
use super::rules::Rule;

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// A test case that fails if there are any faults, each given as its message and its details.
fn test_case(name: &str, kind: NonSuccessKind, faults: &[(&str, String)]) -> TestCase {
    let mut status = TestCaseStatus::success();
    if let Some((message, _)) = faults.first() {
        // quick-junit would drop control characters, so they are spelt out first.
        let details = faults.iter().flat_map(|(_, details)| details.lines().map(printable));
        status = TestCaseStatus::non_success(kind);
        status.set_message(printable(message));
        status.set_description(details.collect::<Vec<_>>().join("\n"));
    }
    let mut case = TestCase::new(name, status);
    case.set_classname("fathom.check");
    case
}

/// A report whose root element is `testsuite`, which quick-junit always wraps in `testsuites`.
pub fn junit_document(suite: TestSuite) -> String {
    let mut report = quick_junit::Report::new("");
    report.add_test_suite(suite);
    let xml = report.to_string().expect("writing to a string cannot fail");
    let start = xml.find("<testsuite ").expect("the suite was written");
    let end = xml.rfind("</testsuites>").expect("the wrapper was written");
    format!("{DECLARATION}\n{}", &xml[start..end])
}

impl Report {
    /// The result as JUnit XML, with a test case for each rule and one for the run itself.
    pub fn junit(&self) -> String {
        let mut suite = TestSuite::new("fathom check");
        suite.set_time(self.duration);
        suite.add_property(Property::new("seed", self.seed.to_string()));
        for (name, count) in [("moves", self.moves)].into_iter().chain(self.coverage()) {
            suite.add_property(Property::new(name, count.to_string()));
        }
        for rule in Rule::ALL {
            let broken = self.violations.iter().filter(|violation| violation.rule == rule);
            let faults: Vec<_> = broken.map(|it| (it.message.as_str(), it.describe())).collect();
            suite.add_test_case(test_case(rule.name(), NonSuccessKind::Failure, &faults));
        }
        let errors: Vec<_> = self.errors.iter().map(|it| (it.as_str(), it.clone())).collect();
        suite.add_test_case(test_case("run", NonSuccessKind::Error, &errors));
        junit_document(suite)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Status;
    use crate::check::Violation;

    #[test]
    fn the_root_is_one_suite_with_its_counts_properties_and_cases() {
        let mut report = Report::default();
        report.seed = 7;
        report.duration = Duration::from_millis(1500);
        report.fail(Status::Target, "lost");
        let junit = report.junit();
        let lines: Vec<_> = junit.lines().map(str::trim).collect();
        let root = r#"<testsuite name="fathom check" tests="7" skipped="0" errors="1" failures="0" time="1.500">"#;
        assert_eq!(lines[..2], [DECLARATION, root]);
        assert_eq!(lines.last(), Some(&"</testsuite>"));
        for line in [
            r#"<property name="seed" value="7"/>"#,
            r#"<property name="stretches" value="0"/>"#,
            r#"<testcase name="frame-count" classname="fathom.check"/>"#,
            r#"<error message="lost">lost</error>"#,
        ] {
            assert!(lines.contains(&line), "no {line} in {junit}");
        }
    }

    #[test]
    fn names_from_the_program_stay_text() {
        let message = "A.<init> \"&\x1b[0m\u{ffff}".into();
        let before = vec!["]]>\0</testsuites>".into()];
        let mut report = Report::default();
        report.violations.push(Violation {
            rule: Rule::Step,
            at_move: 1,
            message,
            before,
            after: vec![],
        });
        let junit = report.junit();
        let failure = r#"<failure message="A.&lt;init&gt; &quot;&amp;\u{1b}[0m\u{ffff}">"#;
        for part in [failure, r"]]&gt;\u{0}&lt;/testsuites&gt;", r#"failures="1""#] {
            assert!(junit.contains(part), "no {part} in {junit}");
        }
    }
}
