//! What a generated program wishes to do, and how to make it simpler.

use cupping_classfile::Opcode;

use super::types::{INT, NUMBERS, Type};
use super::values::Number;
use crate::generators::reduce::{Editor, Reduce};

#[derive(Clone, Debug)]
pub struct Program {
    pub(super) class_version: u16,
    /// Never empty. `main` calls the first, and each may call those after it.
    pub(super) methods: Vec<Method>,
    /// How many sets of arguments `main` calls it with. A JVM often rewrites an instruction when it first runs.
    pub(super) calls: u8,
    /// Whether `main` calls it many times, and prints digests in place of values.
    pub(super) hot: bool,
    /// Whether it prints only the classes of exceptions.
    pub(super) ignore_messages: bool,
}

impl Program {
    /// Makes it hot. Most constants become variables, since a compiler would fold them away.
    pub(super) fn heat(mut self) -> Program {
        for method in &mut self.methods {
            method.variables.extend(NUMBERS.iter().zip(1..).map(|(&of, number)| (of, Number::Small(number))));
            let operands = method.steps.iter_mut().flat_map(|step| &mut step.operands);
            for operand in operands.filter(|operand| operand.source == Source::Constant) {
                if operand.number.pick() % 3 != 0 {
                    operand.source = Source::Variable;
                }
            }
        }
        Program { hot: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Method {
    pub dispatch: Dispatch,
    pub synchronized: bool,
    /// The parameters, with the arguments that callers pass by default. They keep their types
    /// throughout, unlike the scratch slots after them.
    pub variables: Vec<(Type, Number)>,
    pub result: Type,
    /// Unused slots after the parameters, which push the others into the range of `wide`.
    pub gap: u16,
    /// How many backward jumps one invocation may take.
    pub fuel: u8,
    pub steps: Vec<Step>,
    /// Each may call those after it. They are left out from version 51 on.
    pub subroutines: Vec<Subroutine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Static,
    Virtual,
    Special,
}

#[derive(Clone, Debug)]
pub struct Subroutine {
    /// What is on the stack under the return address, and again at the `ret`.
    pub stack: Vec<Type>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// Where the inputs come from that are not taken off the stack.
    pub operands: [Operand; 3],
    /// Whether to take inputs that earlier steps left on the stack.
    pub chain: bool,
    /// Whether to print the result at once. Otherwise it is printed when it leaves the stack unused.
    pub observe: bool,
    pub guard: Guard,
    /// Whether to use `wide`, `ldc_w`, `goto_w` and `jsr_w` where the short forms would do.
    pub long_forms: bool,
}

#[derive(Clone, Debug)]
pub enum Action {
    Push(Type),
    /// Arithmetic, a conversion or a comparison.
    Compute(Opcode),
    /// One of `pop` to `swap`, after pushing values of these types.
    Shuffle(Opcode, Vec<Type>),
    SetVariable(u8),
    SetScratch(u8, Type),
    /// `iinc`, by the first operand's number.
    Increment(u8),
    Field {
        field: Field,
        store: bool,
    },
    NewArray {
        array: Type,
        dimensions: u8,
    },
    LoadElement(Type),
    StoreElement(Type),
    Length(Type),
    Cast(Type),
    InstanceOf(Type),
    /// Locks and unlocks an object, or only unlocks it.
    Monitor {
        balanced: bool,
    },
    Library {
        function: u8,
        route: Route,
    },
    Call(u8),
    Nops(u16),
    /// A place to jump to.
    Label(Shape),
    /// `goto` or a conditional jump. One that tests an int may test the result of `compare`.
    Jump {
        opcode: Opcode,
        compare: Option<Opcode>,
        target: Target,
    },
    /// A `tableswitch` counts up from its first key. The default is the next step.
    Switch {
        table: bool,
        cases: Vec<(Number, Target)>,
    },
    /// Catches for this many steps, then goes on after them. Ranges need not nest.
    Try {
        steps: u8,
        catches: Option<&'static str>,
    },
    CallSubroutine(u8),
    /// Throws, unless the second operand is zero.
    Throw,
    /// Returns early, if the second operand is zero.
    Return,
}

/// A label, counted from the next one: 0 is that one, and -1 the one before this step.
pub type Target = i8;

/// What every way into a label leaves on the stack and in the scratch slots.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub stack: Vec<Type>,
    pub scratch: Vec<(u8, Type)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub of: Type,
    pub is_static: bool,
    pub is_volatile: bool,
}

/// How a library function is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Direct,
    InvokeDynamic,
    MethodHandle,
}

/// Whether an instruction that may throw gets a handler of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Never,
    OutsideTry,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub source: Source,
    /// The constant, or the choice among the locals of the right type.
    pub number: Number,
}

/// A source that has nothing of the right type gives a constant instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Constant,
    Null,
    Variable,
    Scratch,
    Static,
    DynamicConstant,
}

impl Operand {
    pub const fn constant(number: Number) -> Operand {
        Operand { source: Source::Constant, number }
    }
}

impl Step {
    pub fn plain(action: Action) -> Step {
        let operands = [Operand::constant(Number::ZERO); 3];
        Step { action, operands, chain: false, observe: false, guard: Guard::Never, long_forms: false }
    }
}

impl Reduce for Program {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.reset(&mut self.calls, 1);
        editor.thin_to_one(&mut self.methods);
        for method in &mut self.methods {
            editor.thin(&mut method.subroutines);
            editor.thin(&mut method.steps);
            method.subroutines.iter_mut().for_each(|subroutine| editor.thin(&mut subroutine.steps));
            editor.thin(&mut method.variables);
        }
        self.methods.iter_mut().for_each(|method| method.offer_edits(editor));
    }
}

impl Reduce for Method {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.reset(&mut self.dispatch, Dispatch::Static);
        editor.reset(&mut self.synchronized, false);
        editor.reset(&mut self.result, INT);
        editor.reset(&mut self.gap, 0);
        editor.reset(&mut self.fuel, 1);
        self.variables.iter_mut().for_each(|(_, argument)| editor.reset(argument, Number::ZERO));
        self.steps.iter_mut().for_each(|step| step.offer_edits(editor));
        for subroutine in &mut self.subroutines {
            editor.thin(&mut subroutine.stack);
            subroutine.steps.iter_mut().for_each(|step| step.offer_edits(editor));
        }
    }
}

impl Reduce for Step {
    fn offer_edits(&mut self, editor: &mut Editor) {
        match &mut self.action {
            Action::Shuffle(_, pushed) => editor.thin(pushed),
            Action::Library { route, .. } => editor.reset(route, Route::Direct),
            Action::Nops(count) => editor.reset(count, 1),
            Action::Jump { compare, .. } => editor.reset(compare, None),
            Action::Switch { cases, .. } => editor.thin(cases),
            Action::Label(shape) => {
                editor.thin(&mut shape.stack);
                editor.thin(&mut shape.scratch);
            }
            _ => {}
        }
        editor.reset(&mut self.chain, false);
        editor.reset(&mut self.observe, false);
        editor.reset(&mut self.guard, Guard::Never);
        editor.reset(&mut self.long_forms, false);
        for operand in &mut self.operands {
            editor.reset(&mut operand.source, Source::Constant);
            editor.reset(&mut operand.number, Number::ZERO);
        }
    }
}
