//! The moves. Each makes sense at any stop, so a list of them still runs with some left out.

use fathom_protocol::{StepDepth, StepSize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Move {
    Step(StepKind),
    /// Runs to a line that `choice` picks, but no further than a step out would.
    RunTo {
        choice: u16,
    },
    /// Invokes a pure method, from inside `nesting` other invokes where the VM allows that.
    Invoke {
        pure_method: PureMethod,
        argument: i16,
        nesting: u8,
    },
    /// Steps, and lets any other thread that reaches the program's code take the check over.
    Yield,
    /// In a replay: steps back, and returns to the present.
    RoundTrip(StepKind),
    /// Runs untraced until one of the lines that `choice` picks has been reached `count` times.
    RunUntraced {
        count: i32,
        choice: u16,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StepKind {
    Into,
    Over,
    Out,
    Bytecode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PureMethod {
    Direct,
    ThroughNative,
}

impl Move {
    /// Steps inwards outweigh those outwards, or a check would soon leave every call.
    pub fn random(random: &mut fastrand::Rng) -> Self {
        match random.u8(..100) {
            0..32 => Self::Step(StepKind::Into),
            32..44 => Self::Step(StepKind::Over),
            44..54 => Self::Step(StepKind::Out),
            54..74 => Self::Step(StepKind::Bytecode),
            74..80 => Self::RunTo { choice: random.u16(..) },
            80..82 => Self::Yield,
            _ => Self::Invoke {
                pure_method: if random.bool() {
                    PureMethod::Direct
                } else {
                    PureMethod::ThroughNative
                },
                argument: random.i16(..),
                nesting: random.u8(..7).saturating_sub(3),
            },
        }
    }
}

impl StepKind {
    pub const ALL: [Self; 4] = [Self::Into, Self::Over, Self::Out, Self::Bytecode];

    pub fn size_and_depth(self) -> (StepSize, StepDepth) {
        match self {
            Self::Into => (StepSize::Line, StepDepth::Into),
            Self::Over => (StepSize::Line, StepDepth::Over),
            Self::Out => (StepSize::Line, StepDepth::Out),
            Self::Bytecode => (StepSize::Min, StepDepth::Into),
        }
    }

    /// Its name in a script.
    pub fn command(self) -> &'static str {
        match self {
            Self::Into => "step",
            Self::Over => "next",
            Self::Out => "finish",
            Self::Bytecode => "stepi",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Into => "step into",
            Self::Over => "step over",
            Self::Out => "step out",
            Self::Bytecode => "bytecode step",
        }
    }
}
