//! Attributes, as `-v` shows them.

use cupping_classfile::attribute::{
    BootstrapMethods, CharacterRange, EnclosingMethod, Exceptions, InnerClasses, LineNumberTable, LocalVariableTable,
    MethodParameters, NestMembers, Record,
};
use cupping_classfile::{Attributes, Code, Member, Result, Tag, first_version_with};

use super::Lister;
use super::class::Place;
use crate::flag_names;

impl<'a> Lister<'a> {
    /// `method` is their owner, if that is a method.
    pub(super) fn attributes(&mut self, attributes: Attributes<'a>, method: Option<&Member<'a>>) {
        for attribute in attributes.iter() {
            let name = self.utf8(attribute.name_index);
            if !self.keep.drops(&name) {
                self.attribute(&name, attribute.data, method);
            }
        }
    }

    /// Whether the class is older than the attribute, so that a JVM takes it for one that it does not know.
    pub(super) fn is_too_new(&self, name: &str) -> bool {
        first_version_with(name).is_some_and(|first| self.class.major_version < first)
    }

    pub(super) fn attribute(&mut self, name: &str, body: &'a [u8], method: Option<&Member<'a>>) {
        let (start, faults) = (self.page.mark(), self.faults.len());
        let reason = match self.known_attribute(name, body, method) {
            Ok(true) if self.faults.len() == faults || !self.is_too_new(name) => return,
            Ok(true) => {
                self.faults.truncate(faults);
                if !self.is_dump {
                    return;
                }
                self.page.take_since(start);
                "invalid attribute"
            }
            Ok(false) => "unknown attribute",
            // These are javap's words for it, and it does not fail.
            Err(_) if !self.is_dump && name != "Code" => "java.lang.reflect.InvocationTargetException",
            Err(fault) => {
                if !self.is_too_new(name) {
                    self.noted::<()>(Err(fault.within(name)));
                }
                "invalid attribute"
            }
        };
        self.page.put("  ").put_lines(name).format(format_args!(": length = {:#X} ({reason})", body.len())).end();
        for row in body.chunks(16) {
            self.page.put("  ");
            row.iter().for_each(|byte| _ = self.page.format(format_args!(" {byte:02X}")));
            self.page.end();
        }
        if body.len().is_multiple_of(16) {
            self.page.end();
        }
    }

    /// Decodes the whole body before it prints anything. Returns false for an unknown attribute.
    fn known_attribute(&mut self, name: &str, body: &'a [u8], method: Option<&Member<'a>>) -> Result<bool> {
        match (name, method) {
            ("Code", Some(method)) => self.code(&self.body::<Code<'_>>(body)?, method),
            ("StackMapTable", _) => self.frames(&self.body(body)?),
            ("StackMap", _) if !self.options.dialect.omits_rarities => self.absolute_frames(self.body(body)?),
            ("LineNumberTable", _) => self.section(name, self.body::<LineNumberTable>(body)?, |lister, entry| {
                lister.page.put("line ").number(entry.line).put(": ");
                lister.put_offset(0, entry.start_pc).end();
            }),
            ("LocalVariableTable" | "LocalVariableTypeTable", _) => self.local_variables(name, self.body(body)?),
            ("CharacterRangeTable", _) => self.section(name, self.body::<Vec<_>>(body)?, Self::character_range),
            ("Deprecated" | "Synthetic", _) => _ = self.page.put(name).put(": true").end(),
            ("CompilationID" | "SourceID", _) if !self.options.without_pool => {
                // javap gives these neither a title nor a line of their own.
                self.put_constant(self.body::<u16>(body)?);
            }
            ("ConstantValue" | "NestHost" | "CompilationID" | "SourceID" | "Signature" | "SourceFile", _) => {
                self.single_constant(name, self.body::<u16>(body)?);
            }
            ("Exceptions", _) => self.section(name, [self.body::<Exceptions>(body)?], |lister, classes| {
                lister.put_throws("throws ", &classes);
                lister.page.end();
            }),
            ("NestMembers" | "PermittedSubclasses", _) => {
                self.section(name, self.body::<NestMembers>(body)?, |lister, class| _ = lister.put_value(class).end());
            }
            ("SourceDebugExtension", _) => {
                let text = String::from_utf8_lossy(body);
                let lines =
                    text.split(['\r', '\n']).enumerate().filter(|(index, line)| *index == 0 || !line.is_empty());
                self.section(name, lines, |lister, (_, line)| _ = lister.page.put(line).end());
            }
            ("EnclosingMethod", _) => self.enclosing_method(self.body(body)?),
            ("InnerClasses", _) => self.inner_classes(self.body(body)?),
            ("BootstrapMethods", _) => self.bootstrap_methods(self.body(body)?),
            ("MethodParameters", _) => self.method_parameters(self.body(body)?),
            // A record's components have attributes, but no components of their own.
            ("Record", _) if self.page.indent == 0 => self.record(self.body(body)?),
            _ => return Ok(self.annotation_attribute(name, body)? || self.module_attribute(name, body)?),
        }
        Ok(true)
    }

    /// A heading, and its entries below it.
    pub(super) fn section<T>(
        &mut self,
        name: &str,
        entries: impl IntoIterator<Item = T>,
        mut show: impl FnMut(&mut Self, T),
    ) {
        self.page.put(name).open(":");
        entries.into_iter().for_each(|entry| show(self, entry));
        self.page.close();
    }

    fn single_constant(&mut self, name: &str, index: u16) {
        self.page.put(name).put(": ");
        match name {
            "Signature" => self.put_index(index).put_utf8(index),
            "SourceFile" => {
                self.page.put("\"");
                self.put_utf8(index).put("\"")
            }
            _ => self.put_constant(index),
        }
        .end();
    }

    fn local_variables(&mut self, name: &str, variables: LocalVariableTable) {
        let extent = if self.labels.is_some() { "   End" } else { "Length" };
        self.page.put(name).open(":").put("Start  ").put(extent).put("  Slot  Name   Signature").end();
        for variable in variables {
            let name = self.value(variable.name_index);
            self.put_offset(5, variable.start_pc).put(" ");
            self.put_extent(7, variable.start_pc, variable.length).put(" ").number_in(5, variable.slot);
            self.page.spaces(6 - name.encode_utf16().take(5).count()).put_lines(&name).put("   ");
            self.put_value(variable.descriptor_index).end();
        }
        self.page.close();
    }

    fn character_range(&mut self, range: CharacterRange) {
        const KINDS: [&str; 9] = [
            "statement",
            "block",
            "assignment",
            "flow-controller",
            "flow-target",
            "invoke",
            "create",
            "branch-true",
            "branch-false",
        ];
        let CharacterRange { source_start, source_end, flags, .. } = range;
        let (start, end) = (self.offset_text(range.start_pc), self.offset_text(range.end_pc));
        self.page.format(format_args!("    {start:>2}, {end:>2}, {source_start:6x}, {source_end:6x}, {flags:4x}"));
        self.page.comment().format(format_args!("{start:>2}, {end:>2}"));
        for position in [source_start, source_end] {
            self.page.format(format_args!(", {:4}:{:02}", position as i32 >> 10, position & 0x3ff));
        }
        for (_, kind) in KINDS.iter().enumerate().filter(|(bit, _)| flags >> bit & 1 != 0) {
            self.page.put(", ").put(kind);
        }
        self.page.end();
    }

    fn enclosing_method(&mut self, EnclosingMethod { class, method }: EnclosingMethod) {
        self.page.put("EnclosingMethod: ");
        if !self.options.without_pool {
            self.page.put("#").number(class).put(".#").number(method).comment();
        }
        self.put_java_name(class, Tag::Class);
        if method != 0
            && let Some((name, descriptor)) = self.noted(self.pool.name_and_type(method))
        {
            let [name, descriptor] = [name, descriptor].map(|text| self.text_or_unknown(Ok(text)));
            self.page.put(".").put_lines(&name);
            if !self.keep.follows_javap() {
                self.page.put(":").put_lines(&descriptor);
            }
        }
        self.page.end();
    }

    fn inner_classes(&mut self, mut classes: InnerClasses) {
        classes.retain(|entry| self.shows(entry.access_flags));
        if classes.is_empty() {
            return;
        }
        self.section("InnerClasses", classes, |lister, entry| {
            let access = lister.checked_flags(Place::InnerClass, entry.access_flags);
            lister.put_modifiers(flag_names::INNER_CLASS, access);
            if !lister.options.without_pool {
                if entry.name_index != 0 {
                    lister.page.put("#").number(entry.name_index).put("= ");
                }
                lister.page.put("#").number(entry.inner_class);
                if entry.outer_class != 0 {
                    lister.page.put(" of #").number(entry.outer_class);
                }
                lister.page.put(";").comment();
            }
            if entry.name_index != 0 {
                lister.put_utf8(entry.name_index).put("=");
            }
            lister.put_constant(entry.inner_class);
            if entry.outer_class != 0 {
                lister.page.put(" of ");
                lister.put_constant(entry.outer_class);
            }
            if !lister.keep.follows_javap() {
                lister.page.format(format_args!(", flags {:#06x}", entry.access_flags));
            }
            lister.page.end();
        });
    }

    fn bootstrap_methods(&mut self, methods: BootstrapMethods) {
        let numbered = |lister: &mut Self, index: u16| {
            if !lister.options.without_pool {
                lister.page.put("#").number(index).put(" ");
            }
            lister.put_value(index).end();
        };
        self.section("BootstrapMethods", methods.into_iter().enumerate(), |lister, (position, method)| {
            lister.page.number(position).put(": ");
            numbered(lister, method.method_handle);
            lister.page.indent += 1;
            lister.section("Method arguments", method.arguments, numbered);
            lister.page.close();
        });
    }

    fn method_parameters(&mut self, parameters: MethodParameters) {
        self.page.open("MethodParameters:").put_in(31, "Name").put("Flags").end();
        for parameter in parameters.0 {
            let name =
                if parameter.name_index == 0 { "<no name>".to_owned() } else { self.value(parameter.name_index) };
            self.page.put_lines(&name).spaces(31 - name.encode_utf16().take(30).count());
            for flag in flag_names::named(flag_names::PARAMETER, parameter.access_flags) {
                self.page.put(&flag.to_lowercase()).put(" ");
            }
            self.page.end();
        }
        self.page.close();
    }

    fn record(&mut self, components: Record<'a>) {
        self.section("Record", components, |lister, component| {
            lister
                .put_variable(component.attributes, component.name_index, component.descriptor_index)
                .open(";")
                .put("descriptor: ");
            lister.put_utf8(component.descriptor_index).end();
            lister.attributes(component.attributes, None);
            lister.page.end().close();
        });
    }
}
