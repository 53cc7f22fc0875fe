//! The VM's half of the command line. Each option is one word, as in `JAVA_TOOL_OPTIONS`.

mod apply;
mod finish;
mod properties;
mod values;

pub use properties::Properties;
pub use values::{Agent, AssertionDirective, AssertionScope, Options};
