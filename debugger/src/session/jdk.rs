//! Which classes belong to the JDK's library, and so are skipped by steps and checks.

use fathom_protocol::Modifier;

/// Not all of `com.sun`: the rest holds programs such as javac, and libraries such as JNA.
pub(super) const JDK_CLASSES: [&str; 14] = [
    "java.*",
    "javax.*",
    "jdk.*",
    "sun.*",
    "com.sun.beans.*",
    "com.sun.crypto.*",
    "com.sun.jmx.*",
    "com.sun.jndi.*",
    "com.sun.management.*",
    "com.sun.net.*",
    "com.sun.org.*",
    "com.sun.proxy.*",
    "com.sun.security.*",
    "com.sun.tools.javac.launcher.*",
];

const LANGUAGE_RUNTIMES: [&str; 7] = [
    "kotlin.*",
    "scala.*",
    "groovy.lang.*",
    "org.codehaus.groovy.*",
    "org.apache.groovy.*",
    "clojure.lang.*",
    "clojure.core*",
];

pub(crate) fn is_jdk(class: &str) -> bool {
    JDK_CLASSES.iter().any(|pattern| class.starts_with(pattern.trim_end_matches('*')))
}

pub(crate) fn outside_jdk() -> impl Iterator<Item = Modifier> {
    JDK_CLASSES.into_iter().map(|pattern| Modifier::ClassExclude { pattern: pattern.into() })
}

pub(crate) fn jdk_classes() -> Vec<String> {
    JDK_CLASSES.map(String::from).into()
}

/// What steps pass over by default.
pub(crate) fn library_classes() -> Vec<String> {
    JDK_CLASSES.into_iter().chain(LANGUAGE_RUNTIMES).map(String::from).collect()
}
