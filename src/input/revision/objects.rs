//! Reads file contents from the object store of one repository, through one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use super::git::git;
use crate::limits;

pub struct Objects {
    pub work_tree: PathBuf,
    /// Started on first use, since most submodules hold nothing of a chart's.
    reader: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

impl Objects {
    pub fn of(work_tree: PathBuf) -> Self {
        Self { work_tree, reader: Mutex::default() }
    }

    /// None if the content is larger than any chart may be.
    pub fn read(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let mut running = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let started = running.take().map_or_else(|| self.start(), Ok)?;
        let (reader, answers) = running.insert(started);
        writeln!(reader.stdin.as_mut().expect("the input is piped"), "{id}")?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other("git does not have its content"))?;
        let (mut content, is_wanted) = (Vec::new(), size <= limits::INPUT_BYTES as u64);
        if is_wanted {
            answers.take(size).read_to_end(&mut content)?;
        }
        // A line break follows the content.
        io::copy(&mut answers.take(size + 1 - content.len() as u64), &mut io::sink())?;
        Ok(is_wanted.then_some(content))
    }

    fn start(&self) -> io::Result<(Child, BufReader<ChildStdout>)> {
        let mut command = git(&self.work_tree);
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut reader = command.spawn()?;
        let answers = BufReader::new(reader.stdout.take().expect("the output is piped"));
        Ok((reader, answers))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        if let Some((reader, _)) = self.reader.get_mut().unwrap_or_else(PoisonError::into_inner) {
            reader.kill().and_then(|()| reader.wait()).ok();
        }
    }
}
