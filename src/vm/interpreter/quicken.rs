//! Quickening: an instruction that uses the constant pool resolves its entry when it first runs, and rewrites itself.

use std::sync::atomic::Ordering;

use cupping_classfile::descriptor::FieldType;
use cupping_classfile::{Constant, Instruction, InvokeKind, MemberRef, decode, flags, mutf8};
use cupping_verifier::linking;

use super::intrinsics;
use crate::loading::polymorphic::is_linker;
use crate::metadata::op::{Call, Form, Op, TypeTest};
use crate::metadata::translation::{Site, Translation};
use crate::{Class, Dispatch, JResult, Low, Method, Slot, Thread, known, polymorphic_declaration, vm};

/// What an instruction becomes.
struct Quick {
    op: Op,
    immediates: [u32; 2],
    /// False while it must come back here, say because this thread is still initializing its class.
    is_final: bool,
}

/// Resolves the instruction that the top frame is at, and returns the handler that runs it.
pub(super) fn quicken(t: &Thread, unresolved_handler: u32) -> JResult<u32> {
    let frame = t.top_frame();
    let key = (frame.ip(), vm().classes_unloaded.load(Ordering::Relaxed));
    if let Some(&handler) = t.provisional_handlers.borrow().get(&key) {
        return Ok(handler);
    }
    let (translation, site) = frame.site().expect("an unresolved instruction has a site");
    let form = vm().handlers.lock().form_of(unresolved_handler);
    let position = site.position as usize;
    // Null passes a type test without the class being resolved.
    if matches!(form.op, Op::CheckCast(_) | Op::InstanceOf(_))
        && frame.operand(translation.word(position + 1)) as u32 == 0
    {
        return Ok(vm().handlers.lock().single(Form { unresolved: false, ..form }));
    }
    let handler =
        Resolver { t, method: frame.method, translation, op: form.op, may_initialize: true }.rewrite(form, site)?;
    if translation.word(position) == unresolved_handler {
        t.provisional_handlers.borrow_mut().insert(key, handler);
    }
    Ok(handler)
}

/// Resolves the instructions that need no class of the program to be loaded, and none to be initialized.
/// A method that is compiled before it has run would otherwise leave compiled code at the first of them.
pub(crate) fn quicken_ahead(t: &Thread, method: &'static Method, translation: &'static Translation) {
    let is_at_hand = |name: &[u8]| name.starts_with(b"java/") || method.class().loader.find_loaded(name).is_some();
    quicken_quietly(t, method, translation, |_| true, is_at_hand);
}

/// Resolves the instructions that name loaded classes and need no object.
pub(crate) fn quicken_for_archive(t: &Thread, method: &'static Method, translation: &'static Translation) {
    let is_at_hand = |name: &[u8]| method.class().loader.find_loaded(name).is_some();
    let is_wanted = |op| !matches!(op, Op::LoadRoot | Op::NewArray { .. } | Op::NewMultiArray { .. });
    quicken_quietly(t, method, translation, is_wanted, is_at_hand);
}

fn quicken_quietly(
    t: &Thread,
    method: &'static Method,
    translation: &'static Translation,
    is_wanted: impl Fn(Op) -> bool,
    is_at_hand: impl Fn(&[u8]) -> bool,
) {
    let pool = method.class().pool();
    let is_at_hand = |name: &[u8]| {
        let array = name.starts_with(b"[").then(|| FieldType::parse(name).ok()).flatten();
        array.map_or(Some(name), |it| it.base().class_name()).is_none_or(&is_at_hand)
    };
    // Linking these runs Java code.
    let is_polymorphic = |member: &MemberRef| {
        let class = vm().boot_loader().find_loaded(member.class);
        class.map_or(member.class.starts_with(b"java/lang/invoke/"), |it| {
            polymorphic_declaration(it, member.name).is_some()
        })
    };
    let instructions = vm().handlers.lock().instructions(translation);
    for (position, form) in instructions.into_iter().filter(|(_, form)| form.unresolved && is_wanted(form.op)) {
        let site = translation.site_at(translation.address_of(position) as usize);
        let index =
            decode(translation.bytecode, site.bci.into()).ok().and_then(|(instruction, _)| pool_index(&instruction));
        let is_quiet = index.is_some_and(|index| match pool.get(index) {
            Ok(Constant::Class(_)) => pool.class_name(index).is_ok_and(is_at_hand),
            Ok(Constant::String(_)) => true,
            Ok(Constant::FieldRef { .. } | Constant::MethodRef { .. } | Constant::InterfaceMethodRef { .. }) => {
                pool.member_ref(index).is_ok_and(|member| is_at_hand(member.class) && !is_polymorphic(&member))
            }
            _ => false,
        });
        let resolver = Resolver { t, method, translation, op: form.op, may_initialize: false };
        // An error is thrown again when the instruction runs.
        if is_quiet && t.scope(|| resolver.rewrite(form, site)).is_err() {
            t.scope(|| t.take_exception());
        }
    }
}

/// The constant pool entry that an instruction names.
pub(crate) fn pool_index(instruction: &Instruction) -> Option<u16> {
    use Instruction::*;
    match *instruction {
        Ldc(index) | Ldc2(index) | Invoke(_, index) | InvokeDynamic(index) => Some(index),
        GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => Some(index),
        New(index) | NewReferenceArray(index) | NewMultiArray { class: index, .. } => Some(index),
        CheckCast(index) | InstanceOf(index) => Some(index),
        _ => None,
    }
}

struct Resolver<'a> {
    t: &'a Thread,
    method: &'static Method,
    translation: &'static Translation,
    op: Op,
    may_initialize: bool,
}

fn address<T>(metadata: &'static T) -> u32 {
    Low::new(metadata).address()
}

impl Quick {
    fn of(op: Op, immediates: [u32; 2]) -> Quick {
        Quick { op, immediates, is_final: true }
    }
}

impl Resolver<'_> {
    fn class(&self) -> &'static Class {
        self.method.class()
    }

    fn rewrite(&self, form: Form, site: &Site) -> JResult<u32> {
        let (quick, position) = (self.resolve(site.bci)?, site.position as usize);
        let operands = quick.op.operands();
        for (index, &immediate) in quick.immediates[..operands.immediates].iter().enumerate() {
            self.translation.set_word(position + operands.first_immediate() + index, immediate);
        }
        let handler = vm().handlers.lock().single(Form { op: quick.op, unresolved: false, ..form });
        if quick.is_final {
            self.translation.set_word(position, handler);
            self.translation.heat.store(0, Ordering::Relaxed);
        }
        Ok(handler)
    }

    fn after_initializing(&self, quick: Quick, class: &'static Class) -> JResult<Quick> {
        if self.may_initialize {
            class.initialize(self.t)?;
        }
        // Whoever is in a static method has waited for its class already.
        Ok(Quick { is_final: class.is_initialized() || (self.method.is_static() && class == self.class()), ..quick })
    }

    fn resolve(&self, bci: u16) -> JResult<Quick> {
        let (t, class) = (self.t, self.class());
        let array_of = |array: &'static Class| Quick::of(self.op, [address(array), 0]);
        match decode(self.translation.bytecode, bci.into()).expect("the method was translated").0 {
            Instruction::Ldc(index) | Instruction::Ldc2(index) => self.constant(index),
            Instruction::GetField(index)
            | Instruction::PutField(index)
            | Instruction::GetStatic(index)
            | Instruction::PutStatic(index) => self.field(index),
            Instruction::Invoke(kind, index) => self.call(kind, index),
            Instruction::InvokeDynamic(index) => {
                let sites = self.translation.call_sites;
                let site = &sites[sites.partition_point(|(at, _)| *at < bci)].1;
                Ok(self.adapter(class.link_call_site(t, index, site)?, &site.object, false))
            }
            Instruction::New(index) => {
                let new = class.resolve_class(t, index)?;
                if new.is_abstract() {
                    return Err(t.throw(&known::INSTANTIATION_ERROR, new));
                }
                if new == known::CLASS.loaded() {
                    return Err(t.throw(&known::ILLEGAL_ACCESS_ERROR, new));
                }
                self.after_initializing(Quick::of(self.op, [address(new), new.shape.instance_size]), new)
            }
            Instruction::NewReferenceArray(index) => Ok(array_of(class.resolve_class(t, index)?.array_class(t)?)),
            Instruction::NewMultiArray { class: index, .. } => Ok(array_of(class.resolve_class(t, index)?)),
            Instruction::CheckCast(index) => self.type_test(index, Op::CheckCast),
            Instruction::InstanceOf(index) => self.type_test(index, Op::InstanceOf),
            other => unreachable!("{other:?} needs no resolution"),
        }
    }

    fn constant(&self, index: u16) -> JResult<Quick> {
        let class = self.class();
        let object = class.resolve_constant(self.t, index)?;
        let is_primitive = class.pool().dynamic(index).is_ok_and(|(.., descriptor)| descriptor.len() == 1);
        if let Some((_, value)) = object.filter(|_| is_primitive).and_then(|boxed| self.t.unboxed(boxed.object())) {
            return Ok(Quick::of(Op::ResolvedConstant, [value.to_word() as u32, (value.to_word() >> 32) as u32]));
        }
        // The handle reads a class's mirror slot, or the pool entry's own.
        let slot = object.map_or(&class.entry(index).object, |object| object.slot());
        Ok(Quick::of(Op::LoadRoot, [address(slot), 0]))
    }

    fn field(&self, index: u16) -> JResult<Quick> {
        let (t, field) = (self.t, self.class().resolve_field(self.t, index)?);
        let (owner, name) = (field.class(), mutf8::lossy(field.name));
        let named = || self.class().query(t, index).map(|(query, _)| query.class);
        let volatile = field.has_flag(flags::VOLATILE);
        let (op, is_static, is_put) = match self.op {
            Op::PutField { storage, .. } => (Op::PutField { storage, volatile }, false, true),
            Op::PutStatic { storage, .. } => (Op::PutStatic { storage, volatile }, true, true),
            op => (op, matches!(op, Op::GetStatic(_)), false),
        };
        let (kind, initializer) =
            (if is_static { "static" } else { "non-static" }, linking::initializer_name(is_static));
        if field.is_static() != is_static {
            return Err(t.throw(
                &known::INCOMPATIBLE_CLASS_CHANGE_ERROR,
                format_args!("Expected {kind} field {}.{name}", named()?),
            ));
        }
        if is_put && field.has_flag(flags::FINAL) {
            let (class, method) = (self.class(), mutf8::lossy(self.method.name));
            let illegal = |place: String| {
                let message =
                    format!("Update to {kind} final field {}.{name} attempted from a different {place}", named()?);
                Err(t.throw(&known::ILLEGAL_ACCESS_ERROR, message))
            };
            if owner != class {
                return illegal(format!("class ({class}) than the field's declaring class"));
            } else if !linking::may_write_finals(class.major_version, self.method.name, is_static) {
                return illegal(format!("method ({method}) than the initializer method {initializer} "));
            }
        }
        if is_static {
            self.after_initializing(Quick::of(op, [address(&owner.mirror), field.offset]), owner)
        } else {
            Ok(Quick::of(op, [field.offset, 0]))
        }
    }

    fn type_test(&self, index: u16, op: fn(TypeTest) -> Op) -> JResult<Quick> {
        let class = self.class().resolve_class(self.t, index)?;
        let test = match class {
            _ if class.is_in_display() => TypeTest::Display,
            _ if class.is_array() => TypeTest::General,
            _ => TypeTest::Search,
        };
        Ok(Quick::of(op(test), [address(class), class.display_offset]))
    }

    fn invoke(&self, call: Call, immediates: [u32; 2]) -> Quick {
        let Op::Invoke { arguments, returns, profiles, .. } = self.op else {
            unreachable!("{:?} is not a call", self.op)
        };
        Quick::of(Op::Invoke { call, arguments, returns, profiles }, immediates)
    }

    fn adapter(&self, adapter: &'static Method, appendix: &'static Slot, has_receiver: bool) -> Quick {
        let call =
            if appendix.get().is_some() { Call::Appendix { has_receiver } } else { Call::Direct { has_receiver } };
        self.invoke(call, [address(adapter), address(appendix)])
    }

    fn call(&self, kind: InvokeKind, index: u16) -> JResult<Quick> {
        let (t, class) = (self.t, self.class());
        let query = class.query(t, index)?.0;
        if kind == InvokeKind::Virtual
            && !is_linker(query.name)
            && polymorphic_declaration(query.class, query.name).is_some()
        {
            return Ok(self.adapter(class.link_polymorphic(t, index, &query)?, &class.entry(index).object, true));
        }
        let target = class.resolve_call(t, index, kind)?;
        let method = target.method;
        let quick = match target.dispatch {
            Dispatch::Virtual(offset) => self.invoke(Call::Virtual, [offset, address(method)]),
            Dispatch::Interface(selector) => self.invoke(Call::Interface, [address(selector), selector.hash]),
            Dispatch::Direct => match intrinsics::find(method) {
                Some((intrinsic, immediate)) => self.invoke(Call::Inline(intrinsic), [immediate, address(method)]),
                None => self.invoke(Call::Direct { has_receiver: !method.is_static() }, [address(method), 0]),
            },
        };
        if method.is_static() { self.after_initializing(quick, method.class()) } else { Ok(quick) }
    }
}
