//! Reads the JSON files that carry a `format` number.

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The version is read first, since another one may have any layout.
pub(crate) fn parse<T: DeserializeOwned>(text: &[u8], expected: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let Versioned { format } = serde_json::from_slice(text).map_err(|error| error.to_string())?;
    if format != expected {
        return Err(format!("its format is {format}, and this cupping reads format {expected}"));
    }
    serde_json::from_slice(text).map_err(|error| error.to_string())
}
