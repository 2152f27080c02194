//! One event of a Kubernetes audit log.

use std::borrow::Cow;

use serde::Deserialize;

use super::Reading;
use crate::rbac::{Account, Permission};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    #[serde(borrow)]
    verb: Cow<'a, str>,
    #[serde(borrow)]
    user: User<'a>,
    #[serde(borrow)]
    impersonated_user: Option<User<'a>>,
    #[serde(borrow, default, rename = "requestURI")]
    request_uri: Cow<'a, str>,
    #[serde(borrow)]
    object_ref: Option<Target<'a>>,
}

#[derive(Deserialize)]
struct User<'a> {
    #[serde(borrow, default)]
    username: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target<'a> {
    #[serde(borrow)]
    api_group: Cow<'a, str>,
    #[serde(borrow)]
    resource: Cow<'a, str>,
    subresource: Option<String>,
    namespace: Option<String>,
    name: Option<String>,
}

pub fn read(line: &[u8]) -> Reading {
    let event: Event = serde_json::from_slice(line).map_err(drop)?;
    let Some(account) = Account::from_username(&event.impersonated_user.unwrap_or(event.user).username) else {
        return Ok(Vec::new());
    };
    let request = match event.object_ref {
        None => Permission::url(&event.verb, event.request_uri.split('?').next().unwrap_or_default()),
        Some(target) => {
            let resource =
                target.subresource.map_or(target.resource.to_string(), |sub| format!("{}/{sub}", target.resource));
            Permission {
                namespace: target.namespace,
                name: target.name,
                ..Permission::new(&event.verb, &target.api_group, &resource)
            }
        }
    };
    Ok(vec![(account, request)])
}
