//! The stored format of a profile. docs/image-profiles.md describes it.

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use semver::VersionReq;
use serde::Deserialize;

pub(super) const FORMAT_VERSION: u32 = 1;

/// What one program asks of the API server, by its version, flags, environment and config file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an image profile")]
pub struct Profile {
    /// The version of this format: 1.
    #[schemars(range(min = 1, max = 1))]
    pub(super) version: u32,
    /// Shown in findings. A profile replaces the shipped one of the same name.
    pub(super) name: String,
    /// The last parts of the image's repository; `*` is any text. With none, only `use` reaches this profile.
    #[serde(default)]
    pub(super) images: Vec<String>,
    /// File names that start the program, besides the image's entrypoint.
    #[serde(default)]
    pub(super) commands: Vec<String>,
    /// The rules cover every call that the program makes, so other grants can be reported as unused.
    #[serde(default)]
    pub(super) complete: bool,
    /// The newest version that the rules were checked against, such as "1.4.2" or "1.4". With a newer image, or one
    /// whose tag gives no version, the account is partial.
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    pub(super) checked_up_to: Option<CheckedVersion>,
    /// Flags and variables with which the program stops using the pod's account.
    #[serde(default)]
    pub(super) other_identity: Vec<String>,
    /// Names that a rule must have bound before it can `use` this profile.
    #[serde(default)]
    pub(super) inputs: Vec<String>,
    /// The upstream code that the rules were checked against.
    #[serde(default)]
    pub(super) sources: Vec<Source>,
    #[serde(default)]
    pub(super) rules: Vec<Rule>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ProfileSource")]
pub(super) struct Source {
    pub repository: String,
    /// A tag or commit.
    pub r#ref: String,
    pub paths: Vec<String>,
}

/// The keys take effect in the order in which they are listed here.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a rule")]
#[schemars(rename = "ProfileRule", !default)]
pub(super) struct Rule {
    /// A range such as `>=1.4, <2` that the image's tag must be in.
    #[schemars(with = "Option<String>")]
    pub versions: Option<Versions>,
    /// Repeats the rule for each value, bound to the name.
    pub each: IndexMap<String, Lookup>,
    /// Binds each name to all of its values, for this rule and those inside it.
    pub r#let: IndexMap<String, Lookup>,
    /// All of these must hold.
    pub when: IndexMap<String, Test>,
    /// One of these must hold.
    pub when_any: IndexMap<String, Test>,
    /// None of these may hold.
    pub unless: IndexMap<String, Test>,
    /// The reason that findings give, as it continues "needs it because".
    pub because: Option<String>,
    /// Marks the account's needs as partial, with this reason.
    pub partial: Option<String>,
    /// Requests without which the program does not do its job.
    pub needs: Vec<ProfileRequest>,
    /// Requests of which any one is enough. The first is the one to suggest.
    pub needs_one_of: Vec<ProfileRequest>,
    /// Requests whose refusal the program survives: never missing, and never unused.
    pub tolerates: Vec<ProfileRequest>,
    /// Runs the rules of another profile, with the names bound here.
    pub r#use: Option<String>,
    pub rules: Vec<Rule>,
    /// Runs only the first of these rules that applies.
    pub first_of: Vec<Rule>,
}

/// How to get the values of a setting. The keys take effect in the order in which they are listed here.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a lookup such as {from: --flag}")]
#[schemars(rename = "ProfileLookup", !default)]
pub(super) struct Lookup {
    /// `--flag`, `$VARIABLE` or `name.key.key`. Of several, the first that is set counts.
    pub from: Texts,
    /// Every occurrence of a flag counts, rather than the last.
    pub repeated: bool,
    /// A map stands for its keys.
    pub keys: bool,
    /// The separator of a list.
    pub split: Option<String>,
    /// A regular expression: keeps its first group, and drops values that do not match.
    #[schemars(with = "Option<String>")]
    pub capture: Option<Capture>,
    /// The values when there are none so far.
    pub default: Texts,
    pub read: Option<Read>,
}

/// Turns each value into a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "ProfileRead")]
pub(super) enum Read {
    /// The value is the path of a YAML, JSON, TOML or INI file.
    File,
    /// The same, where the program does without the file.
    FileIfMounted,
    /// The value is itself YAML or JSON.
    Inline,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a test is true, false, or a list of strings")]
#[schemars(rename = "ProfileTest")]
pub(super) enum Test {
    /// `true`: set, and not turned off. `false`: turned off in so many words.
    Switch(bool),
    /// Some value is one of these, in any case; `*` is any text.
    OneOf(Vec<String>),
}

/// Each verb on each resource. Any text may hold `<references>`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a request with verbs and resources")]
#[schemars(rename = "ProfileRequest")]
pub(super) struct ProfileRequest {
    pub verbs: Vec<String>,
    /// Without one, the group that serves the resource, built-in groups first.
    pub api_group: Option<String>,
    #[serde(default)]
    pub resources: Vec<String>,
    /// Resources that the program is told of by their kind.
    #[serde(default)]
    pub kinds: Vec<String>,
    /// Non-resource URLs.
    #[serde(default)]
    pub urls: Vec<String>,
    /// Without a value, all namespaces. It is dropped for a cluster-scoped resource.
    pub namespace: Option<String>,
    /// Without a value, any name.
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
#[schemars(rename = "ProfileTexts")]
pub(super) enum Texts {
    #[default]
    None,
    One(String),
    Many(Vec<String>),
}

impl Texts {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::None => &[],
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Versions(pub VersionReq);

impl TryFrom<String> for Versions {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self).map_err(|error| format!("{text:?} is not a range such as \">=1.4, <2\": {error}"))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct CheckedVersion {
    pub written: String,
    pub up_to: VersionReq,
}

impl TryFrom<String> for CheckedVersion {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let up_to = format!("<={}", written.trim_start_matches('v')).parse();
        Ok(Self { up_to: up_to.map_err(|_| format!("{written:?} is not a version such as \"1.4.2\""))?, written })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Capture(pub Regex);

impl TryFrom<String> for Capture {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let regex = Regex::new(&text).ok().filter(|regex| regex.captures_len() > 1);
        regex.map(Self).ok_or_else(|| format!("{text:?} is not a regular expression with a group"))
    }
}
