//! Appends a parameter whose value does not matter, and an argument to every call.

use rustc_hash::FxHashSet;

use super::signature::{Retyping, calls, changeable};
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddParameter {
    /// Each call with its new argument.
    type Plan = (Vec<(Site, Id)>, Retyping);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.parameter_fresh_id, self.function_type_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let mut fresh = FreshIds::new(cx);
        fresh.claim(self.parameter_fresh_id)?;
        fresh.claim_spare(self.function_type_fresh_id)?;
        let (function, ty) = (
            changeable(cx, self.function_id)?,
            cx.def(self.parameter_type_id)?.id,
        );
        require!(
            can_be_passed(&cx.module, ty),
            ty,
            "is not a type that a new parameter may have"
        );

        let given = IdMap::new(&self.call_parameter_ids);
        let mut arguments = vec![];
        for site in calls(cx, function)? {
            let call = cx.module[site].id;
            let argument = given
                .get(call)
                .or_blame(call, "is a call that gets no new argument")?;
            require!(
                cx.available(argument, site)?.0.ty == ty,
                argument,
                "does not have the parameter's type"
            );
            arguments.push((site, argument));
        }
        let types = function.params.iter().map(|param| param.ty).chain([ty]);
        Ok((
            arguments,
            Retyping::plan(cx, function, types, Id(self.function_type_fresh_id))?,
        ))
    }

    fn apply(&self, (arguments, retyping): Self::Plan, cx: &mut Context) {
        let (id, ty) = (Id(self.parameter_fresh_id), Id(self.parameter_type_id));
        let parameter = Instruction::value(Op::FunctionParameter, ty, id, []);
        cx.module
            .edit_signature(Id(self.function_id), |_, params| params.push(parameter));
        for (site, argument) in arguments {
            cx.module.edit(site, |call| call.push_ids([argument]));
        }
        retyping.apply(&mut cx.module);
        if cx.module.pointee(ty).is_some() {
            cx.add_irrelevant_pointee(id);
        } else {
            cx.add_irrelevant(id);
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([
            self.function_id,
            self.parameter_fresh_id,
            self.parameter_type_id,
        ])
    }

    fn describe(&self) -> String {
        let [function, id, ty] = [
            self.function_id,
            self.parameter_fresh_id,
            self.parameter_type_id,
        ]
        .map(Id);
        format!("give the function {function} an irrelevant parameter {id} of type {ty}")
    }
}

/// Whether the type is built from plain data and pointers to the shader's own memory.
fn can_be_passed(module: &Module, ty: Id) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        for part in module
            .nested_types(ty)
            .into_iter()
            .filter(|&part| seen.insert(part))
        {
            match module.ty(part) {
                Some(Type::Pointer {
                    class: Function | Private | Workgroup,
                    pointee,
                }) => pending.push(pointee),
                Some(it)
                    if (it.is_scalar() || it.is_composite())
                        && !module.is_interface_block(part) => {}
                _ => return false,
            }
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddParameter as Add;
    use crate::transform::testing::*;

    fn case(ty: &str, argument: &str) -> Case {
        Case::new(&format!(
            "
              OpDecorate %block Block
              %block = OpTypeStruct %int
              %Private_block = OpTypePointer Private %block ; and %Input_int %float_1
            + %signature = OpTypeFunction %void %{ty}
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
            - %call = OpFunctionCall %void %f
            + %call = OpFunctionCall %void %f %{argument}
              %late = OpCopyObject %int %int_1
              OpReturn
            - %f = OpFunction %void None %void_fn
            + %f = OpFunction %void None %signature
            + %new = OpFunctionParameter %{ty}
              %body = OpLabel
              OpReturn
              OpFunctionEnd
            "
        ))
    }

    fn add(ty: &str, arguments: &str) -> Add {
        Add {
            function_id: id("f"),
            parameter_fresh_id: id("new"),
            parameter_type_id: id(ty),
            call_parameter_ids: pairs(arguments),
            function_type_fresh_id: id("signature"),
        }
    }

    #[test]
    fn the_value_or_the_pointee_is_irrelevant() {
        let cx = case("int", "int_1").applies(add("int", "call:int_1 deleted_call:absent"));
        assert!(cx.is_irrelevant(named("new")));
        let cx = case("Function_int", "variable").applies(add("Function_int", "call:variable"));
        assert!(cx.facts.is_pointee_irrelevant(named("new")));
    }

    #[test]
    fn every_call_needs_an_available_argument_of_the_type() {
        let case = case("int", "int_1");
        case.refuses(add("int", ""), "%call is a call that gets no new argument");
        case.refuses(add("int", "call:late"), "%late is not available");
        case.refuses(
            add("int", "call:float_1"),
            "%float_1 does not have the parameter's type",
        );
    }

    #[test]
    fn keeps_clear_of_the_shaders_interface() {
        let case = case("int", "int_1");
        case.refuses(
            Add {
                function_id: id("main"),
                ..add("int", "")
            },
            "%main is an entry point",
        );
        for ty in ["void", "block", "Private_block", "Input_int"] {
            case.refuses(add(ty, ""), "is not a type that a new parameter may have");
        }
    }
}
