//! Annotations. Each is shown twice: as pool indices, and below that by name.

use cupping_classfile::annotation::{
    Annotation, Annotations, ElementValue, ParameterAnnotations, TargetInfo, TypeAnnotation, TypeAnnotations,
};
use cupping_classfile::{Constant, Result};

use super::Lister;
use super::code::end_of;
use super::constants::literal;
use super::page::Page;
use crate::assembly::target_name;

impl Lister<'_> {
    /// Returns false if `name` is not an attribute that holds annotations.
    pub(super) fn annotation_attribute(&mut self, name: &str, body: &[u8]) -> Result<bool> {
        match name {
            "RuntimeVisibleAnnotations" | "RuntimeInvisibleAnnotations" => self.annotations(name, self.body(body)?),
            "RuntimeVisibleParameterAnnotations" | "RuntimeInvisibleParameterAnnotations" => {
                let parameters = self.body::<ParameterAnnotations>(body)?.0.into_iter().enumerate();
                self.section(name, parameters, |lister, (position, annotations)| {
                    lister.annotations(&format!("parameter {position}"), annotations);
                });
            }
            "RuntimeVisibleTypeAnnotations" | "RuntimeInvisibleTypeAnnotations" => {
                self.section(
                    name,
                    self.body::<TypeAnnotations>(body)?.iter().enumerate(),
                    |lister, (position, typed)| {
                        lister.page.number(position).put(": ");
                        if !lister.options.without_pool {
                            put_annotation_indices(&mut lister.page, &typed.annotation).put(": ");
                        }
                        lister.put_target(typed);
                        lister.page.open("");
                        lister.put_annotation(&typed.annotation);
                        lister.page.close().end();
                    },
                );
            }
            "AnnotationDefault" => self.section(name, [self.body::<ElementValue>(body)?], |lister, value| {
                lister.page.put("default_value: ");
                lister.twice(|page| put_value_indices(page, &value), |lister| lister.put_element(&value));
            }),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn annotations(&mut self, title: &str, annotations: Annotations) {
        self.section(title, annotations.iter().enumerate(), |lister, (position, annotation)| {
            lister.page.number(position).put(": ");
            if lister.put_metadata(annotation) {
                lister.page.end();
                return;
            }
            lister.twice(|page| put_annotation_indices(page, annotation), |lister| lister.put_annotation(annotation));
        });
    }

    fn twice(&mut self, indices: impl FnOnce(&mut Page) -> &mut Page, names: impl FnOnce(&mut Self)) {
        let indent = self.page.indent;
        if !self.options.without_pool {
            indices(&mut self.page).open("");
        }
        names(self);
        self.page.end().indent = indent;
    }

    pub(super) fn put_type(&mut self, descriptor: u16) -> &mut Page {
        let parsed = self.descriptor(descriptor);
        self.page.put_lines(&parsed.types[0].replace('/', "."))
    }

    pub(super) fn put_annotation(&mut self, annotation: &Annotation) {
        self.put_type(annotation.type_index);
        if annotation.elements.is_empty() {
            return;
        }
        self.page.open("(");
        for (name, value) in &annotation.elements {
            self.put_value(*name).put("=");
            self.put_element(value);
            self.page.end();
        }
        self.page.close().put(")");
    }

    fn put_element(&mut self, value: &ElementValue) {
        match *value {
            ElementValue::Constant { tag, index } => {
                let value = self.value(index);
                match (tag, self.pool.get(index)) {
                    (b'Z', Ok(Constant::Integer(number))) => self.page.format(format_args!("{}", number != 0)),
                    (b'C', Ok(Constant::Integer(number))) if !self.keep.follows_javap() => {
                        self.page.put(&literal([number as u16].into_iter(), '\''))
                    }
                    (b'C', Ok(Constant::Integer(number))) => {
                        self.page.format(format_args!("'{}'", char::from_u32((number as u16).into()).unwrap_or('?')))
                    }
                    (b'B', _) => self.page.format(format_args!("(byte) {value}")),
                    (b'S', _) => self.page.format(format_args!("(short) {value}")),
                    (b's', _) => self.page.format(format_args!("\"{value}\"")),
                    _ => self.page.put_lines(&value),
                };
            }
            ElementValue::Enum { type_index, name_index } => {
                self.put_value(type_index).put(".");
                self.put_value(name_index);
            }
            ElementValue::Class(descriptor) => {
                self.page.put("class ");
                self.put_value(descriptor);
            }
            ElementValue::Annotation(ref annotation) => {
                self.page.put("@");
                self.put_annotation(annotation);
            }
            ElementValue::Array(ref values) => {
                self.page.put("[");
                for (position, value) in values.iter().enumerate() {
                    self.page.put(if position > 0 { "," } else { "" });
                    self.put_element(value);
                }
                self.page.put("]");
            }
        }
    }

    fn put_target(&mut self, typed: &TypeAnnotation) {
        let details = match typed.target.info {
            TargetInfo::Empty => String::new(),
            TargetInfo::TypeParameter(index) | TargetInfo::FormalParameter(index) => format!(", param_index={index}"),
            TargetInfo::Supertype(index) | TargetInfo::Throws(index) => format!(", type_index={index}"),
            TargetInfo::Bound { parameter, bound } => format!(", param_index={parameter}, bound_index={bound}"),
            TargetInfo::Catch(index) => format!(", exception_index={index}"),
            TargetInfo::Offset(offset) => format!(", offset={}", self.offset_text(offset)),
            TargetInfo::TypeArgument { offset, argument } => {
                format!(", offset={}, type_index={argument}", self.offset_text(offset))
            }
            TargetInfo::LocalVariable(ref ranges) => {
                let ranges = ranges.iter().map(|range| {
                    let start = self.offset_text(range.start_pc);
                    let extent = match self.labels {
                        Some(_) => format!("end_pc={}", self.offset_text(end_of(range.start_pc, range.length))),
                        None => format!("length={}", self.length(range.start_pc, range.length)),
                    };
                    format!("start_pc={start}, {extent}, index={}", range.slot)
                });
                format!(", {{{}}}", ranges.collect::<Vec<_>>().join("; "))
            }
        };
        self.page.put(&target_name(typed.target.kind).to_uppercase()).put(&details);
        let steps = typed.path.0.iter().map(|step| match step.kind {
            0 => "ARRAY".to_owned(),
            1 => "INNER_TYPE".to_owned(),
            2 => "WILDCARD".to_owned(),
            3 => format!("TYPE_ARGUMENT({})", step.argument),
            _ => "???".to_owned(),
        });
        if steps.len() > 0 {
            self.page.put(", location=[").put(&steps.collect::<Vec<_>>().join(", ")).put("]");
        }
    }
}

fn put_annotation_indices<'p>(page: &'p mut Page, annotation: &Annotation) -> &'p mut Page {
    page.put("#").number(annotation.type_index).put("(");
    for (position, (name, value)) in annotation.elements.iter().enumerate() {
        put_value_indices(page.put(if position > 0 { ",#" } else { "#" }).number(*name).put("="), value);
    }
    page.put(")")
}

fn put_value_indices<'p>(page: &'p mut Page, value: &ElementValue) -> &'p mut Page {
    match *value {
        ElementValue::Constant { tag, index } => page.format(format_args!("{}#{index}", char::from(tag))),
        ElementValue::Enum { type_index, name_index } => page.put("e#").number(type_index).put(".#").number(name_index),
        ElementValue::Class(descriptor) => page.put("c#").number(descriptor),
        ElementValue::Annotation(ref annotation) => put_annotation_indices(page.put("@"), annotation),
        ElementValue::Array(ref values) => {
            page.put("[");
            for (position, value) in values.iter().enumerate() {
                put_value_indices(page.put(if position > 0 { "," } else { "" }), value);
            }
            page.put("]")
        }
    }
}
