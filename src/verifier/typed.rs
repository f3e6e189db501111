//! The domain in which a reference has a class, and may not be initialised yet.

use cupping_classfile::{ClassFile, ElementType, Instruction, InvokeKind, Member, MemberRef, Test, decode, mutf8};

use crate::classes::{Classes, OBJECT, array_class, component_class, is_array};
use crate::error::{Result, reject};
use crate::frame::{Frame, Type, Value};
use crate::transfer::{Domain, Method};

pub(crate) const CONSTRUCTOR: &[u8] = b"<init>";

/// What the types are for. HotSpot's two verifiers differ in a few details.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Verification against stack map frames (JVMS 4.10.1).
    Checking,
    /// Verification by type inference (JVMS 4.10.2).
    Inference,
    /// Computing frames. Classes are not checked, so few need to be loaded.
    Computing,
}

pub(crate) struct Typed<'t, 'a> {
    pub classes: &'t mut Classes<'a>,
    pub method: &'t Method<'t>,
    pub purpose: Purpose,
}

impl Typed<'_, '_> {
    pub fn entry_frame(&mut self, member: &Member<'_>) -> Result<Frame<Type>> {
        let this_name = self.classes.this_name;
        let under_construction = member.name(self.method.pool)? == CONSTRUCTOR && this_name != OBJECT;
        let this = if under_construction { Type::UninitializedThis } else { self.instance(this_name) };
        let frame = self.method.entry_frame(self, (!member.runs_without_receiver(self.method.pool)).then_some(this))?;
        Ok(Frame { under_construction, ..frame })
    }

    pub fn is_instance(&mut self, value: Type, class: &[u8]) -> Result<bool> {
        match value {
            Type::Object(name) => {
                let from = self.classes.text(name);
                self.classes.is_assignable(&from, class, self.purpose == Purpose::Inference)
            }
            _ => Ok(value == Type::Null),
        }
    }

    pub fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool> {
        match to {
            _ if from == to => Ok(true),
            Type::Object(name) => self.is_instance(from, &self.classes.text(name)),
            _ => Ok(to == Type::Top),
        }
    }

    pub fn describe(&self, value: Type) -> String {
        match value {
            Type::Null => "null".to_owned(),
            Type::UninitializedThis => "the uninitialised this".to_owned(),
            Type::Uninitialized(offset) => format!("the uninitialised object from offset {offset}"),
            Type::Object(name) => mutf8::lossy(&self.classes.text(name)).into_owned(),
            _ => value.kind().to_string(),
        }
    }

    /// Checks that a protected member of a superclass in another package is reached through this class.
    fn check_protected(&mut self, owner: Type, member: &MemberRef<'_>) -> Result<()> {
        let Type::Object(name) = owner else { return Ok(()) };
        let (class, this_name) = (self.classes.text(name), self.classes.this_name);
        if self.purpose == Purpose::Computing || *class == *this_name || !self.classes.needs_protected_check(member)? {
            return Ok(());
        }
        // Arrays make `clone` public.
        let clones_array = is_array(&class) && member.class == OBJECT && member.name == b"clone";
        let is_plain_object = self.purpose == Purpose::Checking && *class == *OBJECT;
        if !clones_array && (is_plain_object || !self.is_instance(owner, this_name)?) {
            let [holder, name, class] = [member.class, member.name, &class].map(mutf8::lossy);
            reject!("{holder}.{name} is protected, so it cannot be used on an instance of {class}");
        }
        Ok(())
    }

    fn construct(&mut self, frame: &mut Frame<Type>, receiver: Type, constructor: &MemberRef<'_>) -> Result<()> {
        let (class, is_its_constructor) = match receiver {
            Type::UninitializedThis => {
                frame.under_construction = false;
                let Classes { this_name, super_name, .. } = *self.classes;
                (this_name, constructor.class == this_name || Some(constructor.class) == super_name)
            }
            Type::Uninitialized(offset) => {
                let (Instruction::New(index), _) = decode(self.method.code, offset.into())? else {
                    reject!("there is no new instruction at offset {offset}");
                };
                let class = self.method.pool.class_name(index)?;
                (class, constructor.class == class)
            }
            _ if self.purpose == Purpose::Computing => return Ok(()),
            _ => reject!("a constructor is called on {}, which is already initialised", self.describe(receiver)),
        };
        if !is_its_constructor && self.purpose != Purpose::Computing {
            let [wrong, class] = [constructor.class, class].map(mutf8::lossy);
            reject!("a constructor of {wrong} cannot initialise an instance of {class}");
        }
        let object = self.instance(class);
        self.check_protected(object, constructor)?;
        replace(frame, |value| value == receiver, object);
        Ok(())
    }
}

fn replace(frame: &mut Frame<Type>, is_old: impl Fn(Type) -> bool, new: Type) {
    frame.locals.iter_mut().chain(&mut frame.stack).filter(|value| is_old(**value)).for_each(|value| *value = new);
}

fn declares_field(class: &ClassFile<'_>, field: &MemberRef<'_>) -> bool {
    let pool = &class.pool;
    class.name() == Ok(field.class)
        && class
            .fields
            .iter()
            .any(|own| own.name(pool) == Ok(field.name) && own.descriptor(pool) == Ok(field.descriptor))
}

impl Domain for Typed<'_, '_> {
    type Value = Type;

    /// The order shows when a class cannot be loaded.
    fn checks_kinds_first(&self) -> bool {
        self.purpose == Purpose::Inference
    }

    fn instance(&mut self, class: &[u8]) -> Type {
        Type::Object(self.classes.intern(class))
    }

    fn array_of(&mut self, component_class: &[u8]) -> Type {
        self.instance(&array_class(component_class))
    }

    fn allocate(&mut self, offset: usize) -> Type {
        Type::Uninitialized(offset as u16)
    }

    fn element(&mut self, array: Type, element: Option<ElementType>) -> Result<Type> {
        if let Type::Object(name) = array
            && let class @ [b'[', first, ..] = &*self.classes.text(name)
        {
            let found = ElementType::from_descriptor(*first);
            let found = if found == Some(ElementType::Boolean) { Some(ElementType::Byte) } else { found };
            if element.is_none() || element == found {
                return Ok(component_class(class).map_or(Type::Null, |component| self.instance(component)));
            }
        }
        if array != Type::Null && self.purpose != Purpose::Computing {
            let of = element.map_or(String::new(), |element| format!(" of {}s", element.name()));
            reject!("expected an array{of} on the stack, found {}", self.describe(array));
        }
        Ok(Type::Null)
    }

    fn check_instance(&mut self, value: Type, class: &[u8]) -> Result<()> {
        if self.purpose != Purpose::Computing && !self.is_instance(value, class)? {
            reject!("expected {} on the stack, found {}", mutf8::lossy(class), self.describe(value));
        }
        Ok(())
    }

    fn check_any_object(&mut self, value: Type, user: &Instruction<'_>) -> Result<()> {
        let may_be_uninitialized = match user {
            Instruction::If { test: Test::Null, .. } => true,
            Instruction::If { .. } | Instruction::MonitorEnter | Instruction::MonitorExit => {
                self.purpose == Purpose::Checking
            }
            _ => false,
        };
        if may_be_uninitialized { Ok(()) } else { self.check_instance(value, OBJECT) }
    }

    fn stored_in_field(&mut self, value: Type, field: &MemberRef<'_>) -> Type {
        // When it infers types, HotSpot extends the exception below to the value that is stored.
        let is_own = value == Type::UninitializedThis && declares_field(self.classes.class, field);
        if is_own && self.purpose == Purpose::Inference { self.instance(field.class) } else { value }
    }

    fn check_field_owner(&mut self, owner: Type, field: &MemberRef<'_>, is_put: bool) -> Result<()> {
        // A constructor may set its own class's fields before it calls another constructor.
        if is_put && owner == Type::UninitializedThis && declares_field(self.classes.class, field) {
            return Ok(());
        }
        self.check_instance(owner, field.class)?;
        self.check_protected(owner, field)
    }

    fn call_on(
        &mut self,
        frame: &mut Frame<Type>,
        receiver: Type,
        kind: InvokeKind,
        callee: &MemberRef<'_>,
    ) -> Result<()> {
        match kind {
            InvokeKind::Special if callee.name == CONSTRUCTOR => self.construct(frame, receiver, callee),
            InvokeKind::Special => self.check_instance(receiver, self.classes.this_name),
            InvokeKind::Virtual => {
                self.check_instance(receiver, callee.class)?;
                self.check_protected(receiver, callee)
            }
            InvokeKind::Interface | InvokeKind::Static => self.check_instance(receiver, callee.class),
        }
    }

    fn merge(&mut self, old: Type, new: Type, on_stack: bool) -> Result<Type> {
        Ok(match (old, new) {
            (Type::Null, object @ Type::Object(_)) | (object @ Type::Object(_), Type::Null) => object,
            (Type::Object(_), Type::Object(_))
                if self.purpose == Purpose::Inference && self.is_assignable(new, old)? =>
            {
                old
            }
            (Type::Object(old), Type::Object(new)) => {
                let (old, new) = (self.classes.text(old), self.classes.text(new));
                Type::Object(self.classes.join(&old, &new)?)
            }
            _ if on_stack && self.purpose == Purpose::Inference => {
                reject!("one path leaves {} on the stack, and another {}", self.describe(old), self.describe(new))
            }
            _ => Type::Top,
        })
    }

    fn cross_subroutine_boundary(&mut self, frame: &mut Frame<Type>) {
        replace(frame, |value| matches!(value, Type::Uninitialized(_)), Type::Top);
    }
}
