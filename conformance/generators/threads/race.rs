//! A concurrent test as one Java file that runs and judges itself.
//!
//! Each round makes many objects, and each thread runs its actor on all of them in turn. Before each object it waits a
//! moment for the others. The wait is bounded, so a busy machine costs little, and a thread that is behind catches up.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::JavaSource;
use crate::oracle::FORBIDDEN;

const CLASS: &str = "Race";

const OUTCOMES_PER_LINE: usize = 6;

/// Packages, with a word that shows each to be needed.
const IMPORTS: [(&str, &str); 5] = [
    ("java.lang.invoke", "VarHandle"),
    ("java.util", "List"),
    ("java.util.concurrent", "CompletableFuture"),
    ("java.util.concurrent.atomic", "Atomic"),
    ("java.util.concurrent.locks", "Lock"),
];

/// Reflection lets an older `javac` compile it.
const START_VIRTUAL: &str = "static void start(Runnable task) { \
    try { Thread.class.getMethod(\"startVirtualThread\", Runnable.class).invoke(null, task); } \
    catch (ReflectiveOperationException e) { throw new AssertionError(e); } }";

#[derive(Default)]
pub struct Race {
    pub fields: Vec<String>,
    pub members: Vec<String>,
    /// The type of each result.
    pub results: Vec<&'static str>,
    pub actors: Vec<Actor>,
    /// Expressions for the end of an outcome, once all actors have run.
    pub afterwards: Vec<String>,
    /// As Java prints a list of the results and those.
    pub allowed: BTreeSet<String>,
    pub is_virtual: bool,
    pub features: BTreeSet<&'static str>,
}

#[derive(Default)]
pub struct Actor {
    pub statements: Vec<String>,
    /// Whether they use the local `work`.
    pub pauses: bool,
    results: Vec<usize>,
}

impl Race {
    pub fn add_field(&mut self, text: String) {
        if !self.fields.contains(&text) {
            self.fields.push(text);
        }
    }

    /// A declaration that gets a line of its own.
    pub fn add_member(&mut self, text: String) {
        if !self.members.contains(&text) {
            self.members.push(text);
        }
    }

    /// A local for the actor's next result. It is stored only at the end, since a store may be a barrier to a compiler.
    pub fn new_result(&mut self, of: &'static str, actor: &mut Actor) -> String {
        actor.results.push(self.results.len());
        self.results.push(of);
        format!("v{}", self.results.len() - 1)
    }

    pub fn to_source(&self) -> JavaSource {
        let results = self.results.iter().enumerate().chunk_by(|&(_, of)| of);
        let results = results
            .into_iter()
            .map(|(of, group)| format!("{of} {};", group.map(|(at, _)| format!("r{at}")).join(", ")));
        let sink = self.actors.iter().any(|actor| actor.pauses).then_some("int sink;".to_owned());
        let mut lines = vec![self.fields.iter().cloned().chain(results).chain(sink).join(" ")];
        lines.extend(self.members.iter().cloned());
        lines.extend(self.actors.iter().enumerate().map(|(number, actor)| self.actor(number, actor)));
        let outcome =
            (0..self.results.len()).map(|at| format!("r{at}")).chain(self.afterwards.iter().cloned()).join(", ");
        lines.push(format!("List<Object> outcome() {{ return Arrays.asList(new Object[] {{{outcome}}}); }}"));
        let allowed = self.allowed.iter().chunks(OUTCOMES_PER_LINE);
        let allowed =
            allowed.into_iter().map(|line| line.map(|outcome| format!("{outcome:?}")).join(", ")).join(",\n        ");
        lines.push(format!("static final List<String> ALLOWED = Arrays.asList({allowed});"));
        lines.extend(self.is_virtual.then(|| START_VIRTUAL.to_owned()));

        let body = format!("public class {CLASS} {{\n    {}\n{}}}\n", lines.join("\n    "), self.runner());
        let imports = IMPORTS.iter().filter(|(_, word)| body.contains(word));
        let imports = imports.map(|(package, _)| format!("import {package}.*;")).join(" ");
        JavaSource { name: CLASS.to_owned(), text: format!("{imports}\n{body}") }
    }

    fn actor(&self, number: usize, actor: &Actor) -> String {
        let mut parts = vec!["meet();".to_owned()];
        if let Some(&first) = actor.results.first() {
            parts.push(format!(
                "{} {};",
                self.results[first],
                actor.results.iter().map(|at| format!("v{at}")).join(", ")
            ));
        }
        if actor.pauses {
            parts.push("int work = sink;".to_owned());
        }
        parts.extend(actor.statements.iter().cloned());
        parts.extend(actor.results.iter().map(|at| format!("r{at} = v{at};")));
        if actor.pauses {
            parts.push("sink = work;".to_owned());
        }
        format!("void actor{number}() {{ {} }}", parts.join(" "))
    }

    /// `main` takes the number of runs. It prints how often it saw each outcome, and throws if one is forbidden.
    fn runner(&self) -> String {
        let count = self.actors.len();
        let actors = (0..count).map(|number| format!("run(races, Race::actor{number})")).join(", ");
        let executor = if self.is_virtual { "Race::start" } else { "task -> new Thread(task).start()" };
        format!(
            r#"    final AtomicInteger arrived = new AtomicInteger();
    void meet() {{ arrived.getAndIncrement(); for (int i = 0; i < 200 && arrived.get() < {count}; i++) {{ }} }}
    static CompletableFuture<?> run(List<Race> races, java.util.function.Consumer<Race> actor) {{
        return CompletableFuture.runAsync(() -> races.forEach(actor), {executor}); }}
    public static void main(String[] args) {{
        Map<List<Object>, Integer> seen = new HashMap<>(); long runs = 0, end = System.currentTimeMillis() + 3000;
        for (; runs < (args.length > 0 ? Long.parseLong(args[0]) : 1e7) && System.currentTimeMillis() < end; runs += 5000) {{
            List<Race> races = Arrays.asList(new Race[5000]); races.replaceAll(none -> new Race());
            CompletableFuture.allOf({actors}).join();
            for (Race race : races) seen.merge(race.outcome(), 1, Integer::sum); }}
        System.out.println(seen); seen.keySet().removeIf(outcome -> ALLOWED.contains(outcome.toString()));
        if (!seen.isEmpty()) throw new AssertionError("{FORBIDDEN} in " + runs + " runs: " + seen); }}
"#
        )
    }
}
