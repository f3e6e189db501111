//! Verification of a class, by type checking (JVMS 4.10.1) or by type inference (4.10.2).

use cupping_classfile::attribute::LocalVariableTable;
use cupping_classfile::{ClassFile, Code, Instruction, InvokeKind, Member, Opcode, Wire};

use crate::blocks;
use crate::classes::Classes;
use crate::constraints::Starts;
use crate::error::{Result, VerifyError, VerifyErrorKind, reject};
use crate::frame::{Frame, Type, changed_by_store};
use crate::handlers::Handlers;
use crate::hierarchy::Hierarchy;
use crate::solver::{Budget, Subroutines, solve};
use crate::stack_map::{self, Frames, TableError};
use crate::transfer::{Domain, Method};
use crate::typed::{Purpose, Typed};

/// The first version that has stack map frames, and the only one in which they may be wrong.
pub(crate) const FIRST_VERSION_WITH_FRAMES: u16 = 50;

/// Verifies every method of a class that has passed [`cupping_classfile::check_format`].
pub fn verify_class(class: &ClassFile<'_>, hierarchy: &mut impl Hierarchy) -> Result<()> {
    verify(&mut Classes::new(class, hierarchy)?)
}

fn verify(classes: &mut Classes<'_>) -> Result<()> {
    let (class, rules) = (classes.class, classes.rules());
    let methods = in_hotspots_order(class);
    let mut may_fall_back = class.major_version == FIRST_VERSION_WITH_FRAMES;
    if class.major_version >= FIRST_VERSION_WITH_FRAMES {
        let checked = methods.iter().try_for_each(|member| {
            with_code(classes, member, Purpose::Checking, |typed, code| {
                check_types(typed, member, code).map_err(|error| match error {
                    TableError::Unsuitable(error) => error,
                    TableError::Unreadable(error) => {
                        may_fall_back = false;
                        VerifyError::malformed(error)
                    }
                })
            })
        });
        match &checked {
            Err(error) if may_fall_back && !matches!(error.kind(), VerifyErrorKind::Unloadable(_)) => {}
            _ => return checked,
        }
    }
    let infer = |member| with_code(classes, member, Purpose::Inference, |typed, _| infer_types(typed, member));
    // HotSpot's older verifier starts from the other end.
    methods.into_iter().rev().try_for_each(infer)?;
    class
        .methods
        .iter()
        .filter(|_| !rules.links_final_jsr)
        .try_for_each(|member| with_code(classes, member, Purpose::Inference, |_, code| check_ending(code.code)))
}

/// Of two faulty methods, HotSpot blames the one whose name has the lower address. The names in its shared archive
/// come first, and in a fixed order, so we follow it for the commonest. The order of the rest cannot be known.
fn in_hotspots_order<'c, 'a>(class: &'c ClassFile<'a>) -> Vec<&'c Member<'a>> {
    /// As `-Xlog:verification` lists them.
    #[rustfmt::skip]
    const EARLY_NAMES: &[&str] = &[
        "<init>", "<clinit>", "main", "name", "run", "add", "remove", "finalize", "get", "put", "value", "equals",
        "length", "toString", "values", "hashCode", "clone", "compareTo", "test", "compare", "valueOf", "isEmpty",
        "size", "iterator", "hasNext", "next", "apply", "contains", "set", "write", "read", "accept", "close", "call",
    ];
    let mut methods: Vec<_> = class.methods.iter().collect();
    methods.sort_by_cached_key(|method| {
        let name = method.name(&class.pool).unwrap_or_default();
        EARLY_NAMES.iter().take_while(|early| early.as_bytes() != name).count()
    });
    methods
}

/// HotSpot cannot link verified code that ends in `jsr`, even if that call never runs or returns.
fn check_ending(code: &[u8]) -> Result<()> {
    if matches!(Starts::scan(code)?.last(), Some(Opcode::Jsr | Opcode::JsrW)) {
        let error = VerifyError::new(VerifyErrorKind::Verify, "the last instruction is a jsr".to_owned());
        return Err(error.thrown_as("java/lang/LinkageError"));
    }
    Ok(())
}

/// Runs `analyse` on a method, if it has code, and names the method in any error.
fn with_code(
    classes: &mut Classes<'_>,
    member: &Member<'_>,
    purpose: Purpose,
    analyse: impl FnOnce(&mut Typed<'_, '_>, &Code<'_>) -> Result<()>,
) -> Result<()> {
    let pool = &classes.class.pool;
    let run = || {
        let Some(code) = member.code(pool)? else { return Ok(()) };
        let method = Method::new(pool, member.descriptor(pool)?, &code)?;
        analyse(&mut Typed { classes, method: &method, purpose }, &code)
    };
    run().map_err(|error| error.in_method(pool, member))
}

fn infer_types(typed: &mut Typed<'_, '_>, member: &Member<'_>) -> Result<()> {
    let method = typed.method;
    let starts = Starts::scan(method.code)?;
    let mut offset = 0;
    while offset < method.code.len() {
        offset = typed.checked_instruction(&starts, offset)?.1;
    }
    typed.check_exception_table(&starts)?;
    let entry = typed.entry_frame(member)?;
    solve(typed, method, &blocks::split(method)?, entry, Subroutines::Shared).map(drop)
}

fn check_types(typed: &mut Typed<'_, '_>, member: &Member<'_>, code: &Code<'_>) -> Result<(), TableError> {
    let pool = typed.method.pool;
    let entry = typed.entry_frame(member)?;
    let starts = Starts::scan_past_reserved(code.code)?;
    typed.check_exception_table(&starts)?;
    for body in code.attributes.named(pool, "LocalVariableTable") {
        for variable in LocalVariableTable::decode(body).map_err(VerifyError::malformed)? {
            let (start, length) = (usize::from(variable.start_pc), usize::from(variable.length));
            if !starts.contains_range(start, start + length) {
                let rule = format!("LocalVariableTable: the range of local {} splits an instruction", variable.slot);
                return Err(VerifyError::malformed(rule).into());
            }
        }
    }
    let table = code.attributes.find(pool, "StackMapTable").unwrap_or_default();
    let frames = stack_map::expand(typed, table, &starts, &entry)?;
    let handlers = Handlers::new(&code.exception_table);
    Ok(Checker { typed, frames: &frames, frame: entry, handlers, budget: Budget::default() }.run(&starts)?)
}

/// Walks the code once, and compares the frame with the declared one wherever control can arrive.
struct Checker<'c, 't, 'a> {
    typed: &'c mut Typed<'t, 'a>,
    frames: &'c Frames,
    frame: Frame<Type>,
    handlers: Handlers<'c>,
    budget: Budget,
}

impl<'c> Checker<'c, '_, '_> {
    fn run(mut self, starts: &Starts) -> Result<()> {
        let mut declared = self.frames.iter().peekable();
        let (mut offset, mut reachable) = (0, true);
        while offset < self.typed.method.code.len() {
            if declared.next_if(|frame| frame.0 == offset).is_some() || !reachable {
                self.adopt_frame(offset, reachable).map_err(|error| error.at(offset))?;
            }
            let (instruction, next) = self.typed.checked_instruction(starts, offset)?;
            self.check_instruction(&instruction, offset).map_err(|error| error.at(offset))?;
            (offset, reachable) = (next, instruction.falls_through());
        }
        if reachable {
            reject!("execution runs off the end of the code");
        }
        Ok(())
    }

    fn adopt_frame(&mut self, offset: usize, falls_in: bool) -> Result<()> {
        if falls_in {
            self.check_arrival(offset, None)?;
        }
        self.frame.copy_from(self.declared_frame(offset)?);
        self.handlers.touch(0..usize::MAX);
        Ok(())
    }

    fn check_instruction(&mut self, instruction: &Instruction<'_>, offset: usize) -> Result<()> {
        // A handler sees the locals from before a store, and from both sides of a constructor call.
        let is_store = matches!(instruction, Instruction::Store(..));
        let is_special = matches!(instruction, Instruction::Invoke(InvokeKind::Special, _));
        if is_store || is_special {
            self.budget.visit(if is_special { self.frame.locals.len() + self.frame.stack.len() } else { 0 })?;
            self.check_handlers(offset)?;
        }
        let was_under_construction = self.frame.under_construction;
        self.typed.method.step(self.typed, &mut self.frame, instruction, offset)?;
        if is_store {
            self.handlers.touch(changed_by_store(instruction.locals()));
        } else if is_special {
            self.handlers.touch(0..usize::MAX);
        }
        instruction.targets().try_for_each(|target| self.check_arrival(target, None))?;
        if !is_store {
            let now = std::mem::replace(&mut self.frame.under_construction, was_under_construction);
            self.check_handlers(offset)?;
            self.frame.under_construction = now;
        }
        Ok(())
    }

    fn check_handlers(&mut self, offset: usize) -> Result<()> {
        let method = self.typed.method;
        if method.handlers.is_empty() {
            return Ok(());
        }
        for position in self.handlers.due(offset, &self.frame, &mut self.budget)? {
            let handler = method.handlers[position];
            self.budget.visit(Budget::HANDLER)?;
            let thrown = self.typed.instance(method.caught_class(handler.catch_type)?);
            self.check_arrival(handler.handler_pc.into(), Some(thrown))?;
        }
        Ok(())
    }

    fn declared_frame(&self, offset: usize) -> Result<&'c Frame<Type>> {
        match self.frames.binary_search_by_key(&offset, |frame| frame.0) {
            Ok(index) => Ok(&self.frames[index].1),
            Err(_) => reject!("offset {offset} needs a stack map frame, and has none"),
        }
    }

    /// Checks the frame against the one declared at `target`. A `thrown` value takes the place of the stack.
    fn check_arrival(&mut self, target: usize, thrown: Option<Type>) -> Result<()> {
        let declared = self.declared_frame(target)?;
        let stack = thrown.as_ref().map_or(&self.frame.stack[..], std::slice::from_ref);
        self.budget.visit(declared.locals.len() + self.frame.locals.len() + stack.len())?;
        if stack.len() != declared.stack.len() {
            let (expected, found) = (declared.stack.len(), stack.len());
            reject!("the frame at offset {target} expects {expected} stack slots, found {found}");
        }
        for (place, found, expected) in
            [("local", &self.frame.locals[..], &declared.locals), ("stack slot", stack, &declared.stack)]
        {
            for (index, &expected) in expected.iter().enumerate() {
                let found = found.get(index).copied().unwrap_or(Type::Top);
                if found != expected && !self.typed.is_assignable(found, expected)? {
                    let [expected, found] = [expected, found].map(|value| self.typed.describe(value));
                    reject!("the frame at offset {target} expects {expected} in {place} {index}, found {found}");
                }
            }
        }
        if self.frame.under_construction && !declared.under_construction {
            reject!("the frame at offset {target} does not say that this is still uninitialised");
        }
        Ok(())
    }
}
