//! Sends each program of a workload to the source of needs that knows it.

use super::helm::{self, HelmRun, NotARun, Revision};
use super::{Container, Derived, Gap, Profiles, http, kubectl, shell};
use crate::error::{Failure, Result};
use crate::limits;
use crate::manifest::Workload;

/// The needs of a workload, and the Helm commands among its calls.
pub fn of_workload(workload: &Workload, revision: Revision, profiles: &Profiles) -> Result<(Derived, Vec<HelmRun>)> {
    let (mut derived, mut runs) = (Derived::default(), Vec::new());
    for container in Container::all_of(revision.release, workload) {
        let trace = shell::trace(&container)?;
        derived.gaps.extend(trace.gaps);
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
                program => {
                    match profiles.needs(call, &container).or_else(|| kubectl::needs_if_kubectl(call, &container)) {
                        Some(known) => derived.absorb(known),
                        None => {
                            let what =
                                program.map_or("the image".to_owned(), |program| format!("`{program}` in the image"));
                            let reason = format!("{what} {} has no profile", container.image.repository);
                            derived.gaps.push(Gap::opaque(reason, call.location.clone()));
                        }
                    }
                }
            }
            Failure::past(limits::NEEDS, derived.needs.len(), "needs in one workload")?;
        }
    }
    Ok((derived, runs))
}
