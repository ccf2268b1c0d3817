//! JSON Lines. Each record's type is also the source of its JSON Schema, so its comments are for users.

mod answers;
mod dump;
mod parts;
mod values;

pub use answers::{CallsRecord, ListingRecord, TreeRecord};
pub use dump::Dump;
use schemars::JsonSchema;
use serde::Serialize;
pub use values::ExplanationRecord;

/// One record, with its line ending.
pub fn line(record: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(record).expect("records have only string keys");
    line.push(b'\n');
    line
}

/// The schema of what we write, in which a field that may be null is still always there.
pub fn schema<T: JsonSchema>() -> String {
    let schema = schemars::generate::SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<T>();
    format!("{:#}\n", schema.as_value())
}
