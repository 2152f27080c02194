//! Sends each program of a workload to the source of needs that knows it.

use super::go::ChartSource;
use super::helm::{self, HelmRun, NotARun, Revision};
use super::{Call, Container, Derived, Gap, Profiles, Refusal, http, kubectl, shell};
use crate::error::{Failure, Result};
use crate::limits;
use crate::manifest::Workload;

/// The needs of a workload, and the Helm commands among its calls.
pub fn of_workload(
    workload: &Workload,
    revision: Revision,
    profiles: &Profiles,
    source: Option<&ChartSource>,
) -> Result<(Derived, Vec<HelmRun>)> {
    let (mut derived, mut runs) = (Derived::default(), Vec::new());
    for container in Container::all_of(revision.release, workload) {
        let trace = shell::trace_once(&container)?;
        derived.gaps.extend(trace.gaps.iter().cloned());
        for call in &trace.calls {
            match call.program.as_deref() {
                Some("helm") => match HelmRun::in_container(call, &container) {
                    Ok(run) => {
                        revision.policy.check_size_for_helm()?;
                        derived.absorb(helm::needs(&run, revision));
                        runs.push(run);
                    }
                    Err(NotARun::Unknown(gap)) => derived.gaps.push(gap),
                    Err(NotARun::Offline) => {}
                },
                Some("kubectl" | "oc") => derived.absorb(kubectl::needs(call, &container)),
                Some("curl" | "wget") => derived.absorb(http::needs(call, &container)),
                _ => derived.absorb(of_program(call, &container, revision, profiles, source)?),
            }
            Failure::past(limits::NEEDS, derived.needs.len(), "needs in one workload")?;
        }
    }
    Ok((derived, runs))
}

/// The needs of a program that is not Helm, kubectl or curl: from its profile, its Go source, or both.
fn of_program(
    call: &Call,
    container: &Container,
    revision: Revision,
    profiles: &Profiles,
    source: Option<&ChartSource>,
) -> Result<Derived> {
    let known = profiles.needs(call, container).or_else(|| kubectl::needs_if_kubectl(call, container));
    let is_only_stranger = || !is_described(known.as_ref()) && !has_other_unknown_image(container, profiles);
    let read = source.map(|source| source.needs(call, container, revision, is_only_stranger)).transpose()?.flatten();
    Ok(match (known, read) {
        (Some(known), Some(read)) => with_source(known, read),
        (Some(derived), None) | (None, Some(derived)) => derived,
        (None, None) => {
            let what =
                call.program.as_ref().map_or("the image".to_owned(), |program| format!("`{program}` in the image"));
            let reason = format!("{what} {} has no profile", container.image.repository);
            Derived { needs: Vec::new(), gaps: vec![Gap::opaque(reason, call.location.clone())] }
        }
    })
}

/// Whether a profile describes the whole program, and does not just guess at a flag.
fn is_described(known: Option<&Derived>) -> bool {
    known.is_some_and(|known| known.gaps.is_empty())
}

fn has_other_unknown_image(container: &Container, profiles: &Profiles) -> bool {
    let is_unknown = |other: &Container| {
        let calls = shell::trace(other).map(|trace| trace.calls).unwrap_or_default();
        let is_tool =
            |call: &&Call| matches!(call.program.as_deref(), Some("helm" | "kubectl" | "oc" | "curl" | "wget"));
        calls.iter().filter(|call| !is_tool(call)).any(|call| !is_described(profiles.needs(call, other).as_ref()))
    };
    container.release.workloads().into_iter().any(|workload| {
        Container::all_of(container.release, &workload)
            .any(|it| it.image.repository != container.image.repository && is_unknown(&it))
    })
}

/// A profile knows the program's modes and namespaces, so where it names a request the source only explains it.
fn with_source(mut known: Derived, mut read: Derived) -> Derived {
    for need in &mut read.needs {
        if known.needs.iter().any(|other| other.permission.is_same_request_as(&need.permission)) {
            need.refusal = Refusal::Tolerated;
        }
    }
    if is_described(Some(&known)) {
        read.gaps.retain(|gap| gap.program.is_some());
    } else if read.gaps.iter().any(|gap| gap.program.is_some()) {
        known.gaps.clear();
    }
    known.absorb(read);
    known
}
