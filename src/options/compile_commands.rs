//! `-XX:CompileCommand`: the commands that choose which methods are compiled and inlined. Others only tune HotSpot.

/// The commands of one command line.
#[derive(Debug, Clone, Default)]
pub struct CompileCommands(Vec<(Command, Pattern)>);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Command {
    Exclude,
    CompileOnly,
    Inline,
    DontInline,
}

/// The class and the name may each begin or end with `*`.
#[derive(Debug, Clone)]
struct Pattern {
    class: String,
    name: String,
    /// The start of a descriptor, perhaps empty.
    descriptor: String,
}

/// A method's internal class name, name and descriptor.
pub type MethodWords<'a> = [&'a [u8]; 3];

impl CompileCommands {
    /// From one command to a line, such as `exclude,java.lang.String::indexOf` or `inline java/util/*.size()I`.
    pub fn parse(lines: &str) -> CompileCommands {
        CompileCommands(lines.lines().filter_map(parse_line).collect())
    }

    pub fn may_compile(&self, method: MethodWords) -> bool {
        let is_restricted = self.0.iter().any(|(command, _)| *command == Command::CompileOnly);
        !self.names(Command::Exclude, method) && (!is_restricted || self.names(Command::CompileOnly, method))
    }

    /// Whether the method must be inlined or must not be, if a command says so.
    pub fn inlining(&self, method: MethodWords) -> Option<bool> {
        if self.names(Command::Exclude, method) || self.names(Command::DontInline, method) {
            return Some(false);
        }
        self.names(Command::Inline, method).then_some(true)
    }

    fn names(&self, wanted: Command, [class, name, descriptor]: MethodWords) -> bool {
        self.0.iter().any(|(command, pattern)| {
            *command == wanted
                && fits(&pattern.class, class)
                && fits(&pattern.name, name)
                && descriptor.starts_with(pattern.descriptor.as_bytes())
        })
    }
}

fn parse_line(line: &str) -> Option<(Command, Pattern)> {
    let (command, method) = line.trim().split_once([',', ' '])?;
    let command = match &*command.to_ascii_lowercase() {
        "exclude" => Command::Exclude,
        "compileonly" => Command::CompileOnly,
        "inline" => Command::Inline,
        "dontinline" => Command::DontInline,
        _ => return None,
    };
    let (method, descriptor) = method.split_at(method.find('(').unwrap_or(method.len()));
    let method = method.trim_matches([',', ' ']);
    let (class, name) = method.split_once("::").or_else(|| method.rsplit_once(['.', ',', ' ']))?;
    let (class, name, descriptor) = (class.replace('.', "/"), name.to_owned(), descriptor.replace('.', "/"));
    Some((command, Pattern { class, name, descriptor }))
}

fn fits(pattern: &str, text: &[u8]) -> bool {
    let core = pattern.trim_matches('*').as_bytes();
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (false, false) => text == core,
        (false, true) => text.starts_with(core),
        (true, false) => text.ends_with(core),
        (true, true) => core.is_empty() || text.windows(core.len()).any(|part| part == core),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDEX_OF: MethodWords = [b"java/lang/String", b"indexOf", b"(I)I"];

    #[test]
    fn each_spelling_names_the_method() {
        let spellings = ["java.lang.String::indexOf", "java/lang/String.indexOf", "java/lang/String indexOf", "*.*"];
        for pattern in spellings.into_iter().chain(["*String::index*", "*lang*::*Of", "java/lang/String,indexOf,(I)I"])
        {
            assert!(!CompileCommands::parse(&format!("quiet\nexclude,{pattern}")).may_compile(INDEX_OF), "{pattern}");
        }
        for pattern in ["String::indexOf", "*::index", "*::indexOf(J)I"] {
            assert!(CompileCommands::parse(&format!("exclude {pattern}")).may_compile(INDEX_OF), "{pattern}");
        }
    }

    #[test]
    fn compileonly_leaves_others_to_be_inlined() {
        let commands = CompileCommands::parse("compileonly,Test*::*");
        assert!(commands.may_compile([b"Test$Inner", b"run", b"()V"]) && !commands.may_compile(INDEX_OF));
        assert_eq!(commands.inlining(INDEX_OF), None);
    }
}
