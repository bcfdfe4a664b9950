//! Bit masks in descriptions.

/// "Volatile|Aligned", given the names of the lowest bits. Higher ones are shown as numbers.
pub fn mask(bits: u32, names: &[&str]) -> String {
    let name = |bit: usize| {
        names
            .get(bit)
            .map_or_else(|| format!("{:#x}", 1u32 << bit), |&it| it.into())
    };
    let set: Vec<String> = (0..32)
        .filter(|bit| bits >> bit & 1 != 0)
        .map(name)
        .collect();
    if set.is_empty() {
        "None".into()
    } else {
        set.join("|")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_the_bits_that_it_can() {
        let names = ["Volatile", "Aligned"];
        assert_eq!(super::mask(0, &names), "None");
        assert_eq!(
            super::mask(0x8000_0003, &names),
            "Volatile|Aligned|0x80000000"
        );
    }
}
