//! Protobuf JSON, and finding the fields that our schema lacks.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, Kind, MessageDescriptor, ReflectMessage};
use serde_json::Value;

use super::Step;

pub fn schema(message: &str) -> MessageDescriptor {
    fn decode(encoded: &[u8]) -> DescriptorPool {
        DescriptorPool::decode(encoded).expect("the build wrote a valid schema")
    }
    // Most runs read only facts as JSON, and the whole schema takes a millisecond to load.
    static FACTS: LazyLock<DescriptorPool> = LazyLock::new(|| {
        decode(include_bytes!(concat!(
            env!("OUT_DIR"),
            "/facts-schema.bin"
        )))
    });
    static WHOLE: LazyLock<DescriptorPool> =
        LazyLock::new(|| decode(include_bytes!(concat!(env!("OUT_DIR"), "/schema.bin"))));
    let name = format!("spvtools.fuzz.protobufs.{message}");
    FACTS
        .get_message_by_name(&name)
        .or_else(|| WHOLE.get_message_by_name(&name))
        .expect("the schema has the message")
}

/// One entry of a list in JSON, in the binary encoding.
pub struct Entry {
    pub encoded: Vec<u8>,
    /// What was left out because the schema lacks it.
    pub unknown: Vec<String>,
}

/// Reads `{"key": [message, …]}`.
pub fn read_list(text: &str, key: &str, message: &str) -> Result<Vec<Entry>, String> {
    let mut top: serde_json::Map<String, Value> =
        serde_json::from_str(text).map_err(|error| error.to_string())?;
    let list = match (top.remove(key), top.keys().next()) {
        (Some(Value::Array(list)), _) => list,
        (Some(Value::Null), _) | (None, None) => vec![],
        (Some(_), _) => return Err(format!("\"{key}\" is not a list")),
        (None, Some(other)) => return Err(format!("it has \"{other}\" where \"{key}\" should be")),
    };
    let schema = schema(message);
    let entry = |(index, mut value): (usize, Value)| {
        let mut unknown = vec![];
        remove_unknown(&schema, &mut value, &mut unknown);
        let mut track = serde_path_to_error::Track::new();
        let fields = serde_path_to_error::Deserializer::new(value, &mut track);
        let message = DynamicMessage::deserialize(schema.clone(), fields);
        let encoded = message
            .map_err(|error| format!("{key} {index}, at {}: {error}", track.path()))?
            .encode_to_vec();
        Ok(Entry { encoded, unknown })
    };
    list.into_iter().enumerate().map(entry).collect()
}

fn remove_unknown(schema: &MessageDescriptor, value: &mut Value, unknown: &mut Vec<String>) {
    match value {
        Value::Array(list) => list
            .iter_mut()
            .for_each(|value| remove_unknown(schema, value, unknown)),
        Value::Object(fields) => fields.retain(|name, value| {
            let field = schema
                .get_field_by_json_name(name)
                .or_else(|| schema.get_field_by_name(name));
            match (field.as_ref().map(|field| field.kind()), &value) {
                (None, _) => unknown.push(format!("\"{name}\"")),
                (Some(Kind::Message(inner)), _) => remove_unknown(&inner, value, unknown),
                (Some(Kind::Enum(known)), Value::String(text))
                    if known.get_value_by_name(text).is_none() =>
                {
                    unknown.push(format!("\"{text}\""));
                    // No enumerant has this number, so the transformation is refused.
                    *value = Value::from(-1);
                }
                _ => {}
            }
            field.is_some()
        }),
        _ => {}
    }
}

/// The fields of a binary message that the schema lacks, at any depth.
pub fn unknown_fields(message: &str, encoded: &[u8]) -> Vec<String> {
    fn collect(message: &DynamicMessage, found: &mut Vec<String>) {
        let owner = message.descriptor();
        found.extend(
            message
                .unknown_fields()
                .map(|field| format!("field {} of {}", field.number(), owner.name())),
        );
        for (_, value) in message.fields() {
            let values = value.as_list().unwrap_or(std::slice::from_ref(value));
            values
                .iter()
                .filter_map(|value| value.as_message())
                .for_each(|inner| collect(inner, found));
        }
    }
    let mut found = vec![];
    if let Ok(message) = DynamicMessage::decode(schema(message), encoded) {
        collect(&message, &mut found);
    }
    found
}

pub fn facts_file(facts: &crate::proto::FactSequence) -> String {
    let mut message = DynamicMessage::new(schema("FactSequence"));
    message
        .transcode_from(facts)
        .expect("the schema and the type come from one source");
    serde_json::to_string_pretty(&message).expect("every message has a JSON form") + "\n"
}

/// A transformation that this release cannot read comes out as `{}`.
pub fn sequence_to_json(steps: &[Step]) -> String {
    #[derive(serde::Serialize)]
    struct Sequence {
        transformation: Vec<DynamicMessage>,
    }
    let schema = schema("Transformation");
    let message = |step: &Step| {
        DynamicMessage::decode(schema.clone(), step.encoded())
            .unwrap_or_else(|_| DynamicMessage::new(schema.clone()))
    };
    let sequence = Sequence {
        transformation: steps.iter().map(message).collect(),
    };
    serde_json::to_string_pretty(&sequence).expect("every message has a JSON form") + "\n"
}
