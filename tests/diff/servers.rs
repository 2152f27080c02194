//! A chart repository and an OCI registry on loopback, which real Helm fills.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use assert_cmd::Command;
use tempfile::TempDir;

use crate::dependencies::part;
use crate::support::grants::{READ_PODS, READ_SECRETS, cluster_role};
use crate::support::{chart, helm4, project_path};

/// `user:secret`, as HTTP writes it.
const LOGIN: &str = "Authorization: Basic dXNlcjpzZWNyZXQ=";

/// The chart `part`: 1.0.0 reads pods, and 1.1.0 Secrets.
fn packages() -> TempDir {
    let folder = TempDir::new().expect("a temporary folder");
    for (version, rule) in [("1.0.0", READ_PODS), ("1.1.0", READ_SECRETS)] {
        let source = chart(&[("Chart.yaml", &part(version)), ("templates/rbac.yaml", &cluster_role("part", &[rule]))]);
        Command::new(helm4()).arg("package").arg(source.path()).arg("-d").arg(folder.path()).assert().success();
    }
    folder
}

/// A chart repository is a folder with an index, served over HTTP. Under `/private` it asks for a login.
pub struct ChartRepository {
    pub url: String,
    requests: Arc<AtomicUsize>,
    _folder: TempDir,
}

impl ChartRepository {
    pub fn start() -> Self {
        let (folder, requests) = (packages(), Arc::new(AtomicUsize::new(0)));
        Command::new(helm4()).args(["repo", "index"]).arg(folder.path()).assert().success();
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let (root, count) = (folder.path().to_owned(), requests.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                count.fetch_add(1, Ordering::SeqCst);
                answer(stream, &root).ok();
            }
        });
        Self { url, requests, _folder: folder }
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

fn answer(mut stream: TcpStream, root: &Path) -> std::io::Result<()> {
    let head: Vec<_> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let (status, body) = match fs::read(root.join(path.rsplit('/').next().unwrap_or_default())) {
        _ if path.starts_with("/private") && !head.iter().any(|line| line == LOGIN) => ("401 Unauthorized", Vec::new()),
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())?;
    stream.write_all(&body)
}

pub struct Registry {
    pub url: String,
    server: Child,
}

impl Registry {
    pub fn start() -> Self {
        let pinned = project_path(".tools/registry/bin/crane");
        let mut crane = std::process::Command::new(if pinned.is_file() { pinned } else { "crane".into() });
        crane.args(["registry", "serve", "--address", "127.0.0.1:0"]).stderr(Stdio::piped());
        let mut server = crane.spawn().expect("no crane: run `scripts/install-tools registry`");
        let mut log = BufReader::new(server.stderr.take().expect("the log is piped")).lines().map_while(Result::ok);
        let port = log.find_map(|line| Some(line.split_once("serving on port ")?.1.to_owned()));
        let registry = Self { url: format!("oci://127.0.0.1:{}/charts", port.expect("the registry starts")), server };
        thread::spawn(move || log.for_each(drop));
        let folder = packages();
        for package in folder.path().read_dir().expect("a folder").flatten() {
            Command::new(helm4())
                .arg("push")
                .arg(package.path())
                .args([&registry.url, "--plain-http"])
                .assert()
                .success();
        }
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}
