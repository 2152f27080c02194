//! Scratch folders that are gone when the run ends, even by Ctrl-C.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};

use tempfile::TempDir;

use crate::error::{Failure, Result};

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Held for reading by whatever writes into a scratch folder, so that clean-up can wait for it.
static IN_USE: RwLock<()> = RwLock::new(());

const HELP: &str = "check that TMPDIR is writable and has room";

#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        let _busy = in_use();
        let folder = tempfile::Builder::new().prefix("helm-rbac-").tempdir();
        let folder = folder.map_err(Failure::wrap("cannot make a scratch folder", HELP))?;
        FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).push(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file and the folders above it.
    pub fn write(&self, relative: &str, content: &[u8]) -> Result<PathBuf> {
        let _busy = in_use();
        let path = self.path().join(relative);
        let written =
            std::fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| std::fs::write(&path, content));
        written.map_err(Failure::wrap(format!("cannot write the scratch copy of {relative}"), HELP))?;
        Ok(path)
    }
}

/// Whether a canonical path is that of a scratch folder.
pub fn is_folder(path: &Path) -> bool {
    let folders = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
    let namesakes = folders.iter().filter(|folder| folder.file_name() == path.file_name());
    namesakes.flat_map(std::fs::canonicalize).any(|folder| folder == path)
}

/// Holds off clean-up until the guard is dropped.
pub fn in_use() -> RwLockReadGuard<'static, ()> {
    IN_USE.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// On SIGINT or SIGTERM: stops Helm, removes every scratch folder and exits.
pub fn clean_up_on_interrupt() {
    let handler = || {
        INTERRUPTED.store(true, Ordering::Relaxed);
        let _exclusive = IN_USE.write();
        for folder in FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            std::fs::remove_dir_all(folder).ok();
        }
        #[expect(clippy::exit, reason = "the main thread may be blocked on standard input")]
        std::process::exit(130);
    };
    // Without a handler the audit still runs; only the clean-up is lost.
    ctrlc::set_handler(handler).ok();
}
