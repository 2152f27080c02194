//! What each workload asks of the API server, by every source of evidence that we have.

mod call;
mod container;
mod flags;
pub mod granting;
pub mod helm;
mod http;
mod images;
mod kubectl;
mod need;
mod requests;
mod shell;
mod word;

pub use call::Call;
pub use container::{Container, Image, MountedFile};
pub use need::{Derived, Gap, Matching, Need, Refusal};
pub use word::Word;
