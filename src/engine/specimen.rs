//! A shader that may be put to the test.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use crate::replay::Variant;
use crate::spirv::Module;
use crate::test::Digest;

pub enum Source {
    Variant(Variant),
    /// A module that no recording leads to.
    Bare(Box<Module>),
}

/// Its binary is made on first use. Clones share it.
#[derive(Clone)]
pub struct Specimen(Rc<Shared>);

struct Shared {
    source: Source,
    binary: OnceCell<(Arc<[u8]>, Digest)>,
}

impl Specimen {
    pub fn new(source: Source) -> Specimen {
        Specimen(Rc::new(Shared {
            source,
            binary: OnceCell::new(),
        }))
    }

    pub fn source(&self) -> &Source {
        &self.0.source
    }

    pub fn module(&self) -> &Module {
        match self.source() {
            Source::Variant(variant) => variant.module(),
            Source::Bare(module) => module,
        }
    }

    fn binary(&self) -> &(Arc<[u8]>, Digest) {
        self.0.binary.get_or_init(|| {
            let bytes = self.module().to_bytes();
            let digest = Digest::of(&bytes);
            (bytes.into(), digest)
        })
    }

    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.binary().0
    }

    pub fn digest(&self) -> &Digest {
        &self.binary().1
    }
}

impl AsRef<Specimen> for Specimen {
    fn as_ref(&self) -> &Specimen {
        self
    }
}
