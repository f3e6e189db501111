//! `-ea`, `-da`, `-esa` and `-dsa`.

/// The names are dotted, as given. Where two rules name the same thing, the later one counts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Assertions {
    /// For the classes of loaders other than the boot loader.
    pub user_default: bool,
    pub system_default: bool,
    pub classes: Vec<(String, bool)>,
    /// Each covers its subpackages too. The empty name is the unnamed package.
    pub packages: Vec<(String, bool)>,
}

impl Assertions {
    /// Whether assertions are on in a class, whose name may have dots or slashes.
    pub fn enabled(&self, class_name: &str, is_system: bool) -> bool {
        let name = class_name.replace('/', ".");
        let rule = |rules: &[(String, bool)], name: &str| rules.iter().rfind(|rule| rule.0 == name).map(|rule| rule.1);
        let packages = name.rmatch_indices('.').map(|(dot, _)| &name[..dot]);
        let mut packages = packages.chain((!name.contains('.')).then_some(""));
        let decided = rule(&self.classes, &name).or_else(|| packages.find_map(|package| rule(&self.packages, package)));
        decided.unwrap_or(if is_system { self.system_default } else { self.user_default })
    }

    /// Applies an option, if it is one of ours.
    pub(crate) fn apply(&mut self, option: &str) -> bool {
        let (name, scope) = option.split_once(':').unwrap_or((option, ""));
        let enable = name.starts_with("-e");
        match name {
            "-esa" | "-dsa" | "-enablesystemassertions" | "-disablesystemassertions" if name == option => {
                self.system_default = enable;
            }
            "-ea" | "-da" | "-enableassertions" | "-disableassertions" => match scope.strip_suffix("...") {
                _ if scope.is_empty() => self.user_default = enable,
                Some(package) => self.packages.push((package.replace('/', "."), enable)),
                None => self.classes.push((scope.replace('/', "."), enable)),
            },
            _ => return false,
        }
        true
    }
}
