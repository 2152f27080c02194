//! Records the requests that a call makes.

use itertools::{Itertools, iproduct};

use super::foreign::Operands;
use super::memory::Place;
use super::value::{Handle, Value};
use super::{Landmark, Machine};
use crate::limits;
use crate::manifest::Location;
use crate::needs::go::behaviour::{Demand, Guard, Idiom, Node, Request, Target, Unresolved};
use crate::needs::go::library::{Fact, FixedRequest, FlagValue, LIBRARY, Lock, RuleFields, SettingSource};

/// Where a client's reads go.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reads {
    Cache,
    Server,
    Either,
}

impl<'a> Machine<'a> {
    pub fn record(
        &mut self,
        fact: &'static Fact,
        name: &str,
        handles: &[Handle<'a>],
        receiver: Option<Value<'a>>,
        operands: &Operands<'a>,
    ) {
        let location = self.location(operands.line);
        let start = match &fact.when {
            Some(condition) => operands.get(condition).and_then(|values| self.branches_on(&values).yes),
            None => Some(self.frame.here),
        };
        let Some(node) = start else { return };
        let node = fact.unless.as_ref().map_or(node, |off| self.at(node, |machine| machine.unless(off)));
        if fact.makes_other_requests {
            self.unresolved_at(location.clone(), Unresolved::Library(name.to_owned()), node);
        }
        for request in &fact.requests {
            self.record_fixed(request, fact.idiom, &location, node);
        }
        if let Some(lock) = &fact.lock {
            self.record_lock(lock, operands, node);
        }
        if let Some(fields) = &fact.rule {
            self.record_rule(fields, operands);
        }
        if fact.verbs.is_empty() && fact.reads.is_none() {
            return;
        }
        let clients = if fact.client.is_some() {
            operands.optional(fact.client.as_ref()).best()
        } else {
            receiver.into_iter().collect()
        };
        let roles: Vec<_> =
            clients.iter().filter_map(|client| self.memory.handle_of(client)).map(|it| it.role).collect();
        if roles.iter().dedup().eq(&["remote"]) {
            return;
        }
        for &handle in handles.iter().filter(|handle| handle.role != "source") {
            if handle.target.name().is_some() && handle.target.subresource != Some("*") {
                self.pass.resolved.insert(location.clone());
                self.record_on(fact, handle, &roles, &location);
            } else if !fact.if_resolved && fact.idiom.is_call() {
                self.record_unresolved(fact, name, location.clone());
            }
        }
    }

    /// A node that is reached from here unless the program has such a flag, with that value.
    fn unless(&mut self, off: &FlagValue) -> Node {
        let mut settings = self.memory.settings.keys();
        match settings.position(|(source, name)| *source == SettingSource::Flag && off.flag.matches(name)) {
            Some(setting) => self.guarded(Guard::Setting { setting, value: Some(off.is.clone()), holds: false }),
            None => self.frame.here,
        }
    }

    fn record_unresolved(&mut self, fact: &Fact, name: &str, location: Location) {
        let what = Unresolved::Kind(name.to_owned(), fact.verbs.iter().chain(&fact.reads).cloned().collect());
        if self.frame.is_speculative {
            self.pass.doubtful.push((location, what, self.frame.here));
        } else {
            self.unresolved_at(location, what, self.frame.here);
        }
    }

    fn record_on(&mut self, fact: &'static Fact, handle: Handle<'a>, client_roles: &[&str], call: &Location) {
        let mut verbs: Vec<_> = fact.verbs.iter().map(|verb| (verb.as_str(), Demand::Required, fact.idiom)).collect();
        verbs.extend(fact.may_need.iter().map(|verb| (verb.as_str(), Demand::Possible, fact.idiom)));
        if let Some(verb) = fact.reads.as_deref() {
            let cache = |demand| ["list", "watch"].map(|verb| (verb, demand, Idiom::CachedRead));
            match self.reads(client_roles, handle) {
                Reads::Server => verbs.push((verb, Demand::Required, Idiom::Call)),
                Reads::Cache => verbs.extend(cache(Demand::Required).into_iter().chain([(
                    verb,
                    Demand::Possible,
                    Idiom::CachedRead,
                )])),
                Reads::Either => {
                    verbs.extend(cache(Demand::Possible).into_iter().chain([(verb, Demand::VerbOrCache, Idiom::Call)]))
                }
            }
        }
        let location = self.where_chosen(handle.target).unwrap_or_else(|| call.clone());
        let wrapper = Some(call.clone()).filter(|call| *call != location);
        for (verb, demand, idiom) in verbs {
            let (location, wrapper) = (location.clone(), wrapper.clone());
            let is_cached = matches!(idiom, Idiom::CachedRead | Idiom::Watch) && demand == Demand::Required;
            let spans_namespaces = is_cached && self.memory.has_manager_options && !self.memory.may_confine_cache;
            let target =
                Target { namespace: spans_namespaces.then_some("").or(handle.target.namespace), ..handle.target };
            let request = Request {
                verb: verb.to_owned(),
                target: target.owned(),
                demand,
                idiom,
                location,
                wrapper,
                is_client_guessed: fact.if_resolved,
            };
            self.add(request, self.frame.here);
        }
    }

    fn reads(&mut self, client_roles: &[&str], object: Handle<'a>) -> Reads {
        let mut lists = |place| {
            let kinds: Vec<_> = self.memory.read(place).iter().filter_map(|value| self.object(value)).collect();
            kinds.iter().any(|kind| kind.target.kind == object.target.kind)
        };
        let (is_uncached, may_be_uncached) = (lists(Place::Uncached), lists(Place::MaybeUncached));
        match client_roles.iter().all_equal_value().ok().copied() {
            Some("cache") => Reads::Cache,
            Some("direct-client") => Reads::Server,
            // The manager's client can be told to cache unstructured objects, but does not by default.
            Some("cached-client")
                if may_be_uncached || self.memory.may_bypass_cache || object.role == "unstructured" =>
            {
                Reads::Either
            }
            Some("cached-client") if is_uncached => Reads::Server,
            Some("cached-client") => Reads::Cache,
            _ => Reads::Either,
        }
    }

    /// The outermost of the calls in progress that hand this kind down to here.
    fn where_chosen(&mut self, target: Target<&'a str>) -> Option<Location> {
        let mut location = None;
        let is_same = |name: &str| Some(name) == target.name() || name.strip_suffix("List") == target.name();
        for index in (0..self.pass.callers.len()).rev() {
            let chosen = self.pass.callers[index].chosen.clone();
            let mut names = chosen.iter().filter_map(|value| self.object(value)?.target.name());
            if !names.any(is_same) || self.pass.callers[index].location.line == 0 {
                break;
            }
            location = Some(self.pass.callers[index].location.clone());
        }
        location
    }

    fn record_fixed(&mut self, request: &FixedRequest, idiom: Idiom, location: &Location, node: Node) {
        let demand = if request.optional { Demand::Possible } else { Demand::Required };
        for verb in &request.verbs {
            self.add(Request { demand, ..written(verb, &request.group, &request.resource, idiom, location) }, node);
        }
    }

    fn add(&mut self, request: Request, node: Node) {
        self.pass.behaviour.requests.entry(request).or_default().insert(node);
    }

    fn record_lock(&mut self, lock: &Lock, operands: &Operands<'a>, node: Node) {
        let name = |value| match value {
            Value::Text(name) | Value::Foreign(_, name) => Some(name),
            Value::Setting(index) => self.memory.settings[index],
            _ => None,
        };
        let named = operands.optional(lock.from.as_ref()).iter().filter_map(name).exactly_one().ok();
        let name = named.unwrap_or(&lock.default).to_lowercase();
        let locks =
            LIBRARY.conventions.locks.iter().filter(|(word, _)| name.contains(*word)).map(|(_, request)| request);
        for request in locks.chain([&LIBRARY.conventions.with_any_lock]) {
            self.record_fixed(request, Idiom::LeaderElection, &self.location(operands.line), node);
        }
    }

    fn record_rule(&mut self, fields: &RuleFields, operands: &Operands<'a>) {
        let [groups, resources, verbs] = [&fields.groups, &fields.resources, &fields.verbs]
            .map(|field| operands.optional(Some(field)).texts().collect_vec());
        let location = self.location(operands.line);
        for (group, resource, verb) in iproduct!(groups, resources, verbs).take(limits::GO_RULE_PERMISSIONS) {
            self.add(written(verb, group, resource, Idiom::PolicyRule, &location), self.frame.here);
        }
    }

    /// A marker counts if some code of its file runs. In a file of comments alone, it counts if its package is used.
    pub fn record_markers(&mut self) {
        for (id, file) in self.program.files.iter().enumerate().filter(|(_, file)| !file.syntax.markers.is_empty()) {
            let has_code = file.syntax.functions.iter().any(|it| it.is_code());
            let node = self.landmark(if has_code { Landmark::File(id) } else { Landmark::Package(file.package) });
            for marker in &file.syntax.markers {
                let location = Location { file: file.syntax.path.clone(), line: marker.line };
                let all = iproduct!(&marker.groups, &marker.resources, &marker.verbs).take(limits::GO_RULE_PERMISSIONS);
                all.for_each(|(group, resource, verb)| {
                    self.add(written(verb, group, resource, Idiom::Marker, &location), node)
                });
            }
        }
    }
}

/// A request that a table, a marker or a rule spells out.
fn written(verb: &str, group: &str, resource: &str, idiom: Idiom, location: &Location) -> Request {
    let (plural, subresource) =
        resource.split_once('/').map_or((resource, None), |(plural, rest)| (plural, Some(rest)));
    let target = Target { group: Some(group), plural: Some(plural), subresource, ..Target::default() }.owned();
    Request {
        verb: verb.to_owned(),
        target,
        demand: Demand::Required,
        idiom,
        location: location.clone(),
        wrapper: None,
        is_client_guessed: false,
    }
}
