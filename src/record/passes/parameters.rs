//! Changing the parameters of functions.

use super::prelude::*;

passes![
    add_parameter: 3,
    permute_function_parameters: 2,
    replace_parameter_with_global: 2,
    replace_params_with_struct: 2,
];

/// A function with parameters of plain data, and those, in any order.
fn plain_parameters(r: &Recorder) -> Option<(Id, Vec<Instruction>)> {
    let function = r.function(|function| !function.params.is_empty())?;
    let shuffled = r
        .rng
        .permutation(function.params.len())
        .into_iter()
        .map(|at| &function.params[at as usize]);
    let plain: Vec<_> = shuffled
        .filter(|param| is_plain(r.module(), param.ty))
        .cloned()
        .collect();
    (!plain.is_empty()).then_some((function.id(), plain))
}

fn add_parameter(r: &mut Recorder) -> Option<()> {
    let (function, ty) = (
        r.function(|it| !r.module().is_entry_point(it.id()))?.id(),
        r.any_plain_type()?,
    );
    let mut call_parameter_ids = vec![];
    for call in r.module().calls_of(function) {
        call_parameter_ids.push(UInt32Pair {
            first: r.module()[call].id.0,
            second: r.filler(call, ty)?.0,
        });
    }
    r.propose(TransformationAddParameter {
        function_id: function.0,
        parameter_fresh_id: r.fresh(),
        parameter_type_id: ty.0,
        call_parameter_ids,
        function_type_fresh_id: r.fresh(),
    })
}

fn permute_function_parameters(r: &mut Recorder) -> Option<()> {
    let function = r.function(|function| function.params.len() > 1)?;
    let permutation = r.rng.permutation(function.params.len());
    only_if(!permutation.is_sorted())?;
    r.propose(TransformationPermuteFunctionParameters {
        function_id: function.id().0,
        function_type_fresh_id: r.fresh(),
        permutation,
    })
}

fn replace_parameter_with_global(r: &mut Recorder) -> Option<()> {
    let parameter = plain_parameters(r)?.1.pop()?;
    r.zero(parameter.ty)?;
    r.pointer_type(StorageClass::Private, parameter.ty)?;
    r.propose(TransformationReplaceParameterWithGlobal {
        function_type_fresh_id: r.fresh(),
        parameter_id: parameter.id.0,
        global_variable_fresh_id: r.fresh(),
    })
}

fn replace_params_with_struct(r: &mut Recorder) -> Option<()> {
    let (function, mut packed) = plain_parameters(r)?;
    packed.truncate(r.rng.between(1, 4) as usize);
    r.first_struct_type(&packed.iter().map(|param| param.ty).collect::<Vec<_>>())?;
    let calls = r
        .module()
        .calls_of(function)
        .into_iter()
        .map(|call| r.module()[call].id);
    r.propose(TransformationReplaceParamsWithStruct {
        parameter_id: numbers(packed.iter().map(|param| param.id)),
        fresh_function_type_id: r.fresh(),
        fresh_parameter_id: r.fresh(),
        caller_id_to_fresh_composite_id: r.fresh_for(calls),
    })
}
