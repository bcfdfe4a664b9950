//! A new Private or Function variable for a value to pass through.

use super::pointer::Pointer;
use crate::transform::prelude::*;

pub struct ScratchVariable {
    pub pointer: Pointer,
    ty: Id,
    initializer: Id,
}

impl ScratchVariable {
    pub fn plan(cx: &Context, id: Id, class: u32, pointee: Id, initializer: u32) -> Checked<Self> {
        let Some(class @ (StorageClass::Private | StorageClass::Function)) =
            StorageClass::from_u32(class)
        else {
            return Err(Refusal::new("the variable must be Private or Function"));
        };
        let initializer = initializer_of(cx, pointee, initializer)?;
        let ty = cx.module.find_pointer(class, pointee);
        let ty = ty.or_blame(pointee, "has no pointer type of that storage class")?;
        Ok(ScratchVariable {
            pointer: Pointer { id, class, pointee },
            ty,
            initializer,
        })
    }

    /// Declares the variable, and puts the instructions that use it before `site`.
    pub fn add(
        self,
        module: &mut Module,
        site: Site,
        users: impl IntoIterator<Item = Instruction>,
    ) {
        // The users go first, because a local declaration can move `site`.
        module.insert(site, users);
        let Pointer { id, class, .. } = self.pointer;
        if class == StorageClass::Private {
            module.add_global_variable(self.ty, id, class, Some(self.initializer));
        } else if let Some(function) = module.function_of(site.block) {
            module.add_local_variable(function.id(), self.ty, id, Some(self.initializer));
        }
    }
}

/// A constant that a variable of type `pointee` may start as.
pub fn initializer_of(cx: &Context, pointee: Id, id: u32) -> Checked<Id> {
    let def = cx.def(id)?;
    require!(def.op.is_constant(), id, "is not a constant");
    require!(
        def.ty == pointee,
        id,
        "has the wrong type to initialise the variable"
    );
    Ok(def.id)
}
