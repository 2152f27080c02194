//! What the API server asks of whoever writes an object that is not RBAC, beyond the verb itself.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::Need;
use crate::manifest::{Json, Known, Object, Owner, Release, yaml};
use crate::rbac::Permission;

const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

static CHECKS: LazyLock<Vec<WriteCheck>> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../data/write-checks.yaml")).expect("data/write-checks.yaml is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WriteCheck {
    group: String,
    kinds: Vec<String>,
    fields: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    on: Vec<Occasion>,
    needs: Asked,
    name_from: Option<String>,
    purpose: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    verb: String,
    resource: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Occasion {
    Create,
    Change,
    Update,
}

/// One write of an object.
pub struct Write<'a> {
    pub object: &'a Object,
    /// What the cluster has now. None for a create.
    pub previous: Option<&'a Object>,
    pub release: &'a Release,
    pub asker: &'a str,
}

impl Write<'_> {
    pub fn needs(&self) -> Vec<Need> {
        let listed = CHECKS.iter().filter(|check| self.is_subject_to(check)).map(|check| self.listed_need(check));
        listed.chain(self.policy_need()).chain(self.binding_need()).collect()
    }

    fn is_subject_to(&self, check: &WriteCheck) -> bool {
        let is_set = |pointer: &&String| match self.object.body().pointer(pointer) {
            None | Some(Value::Null) => false,
            Some(Value::String(text)) => !text.is_empty() && !check.except.contains(text),
            Some(_) => true,
        };
        let applies = |pointer: &String, occasion: &Occasion| match occasion {
            Occasion::Create => self.previous.is_none(),
            Occasion::Change => self.previous.is_some() && self.changes(pointer),
            Occasion::Update => self.previous.is_some(),
        };
        check.kinds.iter().any(|kind| self.object.is(&check.group, kind))
            && check.fields.iter().filter(is_set).any(|pointer| check.on.iter().any(|on| applies(pointer, on)))
    }

    fn changes(&self, pointer: &str) -> bool {
        self.previous.is_none_or(|previous| previous.body().pointer(pointer) != self.object.body().pointer(pointer))
    }

    fn listed_need(&self, check: &WriteCheck) -> Need {
        let name = check.name_from.as_ref().and_then(|pointer| self.object.body().text(pointer));
        let permission = Permission::new(&check.needs.verb, &check.group, &check.needs.resource);
        let permission = permission.within(self.object.id.namespace.as_deref()).named(name);
        // A rule for `DOMAIN/*` covers every signer of that domain.
        let domain = name.and_then(|name| name.split_once('/')).map(|(domain, _)| format!("{domain}/*"));
        let alternatives = domain.iter().map(|domain| vec![permission.clone().named(Some(domain))]).collect();
        Need { alternatives, ..self.need(permission, &check.purpose) }
    }

    /// An admission policy can reveal its parameters, so its author must be able to read all of their kind.
    fn policy_need(&self) -> Option<Need> {
        let is_policy = self.object.resource.group == ADMISSION_GROUP && self.object.id.kind.ends_with("Policy");
        let kind = self.object.body().pointer("/spec/paramKind").filter(|kind| is_policy && kind.is_object())?;
        let purpose = "to write an admission policy, whose author must be able to read its parameters";
        self.changes("/spec/paramKind").then(|| self.parameter_need(kind, Permission::new("get", "*", "*"), purpose))
    }

    fn binding_need(&self) -> Option<Need> {
        let policy_kind = self.object.id.kind.strip_suffix("Binding")?;
        let reference = self.object.body().pointer("/spec/paramRef").filter(|reference| reference.is_object());
        let reference = reference.filter(|_| self.object.resource.group == ADMISSION_GROUP)?;
        let field = |pointer| reference.text(pointer).filter(|text| !text.is_empty());
        let verb = if field("/name").is_some() { "get" } else { "list" };
        let of_any_kind = Permission::new(verb, "*", "*").within(field("/namespace")).named(field("/name"));
        let purpose = "to bind an admission policy, which takes the right to read the parameters that it names";
        // The server means to skip an unchanged `paramRef`, but compares its pointers, and so checks every write.
        Some(match self.release.find(policy_kind, None, self.object.body().text("/spec/policyName")?) {
            Some(policy) => self.parameter_need(&policy.body()["spec"]["paramKind"], of_any_kind, purpose),
            None => Need { guessed: true, ..self.need(of_any_kind, purpose) },
        })
    }

    /// The server narrows `of_any_kind` as far as it can resolve the `paramKind`.
    fn parameter_need(&self, kind: &Value, of_any_kind: Permission, purpose: &str) -> Need {
        let Some((api_version, kind)) = kind.text("/apiVersion").zip(kind.text("/kind")) else {
            return self.need(of_any_kind, purpose);
        };
        let resource = self.release.catalog.of_kind(api_version, kind, of_any_kind.namespace.is_some());
        let of_group = Permission { api_group: resource.group.as_str().into(), ..of_any_kind };
        let exact = Permission { resource: resource.plural.as_str().into(), ..of_group.clone() };
        let crd =
            self.release.find("CustomResourceDefinition", None, &format!("{}.{}", resource.plural, resource.group));
        // Helm does not wait for a CRD among the templates, so discovery may not list its kind yet.
        if crd.is_some_and(|crd| crd.owner == Owner::Release && !crd.is_from_crds_folder()) && self.previous.is_none() {
            return self.need(of_group, &format!("{purpose}, before the server knows their new CRD"));
        }
        Need { guessed: resource.known == Known::Guessed, ..self.need(exact, purpose) }
    }

    fn need(&self, permission: Permission, purpose: &str) -> Need {
        Need {
            object: Some(self.object.id.clone()),
            ..Need::new(permission, self.asker, purpose, self.object.location())
        }
    }
}
