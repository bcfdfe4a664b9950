//! Reading sequences, bundles and facts, binary or JSON.

use std::path::Path;

use prost::Message;

use super::error::{Cause, InputError};
use super::file::{self, Content};
use super::json::{self, Entry};
use super::{BUNDLE_VERSION, Step};
use crate::proto;
use crate::spirv::Module;

/// Each takes far more memory than file space, so the limit on a file's size is not enough.
pub const MOST_STEPS: usize = 1_000_000;

/// The contents of a sequence file.
pub struct Sequence {
    pub steps: Vec<Step>,
    /// The original and the facts, if it is a bundle.
    pub bundled: Option<(Module, proto::FactSequence)>,
    pub warnings: Vec<String>,
}

impl Sequence {
    pub fn read(path: &Path) -> Result<Sequence, InputError> {
        let mut sequence = file::load(path, Sequence::parse)?;
        sequence
            .warnings
            .iter_mut()
            .for_each(|warning| *warning = format!("{}: {warning}", path.display()));
        Ok(sequence)
    }

    #[cfg(any(test, fuzzing))]
    pub fn from_bytes(bytes: &[u8]) -> Option<Sequence> {
        Sequence::parse(bytes).ok()
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Sequence, Cause> {
        const EXPECTED: Content = Content::Sequence;
        let damaged = |detail: String| {
            EXPECTED.mismatch(
                bytes,
                Cause::Damaged {
                    expected: EXPECTED,
                    detail,
                },
            )
        };
        let mut warnings = vec![];
        if bytes.is_empty() {
            warnings.push("the file is empty, so it holds no transformations".into());
        } else if let Some(entries) =
            json_entries(bytes, EXPECTED, "transformation", "Transformation")?
        {
            return Ok(Sequence {
                steps: decode_steps(entries.into_iter(), &mut warnings)?,
                bundled: None,
                warnings,
            });
        }

        let bundle = proto::Bundle::decode(bytes).map_err(|error| damaged(error.to_string()))?;
        let is_padded = bundle.encoded_len() != bytes.len();
        let bundled = match bundle.format_version {
            0 if bundle.transformation.is_empty() && is_padded => {
                return Err(damaged("it holds no transformations".into()));
            }
            0 => None,
            1..=BUNDLE_VERSION => match bundle.facts {
                Some(facts) => Some((Module::from_bytes(&bundle.original)?, facts)),
                None => return Err(damaged("the bundle ends early".into())),
            },
            newer => return Err(Cause::NewerBundle(newer)),
        };
        if is_padded {
            warnings.extend(
                json::unknown_fields("Bundle", bytes)
                    .first()
                    .map(|field| format!("ignoring unknown {field}")),
            );
        }
        let entries = bundle.transformation.into_iter().map(|encoded| Entry {
            encoded,
            unknown: vec![],
        });
        let steps = decode_steps(entries, &mut warnings)?;
        if steps.iter().any(|step| step.kind().is_none()) && Content::of(bytes) == Content::Facts {
            return Err(Cause::Swapped {
                expected: EXPECTED,
                found: Content::Facts,
            });
        }
        Ok(Sequence {
            steps,
            bundled,
            warnings,
        })
    }
}

/// `None` if the file is not text.
fn json_entries(
    bytes: &[u8],
    expected: Content,
    key: &str,
    message: &str,
) -> Result<Option<Vec<Entry>>, Cause> {
    // A line feed is also the first byte of every binary list, so it may be all that is left of one.
    let text = file::as_text(bytes)
        .filter(|text| !text.starts_with('\n') || text.trim_start().starts_with('{'));
    let entries = text
        .map(|text| json::read_list(&text, key, message))
        .transpose();
    entries.map_err(|detail| expected.mismatch(bytes, Cause::Json { expected, detail }))
}

fn decode_steps(
    entries: impl ExactSizeIterator<Item = Entry>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Step>, Cause> {
    if entries.len() > MOST_STEPS {
        return Err(Cause::TooManySteps);
    }
    let [mut unreadable, mut new_kinds, mut new_fields] = [vec![], vec![], vec![]];
    let decode = |(
        index,
        Entry {
            encoded,
            mut unknown,
        },
    ): (usize, Entry)| {
        let kind = match proto::Transformation::decode(&encoded[..]) {
            Ok(message) => {
                if message.encoded_len() != encoded.len() {
                    unknown.extend(json::unknown_fields("Transformation", &encoded));
                }
                match message.kind {
                    Some(_) => new_fields.extend(unknown.pop().map(|field| (index, field))),
                    None => {
                        new_kinds.push((index, unknown.pop().unwrap_or("no kind at all".into())))
                    }
                }
                message.kind
            }
            Err(error) => {
                unreadable.push((index, error.to_string()));
                None
            }
        };
        Step::decoded(kind, encoded)
    };
    let steps: Vec<Step> = entries.enumerate().map(decode).collect();

    const NEWER: &str =
        "It may come from a newer spirv-fuzz; upgrade spirv-shrink for an exact replay";
    const OLDER: &str =
        "The file is damaged, or comes from a spirv-fuzz before v2021.3; record it again";
    for (found, action, advice) in [
        (unreadable, "skipping what cannot be decoded", OLDER),
        (new_kinds, "skipping an unknown kind", NEWER),
        (new_fields, "ignoring an unknown field", NEWER),
    ] {
        if let Some((index, what)) = found.first() {
            let (count, total) = (found.len(), steps.len());
            warnings.push(format!(
                "{action} in {count} of {total} transformations, first in number {index} ({what}). {advice}"
            ));
        }
    }
    Ok(steps)
}

pub fn read_facts(
    path: &Path,
    warnings: &mut Vec<String>,
) -> Result<proto::FactSequence, InputError> {
    const EXPECTED: Content = Content::Facts;
    let (facts, unknown) = file::load(path, |bytes| {
        let damaged = |detail: String| {
            EXPECTED.mismatch(
                bytes,
                Cause::Damaged {
                    expected: EXPECTED,
                    detail,
                },
            )
        };
        if file::as_text(bytes).is_some_and(|text| text.trim().is_empty()) {
            warnings.push(format!(
                "{}: the file is empty, so it holds no facts",
                path.display()
            ));
            return Ok((proto::FactSequence::default(), None));
        }
        if let Some(entries) = json_entries(bytes, EXPECTED, "fact", "Fact")? {
            let fact = entries
                .iter()
                .map(|entry| proto::Fact::decode(&entry.encoded[..]))
                .collect::<Result<_, _>>();
            let facts = proto::FactSequence {
                fact: fact.map_err(|error| damaged(error.to_string()))?,
            };
            return Ok((
                facts,
                entries.into_iter().flat_map(|entry| entry.unknown).next(),
            ));
        }
        let facts =
            proto::FactSequence::decode(bytes).map_err(|error| damaged(error.to_string()))?;
        let unknown = json::unknown_fields("FactSequence", bytes).pop();
        if unknown.is_some() && (facts.fact.is_empty() || Content::of(bytes) == Content::Sequence) {
            return Err(damaged("it holds no facts".into()));
        }
        Ok((facts, unknown))
    })?;
    warnings.extend(unknown.map(|what| {
        format!(
            "{}: ignoring unknown {what}. Check its spelling, or upgrade spirv-shrink",
            path.display()
        )
    }));
    Ok(facts)
}
