//! What each workload asks of the API server, by every source of evidence that we have.

mod call;
mod container;
mod declared;
mod flags;
pub mod go;
pub mod granting;
pub mod helm;
mod http;
mod images;
mod kubectl;
mod need;
mod observed;
mod requests;
pub mod scope;
mod shell;
mod word;
mod workload;
mod write_checks;

pub use call::Call;
pub use container::{Container, Image};
pub use declared::{Declaration, DeclaredRule};
pub use images::{Profile, Profiles};
pub use kubectl::resolve as resolve_type;
pub use need::{Derived, Gap, Matching, Need, Purpose, Refusal};
pub use observed::{Log, LogKind, Observations};
pub use word::Word;
pub use workload::of_workload;
