//! The forms in which data stands inside a page. None of them can hold a `<`, so none can end its element.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use sha2::{Digest, Sha256};

const ALWAYS_JSON: &str = "the page's data has only strings as keys";

/// JSON, in the compression that every browser can undo.
pub(super) fn packed(data: &impl Serialize) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    let json = serde_json::to_vec(data).expect(ALWAYS_JSON);
    let bytes = encoder.write_all(&json).and_then(|()| encoder.finish()).expect("memory can be written to");
    BASE64_STANDARD.encode(bytes)
}

/// JSON that a user can search before sending the page to anyone.
pub(super) fn readable(data: &impl Serialize) -> String {
    serde_json::to_string(data).expect(ALWAYS_JSON).replace('<', r"\u003c")
}

/// How a content security policy names the one script or style that it allows.
pub(super) fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
