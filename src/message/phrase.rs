//! Enums of things that the broker has to say. Each variant has its subjects as data and its English beside it, so a
//! program can act on one, or translate it, without reading the text.

/// Declares such an enum, with its `Display`, its form as JSON, and its type in TypeScript.
macro_rules! phrases {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident $({ $($field:ident: $type:ty),* $(,)? })?
            => $text:literal $(with $($argument:expr),+)?;)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize)]
        #[serde(tag = "kind", rename_all_fields = "camelCase")]
        pub enum $name {
            $($(#[$variant_doc])* $variant $({ $($field: $type),* })?,)*
        }

        impl $name {
            /// `wasm/types.rs` gives the types of the fields the names that they have here, and `scripts/glue.js`
            /// puts the fields in camel case.
            pub const TYPESCRIPT: &str = concat!(
                "export type ", stringify!($name), " =",
                $("\n  | { kind: '", stringify!($variant), "'",
                    $($("; ", stringify!($field), ": ", stringify!($type),)*)? " }",)*
                ";"
            );
        }

        impl std::fmt::Display for $name {
            #[allow(unused_variables, reason = "a text need not show every subject")]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    $(Self::$variant { $($($field),*)? } => write!(f, $text $($(, $argument)+)?),)*
                }
            }
        }
    };
}

/// Makes a variant, with `into()` called on each subject.
macro_rules! phrase {
    ($phrase:ident::$variant:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $phrase::$variant { $($field: $crate::message::subject($crate::message::phrase!(@value $field $($value)?))),* }
    };
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

pub(crate) use {phrase, phrases};

/// Not inlined, or each of the hundreds of subjects would have its own code to copy a string.
#[inline(never)]
pub fn subject<T>(value: impl Into<T>) -> T {
    value.into()
}

/// A subject that is a name, or any other text.
pub type Text = String;
