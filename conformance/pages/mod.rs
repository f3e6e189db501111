//! The templates of the self-contained pages. They escape all that is put into them.

use minijinja::{Environment, UndefinedBehavior};

const TEMPLATES: &[(&str, &str)] = &[
    ("base.html", include_str!("base.html")),
    ("parts.html", include_str!("parts.html")),
    ("memory.html", include_str!("memory.html")),
    ("report.html", include_str!("report.html")),
    ("junit.xml", include_str!("junit.xml")),
];

pub(crate) fn render(name: &str, values: &serde_json::Value) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let page = TEMPLATES
        .iter()
        .try_for_each(|(name, source)| environment.add_template(name, source))
        .and_then(|()| environment.get_template(name)?.render(minijinja::value::Serde(values)));
    let page = page.expect("the templates are part of the program");
    // XML cannot hold these characters at all, escaped or not.
    page.replace(
        |c: char| (c < ' ' && !matches!(c, '\t' | '\n' | '\r')) || matches!(c, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}
