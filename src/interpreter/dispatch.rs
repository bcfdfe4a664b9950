//! Compute shaders: one workgroup after another, each as waves that meet at barriers.

use spirv::BuiltIn;

use super::bindings::workgroup_memory;
use super::error::{Error, Explanation, Invocation};
use super::lower::MOST_REGISTERS;
use super::machine::{Machine, Prepared};
use super::memory::Memory;
use super::program::{Port, Slot};
use super::registers::{LANES, first_lane, first_lanes};
use super::rule::Rule;
use super::value::{Cause, Value};
use super::wave::{Context, Launch, Pause, Wave};

pub fn dispatch(
    machine: &mut Machine,
    pipeline: &mut Prepared,
    groups: [u32; 3],
) -> Result<(), Error> {
    let program = &pipeline.units[0].program;
    let invocations = program.workgroup_size.iter().product::<u32>() as usize;
    let waves = invocations.div_ceil(LANES);
    if waves * program.registers.len() > 2 * MOST_REGISTERS {
        return Err(Error::unsupported(
            "so large a shader in so large a workgroup",
        ));
    }
    // Invocations are numbered in 32 bits, those of a workgroup by the lowest.
    let workgroup_bits = invocations.next_power_of_two().ilog2();
    let count = groups
        .iter()
        .fold(1, |count: u64, &it| count.saturating_mul(it.into()));
    if count >= 1 << (32 - workgroup_bits) {
        return Err(Error::TooMuchWork);
    }
    machine.run_with_hindsight(pipeline, &[], workgroup_bits, |machine, pipeline| {
        let written = pipeline.written();
        let mut cx = Context::new(machine, &pipeline.bindings, &mut pipeline.units[0]);
        cx.machine.spend_on(waves * cx.program.registers.len())?;
        let mut waves: Vec<Wave> = (0..waves).map(|_| Wave::new(cx.program)).collect();
        for number in 0..count as u32 {
            let workgroup = Workgroup {
                id: unflatten(number, groups),
                groups,
                first_number: number << workgroup_bits,
            };
            if let Some((cause, invocation)) = workgroup.run(&mut cx, &mut waves)? {
                let mark = cx.machine.lose(cause, Some(invocation));
                return cx.machine.spoil(&written, mark);
            }
        }
        Ok(())
    })
}

fn unflatten(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [
        number % width,
        number / width % height,
        number / width / height,
    ]
}

struct Workgroup {
    id: [u32; 3],
    groups: [u32; 3],
    first_number: u32,
}

impl Workgroup {
    /// Returns the first invocation that is lost, if any is. The rest is then not run.
    fn run(
        &self,
        cx: &mut Context,
        waves: &mut [Wave],
    ) -> Result<Option<(Cause, Invocation)>, Error> {
        self.reset_memory(cx)?;
        for (wave, first) in waves.iter_mut().zip((0..).step_by(LANES)) {
            self.start(cx, wave, first)?;
        }
        loop {
            let mut pauses = vec![];
            for wave in waves.iter_mut() {
                let pause = wave.run(cx)?;
                if let Some(&(lanes, cause)) = wave.lost.first() {
                    return Ok(Some((cause, wave.launch.invocations[first_lane(lanes)])));
                }
                pauses.push(pause);
            }
            let at_barrier = pauses
                .iter()
                .enumerate()
                .find_map(|(at, pause)| match *pause {
                    Pause::Barrier { origin, .. } => Some((at, origin)),
                    Pause::Finished => None,
                });
            let Some((at, origin)) = at_barrier else {
                return Ok(None);
            };
            if pauses.iter().any(|&it| it != pauses[at]) {
                return Err(Error::Undefined(Box::new(Explanation {
                    rule: Rule::DivergentBarrier,
                    place: cx.machine.origins.place(origin),
                    invocation: Some(waves[at].launch.invocations[0]),
                    detail: None,
                    related: None,
                })));
            }
            cx.machine
                .races
                .pass_barrier(|class| waves.iter().all(|it| it.has_released(class)));
        }
    }

    fn reset_memory(&self, cx: &mut Context) -> Result<(), Error> {
        let (id, variables) = (
            workgroup_memory(cx.machine.workload),
            &cx.program.workgroup_variables,
        );
        let mut memory = Memory::new(vec![0; variables.last().map_or(0, |it| it.bytes.end)]);
        for variable in variables {
            if let Some(cause) = variable.initial.cause() {
                memory.set_marks(
                    variable.bytes.clone(),
                    cx.machine.doubts.mark_cause(cause, None),
                );
            }
        }
        cx.machine
            .spend_on(memory.bytes.len() / 16 + variables.len())?;
        cx.machine.memories[id] = memory;
        cx.machine.races.begin_workgroup(id);
        cx.machine.descriptor_choices = Default::default();
        Ok(())
    }

    /// `first` is the local index of the wave's first invocation.
    fn start(&self, cx: &mut Context, wave: &mut Wave, first: u32) -> Result<(), Error> {
        let size = cx.program.workgroup_size;
        let count = (size.iter().product::<u32>() - first).min(LANES as u32);
        let local = |lane: usize| unflatten(first + lane as u32, size);
        let invocation = |lane| Invocation::Compute {
            workgroup: self.id,
            local: local(lane),
        };
        wave.start(
            cx,
            Launch::new(
                first_lanes(count as usize),
                self.first_number + first,
                invocation,
            ),
        )?;
        for port in &cx.program.inputs {
            let Slot::BuiltIn(built_in, axis @ ..3) = port.slot else {
                return Err(unsupported_input(port));
            };
            let axis = axis as usize;
            let value: &dyn Fn(usize) -> u32 = match built_in {
                BuiltIn::NumWorkgroups => &|_| self.groups[axis],
                BuiltIn::WorkgroupSize => &|_| size[axis],
                BuiltIn::WorkgroupId => &|_| self.id[axis],
                BuiltIn::LocalInvocationId => &|lane| local(lane)[axis],
                BuiltIn::GlobalInvocationId => {
                    &|lane| self.id[axis] * size[axis] + local(lane)[axis]
                }
                BuiltIn::LocalInvocationIndex => &|lane| first + lane as u32,
                _ => return Err(unsupported_input(port)),
            };
            wave.set_input(port.register, |lane| Value::Exact(value(lane).into()));
        }
        Ok(())
    }
}

pub fn unsupported_input(port: &Port) -> Error {
    match port.slot {
        Slot::BuiltIn(built_in, _) => Error::unsupported(format!("the built-in {built_in:?} here")),
        Slot::Location { .. } => {
            Error::Invalid("a compute shader has an input at a location".into())
        }
    }
}
