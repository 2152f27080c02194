//! One entry of an audit log: the API server's own event, a cloud's envelope around it, or a cloud's form of it.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::needs::http;
use crate::rbac::{Account, Permission};

/// Envelopes around one event. Azure's has two.
const MOST_ENVELOPES: usize = 4;

pub enum Reading {
    /// An audit event, with its requests if a ServiceAccount made them.
    Event(Vec<(Account, Permission)>),
    /// An entry about something else, as exports of a whole log group have.
    Other,
    Malformed,
}

/// The capitalized names are the columns of Azure's AKSAudit table.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(alias = "Verb")]
    verb: Option<String>,
    #[serde(borrow, alias = "User")]
    user: Option<&'a RawValue>,
    #[serde(borrow, alias = "ImpersonatedUser")]
    impersonated_user: Option<&'a RawValue>,
    #[serde(rename = "requestURI", alias = "RequestUri")]
    request_uri: Option<String>,
    #[serde(borrow, alias = "ObjectRef")]
    object_ref: Option<&'a RawValue>,
    #[serde(borrow, alias = "ResponseStatus")]
    response_status: Option<&'a RawValue>,
    proto_payload: Option<GoogleEntry>,
    /// CloudWatch's envelope. Logs Insights gives each field as a `value`.
    #[serde(borrow, alias = "@message", alias = "value")]
    message: Option<&'a RawValue>,
    /// Azure Monitor's envelope, with `log` inside. The AzureDiagnostics table calls that `log_s`.
    #[serde(borrow)]
    properties: Option<&'a RawValue>,
    #[serde(borrow, alias = "log_s")]
    log: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct User {
    #[serde(default)]
    username: String,
}

#[derive(Deserialize)]
struct Status {
    code: Option<u16>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target {
    api_group: String,
    resource: String,
    subresource: Option<String>,
    namespace: Option<String>,
    name: Option<String>,
}

/// Cloud Audit Logs keep nothing of the original event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GoogleEntry {
    service_name: Option<String>,
    authentication_info: GooglePrincipal,
    /// `io.k8s.apps.v1.deployments.scale.patch`
    method_name: String,
    /// `apps/v1/namespaces/shop/deployments/web/scale`
    resource_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GooglePrincipal {
    principal_email: String,
}

pub fn read(object: &[u8]) -> Reading {
    read_within(object, MOST_ENVELOPES)
}

fn read_within(object: &[u8], envelopes_left: usize) -> Reading {
    let Ok(entry) = serde_json::from_slice::<Entry>(object) else { return Reading::Malformed };
    if let Some(verb) = &entry.verb {
        return entry.requests(verb).map_or(Reading::Malformed, Reading::Event);
    }
    if let Some(google) = &entry.proto_payload {
        return google.read();
    }
    match [entry.properties, entry.log, entry.message].into_iter().flatten().find_map(object_in) {
        Some(inner) if envelopes_left > 0 => read_within(inner.as_bytes(), envelopes_left - 1),
        _ => Reading::Other,
    }
}

/// The text of an object, which exports write either as it is or inside a string.
fn object_in(value: &RawValue) -> Option<Cow<'_, str>> {
    let text = serde_json::from_str::<String>(value.get()).map_or(Cow::Borrowed(value.get()), Cow::Owned);
    text.starts_with('{').then_some(text)
}

fn parse<T: DeserializeOwned>(value: Option<&RawValue>) -> Option<T> {
    serde_json::from_str(&object_in(value?)?).ok()
}

impl Entry<'_> {
    fn requests(&self, verb: &str) -> Option<Vec<(Account, Permission)>> {
        let user: User = parse(self.impersonated_user).or_else(|| parse(self.user))?;
        let Some(account) = Account::from_username(&user.username) else { return Some(Vec::new()) };
        let request = match parse::<Target>(self.object_ref).filter(|target| !target.resource.is_empty()) {
            None => http::permission("get", self.request_uri.as_deref()?).with_verb(verb),
            Some(Target { api_group, resource, subresource, namespace, name }) => {
                let resource = subresource.map_or(resource.clone(), |sub| format!("{resource}/{sub}"));
                Permission { namespace, name, ..Permission::new(verb, &api_group, &resource) }
            }
        };
        // An apply or update that makes its object is authorized as `create` too, which has no event of its own.
        let has_created = matches!(verb, "patch" | "update")
            && parse::<Status>(self.response_status).is_some_and(|status| status.code == Some(201));
        let create = has_created.then(|| request.with_verb("create"));
        Some(create.into_iter().chain([request]).map(|request| (account.clone(), request)).collect())
    }
}

impl GoogleEntry {
    fn read(&self) -> Reading {
        if self.service_name.as_ref().is_some_and(|service| service != "k8s.io") {
            return Reading::Other;
        }
        let Some((api, verb)) = self.method_name.rsplit_once('.') else { return Reading::Malformed };
        let Some(account) = Account::from_username(&self.authentication_info.principal_email) else {
            return Reading::Event(Vec::new());
        };
        let path = match self.resource_name.strip_prefix("core/") {
            _ if api == "io.k8s" => format!("/{}", self.resource_name.trim_start_matches('/')),
            Some(rest) => format!("/api/{rest}"),
            None if self.resource_name.is_empty() => return Reading::Malformed,
            None => format!("/apis/{}", self.resource_name),
        };
        Reading::Event(vec![(account, http::permission("get", &path).with_verb(verb))])
    }
}
