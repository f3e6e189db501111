//! The `memory` generator: class hierarchies with mixed fields, and steps that allocate, link, drop
//! and collect their objects, under generated heap flags.
//!
//! `Workload.java` runs the steps. It prints only what is exact on HotSpot's Serial collector. If either JVM has
//! another, cases have only the steps that any collector must get right.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::choice::{Choice, choice, percent};
use super::dice::Dice;
use super::reduce::{Editor, Reduce, Reducing};
use super::{Generator, Setting};
use crate::engines::FreshEngine;
use crate::oracle::Comparison;
use crate::{Case, Class, Outcome, Pair, Result};

const SUPPORT: &[&str] = &[
    "cupping.driver.Workload",
    "cupping.driver.Graph",
    "cupping.driver.Meter",
    "cupping.driver.Mortal",
    "cupping.driver.Storm",
];
const SERIAL: &str = "-XX:+UseSerialGC";
const TYPES: &[&str] = &["Z", "B", "C", "S", "I", "F", "J", "D", "Ljava/lang/Object;", "Ljava/lang/Object;"];

/// Superclasses from the library, which end in a reference, a primitive or a gap.
const BASES: &[&str] = &["java/lang/Object", "java/util/ArrayList", "java/util/HashMap", "java/util/Random"];

/// `Workload`'s steps for Serial, with their weights.
#[rustfmt::skip]
const SERIAL_STEPS: &[(u32, &str)] = &[
    (25, "chain"), (10, "array"), (12, "link"), (12, "graft"), (10, "drop"), (10, "refer"), (12, "young"), (4, "full"),
    (1, "exhaust"), (2, "edens"), (5, "tenure"), (2, "histogram"), (2, "intern"), (2, "loaders"), (2, "direct"),
    (2, "finalize"), (2, "crowd"), (3, "breathe"), (2, "squall"),
];

/// Its steps for any collector.
#[rustfmt::skip]
const COMMON_STEPS: &[(u32, &str)] = &[
    (20, "chain"), (8, "bulk"), (12, "link"), (12, "graft"), (8, "drop"), (8, "litter"), (4, "collect"), (8, "storm"),
];

/// Cases that only print the sizes and field offsets of one hierarchy. They need no flags.
pub fn layouts() -> impl Strategy<Value = Case> {
    let plan = |classes| Plan { classes, steps: vec![Step::plain("layout")] };
    Reducing(hierarchy().prop_map(plan)).prop_map(|plan| plan.to_case())
}

fn workloads(is_serial: bool) -> impl Strategy<Value = Case> {
    let (first, steps, last) = match is_serial {
        true => (&["layout", "pools"][..], SERIAL_STEPS, "full"),
        false => (&[][..], COMMON_STEPS, "collect"),
    };
    let names: Choice<_> = steps.iter().map(|&(weight, name)| (weight, Just(name).boxed())).collect();
    let step = (names, 0..8u8, any::<[u8; 2]>()).prop_map(|(name, root, [size, pick])| Step { name, root, size, pick });
    let plan = move |(classes, steps): (_, Vec<_>)| Plan {
        classes,
        steps: first.iter().copied().map(Step::plain).chain(steps).chain([Step::plain(last)]).collect(),
    };
    Reducing((hierarchy(), vec(step, 5..30)).prop_map(plan)).prop_map(|plan| plan.to_case())
}

fn hierarchy() -> impl Strategy<Value = Vec<Outline>> {
    let field = (select(TYPES), choice![8 => Just(""), 1 => Just("static"), 1 => Just("volatile")]);
    let fields = choice![12 => vec(field.clone(), 0..5), 5 => vec(field.clone(), 0..12), 1 => vec(field, 20..150)];
    let base = choice![3 => Just(BASES[0]), 1 => select(BASES)];
    let back = (percent(85), select(&[1, 1, 1, 2, 3][..])).prop_map(|(extends, back)| if extends { back } else { 0 });
    vec((back, base, fields).prop_map(|(back, base, fields)| Outline { back, base, fields }), 2..8)
}

#[derive(Clone, Debug)]
struct Plan {
    classes: Vec<Outline>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Outline {
    /// How many classes back its superclass is. With 0, or too many, that is `base`.
    back: usize,
    base: &'static str,
    /// The descriptor and the modifier of each.
    fields: Vec<(&'static str, &'static str)>,
}

#[derive(Clone, Debug)]
struct Step {
    name: &'static str,
    root: u8,
    size: u8,
    pick: u8,
}

impl Step {
    fn plain(name: &'static str) -> Step {
        Step { name, root: 0, size: 0, pick: 0 }
    }
}

impl Plan {
    fn to_case(&self) -> Case {
        let steps = self.steps.iter().map(|Step { name, root, size, pick }| format!("{name}:{root}:{size}:{pick}"));
        let mut features: Vec<_> = self.steps.iter().map(|step| step.name).collect();
        features.sort_unstable();
        features.dedup();
        Case {
            main: SUPPORT[0].to_owned(),
            arguments: [self.classes.len().to_string()].into_iter().chain(steps).collect(),
            classes: self.classes.iter().enumerate().map(|(index, outline)| outline.to_class(index)).collect(),
            comparison: Comparison::Output,
            support: SUPPORT,
            features,
            ..Case::default()
        }
    }
}

impl Outline {
    /// Each instance is a `Supplier` of more, which allocates them without reflection.
    fn to_class(&self, index: usize) -> Class {
        let earlier = index.checked_sub(self.back).filter(|_| self.back > 0);
        let parent = earlier.map_or(self.base.to_owned(), |parent| format!("generated/C{parent}"));
        let field = |(number, (descriptor, modifier))| format!(".field public {modifier} f{number} {descriptor}\n");
        let fields: String = self.fields.iter().copied().enumerate().map(field).collect();
        let text = format!(
            ".version 52 .class public super generated/C{index} .super {parent} .implements java/util/function/Supplier
            {fields}
            .method public <init> ()V {{ .Code {{ aload_0 invokespecial {parent} <init> ()V return }} }}
            .method public get ()Ljava/lang/Object; {{
                .Code {{ new generated/C{index} dup invokespecial generated/C{index} <init> ()V areturn }}
            }}"
        );
        Class::assembled(&format!("generated.C{index}"), &text)
    }
}

impl Reduce for Plan {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.thin(&mut self.steps);
        editor.thin_to_one(&mut self.classes);
        for class in &mut self.classes {
            editor.thin(&mut class.fields);
            editor.reset(&mut class.back, 0);
            editor.reset(&mut class.base, BASES[0]);
        }
        for step in &mut self.steps {
            let small = step.size.min(16);
            editor.reset(&mut step.size, small);
            editor.reset(&mut step.pick, 0);
        }
    }
}

#[derive(Clone)]
pub(super) struct MemoryGenerator {
    /// Whether both JVMs run Serial when they are told to.
    is_serial: bool,
}

impl MemoryGenerator {
    pub fn new(engines: &Pair<FreshEngine>) -> Result<MemoryGenerator> {
        let question = Plan { classes: Vec::new(), steps: vec![Step::plain("serial")] }.to_case();
        let answers = engines.clone().run(&Case { flags: vec![SERIAL.to_owned()], ..question })?;
        // A crash is no answer, and must not be steered around.
        let has_serial = |answer: &Outcome| answer.crashed() || answer.stdout_text().contains("serial=true");
        Ok(MemoryGenerator { is_serial: has_serial(&answers.subject) && has_serial(&answers.reference) })
    }
}

impl Generator for MemoryGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        workloads(self.is_serial).boxed()
    }

    fn remarks(&self) -> Vec<String> {
        if self.is_serial {
            return Vec::new();
        }
        vec!["a JVM does not run the Serial collector, so cases have only the steps that any must get right".to_owned()]
    }

    /// Mostly a fixed heap. Its old generation holds all that the steps can keep.
    fn setting(&self, seed: u64, case: u64) -> Setting {
        let dice = &mut Dice::new(seed.rotate_left(32) ^ (case / 16));
        if !self.is_serial {
            // Code is compiled, since that has barriers of its own. A storm keeps up to 30 MB alive.
            let flags = vec![format!("-Xms{}m", 16 + dice.below(64)), format!("-Xmx{}m", 96 + dice.below(64))];
            return Setting { flags, ..Setting::default() };
        }
        let heap = 32 + dice.below(33);
        let initial = if dice.one_in(3) { 12 + dice.below(12) } else { heap };
        let mut flags = vec![SERIAL.to_owned(), format!("-Xms{initial}m"), format!("-Xmx{heap}m")];
        flags.push(match dice.below(2) {
            0 => format!("-Xmn{}k", 4096 + 200 * dice.below(30)),
            _ => format!("-XX:NewRatio={}", 3 + dice.below(5)),
        });
        let optional = [
            (2, format!("-XX:SurvivorRatio={}", 2 + dice.below(7))),
            (2, format!("-XX:MaxTenuringThreshold={}", dice.below(16))),
            (4, format!("-XX:TargetSurvivorRatio={}", dice.pick(&[10, 40, 60, 90]))),
            (4, "-XX:PretenureSizeThreshold=1m".to_owned()),
            (6, "-XX:-UseTLAB".to_owned()),
            (5, "-XX:-UseCompressedClassPointers".to_owned()),
        ];
        flags.extend(optional.into_iter().filter(|&(chances, _)| dice.one_in(chances)).map(|(_, flag)| flag));
        // Without it HotSpot complains that its class archive does not fit the flags.
        flags.push("-Xshare:off".to_owned());
        let interpret = vec!["-Xint".to_owned()];
        Setting { flags, modes: Pair { subject: interpret.clone(), reference: interpret } }
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        let text = reference.stdout_text();
        let ages = text.split_whitespace().filter_map(|word| word.strip_prefix("promoted="));
        let mut results: Vec<_> = ages.map(|age| format!("promoted by young collection {age}")).collect();
        results.push(super::ending(reference).to_owned());
        results.sort();
        results.dedup();
        results
    }

    fn block_size(&self) -> u64 {
        4
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}
