//! One stream of bytes: a file, or an entry of a zip. Compression is told by content.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use flate2::CrcReader;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use hassedb_graph::{Monitor, Unit};
use quick_xml::events::Event;
use zip::{CompressionMethod, ZipArchive};

use super::expansion::{Bomb, Bounded, Expansion, MAX_RATIO};
use super::{Lines, tu_part};
use crate::Error;

const BUFFER: usize = 1 << 16;
/// The packed bytes by which a file is judged to look like a bomb.
const PROBE: u64 = 1 << 10;

/// Can be opened any number of times, and beside the other members of its archive.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    file: PathBuf,
    /// The file's path, or the entry's within its archive.
    name: String,
    /// The bytes that it takes on disk.
    pub size: u64,
    entry: Option<Entry>,
    /// That of its text, if the user gave one.
    pub encoding: Option<&'static Encoding>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u64,
    method: CompressionMethod,
    encrypted: bool,
    checksum: u32,
}

/// An input is read more than once, which a pipe does not allow.
pub(super) fn require_file(path: &Path) -> io::Result<u64> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() {
        Ok(metadata.len())
    } else {
        Err(io::Error::other("this is not a regular file; save the data to a file first"))
    }
}

fn first_bytes(bytes: impl Read) -> io::Result<Vec<u8>> {
    let mut first = Vec::new();
    bytes.take(4).read_to_end(&mut first)?;
    Ok(first)
}

impl Member {
    pub fn whole(path: &Path, size: u64) -> Self {
        Self { file: path.into(), name: path.display().to_string(), size, entry: None, encoding: None }
    }

    /// The entries of a zip; any other file is its own one member.
    pub fn all_in(path: &Path) -> io::Result<Vec<Self>> {
        let size = require_file(path)?;
        let file = File::open(path)?;
        if !matches!(first_bytes(&file)?[..], [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6]) {
            return Ok(vec![Self::whole(path, size)]);
        }
        let members = Self::entries(path, file, size)
            .map_err(|error| io::Error::other(format!("the zip is damaged or cut short ({error})")))?;
        if members.iter().any(|member| member.name.starts_with("xl/") || member.name == "content.xml") {
            return Err(io::Error::other("this is a spreadsheet workbook; save the sheet as CSV"));
        }
        Ok(members)
    }

    fn entries(path: &Path, file: File, size: u64) -> zip::result::ZipResult<Vec<Self>> {
        let mut archive = ZipArchive::new(BufReader::new(file))?;
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let item = archive.by_index_raw(index)?;
            if let Some(start) = item.data_start().filter(|_| item.is_file()) {
                let (method, encrypted) = (item.compression(), item.encrypted());
                let entry = Some(Entry { start, method, encrypted, checksum: item.crc32() });
                let name = item.name()?.replace(char::is_control, "?");
                let size = item.compressed_size().min(size);
                members.push(Self { file: path.into(), name, size, entry, encoding: None });
            }
        }
        Ok(members)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether `wanted` is the end of the member's path, or of its TU set's.
    pub fn is_called(&self, wanted: &str) -> bool {
        let set = tu_part(&self.name).map(|(set, _)| set);
        set.into_iter().chain([self.name()]).any(|name| Path::new(name).ends_with(wanted))
    }

    /// What messages call it.
    pub fn place(&self) -> String {
        match self.entry {
            Some(_) => format!("{}/{}", self.file.display(), self.name),
            None => self.name.clone(),
        }
    }

    /// The file on disk, if it is an uncompressed Parquet file.
    pub fn parquet_file(&self) -> Option<File> {
        let file = File::open(&self.file).ok()?;
        (first_bytes(&file).ok()? == b"PAR1").then_some(file)
    }

    /// Opens the text as a new task of the monitor.
    pub fn start(&self, monitor: &Monitor) -> Result<Lines, Error> {
        monitor.start(format!("reading {}", self.place()), Unit::Bytes, self.size);
        self.lines(monitor)
    }

    /// Opens the text as a part of the monitor's current task.
    pub fn lines(&self, monitor: &Monitor) -> Result<Lines, Error> {
        self.refuse_bomb(monitor)?;
        let bytes = self.unpacked(u64::MAX, monitor).map_err(|error| Error::io(self.place(), error))?;
        Lines::new(bytes, self.encoding.or_else(|| self.xml_encoding()), self.place(), monitor)
    }

    /// The encoding that an XML declaration names.
    fn xml_encoding(&self) -> Option<&'static Encoding> {
        let start = self.unpacked(u64::MAX, &Monitor::default()).ok()?.take(PROBE);
        let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(start)), Vec::new());
        let Ok(Event::Decl(declaration)) = reader.read_event_into(&mut buffer) else { return None };
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        Encoding::for_label(declaration.encoding()?.ok()?.as_bytes()).map(Encoding::output_encoding)
    }

    /// Parsing up to the limit could take minutes, so a file that starts like a bomb is first only unpacked.
    /// Any other fault is left for the reader, which can name its line.
    fn refuse_bomb(&self, monitor: &Monitor) -> Result<(), Error> {
        const STEP: u64 = PROBE * MAX_RATIO;
        let open = |packed_bytes| self.unpacked(packed_bytes, &Monitor::default());
        let goes_on =
            |bytes: &mut dyn Read| io::copy(&mut bytes.take(STEP), &mut io::sink()).map(|it| it == STEP);
        let Ok(true) = open(PROBE).and_then(|mut start| goes_on(&mut start)) else { return Ok(()) };
        let mut whole = open(u64::MAX).map_err(|error| Error::io(self.place(), error))?;
        loop {
            monitor.check()?;
            match goes_on(&mut whole) {
                Ok(true) => {}
                Err(error) if Bomb::is(&error) => return Err(Error::io(self.place(), error)),
                _ => return Ok(()),
            }
        }
    }

    /// What the first `packed_bytes` unpack to.
    fn unpacked(&self, packed_bytes: u64, monitor: &Monitor) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(Bounded(decompressed(self.stored(packed_bytes, monitor)?)?, Expansion::of(self.size))))
    }

    fn stored(&self, most: u64, monitor: &Monitor) -> io::Result<Box<dyn Read>> {
        let mut file = File::open(&self.file)?;
        let monitor = monitor.clone();
        let Some(entry) = self.entry else {
            return Ok(Box::new(Counted { bytes: file.take(most), monitor }));
        };

        file.seek(SeekFrom::Start(entry.start))?;
        let raw =
            BufReader::with_capacity(BUFFER, Counted { bytes: file.take(self.size.min(most)), monitor });
        let bytes: Box<dyn Read> = match entry.method {
            _ if entry.encrypted => return Err(io::Error::other("it is encrypted; unpack the zip first")),
            CompressionMethod::STORE => Box::new(raw),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(raw)),
            _ => return Err(io::Error::other("it is not packed with deflate; unpack the zip first")),
        };
        Ok(Box::new(Checked { bytes: CrcReader::new(bytes), checksum: entry.checksum }))
    }
}

fn decompressed(mut bytes: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let first = first_bytes(&mut bytes)?;
    let whole = BufReader::with_capacity(BUFFER, io::Cursor::new(first.clone()).chain(bytes));
    let refuse = |cause| Err(io::Error::other(cause));
    match first[..] {
        [0x1f, 0x8b, ..] => Ok(Box::new(MultiGzDecoder::new(whole))),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Ok(Box::new(zstd::Decoder::with_buffer(whole)?))
        }
        [b'B', b'Z', b'h', b'1'..=b'9'] | [0xfd, b'7', b'z', b'X'] | [b'7', b'z', 0xbc, 0xaf] => {
            refuse("only gzip, zstd and zip compression are read; unpack the file first")
        }
        [b'P', b'A', b'R', b'1'] => refuse("Parquet is not read from an archive; unpack the file first"),
        _ => Ok(Box::new(whole)),
    }
}

/// Reports the bytes that pass.
struct Counted<R> {
    bytes: R,
    monitor: Monitor,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).inspect(|&count| self.monitor.advance(count as u64))
    }
}

/// Compares an entry with its checksum on reaching its end.
struct Checked {
    bytes: CrcReader<Box<dyn Read>>,
    checksum: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.bytes.crc().sum() != self.checksum {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "wrong checksum"));
        }
        Ok(count)
    }
}
