//! One `-XX:` option.

use cupping_release::{Release, Standing};

use crate::{CANNOT_CREATE, Category, FlagInfo, FlagType, FlagValue, Flags, LaunchError, Options, Origin, Stream};

/// HotSpot's flags that only tune its own collectors, compilers and runtime. They are checked, and have no effect.
/// A line that starts with `[` gives the type and category of the names after it.
const TUNING_FLAGS: &str = include_str!("tuning_flags.txt");

/// Flags that ask for what this VM lacks, by a part of their names.
const REFUSED: [(&str, &str); 4] = [
    ("FlightRecord", "Flight Recorder"),
    ("AOTMode", "HotSpot's ahead-of-time cache"),
    ("AOTConfiguration", "HotSpot's ahead-of-time cache"),
    ("AOTCacheOutput", "HotSpot's ahead-of-time cache"),
];

/// Applies the text after `-XX:`.
pub fn apply(options: &mut Options, text: &str, origin: Origin) -> Result<(), LaunchError> {
    let setting = text.strip_prefix(['+', '-']).unwrap_or(text);
    let sign = (setting != text).then(|| text.starts_with('+'));
    let (name, value) = setting.split_once('=').map_or((setting, None), |(name, value)| (name, Some(value)));
    if let Some((_, feature)) = REFUSED.iter().find(|(part, _)| name.contains(part) && sign != Some(false)) {
        return Err(LaunchError::unsupported(&format!("-XX:{text}"), feature));
    }
    let standing = options.release.standing(name);
    if let Standing::Obsolete(version) = standing {
        options.warn(format!("Ignoring option {name}; support was removed in {version}"));
        return Ok(());
    }
    let own = Flags::info(name).map(|info| info.as_in(options.release));
    let info = own.or_else(|| tuning_flags().find(|info| info.name == name));
    let Some(info) = info.filter(|_| standing != Standing::Unknown) else {
        let is_ignored = options.flags.ignore_unrecognized_vm_options;
        return if is_ignored { Ok(()) } else { Err(unrecognized(setting, name, options.release)) };
    };
    let improper = format!("Improperly specified VM option '{setting}'");
    let unlock = match info.category {
        Category::Diagnostic if !options.flags.unlock_diagnostic_vm_options => Some("Diagnostic"),
        Category::Experimental if !options.flags.unlock_experimental_vm_options => Some("Experimental"),
        _ => None,
    };
    match unlock {
        Some(_) if options.flags.ignore_unrecognized_vm_options => return Ok(()),
        Some(unlock) => {
            let category = info.category.name();
            let more = if options.release.longer_flag_errors { format!("\n{improper}") } else { String::new() };
            return Err(LaunchError::from_vm(format!(
                "Error: VM option '{name}' is {category} and must be enabled via -XX:+Unlock{unlock}VMOptions.\n\
                 Error: The unlock option must precede '{name}'.{more}"
            )));
        }
        None => {}
    }

    let value = match (info.flag_type, sign, value) {
        (FlagType::Bool, Some(on), None) => Ok(FlagValue::Bool(on)),
        (FlagType::Bool, None, _) => Err(format!("Missing +/- setting for VM option '{setting}'")),
        (FlagType::Bool, ..) | (_, None, None) => Err(improper.clone()),
        (_, Some(_), _) => Err(format!("Unexpected +/- setting in VM option '{setting}'")),
        (flag_type, None, Some(value)) => flag_type.parse(value).ok_or_else(|| improper.clone()),
    };
    let mut value = value.map_err(LaunchError::from_vm)?;
    info.check_range(&value).map_err(|outside| match name {
        "MaxTenuringThreshold" => LaunchError::from_vm(outside),
        _ => LaunchError::from_vm(format!("{outside}\n{improper}")),
    })?;
    if let Standing::Deprecated(version) = standing {
        options.warn(format!(
            "Option {name} was deprecated in version {version} and will likely be removed in a future release."
        ));
    }
    if own.is_some() {
        if info.flag_type == FlagType::Lines
            && options.flags.is_set(name)
            && let Some(earlier) = options.flags.get(name)
        {
            value = FlagValue::Text(format!("{earlier}\n{value}"));
        }
        options.flags.store(info.name, value, origin);
    }
    Ok(())
}

fn tuning_flags() -> impl Iterator<Item = FlagInfo> {
    TUNING_FLAGS.split('[').filter_map(|section| section.split_once(']')).flat_map(|(heading, names)| {
        let mut words = heading.split(' ');
        let flag_type = words.next().and_then(|word| FlagType::ALL.into_iter().find(|known| known.name() == word));
        let flag_type = flag_type.expect("each heading starts with a type");
        let category = match words.next() {
            Some("diagnostic") => Category::Diagnostic,
            Some("experimental") => Category::Experimental,
            _ => Category::Product,
        };
        names.split_whitespace().map(move |name| FlagInfo { name, flag_type, category, range: None })
    })
}

fn unrecognized(setting: &str, name: &str, release: &Release) -> LaunchError {
    let known = Flags::ALL.iter().copied().chain(tuning_flags().filter(|info| info.category == Category::Product));
    let known = known.filter(|info| info.is_in(release));
    let closest = known.map(|info| (similarity(info.name, name), info)).max_by(|a, b| a.0.total_cmp(&b.0));
    let gap = if release.longer_flag_errors { "\n" } else { " " };
    let hint = closest.filter(|(score, _)| *score >= 0.7).map(|(_, info)| match info.flag_type {
        FlagType::Bool => format!("Did you mean '(+/-){}'?{gap}", info.name),
        _ => format!("Did you mean '{}=<value>'?{gap}", info.name),
    });
    let error = LaunchError::new(Stream::Stderr, format!("Unrecognized VM option '{setting}'"));
    error.and(hint.unwrap_or_default() + CANNOT_CREATE)
}

/// The share of adjacent pairs of letters that two names have in common.
fn similarity(known: &str, given: &str) -> f32 {
    let is_shared = |pair: &&[u8]| given.as_bytes().windows(2).any(|other| other == *pair);
    2.0 * known.as_bytes().windows(2).filter(is_shared).count() as f32 / (known.len() + given.len()) as f32
}
