//! Holding what a module has cached against what is computed afresh.

use crate::spirv::{Id, Instruction, Module};

const DENSE_IDS: u32 = 1 << 14;

/// Asserts that an edited module answers as one read afresh from its words does.
#[track_caller]
pub fn assert_consistent(edited: &Module) {
    let fresh = Module::from_words(&edited.to_words()).expect("the module can be read back");
    let bare = |inst: &Instruction| Instruction {
        lines: None,
        ..inst.clone()
    };
    // Ids that were removed matter too, but one wild id must not make this walk millions.
    let defined = edited
        .instructions()
        .map(|inst| inst.id)
        .filter(|id| id.0 >= DENSE_IDS);
    for id in (0..DENSE_IDS.min(edited.bound() + 2))
        .map(Id)
        .chain(defined)
    {
        assert_eq!(
            edited.def(id).map(bare),
            fresh.def(id).map(bare),
            "definition of {id}"
        );
        assert_eq!(edited.site(id), fresh.site(id), "site of {id}");
        assert_eq!(
            edited.is_decorated(id),
            fresh.is_decorated(id),
            "decorations of {id}"
        );
    }
    for (edited, fresh) in edited.functions().zip(fresh.functions()) {
        assert!(
            edited
                .instructions()
                .map(bare)
                .eq(fresh.instructions().map(bare)),
            "operands in {}",
            fresh.id()
        );
        let blocks: Vec<Id> = fresh.blocks().map(|block| block.id()).collect();
        for &block in &blocks {
            let [cached, recomputed] = [edited.cfg(), fresh.cfg()].map(|cfg| {
                let dominance = blocks
                    .iter()
                    .map(|&it| (cfg.dominates(it, block), cfg.post_dominates(it, block)));
                let around = [
                    cfg.enclosing_merge(block),
                    cfg.enclosing_continue_target(block),
                    cfg.enclosing_switch(block),
                ];
                (
                    cfg.predecessors(block).collect::<Vec<_>>(),
                    dominance.collect::<Vec<_>>(),
                    around,
                )
            });
            assert_eq!(cached, recomputed, "control flow at {block}");
        }
    }
}
