//! Which device the user means.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use super::DeviceError;

/// Stands between a device's name and its driver's in a description.
pub(super) const BEFORE_DRIVER: &str = ", driver ";

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// Its place in the loader's list.
    Number(usize),
    /// A part of its description, in any case. A whole description fits no other device, so that a device that
    /// goes away is never replaced by one with a like name.
    Name(String),
}

impl Default for Choice {
    fn default() -> Choice {
        Choice::Number(0)
    }
}

impl FromStr for Choice {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Choice, Infallible> {
        // A longer number, such as 4090, is a model's.
        let number = text.parse().ok().filter(|&number| number < 100);
        Ok(number.map_or_else(|| Choice::Name(text.into()), Choice::Number))
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Choice::Number(number) => number.fmt(f),
            Choice::Name(name) => name.fmt(f),
        }
    }
}

impl Choice {
    /// The number of the one device that is meant.
    pub(super) fn find(&self, descriptions: &[&str]) -> Result<usize, DeviceError> {
        let matching = |fits: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..descriptions.len()).filter(|&at| fits(descriptions[at])))
        };
        let (found, wanted) = match self {
            Choice::Number(number) => {
                let found = descriptions.get(*number).map(|_| *number);
                (Vec::from_iter(found), number.to_string())
            }
            Choice::Name(name) if name.contains(BEFORE_DRIVER) => {
                (matching(&|it| it == name), format!("`{name}`"))
            }
            Choice::Name(name) => {
                let part = name.to_lowercase();
                let whole_name = format!("{part}{BEFORE_DRIVER}");
                let mut found = matching(&|it| it.to_lowercase().starts_with(&whole_name));
                if found.is_empty() {
                    found = matching(&|it| it.to_lowercase().contains(&part));
                }
                (found, format!("`{name}`"))
            }
        };
        let listing = listing(descriptions);
        match found[..] {
            [number] => Ok(number),
            [] => Err(DeviceError::NoSuchDevice { wanted, listing }),
            _ => Err(DeviceError::Ambiguous { wanted, listing }),
        }
    }
}

/// A line for each device, with its number.
pub(super) fn listing(descriptions: &[&str]) -> String {
    let lines = descriptions
        .iter()
        .enumerate()
        .map(|(number, it)| format!("{number}: {it}"));
    Vec::from_iter(lines).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEVICES: [&str; 3] = [
        "Radeon RX 6800 XT, driver radv Mesa 24, Vulkan 1.3.27",
        "Radeon RX 6800, driver radv Mesa 24, Vulkan 1.3.274",
        "llvmpipe (LLVM 15), driver llvmpipe Mesa 24, Vulkan 1.3.274",
    ];

    fn find(choice: &str) -> Result<usize, String> {
        let Ok(choice) = choice.parse::<Choice>();
        choice.find(&DEVICES).map_err(|error| error.to_string())
    }

    #[test]
    fn finds_a_device_by_its_number_or_a_part_of_its_name() {
        for (choice, number) in [
            ("2", 2),
            ("LLVMpipe", 2),
            ("6800 xt", 0),
            ("radeon rx 6800", 1),
            (DEVICES[1], 1),
        ] {
            assert_eq!(find(choice), Ok(number), "{choice}");
        }
        assert!(find("6800").unwrap_err().contains("several devices"));
        assert!(find("15").unwrap_err().contains("no device 15"));
    }

    #[test]
    fn a_whole_description_fits_no_other_device() {
        let error = find("Radeon RX 6800, driver radv Mesa 24, Vulkan 1.3.27").unwrap_err();
        assert!(error.starts_with(crate::pipeline::NO_DEVICE), "{error}");
    }
}
