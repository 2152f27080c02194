//! What `kubectl` and `oc` ask of the API server.

mod entrypoint;
mod facts;
mod manifests;
mod output;
mod session;
mod steps;
mod target;
#[cfg(test)]
pub mod tests;
mod types;

pub use entrypoint::needs_if_kubectl;
pub use output::output;
pub use session::{bears_on_later_calls, unknown_login};
pub use types::resolve;

use super::requests::Requests;
use super::{Call, Container, Derived, Refusal, Word, http};
use crate::rbac::{Account, Permission};
use facts::{FACTS, Line};

pub fn needs(call: &Call, container: &Container) -> Derived {
    let program = call.program.as_deref().unwrap_or("kubectl");
    let Some(line) = Line::parse(&call.args) else {
        let mut requests = Requests::new(call, container, program.to_owned());
        match FACTS.flags.parse(&call.args, &[]).operands.first() {
            None => {}
            Some(name) if call.is_secret || name.contains(Word::UNKNOWN) => requests.unknown("command"),
            Some(name) => requests.gap(format!("what `{program} {name}` asks for is not known")),
        }
        return requests.finish();
    };
    let mut requests = Requests::new(call, container, format!("{program} {}", line.name));
    add_line(&line, &mut requests);
    let mut derived = requests.finish();
    if session::is_guarded(&derived.needs, call, container.release) {
        derived.needs.iter_mut().for_each(|need| need.refusal = Refusal::Tolerated);
    }
    derived
}

fn add_line(line: &Line, requests: &mut Requests) {
    let flags = &line.flags;
    if ["--help", "-h", "--local"].iter().any(|flag| flags.has(flag)) || (line.command.is_none() && !flags.has("--as"))
    {
        return;
    }
    let Some(namespace) = session::default_namespace(line, requests.call, requests.container) else {
        return requests.gap(format!("`{}` is pointed at another cluster or identity", requests.asker));
    };
    if let Some(user) = flags.value("--as") {
        return add_impersonation(user, line, requests);
    }
    let Some(command) = line.command else { return };
    if let Some(path) = flags.value("--raw") {
        let method = match line.name {
            "create" => "post",
            "replace" => "put",
            name => name,
        };
        return http::send(requests, method, path, Refusal::Fails, false);
    }
    if flags.value("--dry-run").is_some_and(|mode| mode.contains(Word::UNKNOWN)) {
        return requests.unknown("dry-run mode");
    }
    if let Some(flag) = command.unfollowed.iter().find(|flag| flags.has(flag)) {
        requests.gap(format!("what `{} {flag}` goes on to ask for is not known", requests.asker));
    }
    // Nothing is sent, so it does not matter what the manifest holds.
    if line.name == "create" && line.is_client_dry_run() {
        return;
    }
    let targets = target::targets(line, command, &namespace, requests);
    steps::add_all(line, command, &targets, requests);
}

/// The requests themselves are then authorized as the other user.
fn add_impersonation(user: &str, line: &Line, requests: &mut Requests) {
    let impersonate = |resource, name| Permission::new("impersonate", "", resource).named(Some(name));
    let account = Account::from_username(user);
    let as_user = match &account {
        Some(account) => impersonate("serviceaccounts", &account.name).within(Some(&account.namespace)),
        None if user.starts_with(Word::UNKNOWN) => return requests.unknown("user"),
        None => impersonate("users", user),
    };
    for permission in line.flags.values("--as-group").map(|group| impersonate("groups", group)).chain([as_user]) {
        requests.add(requests.need(permission, "for --as"));
    }
}
