//! The macros that derive a wire layout from a type's declaration.

/// Declares structs that are encoded as their fields in order.
macro_rules! records {
    ($(
        $(#[$meta:meta])*
        $name:ident { $($(#[doc = $doc:literal])* $field:ident: $type:ty),* $(,)? }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(#[doc = field_doc!($field $(, $doc)*)] pub $field: $type,)*
        }

        impl $crate::Wire for $name {
            fn encode(&self, _out: &mut Vec<u8>) {
                $($crate::Wire::encode(&self.$field, _out);)*
            }

            fn decode(_input: &mut $crate::Reader<'_>) -> Result<Self, $crate::DecodeError> {
                Ok(Self { $($field: _input.read()?,)* })
            }
        }
    )*};
}

/// Declares closed sets of constants, each with the integer type that carries it.
macro_rules! constants {
    ($(
        $(#[$meta:meta])*
        $name:ident: $repr:ident { $($(#[$variant_meta:meta])* $variant:ident = $value:literal),* $(,)? }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(num_enum::TryFromPrimitive)]
        #[num_enum(error_type(name = $crate::DecodeError, constructor = $name::unknown))]
        #[repr($repr)]
        pub enum $name {
            $(
                $(#[$variant_meta])*
                #[doc = concat!("Sent as `", stringify!($value), "`.")]
                $variant = $value,
            )*
        }

        impl $name {
            /// Every constant, in the order of declaration.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn unknown(value: $repr) -> $crate::DecodeError {
                $crate::DecodeError::BadConstant { name: stringify!($name), value: value.into() }
            }
        }

        impl $crate::Wire for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                $crate::Wire::encode(&(*self as $repr), out);
            }

            fn decode(input: &mut $crate::Reader<'_>) -> Result<Self, $crate::DecodeError> {
                input.read::<$repr>()?.try_into()
            }
        }
    )*};
}

/// Declares an enum that is encoded as a byte for its variant, and then that variant's fields.
macro_rules! variants {
    ($(#[$meta:meta])* $name:ident $noun:literal {
        $($(#[$variant_meta:meta])* $kind:literal $variant:ident { $($field:ident: $type:ty),* })*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_meta])* $variant { $(#[doc = field_doc!($field)] $field: $type),* },)*
        }

        impl $crate::Wire for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant { $($field),* } => {
                        out.push($kind);
                        $($crate::Wire::encode($field, out);)*
                    })*
                }
            }

            fn decode(input: &mut $crate::Reader<'_>) -> Result<Self, $crate::DecodeError> {
                match input.read::<u8>()? {
                    $($kind => Ok(Self::$variant { $($field: input.read()?),* }),)*
                    kind => Err($crate::DecodeError::BadConstant { name: $noun, value: kind.into() }),
                }
            }
        }
    };
}
