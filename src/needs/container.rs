//! A container as its process sees it: image, arguments, environment and mounted files.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use regex::{Captures, Regex};
use serde_json::Value;

use super::Word;
use super::call::Env;
use crate::manifest::{Json, Object, Release, Workload, pointer_token};
use crate::text;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\$|\$\(([^()]*)\)").expect("valid pattern"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// With its registry, if one is written.
    pub repository: String,
    pub tag: Option<String>,
}

impl Image {
    pub fn parse(reference: &str) -> Self {
        let name = reference.split('@').next().unwrap_or_default().trim();
        match name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
            Some((repository, tag)) => Self { repository: repository.to_owned(), tag: Some(tag.to_owned()) },
            None => Self { repository: name.to_owned(), tag: None },
        }
    }

    /// The last part of the repository, which mirrors keep.
    pub fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }
}

/// A file from a ConfigMap or Secret of the release.
#[derive(Clone, Debug)]
pub struct MountedFile {
    pub text: String,
    /// If this is a Secret, none of the text may reach a report.
    pub object: Arc<Object>,
    /// The JSON pointer to the text in `object`.
    pub pointer: String,
}

pub struct Container<'a> {
    pub release: &'a Release,
    pub workload: &'a Workload,
    pub spec: &'a Value,
    /// The JSON pointer to `spec` in the workload's object.
    pub pointer: String,
    pub image: Image,
    /// A value from a Secret is unknown, so that it cannot reach a report.
    pub env: Arc<Env>,
    /// An `envFrom` source is not in the release, so a variable that `env` lacks may still be set.
    pub env_is_open: bool,
}

impl<'a> Container<'a> {
    pub fn all_of(release: &'a Release, workload: &'a Workload) -> impl Iterator<Item = Self> {
        workload.containers().map(move |(pointer, spec)| {
            let image = Image::parse(spec.text("/image").unwrap_or_default());
            let mut container =
                Self { release, workload, spec, pointer, image, env: Arc::default(), env_is_open: false };
            container.load_env();
            container
        })
    }

    pub fn namespace(&self) -> &str {
        self.workload.namespace()
    }

    /// The list at a JSON pointer such as `/command`, with `$(VAR)` expanded as the kubelet does.
    pub fn words(&self, field: &str) -> Vec<Word> {
        self.spec.items(field).iter().map(|item| expand(&scalar_text(item), &self.env)).collect()
    }

    /// The files that the release mounts into this container, by absolute path.
    pub fn files(&self) -> BTreeMap<String, MountedFile> {
        let mut files = BTreeMap::new();
        for mount in self.spec.items("/volumeMounts") {
            let volumes = self.workload.spec().items("/volumes");
            let Some(volume) = volumes.iter().find(|volume| volume["name"] == mount["name"]) else { continue };
            let root = mount.text("/mountPath").unwrap_or_default().trim_end_matches('/');
            for (path, file) in self.volume_files(volume) {
                let below = match mount.text("/subPath") {
                    Some(sub_path) => path.strip_prefix(sub_path).map(str::to_owned),
                    None => Some(format!("/{path}")),
                };
                if let Some(below) = below.filter(|below| below.is_empty() || below.starts_with('/')) {
                    files.insert(format!("{root}{below}"), file);
                }
            }
        }
        files
    }

    fn volume_files(&self, volume: &Value) -> Vec<(String, MountedFile)> {
        let mut files = Vec::new();
        for source in volume.items("/projected/sources").iter().chain([volume]) {
            for (kind, source) in [("ConfigMap", &source["configMap"]), ("Secret", &source["secret"])] {
                let name = source.text("/name").or(source.text("/secretName"));
                let Some(object) = name.and_then(|name| self.sibling(kind, name)) else { continue };
                for (key, file) in entries(object) {
                    let items = source.items("/items");
                    let renamed = items.iter().find(|item| item["key"] == *key).and_then(|item| item.text("/path"));
                    files.extend(renamed.or(items.is_empty().then_some(key)).map(|path| (path.to_owned(), file)));
                }
            }
        }
        files
    }

    fn sibling(&self, kind: &str, name: &str) -> Option<&'a Arc<Object>> {
        self.release.find(kind, Some(self.namespace()), name)
    }

    fn load_env(&mut self) {
        let mut env = Env::new();
        for source in self.spec.items("/envFrom") {
            let prefix = source.text("/prefix").unwrap_or_default();
            let config_map = source.text("/configMapRef/name").and_then(|name| self.sibling("ConfigMap", name));
            let object = config_map.or(source.text("/secretRef/name").and_then(|name| self.sibling("Secret", name)));
            self.env_is_open |= object.is_none();
            for (key, file) in object.into_iter().flat_map(entries) {
                env.insert(
                    format!("{prefix}{key}"),
                    if config_map.is_some() { file.text.into() } else { Word::unknown() },
                );
            }
        }
        for variable in self.spec.items("/env") {
            let value = match &variable["valueFrom"] {
                Value::Null => expand(&scalar_text(&variable["value"]), &env),
                source => self.value_from(source).map_or_else(Word::unknown, Word::from),
            };
            env.insert(scalar_text(&variable["name"]), value);
        }
        self.env = Arc::new(env);
    }

    fn value_from(&self, source: &Value) -> Option<&str> {
        if let Some(name) = source.text("/configMapKeyRef/name") {
            return self.sibling("ConfigMap", name)?.body()["data"][source.text("/configMapKeyRef/key")?].as_str();
        }
        match source.text("/fieldRef/fieldPath")? {
            "metadata.namespace" => Some(self.namespace()),
            "spec.serviceAccountName" => Some(self.workload.account_name()),
            "metadata.name" if self.workload.object.is("", "Pod") => Some(&self.workload.object.id.name),
            path => {
                let (map, key) = path.strip_prefix("metadata.")?.strip_suffix("']")?.split_once("['")?;
                self.workload.pod()["metadata"][map][key].as_str()
            }
        }
    }
}

fn entries(object: &Arc<Object>) -> impl Iterator<Item = (&str, MountedFile)> {
    ["data", "binaryData", "stringData"].into_iter().flat_map(move |field| {
        let is_encoded = field == "binaryData" || (field == "data" && object.id.kind == "Secret");
        object.body()[field].as_object().into_iter().flatten().filter_map(move |(key, value)| {
            let mut text = scalar_text(value);
            if is_encoded {
                text = text::decode(&base64::prelude::BASE64_STANDARD.decode(text.replace(['\n', '\r'], "")).ok()?);
            }
            let pointer = format!("/{field}/{}", pointer_token(key));
            Some((key.as_str(), MountedFile { text, object: object.clone(), pointer }))
        })
    })
}

fn scalar_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// `$(VAR)` is replaced if the variable is defined and otherwise left for the shell; `$$` is one `$`.
fn expand(text: &str, env: &Env) -> Word {
    let mut room = crate::limits::SCRIPT_BYTES;
    let replace = |found: &Captures| match found.get(1).map(|name| env.get(name.as_str())) {
        None => "$".to_owned(),
        Some(None) => found[0].to_owned(),
        // Variables that double each other would otherwise fill memory.
        Some(Some(value)) if value.raw().len() > room.min(1 << 16) => Word::UNKNOWN.to_string(),
        Some(Some(value)) => {
            room -= value.raw().len();
            value.raw().to_owned()
        }
    };
    REFERENCE.replace_all(text, replace).into_owned().into()
}
