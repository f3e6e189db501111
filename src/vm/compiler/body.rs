//! A method's register form and profile, decoded for the compiler.

use std::sync::atomic::Ordering;

use cupping_classfile::decode;
use smallvec::SmallVec;

use super::{Comparison, Intrinsic, MAX_REGISTERS, Op, Storage};
use crate::interpreter::quicken::pool_index;
use crate::metadata::op::{Call, Form, Register};
use crate::metadata::translation::{Event, Translation};
use crate::runtime::frames::register_at;
use crate::{Class, Dispatch, Field, Handle, LeafFunction, Low, Method, Object, Slot, Thread, known, vm};

pub struct Body {
    pub method: &'static Method,
    pub instructions: Vec<Instruction>,
    pub registers: usize,
    /// How often the interpreter has entered it.
    pub calls: u32,
}

pub struct Instruction {
    /// What an `ExitFrame` names it by.
    pub position: u32,
    pub bci: u16,
    pub op: Op,
    pub sources: SmallVec<[Register; 4]>,
    pub result: Option<Register>,
    pub operand: Operand,
    /// Indices of instructions; a switch's default comes first.
    pub targets: SmallVec<[usize; 1]>,
    pub handlers: Vec<Handler>,
    /// Its own check has failed before.
    pub has_faulted: bool,
    /// An exception has come from it before.
    pub has_thrown: bool,
}

pub enum Operand {
    None,
    /// It has never run, or its class is still being initialized.
    Unresolved,
    /// An immediate, sign-extended, or a constant.
    Value(u64, Storage),
    Object(Option<Handle>),
    Class(&'static Class),
    Field(&'static Field),
    Branch {
        immediate: i64,
        taken: u32,
        not_taken: u32,
    },
    /// For the targets after the default.
    Keys(Vec<i32>),
    TypeTest(&'static Class, ClassProfile),
    Call(Callee),
}

pub struct Callee {
    pub method: &'static Method,
    pub dispatch: Dispatch,
    /// The first source must not be null.
    pub has_receiver: bool,
    pub appendix: Option<Handle>,
    pub receivers: ClassProfile,
}

/// The classes that an instruction has seen.
#[derive(Default)]
pub struct ClassProfile {
    /// At most two, the more frequent first.
    pub classes: SmallVec<[(&'static Class, u32); 2]>,
    pub others: u32,
}

#[derive(Clone, Copy)]
pub struct Handler {
    /// `Ok(None)` catches everything, and `Err` is a class that has not been resolved.
    pub class: Result<Option<&'static Class>, ()>,
    pub target: usize,
}

struct Decoder<'a> {
    t: &'a Thread,
    method: &'static Method,
    translation: &'static Translation,
    positions: &'a [(usize, Form)],
}

impl Body {
    /// `None` if the method has never run or cannot be compiled. Local handles keep the profile's classes loaded.
    pub fn of(t: &Thread, method: &'static Method) -> Option<Body> {
        let translation = method.translation.get().filter(|_| method.is_compilable())?;
        let positions = vm().handlers.lock().instructions(translation);
        let decoder = Decoder { t, method, translation, positions: &positions };
        let instructions = positions.iter().map(|&(position, form)| decoder.instruction(position, form)).collect();
        Some(Body { method, instructions, registers: translation.registers as usize, calls: translation.calls() })
    }
}

impl Method {
    pub(crate) fn is_compilable(&self) -> bool {
        // Stack walks read the arguments of these from their frames.
        let is_marker =
            (self.name == b"executePrivileged" || self.holds_scoped_values()) && self.class().loader.is_boot();
        // Compiled code takes the current thread for a constant.
        !is_marker
            && !self.has_mark(crate::Mark::ChangesCurrentThread)
            && self.translation.get().is_some_and(|translation| translation.registers as usize <= MAX_REGISTERS)
    }

    /// The length of its bytecode, if it has run.
    pub fn bytecode_size(&self) -> Option<usize> {
        self.translation.get().map(|translation| translation.bytecode.len())
    }

    /// What a call of exactly this method amounts to, with the field's offset for a getter.
    pub fn intrinsic(&'static self) -> Option<(Intrinsic, u32)> {
        crate::interpreter::intrinsics::find(self)
    }

    pub fn leaf(&self) -> Option<LeafFunction> {
        // SAFETY: the field holds a `LeafFunction` or 0.
        unsafe { std::mem::transmute::<usize, Option<LeafFunction>>(self.leaf.load(Ordering::Acquire)) }
    }

    /// How the arguments and the result are passed to compiled code.
    pub fn compiled_signature(&self) -> (Box<[Storage]>, Option<Storage>) {
        let passed = |descriptor| Some(Storage::of(descriptor)).filter(|it| it.shift() >= 2).unwrap_or(Storage::Int);
        (self.argument_types().map(passed).collect(), Some(self.result_type()).filter(|&it| it != b'V').map(passed))
    }
}

impl Class {
    /// The field at an offset in instances, one that the VM adds included.
    pub fn field_at(&'static self, offset: u32) -> Option<&'static Field> {
        self.ancestry().flat_map(|class| class.fields).find(|field| !field.is_static() && field.offset == offset)
    }
}

impl Dispatch {
    /// How a call through a resolved `MemberName` finds its method.
    pub fn of_member_name(member: Object) -> Dispatch {
        // SAFETY: resolving the member stored its dispatch there, and the member keeps its class loaded.
        unsafe { Dispatch::from_bits(member.get(&known::MEMBER_NAME_INDEX)) }
    }
}

/// # Safety
/// Quickening stored the address of a `T` in this word.
unsafe fn metadata<T>(address: u32) -> &'static T {
    // SAFETY: the caller's promise.
    unsafe { Low::from_address(address) }.expect("the instruction is resolved").get()
}

impl Decoder<'_> {
    fn index_of(&self, position: usize) -> usize {
        self.positions.partition_point(|&(at, _)| at < position)
    }

    fn instruction(&self, position: usize, Form { op, unresolved, .. }: Form) -> Instruction {
        let (translation, operands) = (self.translation, op.operands());
        let register = |index| {
            register_at(translation.word(position + 1 + index) as i32 as isize, self.method.argument_count.into())
                as Register
        };
        let word = |index| translation.word(position + operands.first_immediate() + index);
        let target = |index| self.index_of(translation.position_of(word(index) as usize));
        let site = op.needs_site().then(|| translation.site_at(translation.address_of(position) as usize));
        let handler = |handler: &crate::metadata::translation::Handler| {
            // SAFETY: a catch type's entry resolves to a class.
            let class = (handler.catch_type != 0)
                .then(|| unsafe { self.method.class().entry(handler.catch_type).metadata() }.ok_or(()));
            Handler { class: class.transpose(), target: self.index_of(handler.position as usize) }
        };
        let targets = match op {
            Op::Branch { .. } | Op::Goto { .. } => [target(operands.immediates - 1)].into(),
            Op::TableSwitch => [1].into_iter().chain(3..3 + word(0) as usize).map(target).collect(),
            Op::LookupSwitch => (0..=word(0) as usize).map(|case| target(1 + 2 * case)).collect(),
            _ => SmallVec::new(),
        };
        // An instruction without a site is placed by the next that has one.
        let sites = translation.sites;
        let bci = sites
            .get(sites.partition_point(|site| (site.position as usize) < position))
            .or(sites.last())
            .map_or(0, |site| site.bci);
        Instruction {
            position: position as u32,
            bci,
            op,
            sources: (0..operands.sources).map(register).collect(),
            result: operands.has_result.then(|| register(operands.sources)),
            operand: if unresolved { Operand::Unresolved } else { self.operand(op, bci, &word) },
            targets,
            handlers: site.into_iter().flat_map(|site| translation.handlers_of(site)).map(handler).collect(),
            has_faulted: site.is_some_and(|site| site.has_seen(Event::Fault)),
            has_thrown: site.is_some_and(|site| site.has_seen(Event::Exception)),
        }
    }

    /// `word` gives the immediates, and after them the profile.
    fn operand(&self, op: Op, bci: u16, word: &dyn Fn(usize) -> u32) -> Operand {
        let class = self.method.class();
        let index =
            || decode(self.translation.bytecode, bci.into()).ok().and_then(|it| pool_index(&it.0)).unwrap_or_default();
        let pair = || u64::from(word(0)) | u64::from(word(1)) << 32;
        // SAFETY: each operation's immediates are what `Op` says, and a field instruction's entry resolves to a field.
        unsafe {
            match op {
                Op::Constant(storage) if storage.shift() == 3 => Operand::Value(pair(), storage),
                Op::Constant(storage) => Operand::Value(word(0).into(), storage),
                Op::ResolvedConstant => {
                    Operand::Value(pair(), Storage::of(class.pool().dynamic(index()).map_or(b'I', |it| it.2[0])))
                }
                Op::IntegerImmediate(..) => Operand::Value(word(0) as i32 as u64, Storage::Long),
                Op::LoadRoot => Operand::Object(metadata::<Slot>(word(0)).handle()),
                Op::New | Op::NewArray { .. } | Op::NewMultiArray { .. } => Operand::Class(metadata(word(0))),
                Op::GetField(_) | Op::PutField { .. } | Op::GetStatic(_) | Op::PutStatic { .. } => {
                    class.entry(index()).metadata().map_or(Operand::Unresolved, Operand::Field)
                }
                Op::Branch { comparison: Comparison::IntegerImmediate(_), .. } => {
                    Operand::Branch { immediate: (word(0) as i32).into(), taken: word(2), not_taken: word(3) }
                }
                Op::Branch { .. } => Operand::Branch { immediate: 0, taken: word(1), not_taken: word(2) },
                Op::TableSwitch => Operand::Keys((0..word(0)).map(|case| word(2).wrapping_add(case) as i32).collect()),
                Op::LookupSwitch => {
                    Operand::Keys((0..word(0) as usize).map(|case| word(2 + 2 * case) as i32).collect())
                }
                Op::CheckCast(_) | Op::InstanceOf(_) => Operand::TypeTest(metadata(word(0)), self.profile(word)),
                Op::Invoke { call, profiles, .. } => {
                    let (method, dispatch): (&Method, _) = match call {
                        Call::Virtual => (metadata(word(1)), Dispatch::Virtual(word(0))),
                        Call::Interface => {
                            let selector: &crate::Selector = metadata(word(0));
                            (selector.method.get(), Dispatch::Interface(selector))
                        }
                        Call::Inline(_) => (metadata(word(1)), Dispatch::Direct),
                        _ => (metadata(word(0)), Dispatch::Direct),
                    };
                    Operand::Call(Callee {
                        method,
                        dispatch,
                        has_receiver: match call {
                            Call::Direct { has_receiver } | Call::Appendix { has_receiver } => has_receiver,
                            _ => !method.is_static(),
                        },
                        appendix: matches!(call, Call::Appendix { .. })
                            .then(|| metadata::<Slot>(word(1)).handle())
                            .flatten(),
                        receivers: if profiles { self.profile(word) } else { ClassProfile::default() },
                    })
                }
                _ => Operand::None,
            }
        }
    }

    fn profile(&self, word: &dyn Fn(usize) -> u32) -> ClassProfile {
        let mut profile = ClassProfile { others: word(6), ..Default::default() };
        for (address, count) in [(word(2), word(3)), (word(4), word(5))] {
            // The class may have been unloaded since.
            match vm().hierarchy.class_at(address) {
                Some(class) => {
                    self.t.local(class.mirror().object());
                    profile.classes.push((class, count));
                }
                None => profile.others = profile.others.saturating_add(count),
            }
        }
        profile.classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        profile
    }
}
