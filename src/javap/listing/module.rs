//! Module descriptors: as source, and as attributes.

use cupping_classfile::attribute::{Exports, Module, ModuleHashes, ModulePackages};
use cupping_classfile::{Result, Tag, flags};

use super::Lister;
use crate::flag_names::{self, FlagNames};

impl Lister<'_> {
    pub(super) fn module_declaration(&mut self, module: &Module) {
        self.page.put(if module.flags & flags::OPEN != 0 { "open module " } else { "module " });
        self.put_java_name(module.name, Tag::Module);
        if module.version != 0 {
            self.page.put("@");
            self.put_utf8(module.version);
        }
    }

    pub(super) fn module_directives(&mut self, module: &Module) {
        for requires in &module.requires {
            self.page.put("requires ");
            for (bit, modifier) in [(flags::STATIC_PHASE, "static "), (flags::TRANSITIVE, "transitive ")] {
                self.page.put(if requires.flags & bit != 0 { modifier } else { "" });
            }
            self.put_java_name(requires.module, Tag::Module).put(";").end();
        }
        for (keyword, packages) in [("exports ", &module.exports), ("opens ", &module.opens)] {
            for Exports { package, to, .. } in packages {
                self.directive(keyword, (*package, Tag::Package), " to", (to, Tag::Module));
            }
        }
        for &service in &module.uses {
            self.directive("uses ", (service, Tag::Class), "", (&[], Tag::Class));
        }
        for provides in &module.provides {
            self.directive("provides  ", (provides.service, Tag::Class), " with", (&provides.with, Tag::Class));
        }
    }

    fn directive(&mut self, keyword: &str, subject: (u16, Tag), link: &str, (objects, tag): (&[u16], Tag)) {
        self.page.put(keyword);
        self.put_java_name(subject.0, subject.1).indent += 1;
        for (position, &object) in objects.iter().enumerate() {
            self.page.put(if position == 0 { link } else { "," }).end();
            self.put_java_name(object, tag);
        }
        self.page.put(";").end().close();
    }

    /// Returns false if `name` is not an attribute of modules.
    pub(super) fn module_attribute(&mut self, name: &str, body: &[u8]) -> Result<bool> {
        match name {
            "Module" => self.section(name, [self.body::<Module>(body)?], Self::module),
            "ModulePackages" => self.section(name, self.body::<ModulePackages>(body)?, |lister, package| {
                lister.put_index(package).put_java_name(package, Tag::Package).end();
            }),
            "ModuleMainClass" => {
                let class = self.body::<u16>(body)?;
                self.page.put("ModuleMainClass: ");
                self.put_index(class).put_java_name(class, Tag::Class).end();
            }
            "ModuleTarget" => self.section(name, [self.body::<u16>(body)?], |lister, platform| {
                lister.page.put("target_platform: ");
                lister.optional_reference(platform);
            }),
            "ModuleResolution" => self.section(name, [self.body::<u16>(body)?], |lister, resolution| {
                let names = &[
                    (1, "DO_NOT_RESOLVE_BY_DEFAULT"),
                    (2, "WARN_DEPRECATED"),
                    (4, "WARN_DEPRECATED_FOR_REMOVAL"),
                    (8, "WARN_INCUBATING"),
                ];
                let page = lister.page.format(format_args!("{resolution:x}")).comment();
                flag_names::named(names, resolution).for_each(|name| _ = page.put(" ").put(name));
                page.end();
            }),
            "ModuleHashes" => self.section(name, [self.body::<ModuleHashes>(body)?], |lister, hashes| {
                lister.page.put("algorithm: ");
                lister.optional_reference(hashes.algorithm);
                lister.page.number(hashes.hashes.len()).comment().put("hashes").end();
                for entry in hashes.hashes {
                    lister.put_index(entry.module).put_java_name(entry.module, Tag::Module).end();
                    lister.page.put("hash_length: ").number(entry.hash.len()).end();
                    lister.page.put("hash: [").put(&hex::encode(entry.hash)).put("]").end();
                }
            }),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn module(&mut self, module: Module) {
        self.put_flagged(module.name, flag_names::MODULE, module.flags).end();
        self.optional_reference(module.version);
        self.counted("requires", &module.requires, |lister, requires| {
            lister.put_flagged(requires.module, flag_names::REQUIRES, requires.flags).end();
            lister.optional_reference(requires.version);
        });
        for (title, packages) in [("exports", &module.exports), ("opens", &module.opens)] {
            self.counted(title, packages, |lister, exports| {
                lister.put_flagged(exports.package, flag_names::EXPORTS, exports.flags);
                if exports.to.is_empty() {
                    lister.page.end();
                } else {
                    lister.related("to", &exports.to);
                }
            });
        }
        self.counted("uses", &module.uses, |lister, &service| lister.optional_reference(service));
        self.counted("provides", &module.provides, |lister, provides| {
            lister.put_index(provides.service).put_value(provides.service);
            lister.related("with", &provides.with);
        });
    }

    fn put_flagged(&mut self, index: u16, set: FlagNames, access: u16) -> &mut super::Page {
        if !self.options.without_pool {
            self.page.format(format_args!("#{index},{access:x}")).comment();
        }
        let page = self.put_value(index);
        flag_names::named(set, access).for_each(|name| _ = page.put(" ACC_").put(name));
        page
    }

    fn counted<T>(&mut self, title: &str, entries: &[T], show: impl Fn(&mut Self, &T)) {
        self.page.number(entries.len()).comment().open(title);
        entries.iter().for_each(|entry| show(self, entry));
        self.page.close();
    }

    fn related(&mut self, link: &str, indices: &[u16]) {
        self.page.put(" ").put(link).put(" ... ").number(indices.len()).open("");
        for &index in indices {
            self.put_index(index).page.put("... ").put(link).put(" ");
            self.put_value(index).end();
        }
        self.page.close();
    }
}
