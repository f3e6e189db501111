//! The static constraints on code (JVMS 4.9.1): those that do not depend on a frame.

use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::instruction::{RawInstruction, decode_raw};
use cupping_classfile::{Instruction, InvokeKind, MemberRef, Opcode, Tag, mutf8};

use crate::blocks::{bad_target, decode_at};
use crate::classes::is_array;
use crate::error::{Result, VerifyError, reject};
use crate::transfer::{Domain, THROWABLE};
use crate::typed::{CONSTRUCTOR, Purpose, Typed};

/// For each offset of the code, the opcode of the instruction that starts there.
pub(crate) struct Starts(Vec<Option<Opcode>>);

impl Starts {
    pub fn scan(code: &[u8]) -> Result<Self> {
        Self::scan_skipping(code, |_| None)
    }

    /// Steps over the opcodes that HotSpot reserves for itself, as it does until it has checked the method's tables.
    /// They are refused when the code is checked.
    pub fn scan_past_reserved(code: &[u8]) -> Result<Self> {
        Self::scan_skipping(code, |byte| match byte {
            202 | 220 | 232 | 236 | 238 => Some(1),
            224 | 230 | 237 => Some(2),
            203..=219 | 226 | 227 | 231 | 233..=235 => Some(3),
            221..=223 | 225 => Some(4),
            _ => None,
        })
    }

    fn scan_skipping(code: &[u8], skipped_length: impl Fn(u8) -> Option<usize>) -> Result<Self> {
        let mut starts = vec![None; code.len()];
        let mut offset = 0;
        while offset < code.len() {
            let (opcode, next) = match (decode_raw(code, offset), skipped_length(code[offset])) {
                (Ok((raw, next)), _) => (raw.opcode, next),
                (_, Some(length)) if offset + length <= code.len() => (Opcode::Nop, offset + length),
                (Err(error), _) => return Err(VerifyError::from(error).at(offset)),
            };
            starts[offset] = Some(opcode);
            offset = next;
        }
        Ok(Self(starts))
    }

    pub fn opcode(&self, offset: usize) -> Option<Opcode> {
        *self.0.get(offset)?
    }

    pub fn last(&self) -> Option<Opcode> {
        self.0.iter().rev().find_map(|&opcode| opcode)
    }

    pub fn contains(&self, offset: usize) -> bool {
        self.opcode(offset).is_some()
    }

    /// Whether `start..end` holds whole instructions.
    pub fn contains_range(&self, start: usize, end: usize) -> bool {
        self.contains(start) && (end == self.0.len() || self.contains(end))
    }
}

impl<'t> Typed<'t, '_> {
    pub fn check_exception_table(&mut self, starts: &Starts) -> Result<()> {
        let inferring = self.purpose == Purpose::Inference;
        if inferring && self.method.max_stack == 0 && !self.method.handlers.is_empty() {
            reject!("a handler needs a stack slot for its exception, but max_stack is 0");
        }
        for (number, handler) in self.method.handlers.iter().enumerate() {
            let [start, end, target] = [handler.start_pc, handler.end_pc, handler.handler_pc].map(usize::from);
            if !starts.contains_range(start, end) || !starts.contains(target) || (inferring && target == 0) {
                return Err(VerifyError::malformed(format_args!(
                    "exception table entry {number} ({start} to {end}, handled at {target}) has an illegal offset"
                )));
            }
            let class = self.method.caught_class(handler.catch_type)?;
            let caught = self.instance(class);
            if !self.is_instance(caught, THROWABLE)? {
                reject!("exception table entry {number} catches {}, which is not a Throwable", mutf8::lossy(class));
            }
        }
        Ok(())
    }

    /// Decodes the instruction at `offset`, checks its operands, and gives the offset of the next.
    pub fn checked_instruction(&mut self, starts: &Starts, offset: usize) -> Result<(Instruction<'t>, usize)> {
        let (raw, next) = decode_raw(self.method.code, offset).map_err(|error| VerifyError::from(error).at(offset))?;
        let Some(instruction) = raw.meaning() else { return decode_at(self.method.code, offset) };
        if let Some(target) = instruction.targets().find(|&target| !starts.contains(target)) {
            return Err(bad_target(target).at(offset));
        }
        self.check_operands(&instruction, &raw).map_err(|error| error.at(offset))?;
        Ok((instruction, next))
    }

    fn check_operands(&mut self, instruction: &Instruction<'_>, raw: &RawInstruction<'_>) -> Result<()> {
        use Instruction::*;
        let pool = self.method.pool;
        let version = self.classes.class.major_version;
        let padding_is_free = matches!(instruction, Switch(_)) && version >= 51;
        if !raw.zero_padded && !padding_is_free {
            reject!("the unused bytes of {} must be zero", raw.opcode.name());
        }
        let dimensions_of =
            |index| Ok::<_, VerifyError>(pool.class_name(index)?.iter().take_while(|&&byte| byte == b'[').count());
        match *instruction {
            Jsr(_) | Ret(_) if self.purpose == Purpose::Checking => {
                reject!("{} cannot be used in code that is checked against stack map frames", raw.opcode.name());
            }
            Load(..) | Store(..) | Iinc { .. } | Ret(_) => {
                self.method.check_local_exists(instruction.locals().end - 1)?
            }
            Ldc(index) => match pool.tag(index) {
                Some(Tag::Class) if version < 49 => reject!("ldc can load a class only from version 49 on"),
                Some(Tag::Integer | Tag::Float | Tag::String | Tag::Class) => {}
                Some(Tag::MethodHandle | Tag::MethodType | Tag::Dynamic) => {}
                _ => return Err(pool.unexpected(index, "a loadable constant of one slot").into()),
            },
            Ldc2(index) if !matches!(pool.tag(index), Some(Tag::Long | Tag::Double | Tag::Dynamic)) => {
                return Err(pool.unexpected(index, "a loadable constant of two slots").into());
            }
            Switch(switch) if !switch.cases().is_sorted_by(|first, second| first.0 < second.0) => {
                reject!("the keys of a lookupswitch must be in ascending order");
            }
            GetStatic(index) | PutStatic(index) => pool.expect(index, Tag::FieldRef)?,
            GetField(index) | PutField(index) => {
                pool.expect(index, Tag::FieldRef)?;
                if self.purpose == Purpose::Checking && is_array(pool.member_ref(index)?.class) {
                    reject!("an array has no fields");
                }
            }
            Invoke(kind, index) => self.check_call(kind, index, raw.second)?,
            InvokeDynamic(index) => {
                pool.expect(index, Tag::InvokeDynamic)?;
                check_callable(pool.dynamic(index)?.1)?;
            }
            New(class) if dimensions_of(class)? > 0 => reject!("new cannot create an array"),
            NewReferenceArray(class) if dimensions_of(class)? >= 255 => {
                reject!("an array cannot have more than 255 dimensions");
            }
            NewMultiArray { class, dimensions } if !(1..=dimensions_of(class)?).contains(&dimensions.into()) => {
                reject!(
                    "multianewarray cannot create {dimensions} dimensions of {}",
                    mutf8::lossy(pool.class_name(class)?)
                );
            }
            CheckCast(class) | InstanceOf(class) => pool.expect(class, Tag::Class)?,
            _ => {}
        }
        Ok(())
    }

    fn check_call(&mut self, kind: InvokeKind, index: u16, count: i32) -> Result<()> {
        let callee = self.method.pool.member_ref(index)?;
        let on_interface = match kind {
            InvokeKind::Interface => true,
            InvokeKind::Virtual => false,
            _ => self.classes.class.major_version >= 52 && callee.tag == Tag::InterfaceMethodRef,
        };
        self.method.pool.expect(index, if on_interface { Tag::InterfaceMethodRef } else { Tag::MethodRef })?;
        if kind == InvokeKind::Interface {
            let slots = MethodDescriptor::parse(callee.descriptor)?.parameter_slots() + 1;
            if slots != count as usize {
                reject!("invokeinterface counts {count} argument slots, but the call has {slots}");
            }
        }
        match kind {
            InvokeKind::Special if callee.name == CONSTRUCTOR => Ok(()),
            InvokeKind::Special => check_callable(callee.name).and_then(|()| self.check_special_class(&callee)),
            _ => check_callable(callee.name),
        }
    }

    /// Checks that `invokespecial` names this class, a superclass or a direct superinterface.
    fn check_special_class(&mut self, callee: &MemberRef<'_>) -> Result<()> {
        let (class, this_name) = (self.classes.class, self.classes.this_name);
        let is_direct_interface = || class.interfaces.iter().any(|&own| class.pool.class_name(own) == Ok(callee.class));
        let allowed = if callee.class == this_name || Some(callee.class) == self.classes.super_name {
            true
        } else if self.purpose == Purpose::Inference {
            self.classes.is_own_superclass(callee.class)?
        } else if is_direct_interface() {
            true
        } else if self.classes.rules().special_calls_ignore_tags {
            self.classes.is_assignable(this_name, callee.class, false)? && !self.classes.is_interface(callee.class)?
        } else {
            self.classes.is_assignable(this_name, callee.class, false)? && callee.tag == Tag::MethodRef
        };
        if !allowed {
            let named = mutf8::lossy(callee.class);
            reject!("invokespecial names {named}, which is not this class, a superclass or a direct superinterface");
        }
        Ok(())
    }
}

fn check_callable(name: &[u8]) -> Result<()> {
    if name.starts_with(b"<") {
        reject!("{} cannot be called by this instruction", mutf8::lossy(name));
    }
    Ok(())
}
