//! Runs the Helm program, cut off from any cluster and bounded in time, memory and output.

use std::ffi::OsString;
use std::io::Seek;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use wait_timeout::ChildExt;

use crate::error::{Failure, Result};
use crate::scratch::{self, Scratch};
use crate::{limits, text};

const POLL: Duration = Duration::from_millis(50);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// The variables that lead Helm to the user's repositories and registry logins.
const LOGIN_VARIABLES: [&str; 3] = ["HELM_CONFIG_HOME", "HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG"];
/// Characters kept at each end of a long complaint.
const COMPLAINT_ENDS: usize = 1_000;

/// Helm quotes the whole text that `tpl` failed on, which is often a config file from the values.
static TPL_SOURCE: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r#"error during tpl function execution for "(?:[^"\\]|\\.)*": "#));

#[derive(Clone, Debug)]
pub struct Helm {
    program: OsString,
    timeout: Duration,
    is_online: bool,
}

/// What Helm printed: its output, or its complaint about the chart.
pub type Verdict = Result<String, String>;

impl Helm {
    pub fn from_environment(timeout: Duration) -> Self {
        let program = std::env::var_os("HELM_BIN").filter(|path| !path.is_empty()).unwrap_or("helm".into());
        Self { program, timeout, is_online: false }
    }

    /// The Helm for downloads. It has the user's logins, and keeps its cache in the scratch folder.
    pub fn online(&self) -> Self {
        Self { program: self.program.clone(), timeout: DOWNLOAD_TIMEOUT, is_online: true }
    }

    /// The namespace that Helm takes from the kubeconfig where `-n` is not given. No cluster is asked.
    pub fn context_namespace(&self) -> Option<String> {
        let mut command = Command::new(&self.program);
        let output = command.args(["env", "HELM_NAMESPACE"]).env_remove("HELM_NAMESPACE").output().ok()?;
        Some(text::decode(&output.stdout).trim().to_owned())
    }

    pub fn major_version(&self) -> Result<u8> {
        let version = self.run(&["version".into(), "--short".into()], &Scratch::new()?)?.unwrap_or_default();
        Ok(if version.trim_start_matches('v').starts_with('3') { 3 } else { 4 })
    }

    /// Fails only if Helm cannot run or passes a limit.
    pub fn run(&self, args: &[OsString], home: &Scratch) -> Result<Verdict> {
        let _busy = scratch::in_use();
        let io = |error| Failure::wrap("cannot capture Helm's output", "check that TMPDIR has room")(error);
        let capture = || tempfile::tempfile_in(home.path()).map_err(io);
        let (mut stdout, mut stderr) = (capture()?, capture()?);
        let mut command = self.command(args, home);
        command.stdin(Stdio::null()).stdout(stdout.try_clone().map_err(io)?).stderr(stderr.try_clone().map_err(io)?);
        let mut child = command.spawn().map_err(Failure::wrap(
            format!("cannot run Helm as `{}`", self.program.display()),
            "install Helm 3 or 4 on PATH, or set HELM_BIN to it",
        ))?;
        cap_memory(&child);
        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.wait_timeout(POLL).map_err(io)? {
                break status;
            }
            let written = [&stdout, &stderr].map(|file| file.metadata().map_or(0, |metadata| metadata.len()));
            let failure = if scratch::interrupted() {
                Failure::new("interrupted", "run the command again")
            } else if started.elapsed() > self.timeout {
                let message = format!("Helm did not finish within {} s", self.timeout.as_secs());
                let help = "look for a runaway loop in the templates, or raise --render-timeout";
                Failure::new(message, if self.is_online { "check the network, and try again" } else { help })
            } else if written.iter().sum::<u64>() > limits::INPUT_BYTES as u64 {
                Failure::limit(format!("Helm's output is larger than {} MiB", limits::INPUT_BYTES / limits::MIB))
            } else {
                continue;
            };
            stop(&mut child);
            return Err(failure);
        };
        let file = if status.success() { &mut stdout } else { &mut stderr };
        file.rewind().map_err(io)?;
        let printed = text::decode(&text::read_bytes(file, "Helm's output")?);
        if !status.success() && printed.contains("goroutine ") && printed.contains("fatal error: ") {
            return Err(Failure::limit("Helm ran out of memory or stack while rendering"));
        }
        Ok(if status.success() { Ok(printed) } else { Err(complaint(&printed, status)) })
    }

    fn command(&self, args: &[OsString], home: &Scratch) -> Command {
        let mut command = Command::new(&self.program);
        let nowhere = home.path().join("none");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_")) {
            if !(self.is_online && LOGIN_VARIABLES.iter().any(|kept| name == *kept)) {
                command.env_remove(name);
            }
        }
        command.envs(self.is_online.then(|| ("HELM_CACHE_HOME", home.path().join("cache"))));
        command
            .args(args)
            .env("KUBECONFIG", &nowhere)
            .env("HELM_PLUGINS", &nowhere)
            .env_remove("KUBERNETES_SERVICE_HOST");
        // A render is short, so collecting garbage only costs time, until a large chart nears this limit.
        command.env("GOGC", "off").env("GOMEMLIMIT", "176MiB");
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn cap_memory(child: &Child) {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let cap = Some(limits::HELM_MEMORY_BYTES);
        // This fails where a lower cap is in force already.
        prlimit(Some(Pid::from_child(child)), Resource::Data, Rlimit { current: cap, maximum: cap }).ok();
    }
}

/// Kills the whole group, since `helm` may be a wrapper script.
fn stop(child: &mut Child) {
    #[cfg(unix)]
    rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL).ok();
    child.kill().and_then(|()| child.wait()).ok();
}

/// Helm's error without the warnings before it and the hint after it.
fn complaint(stderr: &str, status: std::process::ExitStatus) -> String {
    let error = stderr.split_once("Error: ").map_or(stderr, |(_, error)| error);
    let error = error.split("\nUse --debug").next().unwrap_or_default().trim();
    if error.is_empty() {
        return format!("Helm ended with {status}");
    }
    // The template is named first and the cause last, with every helper that led there in between.
    let error = TPL_SOURCE.replace_all(error, "");
    let starts = error.char_indices().map(|(at, _)| at);
    match (starts.clone().nth(COMPLAINT_ENDS), starts.rev().nth(COMPLAINT_ENDS)) {
        (Some(head), Some(tail)) if head < tail => format!("{} ... {}", &error[..head], &error[tail..]),
        _ => error.into_owned(),
    }
}
