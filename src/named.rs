//! Enums whose values have names in logs, reports and environment variables.

use crate::Error;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

/// What [`named!`] gives an enum, for generic code.
pub(crate) trait Named: Copy + PartialEq + Display + FromStr<Err = Error> + 'static {
    const ALL: &'static [Self];

    fn name(self) -> &'static str;
}

/// Gives an enum `ALL`, `name`, `Display` and `FromStr`. `$kind` is what errors call one.
macro_rules! named {
    ($vis:vis $type:ident, $kind:literal: $($value:ident $name:literal),+ $(,)?) => {
        impl $type {
            #[doc = concat!("Every ", $kind, ", in the usual order.")]
            $vis const ALL: &'static [Self] = &[$(Self::$value),+];

            /// The name in logs, reports and environment variables. It parses in any letter case,
            /// with `_` for `-` and with any spaces.
            $vis const fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $name),+
                }
            }
        }

        impl $crate::named::Named for $type {
            const ALL: &'static [Self] = Self::ALL;

            fn name(self) -> &'static str {
                self.name()
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> Result<Self, $crate::Error> {
                $crate::named::parse(text, $kind)
            }
        }
    };
}
pub(crate) use named;

/// A name that is put together at run time. There are few, and each is kept once.
pub(crate) fn lasting(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}

pub(crate) fn parse<T: Named>(text: &str, kind: &str) -> Result<T, Error> {
    let wanted: String = text.split_whitespace().collect();
    let wanted = wanted.to_ascii_lowercase().replace('_', "-");
    T::ALL.iter().copied().find(|one| one.name() == wanted).ok_or_else(|| {
        let names: Vec<_> = T::ALL.iter().map(|one| one.name()).collect();
        Error::invalid(format!("{text:?} is not a {kind}; try {}", names.join(", ")))
    })
}
