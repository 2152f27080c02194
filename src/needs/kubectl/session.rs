//! Whom kubectl acts as and in which namespace, from its flags, its kubeconfig and the commands before it.

use std::sync::Arc;

use super::facts::Line;
use super::types;
use crate::manifest::{Json, Release, yaml};
use crate::needs::call::{ACCOUNT_FOLDER, OWN_TOKEN};
use crate::needs::flags::Flags;
use crate::needs::http::is_api_server;
use crate::needs::{Call, Container, Need, Word};

/// Whether the shell should pass this call on in [`Call::earlier`].
pub fn bears_on_later_calls(args: &[Word], is_examined: bool) -> bool {
    Line::parse(args).is_some_and(|line| match line.name {
        "config" => {
            line.flags.operands.first().is_some_and(|action| action.starts_with("set") || action.starts_with("use"))
        }
        "login" | "project" => true,
        name => name == "auth can-i" && is_examined,
    })
}

/// Stands in [`Call::earlier`] for a change of kubeconfig that cannot be followed.
pub fn unknown_login() -> Arc<[Word]> {
    ["login".into(), Word::unknown()].into()
}

#[derive(Default)]
struct Session {
    /// Whether the server, and the credentials, are the pod's own. None if nothing has set them.
    own_server: Option<bool>,
    own_token: Option<bool>,
    namespace: Option<String>,
}

impl Session {
    fn take_flags(&mut self, flags: &Flags) {
        self.own_server = flags.value("--server").map(is_api_server).or(self.own_server);
        self.own_token = flags.value("--token").map(|token| token == OWN_TOKEN).or(self.own_token);
        if ["--client-certificate", "--username", "--exec-command", "--auth-provider"]
            .iter()
            .any(|flag| flags.has(flag))
        {
            self.own_token = Some(false);
        }
    }

    fn take_kubeconfig(&mut self, text: &str) {
        let config = yaml::parse(text).unwrap_or_default();
        let all = |list, test: &dyn Fn(&serde_json::Value) -> bool| {
            Some(!config.items(list).is_empty() && config.items(list).iter().all(test))
        };
        self.own_server = all("/clusters", &|cluster| cluster.text("/cluster/server").is_some_and(is_api_server));
        self.own_token = all("/users", &|user| user.any_text(&is_own_credential));
        let current = config.items("/contexts").iter().find(|context| context["name"] == config["current-context"]);
        self.namespace = current.and_then(|context| context.text("/context/namespace")).map(str::to_owned);
    }

    fn take_earlier(&mut self, line: &Line) {
        let operands: Vec<&str> = line.flags.operands.iter().map(String::as_str).collect();
        match (line.name, operands.as_slice()) {
            ("config", ["set", key, value]) if key.starts_with("users.") => {
                self.own_token = Some(is_own_credential(value))
            }
            ("config", ["set", key, server]) if key.ends_with(".server") => {
                self.own_server = Some(is_api_server(server))
            }
            ("config", ["set", key, name]) if key.ends_with(".namespace") => self.namespace = Some((*name).to_owned()),
            ("config", ["set-context", ..]) => {
                self.namespace = line.flags.value("--namespace").map(str::to_owned).or(self.namespace.take());
            }
            ("login", [server]) => self.own_server = Some(is_api_server(server)),
            ("project", [name]) => self.namespace = Some((*name).to_owned()),
            _ => {}
        }
        if matches!(line.name, "config" | "login") {
            self.take_flags(&line.flags);
        }
    }
}

fn is_own_credential(text: &str) -> bool {
    text == OWN_TOKEN || text.strip_suffix("/token").is_some_and(|folder| folder.ends_with(ACCOUNT_FOLDER))
}

/// The namespace of a command that names none. None if it does not act as the pod's account on the pod's cluster.
pub fn default_namespace(line: &Line, call: &Call, container: &Container) -> Option<String> {
    let variable = |name| call.env.get(name).map(Word::raw).filter(|value| !value.is_empty());
    let at_home = call.files.by_path.keys().map(String::as_str).find(|path| path.ends_with("/.kube/config"));
    let path = line.flags.value("--kubeconfig").or(variable("KUBECONFIG")).or(at_home);
    let mut session = Session::default();
    if let Some(file) = path.and_then(|path| call.files.get(path)).filter(|file| !file.text.is_empty()) {
        session.take_kubeconfig(if file.is_secret { "" } else { &file.text });
    }
    call.earlier.iter().filter_map(|args| Line::parse(args)).for_each(|earlier| session.take_earlier(&earlier));
    session.take_flags(&line.flags);
    // `--user` is the subject to `create rolebinding` and `set subject`.
    let picks_user = line.flags.has("--user") && !line.name.ends_with("binding") && line.name != "set subject";
    let uses_kubeconfig = path.is_some() || picks_user || line.flags.has("--context") || line.flags.has("--cluster");
    let is_own = [session.own_server, session.own_token].iter().all(|own| own.unwrap_or(!uses_kubeconfig));
    // client-go prefers this variable to the namespace that is mounted beside the token.
    let of_pod = variable("POD_NAMESPACE").unwrap_or(container.namespace());
    is_own.then(|| session.namespace.unwrap_or(of_pod.to_owned()))
}

/// Whether the script has asked `auth can-i` for one of `needs`, and goes on when the answer is no.
pub fn is_guarded(needs: &[Need], call: &Call, release: &Release) -> bool {
    let reads = |verb: &str| matches!(verb, "get" | "list" | "watch");
    let checks = call.earlier.iter().filter_map(|args| Line::parse(args)).filter(|line| line.name == "auth can-i");
    checks.into_iter().any(|check| {
        let [verb, typed, ..] = check.flags.operands.as_slice() else { return false };
        let resources = types::resolve(typed.split('/').next().unwrap_or_default(), release);
        needs.iter().filter(|need| need.refusal != crate::needs::Refusal::Tolerated).any(
            |Need { permission, .. }| {
                let plural = permission.resource.split('/').next().unwrap_or_default();
                (verb == "*"
                    || *verb == permission.verb
                    || (reads(verb) && needs.iter().all(|need| reads(&need.permission.verb))))
                    && (typed == "*" || resources.iter().any(|r| r.group == permission.api_group && r.plural == plural))
            },
        )
    })
}
