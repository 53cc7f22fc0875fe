//! The core of the Fathom Java virtual machine.
