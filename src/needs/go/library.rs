//! What Go libraries ask of the API server, from the facts in `data/go`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use semver::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use wildmatch::WildMatch;

use super::behaviour::Idiom;

pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library {
    files: load(include_str!("../../../data/go/files.yaml")),
    conventions: load(include_str!("../../../data/go/conventions.yaml")),
    tables: vec![
        load(include_str!("../../../data/go/controller-runtime.yaml")),
        load(include_str!("../../../data/go/client-go.yaml")),
        load(include_str!("../../../data/go/libraries.yaml")),
    ],
});

fn load<T: DeserializeOwned>(text: &str) -> T {
    serde_yaml::from_str(text).unwrap_or_else(|error| panic!("data/go holds facts: {error}"))
}

pub struct Library {
    pub files: Files,
    pub conventions: Conventions,
    tables: Vec<Table>,
}

/// A regular expression for a whole name. It is compiled when first used.
pub struct Pattern(LazyLock<Regex, Box<dyn FnOnce() -> Regex + Send>>);

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = format!("^(?:{})$", String::deserialize(deserializer)?);
        let compile = move || RegexBuilder::new(&text).unicode(false).build().expect("data/go holds valid patterns");
        Ok(Self(LazyLock::new(Box::new(compile))))
    }
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    pub fn capture<'t>(&self, text: &'t str, group: &str) -> Option<&'t str> {
        self.0.capture_names().flatten().find(|name| *name == group)?;
        text.get(self.0.captures(text.as_bytes())?.name(group)?.range())
    }
}

#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
struct Globs(Vec<WildMatch>);

impl From<Vec<String>> for Globs {
    fn from(patterns: Vec<String>) -> Self {
        Self(patterns.iter().map(|pattern| WildMatch::new(pattern)).collect())
    }
}

impl Globs {
    fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|glob| glob.matches(name))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Files {
    skipped_folders: Globs,
    skipped_files: Globs,
    build_files: Globs,
    pub set_tags: Vec<String>,
    pub unset_tags: Vec<String>,
    client_generators: Globs,
    side_folders: Globs,
    pub generic_words: Vec<String>,
}

impl Files {
    pub fn skips_folder(&self, name: &str) -> bool {
        self.skipped_folders.matches(name)
    }

    pub fn is_go_file(&self, name: &str) -> bool {
        name.ends_with(".go") && !self.skipped_files.matches(name)
    }

    pub fn is_build_file(&self, name: &str) -> bool {
        !name.ends_with(".go") && self.build_files.matches(name)
    }

    pub fn generates_clients(&self, generator: &str) -> bool {
        self.client_generators.matches(generator)
    }

    pub fn is_side_folder(&self, path: &str) -> bool {
        path.split('/').any(|name| self.side_folders.matches(name))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Conventions {
    kind_packages: Pattern,
    pub other_packages: Pattern,
    pub built_in_packages: Pattern,
    pub client_roles: Vec<String>,
    pub quiet_packages: Pattern,
    pub frameworks: Pattern,
    groups: Vec<KnownGroup>,
    pub callbacks: Callbacks,
    pub locks: BTreeMap<String, FixedRequest>,
    pub with_any_lock: FixedRequest,
}

impl Conventions {
    pub fn holds_kinds(&self, package: &str) -> bool {
        self.kind_packages.matches(package) && !self.other_packages.matches(package)
    }

    /// The API group of a well-known package from another module.
    pub fn group_of(&self, package: &str) -> Option<String> {
        let known = self.groups.iter().find(|known| known.package.matches(package))?;
        Some(known.group.replace('*', known.package.capture(package, "name").unwrap_or_default()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownGroup {
    package: Pattern,
    group: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Callbacks {
    pub always: Pattern,
    pub given: Pattern,
    pub webhook: Pattern,
    pub registrars: Pattern,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Table {
    types: Vec<Fact>,
    variables: Vec<Fact>,
    literals: Vec<Fact>,
    functions: Vec<Fact>,
    methods: Vec<Fact>,
}

/// How a name from a library is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Type,
    Variable,
    Literal,
    Function,
    Method,
}

/// One row of a table. data/go/README.md explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Fact {
    pub package: Option<Pattern>,
    #[serde(default)]
    on: Vec<String>,
    pub name: Pattern,
    pub arguments: Option<(usize, usize)>,
    pub before: Option<(String, ModuleVersion)>,
    pub given: Option<Given>,

    #[serde(default)]
    pub take: BTreeMap<Part, Operand>,
    pub subresource: Option<String>,
    pub returns: Option<String>,
    pub text: Option<String>,
    pub passes: Option<Operand>,
    #[serde(default)]
    pub updates: bool,

    #[serde(default)]
    pub verbs: Vec<String>,
    pub may_need: Option<String>,
    pub reads: Option<String>,
    pub client: Option<Operand>,
    #[serde(default)]
    pub requests: Vec<FixedRequest>,
    pub lock: Option<Lock>,
    pub rule: Option<RuleFields>,
    pub when: Option<Operand>,
    pub unless: Option<FlagValue>,
    #[serde(default)]
    pub idiom: Idiom,
    #[serde(default)]
    pub if_resolved: bool,
    #[serde(default)]
    pub makes_other_requests: bool,

    pub uncached: Option<Operand>,
    pub replaces_client: Option<Operand>,
    pub confines: Option<Operand>,
    pub webhook: Option<Operand>,
    pub setting: Option<SettingFact>,
    pub command: Option<CommandFact>,
    pub children: Option<Operand>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct ModuleVersion(pub Version);

impl TryFrom<String> for ModuleVersion {
    type Error = semver::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// An argument of a call or a field of a literal. The field `all` stands for every argument.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Operand {
    Position(usize),
    Field(String),
    FirstOf(Vec<Operand>),
}

/// What an operand says of a request. They are taken in this order.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    Object,
    List,
    Group,
    ApiVersion,
    Kind,
    Plural,
    Subresource,
    Namespace,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FlagValue {
    pub flag: Pattern,
    pub is: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Given {
    pub operand: Operand,
    pub role: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FixedRequest {
    pub verbs: Vec<String>,
    #[serde(default)]
    pub group: String,
    pub resource: String,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub default: String,
    pub from: Option<Operand>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFields {
    pub groups: Operand,
    pub resources: Operand,
    pub verbs: Operand,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[serde(rename_all = "camelCase")]
pub enum SettingSource {
    Flag,
    Variable,
    /// Any argument that is no flag.
    Argument,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingFact {
    pub source: SettingSource,
    pub name: Option<Operand>,
    pub default: Option<Operand>,
    pub into: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandFact {
    pub name: String,
    pub aliases: String,
    pub runs: Pattern,
}

impl Library {
    /// The facts about a name, in order. `owner` is an import path, or for a method the role of its receiver.
    pub fn facts(&self, usage: Use, owner: &str, name: &str) -> Vec<&Fact> {
        let rows = self.tables.iter().flat_map(|table| match usage {
            Use::Type => &table.types,
            Use::Variable => &table.variables,
            Use::Literal => &table.literals,
            Use::Function => &table.functions,
            Use::Method => &table.methods,
        });
        let is_owned = |fact: &Fact| match &fact.package {
            Some(package) => package.matches(owner),
            None => fact.on.iter().any(|role| role == owner),
        };
        rows.filter(|fact| is_owned(fact) && fact.name.matches(name)).collect()
    }
}
