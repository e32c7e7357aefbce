//! JSON as compressed text, for objects that must stay small.

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

pub(crate) const MOST_UNPACKED_BYTES: usize = 64 << 20;

/// With gzip, and then in base64.
pub(crate) fn pack(json: &[u8]) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let packed = encoder.write_all(json).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(packed.expect("a write to memory cannot fail"))
}

pub(crate) fn unpack(data: &str) -> anyhow::Result<Vec<u8>> {
    let mut json = Vec::new();
    GzDecoder::new(&*BASE64_STANDARD.decode(data)?).take(MOST_UNPACKED_BYTES as u64).read_to_end(&mut json)?;
    Ok(json)
}
