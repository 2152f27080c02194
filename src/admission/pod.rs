//! A pod as admission reads it, and what admission can hold against it.

use std::borrow::Cow;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use crate::manifest::{Json, Location, Workload};
use crate::text;

pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

#[derive(Clone, Debug)]
pub struct Pod<'a> {
    pub workload: &'a Workload,
    /// `metadata` and `spec`.
    json: Cow<'a, Value>,
}

/// The pod's spec or one container: the two places that have a `securityContext`.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    /// The JSON pointer from the pod.
    pub pointer: String,
    pub container: Option<&'a str>,
    pub body: &'a Value,
}

/// One field that admission objects to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The JSON pointer from the pod.
    pub pointer: String,
    pub container: Option<String>,
    /// As it continues "the pod has ...".
    pub what: String,
}

impl<'a> Pod<'a> {
    pub fn of(workload: &'a Workload) -> Self {
        Self { workload, json: Cow::Borrowed(workload.pod()) }
    }

    pub fn metadata(&self) -> &Value {
        &self.json["metadata"]
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata()["annotations"][key].as_str()
    }

    pub fn spec(&self) -> Part<'_> {
        Part { pointer: "/spec".to_owned(), container: None, body: &self.json["spec"] }
    }

    pub fn containers(&self) -> impl Iterator<Item = Part<'_>> {
        CONTAINER_LISTS.into_iter().flat_map(|list| {
            let containers = self.json["spec"][list].as_array().into_iter().flatten().enumerate();
            containers.map(move |(index, body)| Part {
                pointer: format!("/spec/{list}/{index}"),
                container: Some(body["name"].as_str().unwrap_or_default()),
                body,
            })
        })
    }

    /// The spec, then each container.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        [self.spec()].into_iter().chain(self.containers())
    }

    /// For each container, the part whose `field` applies to it: its own if it sets one, else the spec.
    pub fn deciding(&self, field: &str) -> impl Iterator<Item = Part<'_>> {
        self.containers().map(move |container| if container.get(field).is_some() { container } else { self.spec() })
    }

    pub fn has(&self, pointer: &str) -> bool {
        self.json.at(pointer).is_some()
    }

    pub fn os(&self) -> Option<&str> {
        self.json.text("/spec/os/name")
    }

    pub fn has_user_namespace(&self) -> bool {
        self.json.flag("/spec/hostUsers") == Some(false)
    }

    /// Each volume's pointer from the spec, with its type. One that names no source is an `emptyDir`.
    pub fn volumes(&self) -> impl Iterator<Item = (String, &str)> {
        self.json.items("/spec/volumes").iter().enumerate().map(|(index, volume)| {
            let source = volume.entries("").find(|(key, source)| *key != "name" && source.is_object());
            let kind = source.map_or("emptyDir", |(key, _)| key);
            (format!("/volumes/{index}/{kind}"), kind)
        })
    }

    /// `hostNetwork`, `hostPID` and `hostIPC`, where they are on.
    pub fn host_namespaces(&self) -> Vec<Fault> {
        ["/hostNetwork", "/hostPID", "/hostIPC"].iter().filter_map(|field| self.spec().if_is(field, true)).collect()
    }

    /// On the host's network, the API server makes every container port a host port.
    pub fn host_ports(&self) -> Vec<Fault> {
        let on_host = self.json.flag("/spec/hostNetwork") == Some(true);
        let of = |container: Part| {
            let ports = container.body.items("/ports").iter().enumerate();
            let fault = |(index, port): (usize, &Value)| {
                let stated = port["hostPort"].as_i64().filter(|number| *number != 0);
                let number = stated.or(port["containerPort"].as_i64().filter(|_| on_host))?;
                Some(container.fault(&format!("/ports/{index}/hostPort"), format!("host port {number}")))
            };
            ports.filter_map(fault).collect_vec()
        };
        self.containers().flat_map(of).collect()
    }

    /// Sets a field of the part at `part`, making the maps on the way to it.
    pub fn set(&mut self, part: &str, field: &str, value: Value) {
        let Some(mut place) = self.json.to_mut().pointer_mut(part) else { return };
        for key in field.split('/').skip(1) {
            if !place.is_object() {
                *place = Value::Null;
            }
            place = &mut place[key];
        }
        *place = value;
    }

    pub fn locate(&self, pointer: &str) -> Location {
        self.workload.object.locate(&format!("{}{pointer}", self.workload.pod_pointer))
    }
}

impl<'a> Part<'a> {
    /// The field at a JSON pointer. Null is absent.
    pub fn get(&self, field: &str) -> Option<&'a Value> {
        self.body.at(field).filter(|value| !value.is_null())
    }

    pub fn fault(&self, field: &str, what: impl Into<String>) -> Fault {
        let container = self.container.map(str::to_owned);
        Fault { pointer: format!("{}{field}", self.pointer), container, what: what.into() }
    }

    /// A fault that quotes the field, if it is set to something that `is_bad`.
    pub fn if_set(&self, field: &str, is_bad: impl Fn(&Value) -> bool) -> Option<Fault> {
        let value = self.get(field).filter(|value| is_bad(value))?;
        let steps =
            field.split('/').skip(1).filter(|step| *step != "securityContext" && step.parse::<usize>().is_err());
        let name = steps.format(".");
        let what = match value {
            Value::Array(_) | Value::Object(_) => format!("`{name}`"),
            Value::String(text) if !text.is_empty() => format!("`{name}: {text}`"),
            scalar => format!("`{name}: {scalar}`"),
        };
        Some(self.fault(field, what))
    }

    pub fn if_is(&self, field: &str, bad: impl Into<Value>) -> Option<Fault> {
        let bad = bad.into();
        self.if_set(field, |value| *value == bad)
    }

    /// As [`Self::if_set`], for `field` of each item of a list.
    pub fn if_any(&self, list: &str, field: &str, is_bad: impl Fn(&Value) -> bool) -> Vec<Fault> {
        let indices = 0..self.body.items(list).len();
        indices.filter_map(|index| self.if_set(&format!("{list}/{index}{field}"), &is_bad)).collect()
    }
}

impl Fault {
    /// Adds a remark such as ", outside 1000-65534".
    pub fn noting(self, remark: &str) -> Self {
        Self { what: self.what + remark, ..self }
    }

    /// Each fault once, with the containers that have it.
    pub fn list<'a>(faults: impl IntoIterator<Item = &'a Self>) -> String {
        const MOST: usize = 12;
        let mut containers: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for fault in faults {
            containers.entry(&fault.what).or_default().extend(fault.container.as_deref());
        }
        let phrase = |(what, names): (&&str, &Vec<&str>)| match &names.iter().unique().collect_vec()[..] {
            [] => (*what).to_owned(),
            [name] => format!("{what} (container {name})"),
            names => format!("{what} (containers {})", text::short_list(names, 3)),
        };
        let rest = (containers.len() > MOST).then(|| format!("and {} more", containers.len() - MOST));
        containers.iter().take(MOST).map(phrase).chain(rest).join("; ")
    }
}

/// Whether a value is one of some strings.
pub fn is_among(value: &Value, allowed: &[impl AsRef<str>]) -> bool {
    allowed.iter().any(|allowed| value == allowed.as_ref())
}
