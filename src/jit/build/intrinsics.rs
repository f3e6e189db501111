//! Methods that the compiler knows, and builds itself.

use cupping_vm::compiler::{ClassProfile, Entry, Intrinsic, Order, Storage, layout};
use cupping_vm::{Class, Dispatch, KnownField, Method, known};

use super::edges::Edge;
use super::{Builder, Built};
use crate::ir::{Check, Kind, Location, Math, Place, Test, Type, Value};

type Called = Built<Option<Value>>;

impl Builder<'_> {
    /// `None` if the method is to be called or inlined like any other.
    pub(super) fn intrinsic(&mut self, method: &'static Method, arguments: &[Value]) -> Option<Called> {
        if let Some((intrinsic, offset)) = method.intrinsic() {
            return Some(self.shared_intrinsic(method, intrinsic, offset, arguments));
        }
        let class = str::from_utf8(method.class().name).ok().filter(|_| method.class().loader.is_boot())?;
        if (class, method.name) == ("jdk/internal/reflect/Reflection", b"getCallerClass") {
            return self.inlined_caller().map(|caller| Ok(Some(self.object(Some(caller.mirror())))));
        }
        let ty = arguments.first().map_or(Type::Void, |&first| self.graph[first].ty);
        let is_integer = matches!(ty, Type::Int | Type::Long);
        let mut math = |math, ty| self.pure(Kind::Math(math), ty, arguments);
        let value = match (class.strip_prefix("java/lang/")?, method.name) {
            ("Math", b"min") if is_integer => math(Math::Minimum, ty),
            ("Math", b"max") if is_integer => math(Math::Maximum, ty),
            ("Math", b"abs") => math(Math::Absolute, ty),
            ("Math", b"floor") => math(Math::Floor, ty),
            ("Math", b"ceil") => math(Math::Ceiling, ty),
            ("Math", b"multiplyHigh") => math(Math::MultiplyHigh, ty),
            ("Integer" | "Long", b"bitCount") => math(Math::BitCount, Type::Int),
            ("Integer" | "Long", b"valueOf") if is_integer && arguments.len() == 1 => {
                self.boxed(method.class(), arguments[0])?
            }
            ("ref/Reference", b"reachabilityFence") => {
                self.append(Kind::KeepAlive, Type::Void, arguments);
                return Some(Ok(None));
            }
            // As on HotSpot, a loop that spins with it reads memory anew each time.
            ("Thread", b"onSpinWait") => {
                self.append(Kind::Fence(Order::Opaque), Type::Void, &[]);
                return Some(Ok(None));
            }
            ("Class", _) => return self.class_method(method, arguments),
            ("reflect/Array", b"newArray") => {
                let array = self.known_class(arguments[0])?.existing_array_class()?;
                return Some(self.new_array_if_valid(array, arguments[1]));
            }
            ("invoke/MethodHandleImpl", b"isCompileConstant") => {
                self.graph.int(self.graph.as_object(arguments[0]).is_some().into())
            }
            ("invoke/MethodHandleImpl", b"profileBoolean") => arguments[0],
            (
                "invoke/MethodHandle",
                b"invokeBasic" | b"linkToStatic" | b"linkToSpecial" | b"linkToVirtual" | b"linkToInterface",
            ) => {
                return self.method_handle_call(method, arguments);
            }
            _ => return None,
        };
        Some(Ok(Some(value)))
    }

    /// The class that has called the current method, if that is caller-sensitive and the call was inlined.
    fn inlined_caller(&self) -> Option<&'static cupping_vm::Class> {
        let mut methods = self.activations.iter().rev().map(|activation| activation.code.body.method);
        methods.next().filter(|method| method.has_mark(cupping_vm::Mark::CallerSensitive))?;
        methods.find(|method| !method.is_relay()).map(Method::class).filter(|class| !class.is_archived())
    }

    /// Those that the interpreter has too.
    fn shared_intrinsic(
        &mut self,
        method: &'static Method,
        intrinsic: Intrinsic,
        offset: u32,
        arguments: &[Value],
    ) -> Called {
        let raw = |storage, order| Place { location: Location::Raw, storage, order };
        let result = Type::of(Storage::of(method.result_type()));
        Ok(Some(match intrinsic {
            Intrinsic::Getter(_) => {
                self.load_field(arguments[0], method.class().field_at(offset).expect("a getter has its field"))?
            }
            Intrinsic::GetClass => {
                let class = self.class_of(arguments[0]);
                match self.graph.as_class(class).filter(|class| !class.is_archived()) {
                    Some(class) => self.object(Some(class.mirror())),
                    None => self.pure(Kind::Mirror, Type::Reference, &[class]),
                }
            }
            Intrinsic::CurrentThread => self.pure(Kind::CurrentThread, result, &[]),
            Intrinsic::SameBits(_) => self.pure(Kind::Math(Math::SameBits), result, arguments),
            Intrinsic::SquareRoot => self.pure(Kind::Math(Math::SquareRoot), result, arguments),
            Intrinsic::LeadingZeros(_) => self.pure(Kind::Math(Math::LeadingZeros), result, arguments),
            Intrinsic::TrailingZeros(_) => self.pure(Kind::Math(Math::TrailingZeros), result, arguments),
            Intrinsic::UnsafeGet(storage, order) => self.load(raw(storage, order), &arguments[1..]),
            Intrinsic::UnsafeCompareAndSet(_) => {
                let succeeded = self.effect(Kind::CompareAndSet, Type::Int, &arguments[1..]);
                self.locate(succeeded)
            }
            Intrinsic::UnsafePut(storage, order) => {
                self.store(raw(storage, order), &arguments[1..3], arguments[3]);
                return Ok(None);
            }
            Intrinsic::Fence(order) => {
                self.append(Kind::Fence(order), Type::Void, &[]);
                return Ok(None);
            }
            Intrinsic::Empty => return Ok(None),
            Intrinsic::ObjectConstructor => return self.register_finalizer(arguments[0]),
        }))
    }

    fn register_finalizer(&mut self, object: Value) -> Called {
        let class = self.class_of(object);
        let flag = self.pure(Kind::ClassWord(layout::CLASS_HAS_FINALIZER), Type::Int, &[class]);
        let (test, registers) = (Test::new(Check::Equal, &[flag, self.graph.int(0)]), self.here.registers.clone());
        let [without, with] = self.fork(test, 0.99, Some(false));
        let registered = self
            .resume(with)
            .and_then(|()| self.throwing(Kind::Runtime(Entry::RegisterFinalizer), Type::Void, &[object]));
        let edges = without.into_iter().chain(registered.ok().map(|_| std::mem::take(&mut self.here)));
        self.rejoin(edges.map(|edge| Edge { registers: Vec::new(), payload: None, ..edge }).collect(), registers)
    }

    fn known_class(&mut self, mirror: Value) -> Option<&'static Class> {
        let mirror = self.graph.as_object(mirror).filter(|known| known.class == known::CLASS.loaded())?;
        let class = Class::of_mirror(mirror.handle.object());
        self.graph.depend_on(class);
        Some(class)
    }

    fn class_method(&mut self, method: &Method, arguments: &[Value]) -> Option<Called> {
        let class = self.known_class(*arguments.first()?)?;
        let answer = match method.name {
            b"isInstance" if !method.is_static() && !class.is_primitive() => {
                let test = self.type_test(arguments[1], class, false, &ClassProfile::default());
                return Some(test.map(|test| Some(self.outcome(test))));
            }
            b"isAssignableFrom" => self.known_class(arguments[1])?.is_subtype_of(class),
            b"isArray" => class.is_array(),
            b"isInterface" => class.is_plainly_interface()?,
            b"isPrimitive" => class.is_primitive(),
            b"getComponentType" | b"componentType" => {
                return Some(Ok(Some(self.object(class.component().map(Class::mirror)))));
            }
            _ => return None,
        };
        Some(Ok(Some(self.graph.int(answer.into()))))
    }

    /// The method's own exception has a frame in its trace, so that is left to the interpreter.
    fn new_array_if_valid(&mut self, class: &'static Class, length: Value) -> Called {
        let is_negative = Test::new(Check::Less, &[length, self.graph.int(0)]);
        self.guard(is_negative.negated())?;
        self.new_array(class, length).map(Some)
    }

    fn follow(&mut self, object: Value, field: &KnownField) -> Value {
        // None of these changes in a way that makes an older value wrong.
        match self.graph.as_object(object).map(|known| known.handle.get_ref(self.t, field)) {
            Some(Some(next)) => self.object(Some(next)),
            _ => self.load_unassumed(object, field.get()),
        }
    }

    /// With a constant handle or member this becomes an ordinary call.
    fn method_handle_call(&mut self, linker: &'static Method, arguments: &[Value]) -> Option<Called> {
        let is_basic = linker.name == b"invokeBasic";
        self.note_narrowed(arguments);
        let (member, passed) = if is_basic {
            let form = self.follow(arguments[0], &known::METHOD_HANDLE_FORM);
            (self.follow(form, &known::LAMBDA_FORM_ENTRY), arguments)
        } else {
            arguments.split_last().map(|(&member, passed)| (member, passed))?
        };
        let object = self.graph.as_object(member).filter(|known| known.class == known::MEMBER_NAME.loaded());
        let Some((object, target)) =
            object.map(|known| known.handle.object()).and_then(|it| Some((it, Method::of_member_name(it)?)))
        else {
            if !is_basic && linker.name != b"linkToStatic" {
                return None;
            }
            let resolved = self.load_unassumed(member, known::MEMBER_NAME_METHOD.get());
            let target = self.load_unassumed(resolved, known::RESOLVED_METHOD_TARGET.get());
            let target = self.pure(Kind::Convert, Type::Int, &[target]);
            return Some(self.call_through(Kind::Call, target, linker, passed));
        };
        let dispatches = matches!(linker.name, b"linkToVirtual" | b"linkToInterface");
        let dispatch = if dispatches { Dispatch::of_member_name(object) } else { Dispatch::Direct };
        if !target.is_static() {
            // The linker throws for null, and the instruction's profile would not learn of it.
            let is_null = self.is_null(passed[0]);
            if !self.task.trusts_profile && self.decide(&is_null) != Some(false) {
                return None;
            }
            if let Err(ended) = self.guard(is_null.negated()) {
                return Some(Err(ended));
            }
        }
        Some(self.dispatch(target, dispatch, &ClassProfile::default(), passed))
    }
}
