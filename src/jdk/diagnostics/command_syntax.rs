//! What a diagnostic command is: its parameters, how a line is parsed for them, and its help.

use cupping_options::Origin;
use cupping_vm::{JResult, Thread};

pub struct Command {
    pub name: &'static str,
    pub description: &'static str,
    pub impact: &'static str,
    /// The `ManagementPermission` that it needs.
    pub permission: Option<&'static str>,
    /// Some are only for a tool that has attached, and not for a client of the bean, which may be remote.
    pub is_in_bean: bool,
    pub parameters: &'static [Parameter],
    pub run: fn(&Thread, &Arguments) -> JResult<String>,
}

pub struct Parameter {
    pub name: &'static str,
    pub description: &'static str,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Given by name, and off by default.
    Switch,
    /// Given as `name=value`.
    Setting,
    /// Given by position.
    Word,
    RequiredWord,
}

pub struct Arguments {
    /// Who asks.
    pub origin: Origin,
    pub options: Vec<(&'static str, String)>,
    words: Vec<String>,
}

impl Arguments {
    pub fn has(&self, switch: &str) -> bool {
        self.value(switch).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn value(&self, option: &str) -> Option<&str> {
        self.options.iter().rfind(|(name, _)| *name == option).map(|(_, value)| value.as_str())
    }

    pub fn word(&self, position: usize) -> Option<&str> {
        self.words.get(position).map(String::as_str)
    }
}

impl Parameter {
    pub fn is_option(&self) -> bool {
        matches!(self.form, Form::Switch | Form::Setting)
    }

    pub fn type_name(&self) -> &'static str {
        if self.form == Form::Switch { "BOOLEAN" } else { "STRING" }
    }
}

impl Command {
    fn parameters(&self, options: bool) -> impl Iterator<Item = &'static Parameter> {
        self.parameters.iter().filter(move |parameter| parameter.is_option() == options)
    }

    pub fn parse(&self, words: impl Iterator<Item = String>, origin: Origin) -> Result<Arguments, String> {
        let mut arguments = Arguments { origin, options: Vec::new(), words: Vec::new() };
        for word in words {
            let (key, value) = word.split_once('=').unwrap_or((&word, "true"));
            if let Some(option) = self.parameters(true).find(|option| option.name == key) {
                if option.form == Form::Switch && value.to_ascii_lowercase().parse::<bool>().is_err() {
                    return Err(format!(
                        "Boolean parsing error in command argument '{key}'. Could not parse boolean: {value}.\n"
                    ));
                }
                arguments.options.push((option.name, value.to_owned()));
            } else if arguments.words.len() < self.parameters(false).count() {
                arguments.words.push(word);
            } else if self.parameters.is_empty() {
                return Err("The argument list of this diagnostic command should be empty.".to_owned());
            } else {
                return Err(format!("Unknown argument '{key}' in diagnostic command."));
            }
        }
        match self.parameters(false).skip(arguments.words.len()).find(|word| word.form == Form::RequiredWord) {
            Some(missing) => Err(format!("The argument '{}' is mandatory.", missing.name)),
            None => Ok(arguments),
        }
    }

    pub fn describe(&self) -> String {
        let Command { name, description, impact, .. } = self;
        let mut text = format!("{name}\n{description}\n\nImpact: {impact}\n\n");
        text.extend(
            self.permission.map(|it| format!("Permission: java.lang.management.ManagementPermission({it})\n\n")),
        );
        let options = self.parameters(true).next().map(|_| " [options]".to_owned());
        let words = self.parameters(false).map(|word| match word.form {
            Form::RequiredWord => format!(" <{}>", word.name),
            _ => format!(" [<{}>]", word.name),
        });
        text += &format!("Syntax : {name}{}\n", options.into_iter().chain(words).collect::<String>());
        for (heading, options) in [("Arguments", false), ("Options", true)] {
            let line = |it: &Parameter| {
                let optional = if it.form == Form::RequiredWord { "" } else { "[optional] " };
                format!("\t{} : {optional}{} ({})\n", it.name, it.description, it.type_name())
            };
            let lines: String = self.parameters(options).map(line).collect();
            if !lines.is_empty() {
                text += &format!("\n{heading}:\n{lines}");
            }
        }
        text
    }
}
