//! The objects that a command line is about.

use std::sync::Arc;

use itertools::Itertools;

use super::facts::{Command, Line};
use super::{manifests, types};
use crate::manifest::{ApiResource, Object, ObjectRef, Owner};
use crate::needs::Word;
use crate::needs::requests::Requests;
use crate::rbac::Permission;

/// One object, or all of a type. The namespace and name may have unknown parts.
#[derive(Clone)]
pub struct Target {
    pub resource: Arc<ApiResource>,
    /// Where the command works, even if this type has no namespace. None is all namespaces.
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// The name is a word of which nothing is known, and so may be a selector or empty instead.
    pub may_be_unnamed: bool,
    pub manifest: Option<Arc<Object>>,
}

impl Target {
    pub fn permission(&self, verb: &str) -> Permission {
        let namespace = self.namespace.as_deref().filter(|_| self.resource.namespaced);
        Permission::new(verb, &self.resource.group, &self.resource.plural).within(namespace).named(self.name.as_deref())
    }

    pub fn id(&self) -> Option<ObjectRef> {
        let namespace = self.namespace.clone().filter(|_| self.resource.namespaced);
        Some(ObjectRef { kind: self.resource.kind.clone(), namespace, name: self.name.clone()? })
    }
}

/// `default_namespace` is that of the kubeconfig or the pod.
pub fn targets(line: &Line, command: &Command, default_namespace: &str, requests: &mut Requests) -> Vec<Target> {
    let (flags, release, unknown) = (&line.flags, requests.container.release, Word::unknown());
    let mut operands = flags.operands.iter().map(String::as_str).collect_vec();
    operands.truncate(if command.single && line.name != "cp" {
        1
    } else {
        operands.len().saturating_sub(command.trailing)
    });
    let changes = operands.iter().position(|operand| is_change(operand, line.name)).map(|at| operands.split_off(at));
    let has_manifest = flags.has("--filename") && !command.single;
    let is_selected = has_manifest || ["--selector", "--all", "--field-selector"].iter().any(|flag| flags.has(flag));

    // An unknown word where no type or name is wanted is taken for flags, or for the change to make.
    let has_type = command.default_type.is_some()
        || command.generates.is_some()
        || operands.first().is_some_and(|o| o.contains('/'));
    let wanted = usize::from(!has_type && !has_manifest) + usize::from(!is_selected);
    let spare = operands.extract_if(wanted.min(operands.len()).., |operand| *operand == unknown.raw()).count();
    let takes_changes = matches!(line.name.split(' ').next(), Some("label" | "annotate" | "taint" | "set"));
    let has_unknown_flags =
        flags.has_unknown || (spare > usize::from(takes_changes && changes.is_none()) && line.name != "cp");
    if has_unknown_flags {
        requests.gap(format!("some arguments of `{}` are only known at run time", requests.asker));
    }
    let namespace =
        flags.value("--namespace").unwrap_or(if has_unknown_flags { unknown.raw() } else { default_namespace });

    if flags.has("--kustomize") {
        requests.gap(format!("the kustomization of `{}` is not followed", requests.asker));
        return Vec::new();
    }
    if command.generates.is_some() || has_manifest {
        let generated = manifests::generate(line, release).map(|object| vec![manifests::document(object)]);
        let documents = generated.unwrap_or_else(|| manifests::read(line, requests));
        let objects = documents.iter().flat_map(|d| Object::all_in(d, &release.catalog, namespace, Owner::Release));
        let target = |object: Arc<Object>| Target {
            resource: object.resource.clone(),
            namespace: Some(object.id.namespace.as_deref().unwrap_or(namespace).to_owned()),
            name: Some(object.id.name.clone()),
            may_be_unnamed: false,
            manifest: Some(object),
        };
        return objects.map(target).collect();
    }
    let namespace = (!flags.has("--all-namespaces")).then_some(namespace);
    if line.name == "cp" {
        return copied_pod(&flags.operands, namespace, requests);
    }
    let (typed, names) = match (command.default_type.as_deref(), operands.split_first()) {
        (_, Some((first, _))) if first.contains('/') => {
            return operands.iter().flat_map(|operand| of_reference(operand, namespace, requests)).collect();
        }
        (Some(typed), _) => (typed, operands.as_slice()),
        (None, Some((typed, names))) => (*typed, names),
        (None, None) => (unknown.raw(), &[][..]),
    };
    let names = if names.is_empty() { vec![None] } else { names.iter().copied().map(Some).collect() };
    let pairs = typed.split(',').cartesian_product(names).take(crate::limits::RULE_PERMISSIONS);
    pairs.flat_map(|(typed, name)| of_type(typed, name, namespace, requests)).collect()
}

/// `key=value`, `key-`, or a taint.
fn is_change(operand: &str, command: &str) -> bool {
    operand.contains('=') || operand.ends_with('-') || (command == "taint" && operand.contains(':'))
}

/// `TYPE/NAME`.
pub fn of_reference(reference: &str, namespace: Option<&str>, requests: &mut Requests) -> Vec<Target> {
    let unknown = Word::unknown();
    let (typed, name) = reference.split_once('/').unwrap_or((unknown.raw(), reference));
    let targets = of_type(typed, Some(name), namespace, requests);
    targets.into_iter().map(|target| Target { may_be_unnamed: false, ..target }).collect()
}

pub fn of_type(typed: &str, name: Option<&str>, namespace: Option<&str>, requests: &mut Requests) -> Vec<Target> {
    let resources = types::resolve(typed, requests.container.release);
    if resources.is_empty() && (typed.contains(Word::UNKNOWN) || requests.is_secret) {
        requests.unknown("resource");
    } else if resources.is_empty() {
        requests.gap(format!("no CRD in sight says what `{typed}` is to `{}`; supply it with --with", requests.asker));
    }
    let target = |resource| Target {
        resource,
        namespace: namespace.map(str::to_owned),
        name: name.filter(|name| !name.is_empty()).map(str::to_owned),
        may_be_unnamed: name == Some(Word::unknown().raw()),
        manifest: None,
    };
    resources.into_iter().map(target).collect()
}

/// The `[NAMESPACE/]POD:PATH` side of `kubectl cp`.
fn copied_pod(operands: &[String], namespace: Option<&str>, requests: &mut Requests) -> Vec<Target> {
    let Some((pod, _)) = operands.iter().find_map(|operand| operand.split_once(':')) else {
        requests.unknown("pod");
        return Vec::new();
    };
    let (namespace, name) = pod.split_once('/').map_or((namespace, pod), |(namespace, name)| (Some(namespace), name));
    of_type("pods", Some(name), namespace, requests)
}
