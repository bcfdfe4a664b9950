//! `report.zip`

use std::io::{Cursor, Write};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::File;

pub fn zip<'f>(files: impl IntoIterator<Item = &'f File>) -> ZipResult<Vec<u8>> {
    // The quickest level, since many shrinks take only milliseconds of our own time.
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(1));
    let mut archive = ZipWriter::new(Cursor::new(vec![]));
    for file in files {
        archive.start_file(
            &file.name,
            options.unix_permissions(if file.is_executable { 0o755 } else { 0o644 }),
        )?;
        archive.write_all(&file.bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
