//! What a `-XX` flag is, and access to flags by name. The flags themselves are in `flag_table`.

use std::fmt;

use cupping_release::{Release, Standing};

use crate::Flags;

#[derive(Debug, Copy, Clone, PartialEq)]
pub struct FlagInfo {
    pub name: &'static str,
    pub flag_type: FlagType,
    pub category: Category,
    /// The least and the greatest value of a number.
    pub range: Option<(i128, i128)>,
}

#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub enum FlagType {
    Bool,
    Int,
    Uint,
    Intx,
    Uintx,
    Uint64,
    Size,
    Double,
    Text,
    /// Text to which each further mention adds a line.
    Lines,
}

#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub enum Category {
    Product,
    /// May be changed while the VM runs.
    Manageable,
    /// Needs `-XX:+UnlockDiagnosticVMOptions`.
    Diagnostic,
    /// Needs `-XX:+UnlockExperimentalVMOptions`.
    Experimental,
}

/// Where a flag's value came from.
#[derive(Debug, Copy, Clone, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Default,
    CommandLine,
    Environment,
    ConfigFile,
    Management,
    Ergonomic,
    AttachOnDemand,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FlagValue {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Double(f64),
    Text(String),
}

impl Flags {
    pub fn info(name: &str) -> Option<&'static FlagInfo> {
        Flags::ALL.iter().find(|info| info.name == name)
    }

    pub fn origin(&self, name: &str) -> Origin {
        self.origins.iter().rfind(|(flag, _)| *flag == name).map_or(Origin::Default, |&(_, origin)| origin)
    }

    /// Whether the user chose the flag's value.
    pub fn is_set(&self, name: &str) -> bool {
        debug_assert!(Flags::info(name).is_some(), "there is no flag {name}");
        !matches!(self.origin(name), Origin::Default | Origin::Ergonomic)
    }

    /// Sets a flag from text, as a management client does. The caller checks the flag's category.
    pub fn set(&mut self, name: &str, text: &str, origin: Origin) -> Result<(), String> {
        let info = Flags::info(name).ok_or_else(|| format!("VM option \"{name}\" does not exist"))?;
        // `jinfo` spells a switch as a digit.
        let digit = ["0", "1"].iter().position(|&digit| info.flag_type == FlagType::Bool && digit == text);
        let value = digit.map(|digit| FlagValue::Bool(digit == 1)).or_else(|| info.flag_type.parse(text));
        let value = value.ok_or_else(|| format!("Invalid value: {text}"))?;
        info.check_range(&value)?;
        self.store(info.name, value, origin);
        Ok(())
    }

    /// `value` has the flag's type.
    pub(crate) fn store(&mut self, name: &'static str, value: FlagValue, origin: Origin) {
        self.assign(name, value);
        self.origins.retain(|(flag, _)| *flag != name);
        self.origins.push((name, origin));
    }

    /// The text of `-XX:+PrintFlagsFinal`, in HotSpot's columns.
    pub fn listing(&self, release: &Release) -> String {
        let mut text = String::from("[Global flags]\n");
        for (info, value) in self.sorted().into_iter().filter(|(info, _)| info.is_in(release)) {
            let FlagInfo { name, flag_type, category, .. } = info.as_in(release);
            let (flag_type, origin) = (flag_type.name(), self.origin(name).name());
            let category = format!("{{{}}}", category.name());
            text += &format!("{flag_type:>9} {name:<40} = {:<30} {category:>20} {{{origin}}}\n", value.to_string());
        }
        text
    }

    /// The line of `-XX:+PrintCommandLineFlags`: the flags that do not have their default origin.
    pub fn command_line(&self) -> String {
        let changed = self.sorted().into_iter().filter(|(info, _)| self.origin(info.name) != Origin::Default);
        changed.filter_map(|(info, _)| Some(self.option(info.name)? + " ")).collect()
    }

    /// The option that gives a flag its present value.
    pub fn option(&self, name: &str) -> Option<String> {
        Some(match self.get(name)? {
            FlagValue::Bool(on) => format!("-XX:{}{name}", if on { '+' } else { '-' }),
            value => format!("-XX:{name}={value}"),
        })
    }

    fn sorted(&self) -> Vec<(&'static FlagInfo, FlagValue)> {
        let mut flags: Vec<_> = Flags::ALL.iter().filter_map(|info| Some((info, self.get(info.name)?))).collect();
        flags.sort_by_key(|(info, _)| info.name);
        flags
    }
}

impl FlagInfo {
    /// The flag with the type that it has in a release.
    pub(crate) fn as_in(self, release: &Release) -> FlagInfo {
        let flag_type = match (self.flag_type, release.narrowed_flags.contains(&self.name)) {
            (FlagType::Intx, true) => FlagType::Int,
            (FlagType::Uintx, true) => FlagType::Uint,
            (flag_type, _) => flag_type,
        };
        FlagInfo { flag_type, ..self }
    }

    pub fn is_in(&self, release: &Release) -> bool {
        matches!(release.standing(self.name), Standing::Current | Standing::Deprecated(_))
    }

    pub(crate) fn check_range(&self, value: &FlagValue) -> Result<(), String> {
        let Some((least, greatest)) = self.range else { return Ok(()) };
        let (is_inside, decimals) = match *value {
            FlagValue::Signed(number) => ((least..=greatest).contains(&number.into()), ""),
            FlagValue::Unsigned(number) => ((least..=greatest).contains(&number.into()), ""),
            FlagValue::Double(number) => ((least as f64..=greatest as f64).contains(&number), ".000000"),
            FlagValue::Bool(_) | FlagValue::Text(_) => (true, ""),
        };
        if is_inside {
            return Ok(());
        }
        let (flag_type, name) = (self.flag_type.name(), self.name);
        Err(format!(
            "{flag_type} {name}={value} is outside the allowed range [ {least}{decimals} ... {greatest}{decimals} ]"
        ))
    }
}

impl FlagType {
    pub(crate) const ALL: [FlagType; 10] = {
        use FlagType::*;
        [Bool, Int, Uint, Intx, Uintx, Uint64, Size, Double, Text, Lines]
    };

    /// HotSpot's name for the type.
    pub fn name(self) -> &'static str {
        ["bool", "int", "uint", "intx", "uintx", "uint64_t", "size_t", "double", "ccstr", "ccstrlist"][self as usize]
    }

    pub(crate) fn parse(self, text: &str) -> Option<FlagValue> {
        Some(match self {
            FlagType::Bool => FlagValue::Bool(text.to_ascii_lowercase().parse().ok()?),
            FlagType::Int | FlagType::Intx => FlagValue::Signed(match text.strip_prefix('-') {
                Some(magnitude) => 0i64.checked_sub_unsigned(parse_size(magnitude)?)?,
                None => parse_size(text)?.try_into().ok()?,
            }),
            FlagType::Uint | FlagType::Uintx | FlagType::Uint64 | FlagType::Size => {
                FlagValue::Unsigned(parse_size(text)?)
            }
            FlagType::Double => FlagValue::Double(text.parse().ok().filter(|number: &f64| number.is_finite())?),
            FlagType::Text | FlagType::Lines => FlagValue::Text(text.to_owned()),
        })
    }
}

impl Category {
    pub fn name(self) -> &'static str {
        ["product", "manageable", "diagnostic", "experimental"][self as usize]
    }
}

impl Origin {
    pub fn name(self) -> &'static str {
        ["default", "command line", "environment", "config file", "management", "ergonomic", "attach"][self as usize]
    }
}

impl fmt::Display for FlagValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FlagValue::Bool(value) => value.fmt(f),
            FlagValue::Signed(value) => value.fmt(f),
            FlagValue::Unsigned(value) => value.fmt(f),
            FlagValue::Double(value) => write!(f, "{value:.6}"),
            FlagValue::Text(value) => value.fmt(f),
        }
    }
}

/// A decimal or hexadecimal number, perhaps followed by `k`, `m`, `g` or `t`.
pub(crate) fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let unit = text.chars().last().and_then(|last| "kmgt".find(last));
    let digits = if unit.is_some() { &text[..text.len() - 1] } else { &text };
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    let number = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    number.checked_mul(unit.map_or(1, |unit| 1 << (10 * (unit + 1))))
}
