//! Limits what the engine can read, with Landlock. A kernel without Landlock sets no such limit.

use std::path::Path;

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr};
use landlock::{RulesetError, path_beneath_rules};

/// What the dynamic linker needs. A path that does not exist is passed over.
const LIBRARIES: [&str; 6] =
    ["/etc/ld.so.cache", "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/nix/store"];

/// Applies to the calling thread, and to all that it starts.
pub fn restrict(jdk: Option<&Path>) -> Result<(), RulesetError> {
    Ruleset::default()
        .handle_access(AccessFs::from_all(ABI::V5))?
        .create()?
        .add_rules(path_beneath_rules(LIBRARIES, AccessFs::ReadFile | AccessFs::Execute))?
        .add_rules(path_beneath_rules(["/proc/self"], AccessFs::ReadFile | AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(jdk, AccessFs::ReadFile))?
        .restrict_self()
        .map(drop)
}
