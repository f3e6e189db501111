//! The JDK's classes, fields and methods that the VM refers to by name.
//!
//! Each is looked up at its first use, as the `Release` says where it differs. Other crates declare their own with the
//! same three macros.

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cupping_release::ChangedMethod;
use smallvec::SmallVec;

use crate::{AtomicLow, Class, Field, Handle, JResult, Method, Object, Primitive, Thread, Value, fatal, release, vm};

/// A class of the boot loader.
pub struct KnownClass {
    pub name: &'static str,
    class: AtomicLow<Class>,
}

pub struct KnownField {
    class: &'static KnownClass,
    name: &'static str,
    field: AtomicLow<Field>,
    is_absent: AtomicBool,
}

pub struct KnownMethod {
    class: &'static KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: AtomicLow<Method>,
    change: OnceLock<Option<&'static ChangedMethod>>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> KnownClass {
        KnownClass { name, class: AtomicLow::empty() }
    }

    #[inline]
    pub fn load(&self, t: &Thread) -> JResult<&'static Class> {
        self.if_loaded().map_or_else(|| vm().boot_loader().load(t, self.name.as_bytes()), Ok)
    }

    pub fn initialized(&self, t: &Thread) -> JResult<&'static Class> {
        let class = self.load(t)?;
        class.initialize(t).map(|()| class)
    }

    #[inline]
    pub fn if_loaded(&self) -> Option<&'static Class> {
        let find = || vm().boot_loader().find_loaded(self.name.as_bytes()).inspect(|class| self.class.set(class));
        self.class.get().or_else(find)
    }

    /// For a class that must have been loaded, say because an instance is at hand.
    #[inline]
    pub fn loaded(&self) -> &'static Class {
        self.if_loaded().unwrap_or_else(|| panic!("{} was used before it was loaded", self.name))
    }

    pub fn is_instance(&self, object: Object) -> bool {
        self.if_loaded().is_some_and(|class| object.class().is_subtype_of(class))
    }
}

impl KnownField {
    pub const fn new(class: &'static KnownClass, name: &'static str) -> KnownField {
        KnownField { class, name, field: AtomicLow::empty(), is_absent: AtomicBool::new(false) }
    }

    /// The field, whose class must have been loaded. A static one is read through the class's mirror.
    #[inline]
    pub fn get(&self) -> &'static Field {
        self.if_present()
            .unwrap_or_else(|| fatal(format_args!("this JDK has no field {}.{}", self.class.name, self.name)))
    }

    /// For a field that only some releases have.
    #[inline]
    pub fn if_present(&self) -> Option<&'static Field> {
        self.field.get().or_else(|| if self.is_absent.load(Relaxed) { None } else { self.find() })
    }

    #[cold]
    fn find(&self) -> Option<&'static Field> {
        let declared = (self.class.name, self.name);
        let (class, name) = release().moved_fields.iter().find(|it| it.0 == declared).map_or(declared, |it| it.1);
        let field = KnownClass::new(class).loaded().fields.iter().rfind(|field| field.name == name.as_bytes());
        self.is_absent.store(field.is_none(), Relaxed);
        field.inspect(|field| self.field.set(field))
    }
}

impl KnownMethod {
    pub const fn new(class: &'static KnownClass, name: &'static str, descriptor: &'static str) -> KnownMethod {
        KnownMethod { class, name, descriptor, method: AtomicLow::empty(), change: OnceLock::new() }
    }

    fn change(&self) -> Option<&'static ChangedMethod> {
        let declared = (self.class.name, self.name);
        *self.change.get_or_init(|| release().changed_methods.iter().find(|change| change.declared == declared))
    }

    /// The method, with its class initialized.
    pub fn get(&self, t: &Thread) -> JResult<&'static Method> {
        if let Some(method) = self.method.get() {
            return method.class().initialize(t).map(|()| method);
        }
        let declared = (self.class.name, self.name, self.descriptor);
        let (class, name, descriptor) = self.change().and_then(|change| change.actual).unwrap_or(declared);
        let Some(method) = KnownClass::new(class).initialized(t)?.find_method(name.as_bytes(), descriptor.as_bytes())
        else {
            fatal(format_args!("this JDK has no method {class}.{name}{descriptor}"));
        };
        self.method.set(method);
        Ok(method)
    }

    /// Calls a static method, or an instance method with virtual dispatch on the first argument.
    /// After the declared arguments come any that only other releases take.
    pub fn call(&self, t: &Thread, arguments: &[Value]) -> JResult<Value> {
        if self.change().is_some_and(|change| change.actual.is_none()) {
            return Ok(Value::Void);
        }
        let method = self.get(t)?;
        match self.change() {
            Some(change) => t.call_virtual(method, &Vec::from_iter(change.arguments.iter().map(|&at| arguments[at]))),
            None => t.call_virtual(method, &arguments[..method.argument_count.into()]),
        }
    }

    /// Makes an object with this constructor.
    pub fn construct(&self, t: &Thread, arguments: &[Value]) -> JResult<Handle> {
        let object = t.new_object(self.get(t)?.class())?;
        let arguments: SmallVec<[Value; 12]> = [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call(t, &arguments).map(|_| object)
    }
}

/// A field that only platform threads have. It is in the `Thread` itself, or in an object that the constructor makes.
pub struct ThreadField<T>(KnownField, PhantomData<T>);

impl<T> ThreadField<T> {
    const fn new(name: &'static str) -> Self {
        ThreadField(KnownField::new(&THREAD_FIELDS, name), PhantomData)
    }

    fn owner(java_thread: Object) -> Option<Object> {
        THREAD_HOLDER.if_present().map_or(Some(java_thread), |holder| java_thread.get_ref(holder))
    }
}

impl<T: Primitive + Default> ThreadField<T> {
    pub fn get(&self, java_thread: Object) -> T {
        Self::owner(java_thread).map_or_else(T::default, |owner| owner.get(&self.0))
    }

    pub fn set(&self, java_thread: Object, value: T) {
        Self::owner(java_thread).inspect(|owner| owner.set(&self.0, value));
    }
}

impl ThreadField<Object> {
    pub fn get_ref(&self, java_thread: Object) -> Option<Object> {
        Self::owner(java_thread)?.get_ref(&self.0)
    }
}

pub static THREAD_DAEMON: ThreadField<u8> = ThreadField::new("daemon");
pub static THREAD_GROUP: ThreadField<Object> = ThreadField::new("group");
pub static THREAD_PRIORITY: ThreadField<i32> = ThreadField::new("priority");
pub static THREAD_STACK_SIZE: ThreadField<i64> = ThreadField::new("stackSize");
pub static THREAD_STATUS: ThreadField<i32> = ThreadField::new("threadStatus");

/// `NAME = "java/lang/Name";`
#[macro_export]
macro_rules! known_classes {
    ($($constant:ident = $name:literal;)*) => {
        $(pub static $constant: $crate::KnownClass = $crate::KnownClass::new($name);)*
    };
}

/// `NAME = CLASS, "field";`
#[macro_export]
macro_rules! known_fields {
    ($($constant:ident = $class:path, $name:literal;)*) => {
        $(pub static $constant: $crate::KnownField = $crate::KnownField::new(&$class, $name);)*
    };
}

/// `NAME = CLASS, "method", "(descriptor)V";`
#[macro_export]
macro_rules! known_methods {
    ($($constant:ident = $class:path, $name:literal, $descriptor:expr;)*) => {
        $(pub static $constant: $crate::KnownMethod = $crate::KnownMethod::new(&$class, $name, $descriptor);)*
    };
}

known_classes! {
    OBJECT = "java/lang/Object";
    CLASS = "java/lang/Class";
    STRING = "java/lang/String";
    SYSTEM = "java/lang/System";
    CLONEABLE = "java/lang/Cloneable";
    SERIALIZABLE = "java/io/Serializable";
    CLASS_LOADER = "java/lang/ClassLoader";
    MODULE = "java/lang/Module";
    THREAD = "java/lang/Thread";
    THREAD_FIELDS = "java/lang/Thread$FieldHolder";
    REFERENCE = "java/lang/ref/Reference";
    SOFT_REFERENCE = "java/lang/ref/SoftReference";
    FINALIZER = "java/lang/ref/Finalizer";
    METHOD_HANDLE = "java/lang/invoke/MethodHandle";
    METHOD_HANDLE_NATIVES = "java/lang/invoke/MethodHandleNatives";
    CALL_SITE = "java/lang/invoke/CallSite";
    MEMBER_NAME = "java/lang/invoke/MemberName";
    RESOLVED_METHOD_NAME = "java/lang/invoke/ResolvedMethodName";
    LAMBDA_FORM = "java/lang/invoke/LambdaForm";

    BOOLEAN = "java/lang/Boolean";
    BYTE = "java/lang/Byte";
    CHARACTER = "java/lang/Character";
    SHORT = "java/lang/Short";
    INTEGER = "java/lang/Integer";
    LONG = "java/lang/Long";
    FLOAT = "java/lang/Float";
    DOUBLE = "java/lang/Double";

    THROWABLE = "java/lang/Throwable";
    ERROR = "java/lang/Error";
    ABSTRACT_METHOD_ERROR = "java/lang/AbstractMethodError";
    CLASS_CIRCULARITY_ERROR = "java/lang/ClassCircularityError";
    CLASS_FORMAT_ERROR = "java/lang/ClassFormatError";
    EXCEPTION_IN_INITIALIZER_ERROR = "java/lang/ExceptionInInitializerError";
    ILLEGAL_ACCESS_ERROR = "java/lang/IllegalAccessError";
    INCOMPATIBLE_CLASS_CHANGE_ERROR = "java/lang/IncompatibleClassChangeError";
    INSTANTIATION_ERROR = "java/lang/InstantiationError";
    INTERNAL_ERROR = "java/lang/InternalError";
    LINKAGE_ERROR = "java/lang/LinkageError";
    NO_CLASS_DEF_FOUND_ERROR = "java/lang/NoClassDefFoundError";
    NO_SUCH_FIELD_ERROR = "java/lang/NoSuchFieldError";
    NO_SUCH_METHOD_ERROR = "java/lang/NoSuchMethodError";
    OUT_OF_MEMORY_ERROR = "java/lang/OutOfMemoryError";
    STACK_OVERFLOW_ERROR = "java/lang/StackOverflowError";
    UNSATISFIED_LINK_ERROR = "java/lang/UnsatisfiedLinkError";
    VERIFY_ERROR = "java/lang/VerifyError";
    VIRTUAL_MACHINE_ERROR = "java/lang/VirtualMachineError";
    ARITHMETIC_EXCEPTION = "java/lang/ArithmeticException";
    ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION = "java/lang/ArrayIndexOutOfBoundsException";
    ARRAY_STORE_EXCEPTION = "java/lang/ArrayStoreException";
    CLASS_CAST_EXCEPTION = "java/lang/ClassCastException";
    CLASS_NOT_FOUND_EXCEPTION = "java/lang/ClassNotFoundException";
    CLONE_NOT_SUPPORTED_EXCEPTION = "java/lang/CloneNotSupportedException";
    ILLEGAL_ARGUMENT_EXCEPTION = "java/lang/IllegalArgumentException";
    ILLEGAL_MONITOR_STATE_EXCEPTION = "java/lang/IllegalMonitorStateException";
    ILLEGAL_STATE_EXCEPTION = "java/lang/IllegalStateException";
    INSTANTIATION_EXCEPTION = "java/lang/InstantiationException";
    INTERRUPTED_EXCEPTION = "java/lang/InterruptedException";
    NEGATIVE_ARRAY_SIZE_EXCEPTION = "java/lang/NegativeArraySizeException";
    NULL_POINTER_EXCEPTION = "java/lang/NullPointerException";
    SECURITY_EXCEPTION = "java/lang/SecurityException";
    UNSUPPORTED_OPERATION_EXCEPTION = "java/lang/UnsupportedOperationException";
}

known_fields! {
    CLASS_METADATA = CLASS, "metadata";
    CLASS_SIZE = CLASS, "size";
    CLASS_STATIC_REFERENCES = CLASS, "staticReferences";
    CLASS_PROTECTION_DOMAIN = CLASS, "protectionDomain";
    CLASS_SIGNERS = CLASS, "signers";
    CLASS_SOURCE_FILE = CLASS, "sourceFile";
    CLASS_CLASS_LOADER = CLASS, "classLoader";
    CLASS_MODULE = CLASS, "module";
    CLASS_COMPONENT_TYPE = CLASS, "componentType";
    CLASS_DATA = CLASS, "classData";
    CLASS_MODIFIERS = CLASS, "modifiers";
    CLASS_IS_PRIMITIVE = CLASS, "primitive";
    STRING_VALUE = STRING, "value";
    STRING_CODER = STRING, "coder";
    CLASS_LOADER_DATA = CLASS_LOADER, "data";
    CLASS_LOADER_PARENT = CLASS_LOADER, "parent";
    CLASS_LOADER_NAME_AND_ID = CLASS_LOADER, "nameAndId";
    CLASS_LOADER_UNNAMED_MODULE = CLASS_LOADER, "unnamedModule";
    CLASS_LOADER_LOCK_MAP = CLASS_LOADER, "parallelLockMap";
    MODULE_ENTRY = MODULE, "entry";
    MODULE_NAME = MODULE, "name";
    MODULE_LOADER = MODULE, "loader";
    THREAD_HOLDER = THREAD, "holder";
    THREAD_SCOPED_VALUES = THREAD, "scopedValueBindings";
    THREAD_NAME = THREAD, "name";
    THREAD_EETOP = THREAD, "eetop";
    THREAD_INTERRUPTED = THREAD, "interrupted";
    THROWABLE_BACKTRACE = THROWABLE, "backtrace";
    THROWABLE_CAUSE = THROWABLE, "cause";
    THROWABLE_DEPTH = THROWABLE, "depth";
    THROWABLE_MESSAGE = THROWABLE, "detailMessage";
    THROWABLE_STACK_TRACE = THROWABLE, "stackTrace";
    REFERENCE_REFERENT = REFERENCE, "referent";
    REFERENCE_NEXT = REFERENCE, "next";
    REFERENCE_DISCOVERED = REFERENCE, "discovered";
    SOFT_REFERENCE_TIMESTAMP = SOFT_REFERENCE, "timestamp";
    SOFT_REFERENCE_CLOCK = SOFT_REFERENCE, "clock";
    CALL_SITE_TARGET = CALL_SITE, "target";
    METHOD_HANDLE_FORM = METHOD_HANDLE, "form";
    LAMBDA_FORM_ENTRY = LAMBDA_FORM, "vmentry";
    MEMBER_NAME_METHOD = MEMBER_NAME, "method";
    MEMBER_NAME_INDEX = MEMBER_NAME, "vmindex";
    RESOLVED_METHOD_HOLDER = RESOLVED_METHOD_NAME, "vmholder";
    RESOLVED_METHOD_TARGET = RESOLVED_METHOD_NAME, "target";
}

known_methods! {
    LOAD_CLASS = CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;";
    ADD_CLASS = CLASS_LOADER, "addClass", "(Ljava/lang/Class;)V";
    THREAD_EXIT = THREAD, "exit", "()V";
    THREAD_DISPATCH_UNCAUGHT = THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V";
    THROWABLE_GET_STACK_TRACE = THROWABLE, "getOurStackTrace", "()[Ljava/lang/StackTraceElement;";
    NEW_EXCEPTION_IN_INITIALIZER_ERROR = EXCEPTION_IN_INITIALIZER_ERROR, "<init>", "(Ljava/lang/Throwable;)V";
    REGISTER_FINALIZER = FINALIZER, "register", "(Ljava/lang/Object;)V";
    FIND_METHOD_HANDLE_TYPE = METHOD_HANDLE_NATIVES, "findMethodHandleType",
        "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
    LINK_METHOD_HANDLE_CONSTANT = METHOD_HANDLE_NATIVES, "linkMethodHandleConstant",
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
    LINK_DYNAMIC_CONSTANT = METHOD_HANDLE_NATIVES, "linkDynamicConstant",
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    LINK_CALL_SITE = METHOD_HANDLE_NATIVES, "linkCallSite",
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
         [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    LINK_METHOD = METHOD_HANDLE_NATIVES, "linkMethod",
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;\
         [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
}
