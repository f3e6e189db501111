//! The declarations of a class and of its members.

use cupping_classfile::attribute::Exceptions;
use cupping_classfile::{Attributes, Code, Member, Tag, Wire, flags};
use sha2::{Digest, Sha256};

use super::page::decoded;
use super::signature::Signature;
use super::{Lister, Provenance};
use crate::flag_names::{self, FlagNames};

fn dotted(text: &str) -> String {
    text.replace('/', ".")
}

/// What has access flags.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Class,
    InnerClass,
    Field,
    Method,
}

impl Place {
    /// Its name in messages, and the flags that a class file version defines for it.
    fn defined_flags(self, version: u16) -> (&'static str, u16) {
        let only_in =
            |versions: std::ops::RangeInclusive<u16>, bits| if versions.contains(&version) { 0 } else { bits };
        let recent = only_in(49..=u16::MAX, flags::SYNTHETIC | flags::ANNOTATION | flags::ENUM);
        let of_methods = only_in(49..=u16::MAX, flags::BRIDGE | flags::VARARGS) | only_in(46..=60, flags::STRICT);
        let (name, set, undefined) = match self {
            Place::Class => ("CLASS", flag_names::CLASS, recent | only_in(53..=u16::MAX, flags::MODULE)),
            Place::InnerClass => ("INNER_CLASS", flag_names::INNER_CLASS, recent | flags::SUPER),
            Place::Field => ("FIELD", flag_names::FIELD, recent),
            Place::Method => ("METHOD", flag_names::METHOD, recent | of_methods),
        };
        (name, !flag_names::unnamed(set, u16::MAX) & !undefined)
    }
}

impl<'a> Lister<'a> {
    /// The flags to show. Some dialects first report the others, on a line of its own.
    pub(super) fn checked_flags(&mut self, place: Place, access: u16) -> u16 {
        let version = self.class.major_version;
        let (name, defined) = place.defined_flags(version);
        if !self.options.dialect.checks_flags || access & !defined == 0 {
            return access;
        }
        let (indent, release) = (std::mem::take(&mut self.page.indent), version.saturating_sub(44));
        self.page.format(format_args!("Error: Access Flags: Unmatched bit position {:#x}", access & !defined));
        self.page.format(format_args!(" for location {name} for class file format RELEASE_{release}")).end();
        (self.page.indent, self.complains) = (indent, true);
        access & defined
    }

    pub(super) fn class(&mut self, provenance: Option<&Provenance>) {
        let class = self.class;
        if let Some(Provenance { location, modified }) = provenance {
            let bytes = self.pool.bytes();
            self.page.put("Classfile ").put_lines(location).open("");
            match modified {
                Some(date) => self.page.put("Last modified ").put(date).put("; size "),
                None => self.page.put("Size "),
            };
            self.page.number(bytes.len()).put(" bytes").end();
            self.page.put("SHA-256 checksum ").put(&hex::encode(Sha256::digest(bytes))).end();
        }
        if self.keep.debug
            && let Some(source) = self.decoded(class.attributes, "SourceFile")
        {
            self.page.put("Compiled from \"");
            self.put_utf8(source).put("\"").end();
        }
        self.page.indent = 0;

        let module =
            (class.access_flags & flags::MODULE != 0).then(|| self.decoded(class.attributes, "Module")).flatten();
        let access = self.checked_flags(Place::Class, class.access_flags);
        self.put_modifiers(flag_names::CLASS, access);
        if let Some(module) = &module {
            self.module_declaration(module);
        } else {
            self.page.put(if class.is_interface() { "interface " } else { "class " });
            self.put_java_name(class.this_class, Tag::Class);
        }
        self.supertypes();
        if self.options.verbose {
            self.summary();
        } else {
            self.page.put(" ");
        }
        self.page.open("{");
        if let Some(module) = module.filter(|_| !self.options.verbose) {
            self.module_directives(&module);
        }
        self.members();
        self.page.close().put("}").end();
        if self.options.verbose {
            self.attributes(class.attributes, None);
        }
    }

    /// The last attribute of that name, which is the one that javap keeps.
    fn decoded<T: Wire<'a>>(&mut self, attributes: Attributes<'a>, name: &str) -> Option<T> {
        let body = attributes.named(self.pool, name).last()?;
        match self.body(body) {
            Err(_) if self.is_too_new(name) => None,
            decoded => self.noted(decoded.map_err(|fault| fault.within(name))),
        }
    }

    pub(super) fn descriptor(&mut self, index: u16) -> Signature {
        let parsed = Signature::of_descriptor(&self.utf8(index));
        self.noted(parsed).unwrap_or_else(Signature::unknown)
    }

    /// The generic signature among `attributes`, if there is one.
    fn signature(&mut self, attributes: Attributes<'a>) -> Option<Signature> {
        let index = self.decoded(attributes, "Signature")?;
        let faults = self.faults.len();
        let parsed = Signature::parse(&self.utf8(index), self.options.verbose);
        if parsed.is_err() && self.is_too_new("Signature") {
            self.faults.truncate(faults);
            return None;
        }
        Some(self.noted(parsed).unwrap_or_else(Signature::unknown))
    }

    /// The generic signature among `attributes`, or else the descriptor.
    fn declared_type(&mut self, attributes: Attributes<'a>, descriptor: u16) -> Signature {
        self.signature(attributes).unwrap_or_else(|| self.descriptor(descriptor))
    }

    /// The type and name of a field or a record component.
    pub(super) fn put_variable(&mut self, attributes: Attributes<'a>, name: u16, descriptor: u16) -> &mut super::Page {
        let declared = self.declared_type(attributes, descriptor);
        self.page.put_lines(&dotted(&declared.types[0])).put(" ");
        self.put_utf8(name)
    }

    /// The flags of `set` that Java spells with a keyword.
    pub(super) fn put_modifiers(&mut self, set: FlagNames, access: u16) {
        let is_interface = flag_names::named(set, access).any(|name| name == "INTERFACE");
        for name in flag_names::named(set, access) {
            self.page.put(match name {
                "PUBLIC" => "public ",
                "PRIVATE" => "private ",
                "PROTECTED" => "protected ",
                "STATIC" => "static ",
                "FINAL" => "final ",
                "SYNCHRONIZED" => "synchronized ",
                "VOLATILE" => "volatile ",
                "TRANSIENT" => "transient ",
                "NATIVE" => "native ",
                "ABSTRACT" if !is_interface => "abstract ",
                "STRICT" => "strictfp ",
                _ => "",
            });
        }
    }

    fn flags(&mut self, place: Place, set: FlagNames, all: u16) {
        let access = self.checked_flags(place, all);
        self.page.format(format_args!("flags: ({all:#06x}) "));
        let mut separator = "";
        for name in flag_names::named(set, access) {
            self.page.put(std::mem::replace(&mut separator, ", ")).put("ACC_").put(name);
        }
        let unnamed = flag_names::unnamed(set, access) | if matches!(place, Place::Class) { all & !access } else { 0 };
        for bit in (0..16).rev().map(|shift| 1 << shift).filter(|bit| unnamed & bit != 0) {
            self.page.put(std::mem::replace(&mut separator, ", ")).format(format_args!("{bit:#x}"));
        }
        self.page.end();
    }

    fn supertypes(&mut self) {
        let class = self.class;
        let before_interfaces = if class.is_interface() { " extends " } else { " implements " };
        let Some(Signature { type_parameters: mut text, types, .. }) = self.signature(class.attributes) else {
            if !class.is_interface() && !matches!(class.super_name(), Ok(None | Some(b"java/lang/Object"))) {
                self.page.put(" extends ");
                self.put_java_name(class.super_class, Tag::Class);
            }
            for (position, &interface) in class.interfaces.iter().enumerate() {
                self.page.put(if position == 0 { before_interfaces } else { "," });
                self.put_java_name(interface, Tag::Class);
            }
            return;
        };
        let is_bare_type = text.is_empty() && types.len() == 1;
        if (is_bare_type || !class.is_interface()) && (self.options.verbose || types[0] != "java/lang/Object") {
            text.extend([" extends ", &types[0]]);
        }
        if types.len() > 1 {
            text.extend([before_interfaces, &types[1..].join(", ")]);
        }
        self.page.put_lines(&dotted(&text));
    }

    fn summary(&mut self) {
        let class = self.class;
        self.page.open("").put("minor version: ").number(class.minor_version).end();
        self.page.put("major version: ").number(class.major_version).end();
        self.flags(Place::Class, flag_names::CLASS, class.access_flags);
        for (title, index) in [("this_class: ", class.this_class), ("super_class: ", class.super_class)] {
            self.page.put(title);
            match self.pool.class_name(index) {
                Ok(name) if self.options.dialect.plain_names => {
                    _ = self.put_index(index).page.put_lines(&decoded(name)).end()
                }
                _ => self.optional_reference(index),
            }
        }
        if !self.keep.follows_javap() {
            // The declaration shows those of the generic signature, which a JVM does not go by.
            for &interface in &class.interfaces {
                self.page.put("interface: ");
                self.put_value(interface).end();
            }
            self.page.close();
            return;
        }
        let [interfaces, fields, methods] = [class.interfaces.len(), class.fields.len(), class.methods.len()];
        self.page.format(format_args!("interfaces: {interfaces}, fields: {fields}, methods: {methods}, attributes: "));
        self.page.number(class.attributes.len()).end().close();
        if !self.options.without_pool {
            self.constant_pool();
        }
    }

    /// Ends the line with an index that may be zero, and its value.
    pub(super) fn optional_reference(&mut self, index: u16) {
        match index {
            0 => self.page.put(if self.options.without_pool { "none" } else { "#0" }).end(),
            _ => self.put_index(index).put_value(index).end(),
        };
    }

    fn members(&mut self) {
        let (class, options) = (self.class, self.options);
        let has_bodies = options.verbose || options.code || options.lines;
        for field in &class.fields {
            if self.shows(field.access_flags) {
                self.field(field);
                if has_bodies {
                    self.page.end();
                }
            }
        }
        let mut needs_gap = false;
        for method in &class.methods {
            if self.shows(method.access_flags) {
                let access = self.checked_flags(Place::Method, method.access_flags);
                if std::mem::replace(&mut needs_gap, has_bodies || options.descriptors) {
                    self.page.end();
                }
                self.method(method, access);
            }
        }
    }

    fn field(&mut self, field: &Member<'a>) {
        let access = self.checked_flags(Place::Field, field.access_flags);
        self.put_modifiers(flag_names::FIELD, access);
        self.put_variable(field.attributes, field.name_index, field.descriptor_index);
        if self.options.constants
            && let Some(value) = self.decoded(field.attributes, "ConstantValue")
        {
            let descriptor = self.utf8(field.descriptor_index);
            self.page.put(" = ");
            self.put_initializer(&descriptor, value);
        }
        self.details(field, flag_names::FIELD, None);
        self.page.close();
    }

    /// Ends a member's declaration, and starts the indented part below it.
    fn details(&mut self, member: &Member<'a>, set: FlagNames, method: Option<&Member<'a>>) {
        self.page.open(";");
        if self.options.descriptors {
            self.page.put("descriptor: ");
            self.put_utf8(member.descriptor_index).end();
        }
        if self.options.verbose {
            self.flags(if method.is_some() { Place::Method } else { Place::Field }, set, member.access_flags);
            self.attributes(member.attributes, method);
        }
    }

    fn method(&mut self, method: &Member<'a>, access: u16) {
        self.method_declaration(method, access);
        self.details(method, flag_names::METHOD, Some(method));
        let nests = self.options.dialect.nests_code;
        let wants_code = !self.options.verbose && (self.options.code || self.options.lines && !nests);
        if let Some(code) = wants_code.then(|| self.decoded::<Code<'_>>(method.attributes, "Code")).flatten() {
            if self.options.code {
                self.page.put("Code:").end().indent += usize::from(nests);
                self.instructions_and_handlers(&code);
            }
            for name in ["LineNumberTable", "LocalVariableTable"] {
                if let Some(body) = code.attributes.named(self.pool, name).last().filter(|_| self.options.lines) {
                    self.attribute(name, body, None);
                }
            }
            self.page.indent -= usize::from(nests);
        }
        self.page.close();
    }

    fn method_declaration(&mut self, method: &Member<'a>, access: u16) {
        let name = self.utf8(method.name_index);
        let declared = self.declared_type(method.attributes, method.descriptor_index);
        self.put_modifiers(flag_names::METHOD, access);
        let has_instance_body = access & (flags::ABSTRACT | flags::STATIC | flags::PRIVATE) == 0 && name != "<clinit>";
        if self.class.is_interface() && self.class.major_version >= 52 && has_instance_body {
            self.page.put("default ");
        }
        if !declared.type_parameters.is_empty() {
            self.page.put_lines(&dotted(&declared.type_parameters)).put(" ");
        }
        let mut parameters = dotted(&declared.parameters.join(", "));
        if let Some(last) = parameters.rfind("[]").filter(|_| access & flags::VARARGS != 0) {
            parameters.replace_range(last..last + 2, "...");
        }
        let page = match &*name {
            "<clinit>" => self.page.put("{}"),
            "<init>" => self.put_java_name(self.class.this_class, Tag::Class),
            _ => self.page.put_lines(&dotted(&declared.types[0])).put(" ").put_lines(&name),
        };
        if name != "<clinit>" {
            page.put("(").put_lines(&parameters).put(")");
        }
        match self.decoded::<Exceptions>(method.attributes, "Exceptions") {
            Some(classes) if declared.throws.is_empty() => self.put_throws(" throws ", &classes),
            Some(_) if self.options.dialect.plain_names => {
                _ = self.page.put(" throws ").put_lines(&dotted(&declared.throws.join(", ")))
            }
            Some(_) => _ = self.page.put(" throws ").put_lines(&declared.throws.join(", ")),
            None => {}
        }
    }

    pub(super) fn put_throws(&mut self, keyword: &str, classes: &[u16]) {
        self.page.put(keyword);
        for (position, &class) in classes.iter().enumerate() {
            self.page.put(if position > 0 { ", " } else { "" });
            self.put_java_name(class, Tag::Class);
        }
    }
}
