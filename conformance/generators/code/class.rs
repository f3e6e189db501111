//! Assembles a program's methods, and the fields and bootstrap methods that they use, into a class.

use std::collections::BTreeSet;

use cupping_classfile::attribute::BootstrapMethod;
use cupping_classfile::builder::{ClassBuilder, CodeBuilder};
use cupping_classfile::instruction::decode_raw;
use cupping_classfile::{ClassFile, MemberRef, Opcode, ReferenceKind, ValueType, flags};
use cupping_verifier::{Hierarchy, Unloadable, compute_frames};

use super::emitter::Emitter;
use super::program::{Action, Dispatch, Field, Guard, Method, Program, Step};
use super::types::{INT, OBJECT, OWN, THROWABLE};

pub const TRACE: &str = "cupping/driver/Trace";
pub const BOOTSTRAPS: &str = "cupping/driver/Bootstraps";

/// The class so far. Only what the emitted code uses goes into it, which keeps findings small.
pub struct Parts<'a> {
    pub program: &'a Program,
    pub class: ClassBuilder,
    pub called: BTreeSet<usize>,
    pub fields: BTreeSet<Field>,
    pub instantiated: bool,
    /// The references to `Trace.see`, for each kind of value. Most steps need one.
    pub printers: [Option<u16>; 5],
    bootstraps: Vec<BootstrapMethod>,
}

pub fn build(program: &Program) -> ClassBuilder {
    let access = flags::PUBLIC | flags::SUPER;
    let mut class = ClassBuilder::new(program.class_version, access, OWN.class_name(), OBJECT.class_name());
    if class.major_version == 45 {
        // Before 45.3, the Code attribute had another layout.
        class.minor_version = 3;
    }
    let (called, fields) = (BTreeSet::from([0]), BTreeSet::new());
    let mut parts =
        Parts { program, class, called, fields, instantiated: false, printers: [None; 5], bootstraps: Vec::new() };
    for (index, method) in program.methods.iter().enumerate() {
        if parts.called.contains(&index) {
            let code = Emitter::new(&mut parts, method, index + 1).method();
            parts.add_method(method.access(), &method_name(index), &method.descriptor(), code);
        }
    }
    parts.add_main();
    parts.finish()
}

pub fn method_name(index: usize) -> String {
    format!("method{index}")
}

impl Parts<'_> {
    /// Calls the first method, then prints the static fields.
    fn add_main(&mut self) {
        let main = Method {
            dispatch: Dispatch::Static,
            synchronized: false,
            variables: Vec::new(),
            result: INT,
            gap: 1,
            fuel: 0,
            steps: vec![Step { guard: Guard::Always, ..Step::plain(Action::Call(0)) }],
            subroutines: Vec::new(),
        };
        let code = Emitter::new(self, &main, 0).main();
        self.add_method(flags::PUBLIC | flags::STATIC, "main", "([Ljava/lang/String;)V", code);
    }

    pub fn add_method(&mut self, access: u16, name: &str, descriptor: &str, code: CodeBuilder) {
        let code = code.finish(&mut self.class.pool).expect("labels are bound, and methods far below 64 KiB");
        self.class.add_method(access, name, descriptor, Some(code));
    }

    fn finish(mut self) -> ClassBuilder {
        if self.instantiated {
            let parent = self.class.pool.method_ref(OBJECT.class_name(), "<init>", "()V");
            let mut code = CodeBuilder::new();
            code.load(ValueType::Reference, 0).indexed(Opcode::Invokespecial, parent).op(Opcode::Return);
            self.add_method(0, "<init>", "()V", code);
        }
        for field in &self.fields {
            let access = flag(field.is_static, flags::STATIC) | flag(field.is_volatile, flags::VOLATILE);
            self.class.add_field(access, field.name(), field.of.0);
        }
        if !self.bootstraps.is_empty() {
            self.class.add_attribute("BootstrapMethods", &self.bootstraps);
        }
        compute_frames(&mut self.class, &mut KnownClasses).expect("programs are valid by construction");
        self.class
    }

    pub fn field(&mut self, field: Field) -> u16 {
        self.fields.insert(field);
        self.class.pool.field_ref(OWN.class_name(), field.name(), field.of.0)
    }

    /// A method of `Bootstraps.java`, with one static argument.
    pub fn bootstrap(&mut self, name: &str, descriptor: &str, argument: u16) -> u16 {
        let method = self.class.pool.method_ref(BOOTSTRAPS, name, descriptor);
        let method_handle = self.class.pool.method_handle(ReferenceKind::InvokeStatic, method);
        self.bootstraps.push(BootstrapMethod { method_handle, arguments: vec![argument] });
        self.bootstraps.len() as u16 - 1
    }
}

fn flag(wanted: bool, flag: u16) -> u16 {
    if wanted { flag } else { 0 }
}

impl Method {
    pub fn descriptor(&self) -> String {
        format!("({}){}", self.variables.iter().map(|(of, _)| of.0).collect::<String>(), self.result.0)
    }

    fn access(&self) -> u16 {
        let access = match self.dispatch {
            Dispatch::Static => flags::STATIC,
            Dispatch::Virtual => flags::PUBLIC,
            Dispatch::Special => flags::PRIVATE,
        };
        access | flag(self.synchronized, flags::SYNCHRONIZED)
    }
}

impl Field {
    /// Fields of different types share a name, which only a class file can say.
    fn name(self) -> &'static str {
        match (self.is_static, self.is_volatile) {
            (true, false) => "shared",
            (true, true) => "sharedVolatile",
            (false, false) => "own",
            (false, true) => "ownVolatile",
        }
    }
}

/// As much of the library's hierarchy as frames need: exceptions meet in `Throwable`.
pub struct KnownClasses;

impl Hierarchy for KnownClasses {
    fn is_interface(&mut self, _: &[u8]) -> Result<bool, Unloadable> {
        Ok(false)
    }

    fn superclasses(&mut self, class: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable> {
        let parents = match class {
            b"java/lang/Object" => &[][..],
            _ if class.ends_with(b"Exception") || class.ends_with(b"Error") => &[THROWABLE, OBJECT],
            _ => &[OBJECT],
        };
        Ok(parents.iter().map(|parent| parent.class_name().into()).collect())
    }

    fn is_protected_elsewhere(&mut self, _: &MemberRef<'_>, _: &[u8]) -> Result<bool, Unloadable> {
        Ok(false)
    }
}

/// The instructions that a class uses.
pub fn mnemonics(bytes: &[u8]) -> cupping_classfile::Result<Vec<&'static str>> {
    let class = ClassFile::parse(bytes)?;
    let mut used = [false; 256];
    for method in &class.methods {
        let (code, mut offset) = (method.code(&class.pool)?.map_or(&[][..], |code| code.code), 0);
        while offset < code.len() {
            let (instruction, next) = decode_raw(code, offset)?;
            used[instruction.opcode as usize] = true;
            used[Opcode::Wide as usize] |= instruction.wide;
            offset = next;
        }
    }
    Ok(Opcode::ALL.iter().filter(|&&opcode| used[opcode as usize]).map(|opcode| opcode.name()).collect())
}
