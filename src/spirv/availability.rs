//! Where a value may be used.

use super::{Id, Module, Op, Site};

impl Module {
    pub fn is_reachable(&self, block: Id) -> bool {
        self.cfg(block).is_some_and(|cfg| cfg.is_reachable(block))
    }

    /// Dominance between blocks. It holds only between reachable blocks of one function.
    pub fn dominates(&self, first: Id, second: Id) -> bool {
        self.cfg(first)
            .is_some_and(|cfg| cfg.dominates(first, second))
    }

    /// Dominance between instructions. Within one block, even an unreachable one, it is their order.
    pub fn site_dominates(&self, first: Site, second: Site) -> bool {
        if first.block == second.block {
            first.index <= second.index
        } else {
            self.dominates(first.block, second.block)
        }
    }

    pub fn in_same_function(&self, first: Id, second: Id) -> bool {
        let functions = self.function_of(first).zip(self.function_of(second));
        functions.is_some_and(|(a, b)| a.id() == b.id())
    }

    /// Whether a new instruction before `site` may use `id`. In an unreachable block only globals,
    /// parameters and the function's variables count as available.
    pub fn is_available_before(&self, id: Id, site: Site) -> bool {
        let Some(def) = self.site(id) else {
            return self.is_in_scope(id, site);
        };
        if self[def].op == Op::Variable {
            return def != site && self.in_same_function(id, site.block);
        }
        def != site && self.is_reachable(site.block) && self.site_dominates(def, site)
    }

    /// Whether `id` may stand as operand `operand` of the instruction at `site`. For an `OpPhi`,
    /// that is decided at the end of the matching predecessor.
    pub fn is_available_at_use(&self, id: Id, site: Site, operand: usize) -> bool {
        let Some(def) = self.site(id) else {
            return self.is_in_scope(id, site);
        };
        if def == site || !self.is_reachable(site.block) {
            return false;
        }
        match &self[site] {
            phi if phi.op == Op::Phi => self.dominates(def.block, phi.id_at(operand + 1)),
            _ => self.site_dominates(def, site),
        }
    }

    /// Availability of an id that is not defined in the body of a block.
    fn is_in_scope(&self, id: Id, site: Site) -> bool {
        match self.op(id) {
            None => false,
            Some(Op::FunctionParameter) => self.in_same_function(id, site.block),
            Some(Op::Label) => self.dominates(id, site.block),
            Some(_) => true,
        }
    }
}
