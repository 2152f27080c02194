//! Chart archives, also those that no honest tool would write.

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};

pub enum Entry<'a> {
    File(&'a [u8]),
    Symlink(&'a str),
}

/// A `.tgz` of these entries, each under exactly the path given.
pub fn tgz(entries: &[(&str, Entry)]) -> Vec<u8> {
    let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, entry) in entries {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        let content: &[u8] = match entry {
            Entry::File(content) => content,
            Entry::Symlink(target) => {
                header.set_entry_type(EntryType::Symlink);
                header.set_link_name(target).expect("a short target");
                b""
            }
        };
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_cksum();
        archive.append(&header, content).expect("memory has room");
    }
    archive.into_inner().and_then(GzEncoder::finish).expect("memory has room")
}
