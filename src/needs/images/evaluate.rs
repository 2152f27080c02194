//! Runs a profile's rules over one program.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use semver::Version;

use super::Profiles;
use super::profile::{Lookup, Profile, ProfileRequest, Rule, Test};
use super::request::{Asked, Asking};
use super::scope::{Scope, Verdict, all, any, not};
use crate::limits;
use crate::needs::{Derived, Gap, Need, Refusal};
use crate::rbac::Permission;

pub(super) struct Evaluation<'a> {
    profiles: &'a Profiles,
    scope: Scope<'a>,
    asker: &'a str,
    version: Version,
    depth: usize,
    needs: IndexSet<Need>,
    gaps: IndexSet<String>,
}

impl<'a> Evaluation<'a> {
    pub fn new(profiles: &'a Profiles, scope: Scope<'a>, asker: &'a str, version: Version) -> Self {
        Self { profiles, scope, asker, version, depth: 0, needs: IndexSet::new(), gaps: IndexSet::new() }
    }

    pub fn run(mut self, profile: &'a Profile) -> Derived {
        let is_set = |reference: &&String| self.scope.test(reference, &Test::Switch(true)) != Ok(false);
        if let Some(reference) = profile.other_identity.iter().find(is_set) {
            self.gaps.insert(format!("with {reference} it may not use the pod's account"));
        } else {
            self.rules(&profile.rules, "to do its work");
        }
        self.gaps.extend(self.unchecked_version(profile));
        let doubts = [
            (!profile.complete, "its profile covers only some of its calls"),
            (self.scope.flags.is_open && !profile.rules.is_empty(), "an argument is only known at run time"),
            (
                self.scope.container.env_is_open && self.scope.missed_variable.get(),
                "an envFrom source outside the release may change its settings",
            ),
            (!self.scope.spend(0), "its settings take too many steps to follow"),
        ];
        self.gaps.extend(doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason.to_owned()));
        let gap = |reason| Gap::new(format!("{}: {reason}", self.asker), self.scope.call.location.clone());
        Derived { gaps: self.gaps.iter().map(gap).collect(), needs: self.needs.into_iter().collect() }
    }

    /// Why the profile cannot vouch for this image. The tag is the user's value, so it is not repeated.
    fn unchecked_version(&self, profile: &Profile) -> Option<String> {
        let checked = profile.checked_up_to.as_ref().filter(|checked| !checked.up_to.matches(&self.version))?;
        let oldest_meant = [self.version.major, self.version.minor, self.version.patch]
            .map(|number| if number == u64::MAX { 0 } else { number });
        let why = match oldest_meant {
            [major, minor, patch] if !checked.up_to.matches(&Version::new(major, minor, patch)) => "the image is newer",
            _ => "the image's tag does not say which version it is",
        };
        Some(format!("its profile was checked up to version {}, and {why}", checked.written))
    }

    fn rules(&mut self, rules: &'a [Rule], purpose: &str) {
        for rule in rules {
            self.rule(rule, purpose);
        }
    }

    /// Whether the rule applies, or may.
    fn rule(&mut self, rule: &'a Rule, purpose: &str) -> bool {
        let in_range = rule.versions.as_ref().is_none_or(|range| range.0.matches(&self.version));
        in_range && self.repeat(rule, 0, purpose)
    }

    /// Binds the names of `each` from `index` on, to each of their values in turn.
    fn repeat(&mut self, rule: &'a Rule, index: usize, purpose: &str) -> bool {
        if self.depth >= limits::PROFILE_DEPTH {
            self.scope.spend(usize::MAX);
        }
        if !self.scope.spend(1) {
            return true;
        }
        self.depth += 1;
        let outer = self.scope.bound.len();
        let mut applies = false;
        if let Some((name, lookup)) = rule.each.get_index(index) {
            for value in self.scope.look_up(lookup) {
                self.scope.bound.push((name, vec![value]));
                applies |= self.repeat(rule, index + 1, purpose);
                self.scope.bound.truncate(outer);
            }
        } else {
            self.bind(&rule.r#let);
            let verdict = self.holds(rule);
            applies = verdict != Ok(false);
            match verdict {
                // Values may have been cut short by the limit.
                Ok(true) if self.scope.spend(0) => self.apply(rule, purpose),
                Ok(_) => {}
                Err(reason) => self.gaps.extend([reason.to_string()]),
            }
            self.scope.bound.truncate(outer);
        }
        self.depth -= 1;
        applies
    }

    fn bind(&mut self, lookups: &'a IndexMap<String, Lookup>) {
        for (name, lookup) in lookups {
            let values = self.scope.look_up(lookup);
            self.scope.bound.push((name, values));
        }
    }

    fn holds(&self, rule: &Rule) -> Verdict {
        let verdicts = |tests: &IndexMap<String, Test>| {
            tests.iter().map(|(reference, test)| self.scope.test(reference, test)).collect_vec()
        };
        let one_holds = if rule.when_any.is_empty() { Ok(true) } else { any(verdicts(&rule.when_any)) };
        all([all(verdicts(&rule.when)), one_holds, not(any(verdicts(&rule.unless)))])
    }

    fn apply(&mut self, rule: &'a Rule, outer_purpose: &str) {
        let own_purpose = rule.because.as_ref().map(|reason| format!("because {}", self.scope.say(reason)));
        let purpose = own_purpose.as_deref().unwrap_or(outer_purpose);
        self.gaps.extend(rule.partial.iter().map(|reason| self.scope.say(reason)));
        for request in &rule.needs {
            self.ask(request, &[], refusal_of(request), purpose);
        }
        if let Some((first, others)) = rule.needs_one_of.split_first() {
            self.ask(first, others, refusal_of(first), purpose);
        }
        for request in &rule.tolerates {
            self.ask(request, &[], Refusal::Tolerated, purpose);
        }
        if let Some(used) = rule.r#use.as_ref().and_then(|name| self.profiles.named(name)) {
            self.rules(&used.rules, purpose);
        }
        self.rules(&rule.rules, purpose);
        for choice in &rule.first_of {
            if self.rule(choice, purpose) {
                break;
            }
        }
    }

    fn ask(&mut self, request: &ProfileRequest, others: &[ProfileRequest], refusal: Refusal, purpose: &str) {
        let asked = Asked::of(request, &self.scope);
        self.gaps.extend(asked.gaps);
        let mut instead = Vec::new();
        for other in others.iter().map(|other| Asked::of(other, &self.scope)) {
            if !other.permissions.is_empty() {
                instead.push(other.permissions.iter().map(|asking| asking.permission.clone()).collect());
                instead.extend(self.elsewhere(&other.permissions));
            }
            self.gaps.extend(other.gaps);
        }
        instead.extend(self.elsewhere(&asked.permissions));
        let size = instead.iter().map(Vec::len).sum();
        for Asking { permission, matching, guessed, .. } in asked.permissions {
            if self.scope.spend(size) {
                let refusal = self.scope.call.on_failure.map_or(refusal, |handled| handled.min(refusal));
                let refusal = if self.is_lock_shipped(&permission) { Refusal::Tolerated } else { refusal };
                let need = Need::new(permission, self.asker, purpose, self.scope.call.location.clone());
                self.needs.insert(Need { refusal, matching, guessed, alternatives: instead.clone(), ..need });
            }
        }
    }

    /// A chart that ships a Lease does so to spare its program the right to create one.
    fn is_lock_shipped(&self, permission: &Permission) -> bool {
        let mut objects = self.scope.container.release.all_objects();
        (&*permission.verb, &*permission.resource) == ("create", "leases") && objects.any(|o| o.id.kind == "Lease")
    }

    /// For a request in an unknown namespace: the same in each other namespace where the account may hold something.
    fn elsewhere(&self, asked: &[Asking]) -> Vec<Vec<Permission>> {
        if !asked.iter().any(|asking| asking.anywhere) {
            return Vec::new();
        }
        let container = self.scope.container;
        let bindings = container.release.all_objects().filter(|object| object.id.kind == "RoleBinding");
        let namespaces = bindings.filter_map(|binding| binding.id.namespace.as_deref()).unique();
        let moved = |namespace| {
            let place = |asking: &Asking| match asking.permission.clone() {
                permission if asking.anywhere => permission.within(Some(namespace)),
                permission => permission,
            };
            asked.iter().map(place).collect()
        };
        let others = namespaces.filter(|namespace| *namespace != container.namespace());
        others.take_while(|_| self.scope.spend(asked.len())).map(moved).collect()
    }
}

/// An informer that is refused keeps trying.
fn refusal_of(request: &ProfileRequest) -> Refusal {
    if request.verbs.iter().any(|verb| verb == "watch") { Refusal::Stalls } else { Refusal::Fails }
}
