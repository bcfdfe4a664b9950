//! One script that runs a reference and a variant, and expects the same results of both.

use super::writer::Writer;
use super::{Allowed, Expected, Export, Unwritable, fit};
use crate::pipeline::{
    Command, Descriptor, Generated, Number, Pipeline, PipelineId, PipelineKind, ResourceId,
    Tolerance, Workload,
};

pub struct Comparison {
    export: Export,
    /// Each result of the reference, with the variant's.
    pairs: Vec<[ResourceId; 2]>,
}

impl Comparison {
    pub fn new(reference: Generated, variant: Generated) -> Comparison {
        let [mut both, other] =
            [(reference, "reference"), (variant, "variant")].map(|(it, role)| named(it, role));
        // The same input is one resource, and a result is two.
        let mut pairs = vec![];
        let mut ids = vec![];
        for resource in other.resources {
            let name = resource.name.replacen("variant", "reference", 1);
            let twin = both
                .resources
                .iter()
                .position(|it| it.name == name)
                .map(ResourceId);
            ids.push(match twin {
                Some(twin) if both[twin] == resource => twin,
                _ => {
                    let is_pair = |&twin: &ResourceId| {
                        resource.is_result && both[twin].bytes == resource.bytes
                    };
                    let (twin, id) = (twin.filter(is_pair), both.add_resource(resource));
                    pairs.extend(twin.map(|twin| [twin, id]));
                    id
                }
            });
        }
        append(&mut both, other.pipelines, other.commands, &ids);

        fit::settle_depth_clamp(&mut both);
        let has_levels = fit::share_mip_levels(&mut both);
        // Two results must start alike, so neither is filled if either is read.
        let unread = fit::unread(&both);
        for &id in &unread {
            let pair = pairs.iter().find(|pair| pair.contains(&id));
            if pair.is_none_or(|pair| pair.iter().all(|it| unread.contains(it))) {
                fit::fill(&mut both, id);
            }
        }
        let export = Export {
            workload: both,
            has_levels,
        };
        Comparison { export, pairs }
    }

    /// What the script does.
    pub fn workload(&self) -> &Workload {
        self.export.workload()
    }

    /// What the reference's and the variant's copy of a result are called in that workload.
    pub fn names_of(result: &str) -> [String; 2] {
        ["reference", "variant"].map(|role| format!("{role} {result}"))
    }

    /// It also expects the numbers of `ranges` to be right.
    ///
    /// `pictures` holds the pixels that the faulty driver drew for the two, if a picture is what differs.
    /// Then only pictures are compared, and they may differ by rounding, but by far less than those do.
    pub fn script(
        &self,
        heading: &str,
        pictures: Option<[&[u8]; 2]>,
        tolerance: Tolerance,
        ranges: &[Allowed],
    ) -> Result<String, Unwritable> {
        let workload = &self.export.workload;
        let writer = Writer::write(workload)?;
        let pairs = self.pairs.iter().filter_map(|pair| {
            let [reference, variant] = pair.map(|id| writer.declared[id.0].as_ref());
            Some(Pair {
                reference: reference?.0.clone(),
                variant: variant?.0.clone(),
                is_picture: reference?.1.element[0] == Number::COLOUR,
            })
        });
        let mut lines = equalities(pairs, pictures, tolerance)?;
        lines.extend(self.export.expectations(&writer, Expected::Ranges(ranges)));
        Ok(writer.finish(&self.export.heading(heading), lines))
    }
}

/// What a script calls the two copies of a result.
pub(super) struct Pair {
    pub reference: String,
    pub variant: String,
    pub is_picture: bool,
}

/// The lines that expect each pair to be equal.
pub(super) fn equalities(
    pairs: impl Iterator<Item = Pair>,
    pictures: Option<[&[u8]; 2]>,
    tolerance: Tolerance,
) -> Result<Vec<String>, Unwritable> {
    let limit = pictures.map(|[expected, actual]| {
        let squares = expected
            .iter()
            .zip(actual)
            .map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
        let error = f64::sqrt(squares.sum::<f64>() / expected.len().max(1) as f64);
        f64::min(error / 2.0, (tolerance.share * 255.0).floor())
    });
    let line = |Pair {
                    reference,
                    variant,
                    is_picture,
                }| match limit {
        None => Some(format!("EXPECT {variant} EQ_BUFFER {reference}")),
        Some(limit) => is_picture
            .then(|| format!("EXPECT {variant} RMSE_BUFFER {reference} TOLERANCE {limit:.4}")),
    };
    let mut lines = Vec::from_iter(pairs.filter_map(line));
    if lines.is_empty() {
        return Err(Unwritable::NothingToCompare);
    } else if limit.is_some() {
        lines.insert(0, "# As EQ_BUFFER, but with room for rounding.".into());
    }
    Ok(lines)
}

/// With `role` in the names of its pipeline, its own shader and its results.
fn named(generated: Generated, role: &str) -> Workload {
    let mut workload = generated.workload;
    for resource in workload.resources.iter_mut().filter(|it| it.is_result) {
        resource.name = format!("{role} {}", resource.name);
    }
    for pipeline in &mut workload.pipelines {
        pipeline.name = format!("{role} pipeline");
        let own = pipeline
            .shaders
            .iter_mut()
            .filter(|it| it.stage == generated.stage);
        own.for_each(|shader| shader.name = role.into());
    }
    workload
}

/// Adds the pipelines and commands of another workload, whose resources now have these `ids`.
fn append(
    both: &mut Workload,
    mut pipelines: Vec<Pipeline>,
    mut commands: Vec<Command>,
    ids: &[ResourceId],
) {
    let renumber = |id: &mut ResourceId| *id = ids[id.0];
    for pipeline in &mut pipelines {
        for descriptor in pipeline
            .bindings
            .iter_mut()
            .flat_map(|it| &mut it.descriptors)
        {
            if let Descriptor::Buffer { resource, .. }
            | Descriptor::TexelBuffer { resource, .. }
            | Descriptor::Image { resource, .. } = descriptor
            {
                renumber(resource);
            }
        }
        if let PipelineKind::Graphics(graphics) = &mut pipeline.kind {
            let targets = graphics.targets.iter_mut().map(|it| &mut it.resource);
            targets
                .chain(&mut graphics.depth_stencil)
                .for_each(renumber);
        }
    }
    let shift = |id: &mut PipelineId| id.0 += both.pipelines.len();
    for command in &mut commands {
        match command {
            Command::Dispatch { pipeline, .. } => shift(pipeline),
            Command::Draw(draw) => {
                shift(&mut draw.pipeline);
                draw.attributes
                    .iter_mut()
                    .for_each(|it| renumber(&mut it.resource));
            }
            _ => {}
        }
    }
    both.pipelines.extend(pipelines);
    both.commands.extend(commands);
}
