//! Why a class file was refused, in the words of HotSpot's `ClassFormatError`.

use std::fmt;

/// A class file that breaks a rule of JVMS 4.8.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(Box<Message>);

/// Most messages name the class, between `head` and `tail`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Message {
    head: String,
    class: Option<String>,
    tail: String,
}

pub(crate) type Result<T> = std::result::Result<T, FormatError>;

impl FormatError {
    #[cold]
    pub(crate) fn plain(text: impl Into<String>) -> FormatError {
        FormatError(Box::new(Message { head: text.into(), class: None, tail: String::new() }))
    }

    #[cold]
    pub(crate) fn around_class(head: String, tail: String) -> FormatError {
        FormatError(Box::new(Message { head, class: Some("<Unknown>".to_owned()), tail }))
    }

    /// Names the class in the message. The parser does so once it has read the file's own name;
    /// a loader that knows which class it asked for can name the rest.
    pub fn for_class(mut self, name: &str) -> FormatError {
        if let Some(class) = &mut self.0.class {
            name.clone_into(class);
        }
        self
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Message { head, class, tail } = &*self.0;
        write!(f, "{head}{}{tail}", class.as_deref().unwrap_or_default())
    }
}

impl std::error::Error for FormatError {}

/// Returns an error whose message ends with the class's name.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::FormatError::around_class(format!($($message)+) + " ", String::new()))
    };
}

/// Refuses the class, with a message that ends in `in class file NAME`, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::error::refuse!("{} in class file", format_args!($($message)+));
        }
    };
}

pub(crate) use {refuse, require};
