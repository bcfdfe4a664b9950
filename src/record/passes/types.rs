//! New types, for other passes to make variables, parameters and composites of.

use super::prelude::*;

passes![add_type_vector: 1, add_type_matrix: 1, add_type_array: 1, add_type_struct: 1];

fn add_type_vector(r: &mut Recorder) -> Option<()> {
    let component = r.ty(r.rng.pick([Type::Bool, INT, UINT, FLOAT])?)?;
    r.ty(Type::Vector {
        component,
        count: r.rng.between(2, 4),
    })
    .map(drop)
}

fn add_type_matrix(r: &mut Recorder) -> Option<()> {
    let component = r.ty(FLOAT)?;
    let column = r.ty(Type::Vector {
        component,
        count: r.rng.between(2, 4),
    })?;
    r.ty(Type::Matrix {
        column,
        count: r.rng.between(2, 4),
    })
    .map(drop)
}

fn add_type_array(r: &mut Recorder) -> Option<()> {
    let array = r.array_type(r.any_plain_type()?, r.rng.between(1, 6))?;
    only_if(is_plain(r.module(), array))
}

fn add_type_struct(r: &mut Recorder) -> Option<()> {
    let members: Vec<Id> = (0..r.rng.between(1, 4))
        .map(|_| r.any_plain_type())
        .collect::<Option<_>>()?;
    r.struct_type(&members).map(drop)
}
