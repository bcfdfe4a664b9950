//! The command line.

use std::path::PathBuf;
use std::{fs, process::ExitCode};

use clap::Parser;
use prost::Message;

use crate::proto;
use crate::transform::{Context, OverflowPool};

#[derive(Parser)]
struct Replay {
    command: String,
    sequence: PathBuf,
    #[arg(long)]
    shader: PathBuf,
    #[arg(long)]
    facts: PathBuf,
    #[arg(short)]
    output: PathBuf,
    #[arg(long)]
    applied: Option<PathBuf>,
    #[arg(long)]
    range: Option<usize>,
    #[arg(long)]
    no_validate: bool,
}

/// Runs the command.
pub fn main() -> ExitCode {
    let args = Replay::parse();
    let module = crate::spirv::Module::from_bytes(&fs::read(args.shader).unwrap()).unwrap();
    let pool =
        prost_reflect::DescriptorPool::decode(&include_bytes!(concat!(env!("OUT_DIR"), "/schema.bin"))[..])
            .unwrap();
    let json = fs::read(args.facts).unwrap();
    let schema = pool.get_message_by_name("spvtools.fuzz.protobufs.FactSequence").unwrap();
    let known =
        prost_reflect::DynamicMessage::deserialize(schema, &mut serde_json::Deserializer::from_slice(&json))
            .unwrap();
    let mut facts = crate::facts::Facts::default();
    for fact in known.transcode_to::<proto::FactSequence>().unwrap().fact {
        facts.add(&module, &fact);
    }
    let mut sequence = proto::TransformationSequence::decode(&fs::read(args.sequence).unwrap()[..]).unwrap();
    let overflow = OverflowPool::above(&module, sequence.transformation.iter().flat_map(|it| &it.kind));
    let mut cx = Context { module, facts, overflow };
    sequence.transformation.truncate(args.range.unwrap_or(usize::MAX));
    let mut index = 0;
    sequence.transformation.retain(|it| {
        let kind = it.kind.as_ref().unwrap();
        let outcome = kind.apply(&mut cx).map(drop).map_err(|it| it.to_string());
        if args.command == "show" {
            println!("{index} {}: {} {outcome:?} {kind:?}", kind.name(), kind.describe());
        }
        index += 1;
        outcome.is_ok()
    });
    fs::write(args.output, cx.module.to_bytes()).unwrap();
    args.applied.inspect(|path| fs::write(path, sequence.encode_to_vec()).unwrap());
    ExitCode::SUCCESS
}
