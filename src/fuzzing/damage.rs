//! Small random changes that leave a message or a shader almost right.

use prost::Message;
use prost_reflect::{DynamicMessage, Kind, ReflectMessage, Value};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::proto;
use crate::recording::{Step, schema};
use crate::spirv::{Id, Module};

/// Changes one field, at any depth. Ids below `bound` are likely to exist.
pub fn damage_step(step: &Step, bound: u32, rng: &mut impl Rng) -> Step {
    let Ok(mut message) = DynamicMessage::decode(schema("Transformation"), step.encoded()) else {
        return step.clone();
    };
    for (_, kind) in message.fields_mut() {
        damage(kind, bound, rng);
    }
    let damaged = proto::Transformation::decode(&message.encode_to_vec()[..])
        .expect("it has the same schema");
    damaged.kind.map_or_else(|| step.clone(), Step::new)
}

/// Changes one word after the header.
pub fn damage_shader(module: &Module, rng: &mut impl Rng) -> Vec<u8> {
    let mut words = module.to_words();
    let at = rng.random_range(5..words.len().max(6));
    if let Some(word) = words.get_mut(at) {
        *word = other_number(*word, module.bound(), rng);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn damage(value: &mut Value, bound: u32, rng: &mut impl Rng) {
    match value {
        Value::Bool(flag) => *flag = !*flag,
        Value::U32(number) => *number = other_number(*number, bound, rng),
        Value::EnumNumber(number) => *number = rng.random_range(-1..10),
        Value::Message(message) => damage_field(message, bound, rng),
        Value::List(list) if !list.is_empty() => {
            let [at, other] = [(); 2].map(|()| rng.random_range(0..list.len()));
            match rng.random_range(0..8) {
                0 => drop(list.remove(at)),
                1 => list.insert(other, list[at].clone()),
                2 => list.swap(at, other),
                _ => damage(&mut list[at], bound, rng),
            }
        }
        _ => {}
    }
}

fn damage_field(message: &mut DynamicMessage, bound: u32, rng: &mut impl Rng) {
    let fields: Vec<_> = message.descriptor().fields().collect();
    let Some(field) = fields.choose(rng) else {
        return;
    };
    if rng.random_ratio(1, 10) {
        return message.clear_field(field);
    }
    let value = message.get_field_mut(field);
    if let Some(list) = value.as_list_mut().filter(|list| list.is_empty()) {
        list.push(Kind::default_value(&field.kind()));
    }
    damage(value, bound, rng);
}

fn other_number(number: u32, bound: u32, rng: &mut impl Rng) -> u32 {
    const EXTREMES: [u32; 6] = [
        0xFFFF,
        0x1_0000,
        Id::MAX_BOUND - 1,
        Id::MAX_BOUND,
        4_000_000_000,
        u32::MAX,
    ];
    match rng.random_range(0..10) {
        0 => EXTREMES[rng.random_range(0..EXTREMES.len())],
        1 | 2 => rng.random_range(0..5),
        3..=5 => number.wrapping_add_signed(rng.random_range(-4..=4)),
        _ => rng.random_range(0..bound.saturating_add(8)),
    }
}
