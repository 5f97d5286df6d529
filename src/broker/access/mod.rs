//! Who may connect, and what they may do.

mod password;
mod pattern;
mod permissions;
mod users;

pub use password::{PasswordHash, Secret};
pub use pattern::{Matcher, Pattern, RegexEngine};
pub use permissions::{Grant, Permissions, Right};
pub use users::{GUEST, Login, User};
