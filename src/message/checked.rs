//! Reading the values that the host has checked already, such as its settings. Serde's derived readers would take ten
//! times the wasm. What users write is read by `definition::Item`, which says what is wrong with it.

use super::{Field, Fields, Table};

pub trait FromField: Sized {
    /// `None` if it is of another type, or out of range.
    fn from_field(field: Field<'_>) -> Option<Self>;
}

impl Fields<'_> {
    /// `None` for a value that is left out.
    #[inline(never)]
    pub fn read<T: FromField>(self, key: &str) -> Option<T> {
        T::from_field(self.get(key)?)
    }
}

macro_rules! from_field {
    ($($type:ty: |$field:ident| $value:expr,)*) => {$(
        impl FromField for $type {
            fn from_field($field: Field<'_>) -> Option<Self> {
                $value
            }
        }
    )*};
}

from_field! {
    bool: |field| field.as_bool(),
    u16: |field| field.as_count()?.try_into().ok(),
    u32: |field| field.as_count()?.try_into().ok(),
    u64: |field| field.as_count(),
    usize: |field| field.as_count()?.try_into().ok(),
    String: |field| field.as_str().map(String::from),
    Table: |field| field.as_table().map(Fields::to_table),
    Vec<String>: |field| Some(field.as_array()?.filter_map(String::from_field).collect()),
}

impl<T: FromField> FromField for Option<T> {
    fn from_field(field: Field<'_>) -> Option<Self> {
        Some(T::from_field(field))
    }
}
