//! Plain manifests: a file, a folder or standard input.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::yaml::{self, Allowance};
use super::{Document, Origin};
use crate::error::Result;
use crate::{boundary, text};

pub fn is_manifest_name(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
    ["yaml", "yml", "json"].iter().any(|known| extension == *known)
}

/// The YAML and JSON files at or under `path`, in a fixed order and without hidden ones.
fn manifest_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(visible) {
        let file = entry.map_err(text::unreadable(path.display()))?.into_path();
        if file.is_file() && is_manifest_name(&file) {
            boundary::check(path, &file)?;
            files.push(file);
        }
    }
    Ok(files)
}

/// The documents of a file, of every manifest in a folder, or of standard input for `-`.
pub fn read_manifests(path: &Path) -> Result<Vec<Arc<Document>>> {
    if path == Path::new("-") {
        return parse_stream("<stdin>", &text::read_stdin()?);
    }
    let (mut documents, allowance) = (Vec::new(), Allowance::default());
    for file in manifest_files(path)? {
        documents.extend(parse_within(&allowance, &text::display_path(&file), &text::read_text(&file)?)?);
    }
    Ok(documents)
}

pub fn parse_stream(name: &str, stream: &str) -> Result<Vec<Arc<Document>>> {
    parse_within(&Allowance::default(), name, stream)
}

fn parse_within(allowance: &Allowance, name: &str, stream: &str) -> Result<Vec<Arc<Document>>> {
    let path: Arc<str> = name.into();
    let parse = |(lines_before, part): (usize, &str)| {
        let origin = Origin::File { path: path.clone(), lines_before };
        Document::parse(part.to_owned(), origin, allowance).map(Arc::new).map_err(|error| {
            error
                .after(lines_before)
                .in_file(name, "fix the YAML; if this is a template, pass the chart's folder instead")
        })
    };
    yaml::split(stream).into_iter().map(parse).collect()
}
