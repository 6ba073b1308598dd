//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempPath;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::uncompressed_name;
use crate::Error;

const EXISTS: &str = "the file exists; add `WITH (overwrite: true)` to replace it";

/// Written under a temporary name, which dropping removes, and compressed as its own name asks.
pub(crate) struct Destination {
    out: BufWriter<Packer>,
    temporary: TempPath,
    path: PathBuf,
    overwrite: bool,
}

enum Packer {
    Plain(File),
    Gzip(Box<GzEncoder<File>>),
    Zstd(zstd::Encoder<'static, File>),
    Zip(Box<ZipWriter<File>>),
}

impl Destination {
    /// A zip gets one entry, named as the zip is.
    pub fn create(path: &Path, overwrite: bool) -> Result<Self, Error> {
        let mut destination = Self::empty(path, overwrite)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        destination
            .start_entry(uncompressed_name(&name))
            .map_err(|error| Error::io(path.display(), error))?;
        Ok(destination)
    }

    /// A zip gets no entry until [`Self::start_entry`].
    pub fn empty(path: &Path, overwrite: bool) -> Result<Self, Error> {
        Self::open(path, overwrite).map_err(|error| Error::io(path.display(), error))
    }

    fn open(path: &Path, overwrite: bool) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        match &existing {
            Some(other) if !other.is_file() => return Err(io::Error::other("this is not a regular file")),
            Some(_) if !overwrite => return Err(io::Error::other(EXISTS)),
            _ => {}
        }
        // A link is written through, not replaced.
        let real = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = real.parent().filter(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| io::Error::other("its folder does not exist"))?;
        let made =
            tempfile::Builder::new().prefix(".hasse-").make_in(folder, |name| File::create_new(name))?;
        let (file, temporary) = made.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }

        let packer = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gz" | "graphmlz") => Packer::Gzip(Box::new(GzEncoder::new(file, Compression::new(3)))),
            Some("zst") => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Packer::Zstd(encoder)
            }
            Some("zip") => Packer::Zip(Box::new(ZipWriter::new(file))),
            _ => Packer::Plain(file),
        };
        Ok(Self { out: BufWriter::with_capacity(1 << 16, packer), temporary, path: real, overwrite })
    }

    /// In a zip, begins the entry that takes what is written next.
    pub fn start_entry(&mut self, name: &str) -> io::Result<()> {
        if matches!(self.out.get_ref(), Packer::Zip(_)) {
            self.out.flush()?;
        }
        if let Packer::Zip(zip) = self.out.get_mut() {
            zip.start_file(name, SimpleFileOptions::default().large_file(true).compression_level(Some(3)))?;
        }
        Ok(())
    }

    /// The folder that it is written in.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Gives the file its name.
    pub fn commit(self) -> io::Result<()> {
        let file = match self.out.into_inner().map_err(io::IntoInnerError::into_error)? {
            Packer::Plain(file) => file,
            Packer::Gzip(encoder) => encoder.finish()?,
            Packer::Zstd(encoder) => encoder.finish()?,
            Packer::Zip(zip) => zip.finish()?,
        };
        if self.path.exists() && !self.overwrite {
            return Err(io::Error::other(EXISTS));
        }
        // A user may delete the graphs once they are exported, so the file must be on the disk by then.
        file.sync_data()?;
        drop(file);
        self.temporary.persist(&self.path)?;
        // Not every system can sync a folder, and a folder that may be written need not be readable.
        if let Some(Ok(folder)) = self.path.parent().map(File::open) {
            let _ = folder.sync_all();
        }
        Ok(())
    }
}

impl Write for Destination {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Write for Packer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Zstd(encoder) => encoder.write(bytes),
            Self::Zip(zip) => zip.write(bytes),
        }
    }

    /// Nobody reads the file before [`Destination::commit`], which ends the compressed stream.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
