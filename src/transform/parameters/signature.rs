//! What every change of a function's parameters involves: its calls and its `OpTypeFunction`.

use crate::transform::prelude::*;

/// A function whose parameters may change.
pub fn changeable(cx: &Context, function: impl Into<Id>) -> Checked<&Function> {
    let function = cx.function(function)?;
    require!(
        !cx.module.is_entry_point(function.id()),
        function.id(),
        "is an entry point"
    );
    Ok(function)
}

/// The position and type of a parameter that can be passed some other way, because it is plain data.
pub fn plain_parameter(cx: &Context, function: &Function, id: Id) -> Checked<(usize, Id)> {
    let found = function
        .params
        .iter()
        .enumerate()
        .find(|(_, param)| param.id == id);
    let (position, param) = found.or_blame(id, "is not a parameter of the function")?;
    require!(cx.module.can_be_constant(param.ty), id, "is not plain data");
    Ok((position, param.ty))
}

/// The first place in a function after its variables.
pub fn start_of_code(function: &Function) -> Checked<Site> {
    let entry = function.entry().or_blame(function.id(), "has no body")?;
    Ok(entry.site(
        entry
            .body
            .iter()
            .take_while(|inst| inst.op == Op::Variable)
            .count(),
    ))
}

/// The calls of a function, last first, so that inserting before one moves none of the rest.
/// Each has an argument for every parameter.
pub fn calls(cx: &Context, function: &Function) -> Checked<Vec<Site>> {
    let mut calls = cx.module.calls_of(function.id());
    calls.reverse();
    for call in calls.iter().map(|&site| &cx.module[site]) {
        let is_whole = call.operands.len() == 1 + function.params.len();
        require!(is_whole, call.id, "has the wrong number of arguments");
    }
    Ok(calls)
}

/// Gives a function the type for its new parameters.
///
/// A type that is already declared is used. Failing that, the old type is rewritten if nothing else
/// mentions it, and only otherwise is the fresh id spent. An old type that falls out of use goes.
pub struct Retyping {
    function: Id,
    new: Id,
    /// The operands of `new`, unless it is declared already.
    undeclared: Option<Vec<Id>>,
    obsolete: Option<Id>,
}

impl Retyping {
    /// `fresh` has passed [`FreshIds::claim_spare`].
    pub fn plan(
        cx: &Context,
        function: &Function,
        parameters: impl IntoIterator<Item = Id>,
        fresh: Id,
    ) -> Checked<Retyping> {
        let (module, old) = (&cx.module, function.signature());
        require!(
            module.ty(old) == Some(Type::Function),
            old,
            "is not a function type"
        );
        let types: Vec<Id> = [function.def.ty].into_iter().chain(parameters).collect();
        let declared = module.find_signature(&types);
        let obsolete = (declared != Some(old) && !is_shared(module, old)).then_some(old);
        let new = match declared.or(obsolete) {
            Some(id) => id,
            None => cx.fresh(fresh)?,
        };
        Ok(Retyping {
            function: function.id(),
            new,
            undeclared: declared.is_none().then_some(types),
            obsolete,
        })
    }

    pub fn apply(self, module: &mut Module) {
        let mut lines = None;
        if let Some(old) = self.obsolete {
            lines = module.def(old).and_then(|def| def.lines.clone());
            module.edit_section(Section::Globals, |globals| {
                globals.retain(|inst| inst.id != old)
            });
        }
        // A rewritten type moves to the end too, since its parameters may be declared after it.
        if let Some(types) = self.undeclared {
            module.add_global(Instruction {
                lines,
                ..Instruction::declaration(Op::TypeFunction, self.new, types)
            });
        }
        module.edit_signature(self.function, |def, _| def.set_id(1, self.new));
    }
}

/// Whether more than one instruction mentions a function type. Even a name counts.
fn is_shared(module: &Module, signature: Id) -> bool {
    let headers = module.functions().map(|function| &function.def);
    let declarations = [Section::Names, Section::Globals]
        .into_iter()
        .flat_map(|it| module.section(it));
    module.is_decorated(signature)
        || headers
            .chain(declarations)
            .filter(|inst| inst.uses(signature))
            .nth(1)
            .is_some()
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationPermuteFunctionParameters as Permute;
    use crate::transform::testing::*;

    /// `%f` swaps its parameters, and has the type `%{new}` afterwards.
    fn case(declarations: &str, new: &str) -> Case {
        Case::new(&format!(
            "{declarations}
            - %f = OpFunction %void None %old
            + %f = OpFunction %void None %{new}
            - %a = OpFunctionParameter %int
              %b = OpFunctionParameter %float
            + %a = OpFunctionParameter %int
              %entry = OpLabel
              OpReturn
              OpFunctionEnd
            "
        ))
    }

    fn swap(fresh: &str) -> Permute {
        Permute {
            function_id: id("f"),
            function_type_fresh_id: id(fresh),
            permutation: vec![1, 0],
        }
    }

    #[test]
    fn a_type_with_one_user_is_rewritten_at_the_end() {
        let declarations = "
            - %old = OpTypeFunction %void %int %float
              %later = OpTypeBool
            + %old = OpTypeFunction %void %float %int
        ";
        case(declarations, "old").applies(swap("fresh"));
        case(declarations, "old").applies(swap("0"));
    }

    #[test]
    fn a_declared_type_replaces_it() {
        let declarations = "
            - %old = OpTypeFunction %void %int %float
              %other = OpTypeFunction %void %float %int
        ";
        case(declarations, "other").applies(swap("fresh"));
    }

    #[test]
    fn a_type_that_is_mentioned_elsewhere_stays() {
        let declarations = r#"
              OpName %old "signature"
              %old = OpTypeFunction %void %int %float
            + %fresh = OpTypeFunction %void %float %int
        "#;
        case(declarations, "fresh").applies(swap("fresh"));
        case(declarations, "fresh").refuses(swap("0"), "%0 is outside the range of ids");
    }
}
