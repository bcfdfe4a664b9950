//! Image instructions. Projection and implicit derivatives become ordinary steps.

use spirv::ImageOperands;

use super::types::ImageType;
use super::{Lowered, Lowering};
use crate::interpreter::program::{Axis, Grain, ImageAction, ImageStep, Sampling, Step};
use crate::interpreter::registers::Register;
use crate::interpreter::value::Width;
use crate::spirv::{Capability, Decoration, Id, Instruction, Op};

/// The optional operands of an image instruction.
#[derive(Default)]
struct Options {
    /// The level, or the bias.
    lod: Option<Register>,
    gradients: Option<[Vec<Register>; 2]>,
    offset: Vec<Register>,
    /// Two for each of the four texels of a gather.
    offsets: Vec<Register>,
    min_lod: Option<Register>,
}

impl Lowering<'_, '_> {
    pub(super) fn image_instruction(&mut self, inst: &Instruction) -> Lowered {
        let (handles, ty) = match inst.op {
            Op::SampledImage => return self.construct(inst),
            Op::ImageTexelPointer => {
                let place = self.pointer(inst.id_at(0))?;
                (self.load(place)?, place.ty)
            }
            _ => (
                self.scalars(inst.id_at(0))?.to_vec(),
                self.type_of(inst.id_at(0))?,
            ),
        };
        let ty = self.image_type(ty)?;
        let (&image, &sampler) = handles
            .first()
            .zip(handles.last())
            .ok_or_else(|| self.mistyped())?;
        if inst.op == Op::Image {
            return self.define(vec![image]);
        } else if ty.is_multisampled || ty.texel.width != Width::WORD {
            return Err(
                self.unsupported("an image that is multisampled, or whose texels have not 32 bits")
            );
        }
        if self.module.has_capability(Capability::ShaderNonUniform)
            && !self.decorations.has(inst.id_at(0), Decoration::NonUniform)
        {
            handles
                .iter()
                .for_each(|&it| self.emit(Step::RequireUniform(it)));
        }
        let results = if inst.ty.is_some() {
            self.registers(inst.ty)?
        } else {
            vec![]
        };
        let mut step = ImageStep {
            action: ImageAction::QueryLevels,
            image,
            coordinates: vec![],
            is_arrayed: ty.is_arrayed,
            offset: vec![],
            results: results.clone(),
            texel: ty.texel,
        };
        let zero = self.bits(0);
        match inst.op {
            Op::ImageQueryLevels => {}
            Op::ImageQuerySize => step.action = ImageAction::QuerySize { level: zero },
            Op::ImageQuerySizeLod => {
                step.action = ImageAction::QuerySize {
                    level: self.scalar(inst.id_at(1))?,
                }
            }
            Op::ImageFetch | Op::ImageRead | Op::ImageWrite | Op::ImageTexelPointer => {
                step.coordinates = self.words(inst.id_at(1))?;
                step.action = match inst.op {
                    Op::ImageTexelPointer => ImageAction::Locate,
                    Op::ImageWrite => {
                        self.options(inst, 3)?;
                        self.program.writes_resources = true;
                        ImageAction::Write(self.words(inst.id_at(2))?)
                    }
                    _ => {
                        let options = self.options(inst, 2)?;
                        step.offset = options.offset;
                        ImageAction::Fetch {
                            level: options.lod.unwrap_or(zero),
                        }
                    }
                };
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder | Op::ImageQuerySamples => {
                return Err(self.unsupported(inst.op));
            }
            _ => {
                return self
                    .sample(inst, ty, sampler, step)
                    .and_then(|()| self.define(results));
            }
        }
        self.emit_image(step);
        if inst.ty.is_some() {
            self.define(results)
        } else {
            Ok(())
        }
    }

    fn emit_image(&mut self, step: ImageStep) {
        self.emit(Step::Image(Box::new(step)));
    }

    /// An operand of one to four 32-bit scalars.
    fn words(&mut self, id: Id) -> Lowered<Vec<Register>> {
        if self.component_of(id)?.width != Width::WORD {
            return Err(self.unsupported("an image operand that has not 32 bits"));
        }
        Ok(self.scalars(id)?.iter().copied().take(4).collect())
    }

    fn word(&mut self, id: Id) -> Lowered<Register> {
        Ok(self.words(id)?[0])
    }

    /// Reads the mask at operand `at`, and the operands that it calls for.
    fn options(&mut self, inst: &Instruction, at: usize) -> Lowered<Options> {
        let mut options = Options::default();
        let mut ids = inst.operands.iter().skip(at + 1).filter_map(|it| it.id());
        let mut next = || ids.next().unwrap_or_default();
        for bit in (0..u32::BITS)
            .map(|bit| 1 << bit)
            .filter(|bit| inst.word(at) & bit != 0)
        {
            match ImageOperands::from_bits_retain(bit) {
                ImageOperands::BIAS | ImageOperands::LOD => options.lod = Some(self.word(next())?),
                ImageOperands::GRAD => {
                    options.gradients = Some([self.words(next())?, self.words(next())?])
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    options.offset = self.words(next())?
                }
                ImageOperands::CONST_OFFSETS => options.offsets = self.scalars(next())?.to_vec(),
                ImageOperands::MIN_LOD => options.min_lod = Some(self.word(next())?),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    _ = next()
                }
                ImageOperands::NON_PRIVATE_TEXEL
                | ImageOperands::VOLATILE_TEXEL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => {}
                _ => return Err(self.unsupported("the image operand")),
            }
        }
        Ok(options)
    }

    /// The instructions that use a sampler.
    fn sample(
        &mut self,
        inst: &Instruction,
        ty: ImageType,
        sampler: Register,
        mut step: ImageStep,
    ) -> Lowered {
        let is = |ops: &[Op]| ops.contains(&inst.op);
        let is_projective = (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod)
            .contains(&inst.op);
        let compares = is(&[
            Op::ImageSampleDrefImplicitLod,
            Op::ImageSampleDrefExplicitLod,
            Op::ImageSampleProjDrefImplicitLod,
            Op::ImageSampleProjDrefExplicitLod,
            Op::ImageDrefGather,
        ]);
        let is_implicit = is(&[
            Op::ImageSampleImplicitLod,
            Op::ImageSampleDrefImplicitLod,
            Op::ImageSampleProjImplicitLod,
            Op::ImageSampleProjDrefImplicitLod,
            Op::ImageQueryLod,
        ]);
        let mut options = self.options(
            inst,
            2 + usize::from(compares || inst.op == Op::ImageGather),
        )?;
        let mut reference = compares.then(|| self.word(inst.id_at(2))).transpose()?;
        let mut coordinates = self.words(inst.id_at(1))?;
        if coordinates.len() < ty.dimensions + usize::from(is_projective) {
            return Err(self.mistyped());
        }
        // The decoration is about the texel alone.
        let is_relaxed = std::mem::take(&mut self.is_relaxed);
        if is_projective {
            let divisor = coordinates[ty.dimensions];
            for it in coordinates[..ty.dimensions]
                .iter_mut()
                .chain(&mut reference)
            {
                *it = self.core(Op::FDiv, &[*it, divisor], Width::WORD);
            }
        }
        self.is_relaxed = is_relaxed;
        coordinates.truncate(ty.dimensions + usize::from(ty.is_arrayed));
        if is_implicit {
            let mut along = |axis| {
                let place = coordinates[..ty.dimensions].iter();
                place
                    .map(|&it| self.derivative(it, axis, Grain::Coarse))
                    .collect::<Lowered<_>>()
            };
            options.gradients = Some([along(Axis::X)?, along(Axis::Y)?]);
        }
        let zero = self.bits(0);
        let sampling = || Sampling {
            sampler,
            gradients: options.gradients.clone(),
            lod: options.lod.unwrap_or(zero),
            min_lod: options.min_lod,
            reference,
        };
        let channel = if inst.op == Op::ImageGather {
            self.word(inst.id_at(2))?
        } else {
            zero
        };
        // Each of a gather's own offsets picks the first texel of a footprint, which a gather gives last.
        for (offset, &result) in options.offsets.chunks(2).zip(&step.results) {
            let mut results = vec![self.register(); 3];
            results.push(result);
            self.emit_image(ImageStep {
                action: ImageAction::Gather(sampling(), channel),
                coordinates: coordinates.clone(),
                offset: offset.to_vec(),
                results,
                ..step
            });
        }
        if options.offsets.is_empty() {
            step.action = match inst.op {
                Op::ImageQueryLod => ImageAction::QueryLod(sampling()),
                Op::ImageGather | Op::ImageDrefGather => ImageAction::Gather(sampling(), channel),
                _ => ImageAction::Sample(sampling()),
            };
            self.emit_image(ImageStep {
                coordinates,
                offset: options.offset,
                ..step
            });
        }
        Ok(())
    }
}
