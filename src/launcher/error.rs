//! What is wrong with a command line, in `java`'s words where it has some.

const NOT_CREATED: &str = "Error: Could not create the Java Virtual Machine.\n\
                           Error: A fatal exception has occurred. Program will exit.";

/// Its text is the whole message for standard error. The exit status is 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError {
    /// The words do not make a command, or a file that they name cannot be read.
    #[error("Error: {0}")]
    Command(String),
    /// An option of the VM is unknown or malformed.
    #[error("{0}\n{NOT_CREATED}")]
    Option(String),
    /// The options are well formed, but no VM can start with them.
    #[error("Error occurred during initialization of VM\n{0}")]
    Initialization(&'static str),
}

/// An error, after the notices that came before it. Those may be the only clue to where an option is from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{error}", notices.iter().flat_map(|notice| [notice, "\n"]).collect::<String>())]
pub struct Refusal {
    /// The lines that would have been printed first.
    pub notices: Vec<String>,
    /// What is wrong.
    pub error: LaunchError,
}

pub(super) type Result<T> = std::result::Result<T, LaunchError>;
