//! Writes a plan's classes as assembly text.

use std::collections::BTreeSet;
use std::fmt;

use super::plan::{Initialiser, Member, Name, Plan, Probe, Route, Type};
use crate::oracle::Comparison;
use crate::{Case, Class};

const MAIN: &str = "cupping.driver.Scene";
const TOKEN: &str = "generated.Token";
const SCENE: &str = "cupping/driver/Scene";
const OBJECT: &str = "Ljava/lang/Object;";
const STRING: &str = "Ljava/lang/String;";
const HANDLE: &str = "Ljava/lang/invoke/MethodHandle;";
const LOOKUP: &str = "Ljava/lang/invoke/MethodHandles$Lookup;";

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "generated/{}/T{}", self.package, self.number)
    }
}

impl Name {
    fn dotted(self) -> String {
        self.to_string().replace('/', ".")
    }
}

fn list(names: impl IntoIterator<Item = Name>) -> String {
    names.into_iter().map(|name| format!("{name} ")).collect()
}

/// Only `n` names a class that the loaders may disagree about.
fn descriptor(member: &str) -> &'static str {
    match member {
        "f" => STRING,
        "m" => "()Ljava/lang/String;",
        "n" => "(Lgenerated/Token;)Ljava/lang/String;",
        _ => "()V",
    }
}

impl Plan {
    pub fn to_case(&self, class_version: u16) -> Case {
        let defined_by = |second: bool| {
            let types = self.types.iter().filter(|of| of.in_second_loader == second).map(|of| of.name.dotted());
            types.chain((!second || self.two_tokens).then(|| TOKEN.to_owned())).collect::<Vec<_>>().join(",")
        };
        let probe = |(index, probe): (usize, &Probe)| {
            format!("{}:probe{index}:{}", probe.caller.dotted(), probe.receiver.dotted())
        };
        let mut features = BTreeSet::from_iter(self.unloads.then_some("unloading"));
        let mut write =
            |of| Writer { plan: self, of, class_version, bootstraps: Vec::new(), features: &mut features }.class();
        let mut classes: Vec<_> = self.types.iter().map(&mut write).collect();
        classes.push(Class::assembled(TOKEN, ".version 52 .class public super generated/Token"));
        Case {
            main: MAIN.to_owned(),
            arguments: [false, true]
                .map(defined_by)
                .into_iter()
                .chain(self.probes.iter().enumerate().map(probe))
                .chain(self.unloads.then(|| "unload".to_owned()))
                .collect(),
            classes,
            comparison: Comparison::Output,
            support: &[MAIN],
            features: features.into_iter().collect(),
            ..Case::default()
        }
    }
}

struct Writer<'a> {
    plan: &'a Plan,
    of: &'a Type,
    class_version: u16,
    bootstraps: Vec<String>,
    features: &'a mut BTreeSet<&'static str>,
}

impl Writer<'_> {
    fn class(mut self) -> Class {
        let (plan, of, name) = (self.plan, self.of, self.of.name);
        let access = if of.is_public { "public" } else { "" };
        let sort = if of.is_interface() { "abstract" } else { "super" };
        let parent = of.parent.map_or("java/lang/Object".to_owned(), |parent| parent.to_string());
        let mut text =
            format!(".version {} .class {access} {sort} {} {name} .super {parent}\n", self.class_version, of.sort);
        text.extend(of.interfaces.iter().map(|interface| format!(".implements {interface}\n")));
        text.extend(of.members.iter().map(|member| self.member(member)));
        if !of.is_interface() {
            // This one is always public, so that any class can be made, and extended.
            let up = if of.parent.is_some() {
                format!("iconst_0 invokespecial {parent} <init> (I)V")
            } else {
                format!("invokespecial {parent} <init> ()V")
            };
            let own = of.members.iter().filter(|member| member.name == "f" && !member.sort.starts_with("static"));
            let fill: String = own.map(|_| format!("aload_0 ldc \"{name}.f\" putfield {name} f {STRING}")).collect();
            text += &method("public <init> (I)V", &format!("aload_0 {up} {fill} return"));
        }
        text += &self.initialiser();
        for (index, probe) in plan.probes.iter().enumerate().filter(|(_, probe)| probe.caller == name) {
            text +=
                &method(&format!("public static probe{index} ({OBJECT}){OBJECT}"), &(self.probe(probe) + " areturn"));
        }
        text += &self.attributes();
        self.features.extend(of.in_second_loader.then_some("second loader"));
        Class::assembled(&name.dotted(), &text)
    }

    fn member(&self, &Member { name, access, sort }: &Member) -> String {
        let (head, class) = (format!("{access} {sort} {name} {}", descriptor(name)), self.of.name);
        match name {
            "f" if sort.starts_with("static") => format!(".field {head} {{ .ConstantValue \"{class}.f\" }}\n"),
            "f" => format!(".field {head}\n"),
            "<init>" => method(&head, &format!("aload_0 iconst_0 invokespecial {class} <init> (I)V return")),
            _ if sort == "abstract" => format!(".method {head}\n"),
            _ => method(&head, &format!("ldc \"{class}.{name}\" areturn")),
        }
    }

    fn initialiser(&mut self) -> String {
        let note =
            |event| format!("ldc \"{event}\" ldc \"{}\" invokestatic {SCENE} note ({STRING}{OBJECT})V", self.of.name);
        let (feature, work) = match self.of.initialiser {
            Initialiser::Absent => return String::new(),
            Initialiser::Prints => ("initialiser", String::new()),
            Initialiser::Fails => ("failing initialiser", format!("invokestatic {SCENE} fail ()V")),
            Initialiser::Needs(other) => {
                ("initialiser that needs a class", format!("new {other} pop {}", note("finished")))
            }
        };
        self.features.insert(feature);
        method("static <clinit> ()V", &format!("{} {work} return", note("initialising")))
    }

    fn attributes(&mut self) -> String {
        let (of, mut text) = (self.of, String::new());
        let guests = self.plan.types.iter().filter(|other| other.nest_host == Some(of.name) && other.is_acknowledged);
        let guests = list(guests.map(|guest| guest.name));
        match of.nest_host {
            _ if self.class_version < 55 => {}
            Some(host) => {
                self.features.insert("nest");
                text += &format!(".NestHost {host}\n");
            }
            None if guests.is_empty() => {}
            None => text += &format!(".NestMembers {{ {guests} }}\n"),
        }
        if self.class_version >= 61 && !of.permitted.is_empty() && of.sort != "final" {
            self.features.insert("sealed");
            text += &format!(".PermittedSubclasses {{ {} }}\n", list(of.permitted.iter().copied()));
        }
        if !self.bootstraps.is_empty() {
            text += &format!(".BootstrapMethods {{ {} }}\n", self.bootstraps.join("\n"));
        }
        text
    }

    /// Code that leaves an object on the stack. The receiver is in slot 0.
    fn probe(&mut self, probe: &Probe) -> String {
        let Probe { opcode, owner, member, .. } = *probe;
        self.features.insert(opcode);
        let is_interface = self.plan.find(owner).is_some_and(Type::is_interface) != probe.wrong_tag;
        let tag = match opcode {
            "invokestatic" | "invokespecial" if is_interface => "InterfaceMethodref",
            _ => "",
        };
        let reference = format!("{tag} {owner} {member} {}", descriptor(member));
        let kind = match opcode {
            "getfield" => "getField",
            "getstatic" => "getStatic",
            "putfield" => "putField",
            "putstatic" => "putStatic",
            "invokevirtual" => "invokeVirtual",
            "invokestatic" => "invokeStatic",
            "invokespecial" => "invokeSpecial",
            "invokeinterface" => "invokeInterface",
            "new" => "newInvokeSpecial",
            _ => return self.direct(probe, &reference),
        };
        let handle = format!("MethodHandle REF_{kind} {reference}");
        let call = format!("aload_0 invokestatic {SCENE} call ({HANDLE}{OBJECT}){OBJECT}");
        let mut bootstrap = |feature, name: &str, third: &str, result: &str| {
            self.features.insert(feature);
            let descriptor = format!("({LOOKUP}{STRING}{third}{HANDLE}){result}");
            self.bootstraps.push(format!("REF_invokeStatic {SCENE} {name} {descriptor} {{ {handle} }}"));
            self.bootstraps.len() - 1
        };
        match probe.route {
            Route::CallSite(name) => {
                let index =
                    bootstrap("invokedynamic", "link", "Ljava/lang/invoke/MethodType;", "Ljava/lang/invoke/CallSite;");
                format!("aload_0 invokedynamic {index} {name} ({OBJECT}){OBJECT}")
            }
            Route::Constant(name) if self.class_version >= 55 => {
                let index = bootstrap("dynamic constant", "constant", "Ljava/lang/Class;", OBJECT);
                format!("ldc Dynamic {index} {name} {HANDLE} {call}")
            }
            Route::Handle | Route::Constant(_) => {
                self.features.insert("method handle");
                format!("ldc {handle} {call}")
            }
            Route::Direct => self.direct(probe, &reference),
        }
    }

    fn direct(&self, probe: &Probe, reference: &str) -> String {
        let Probe { opcode, owner, caller, receiver, member, .. } = *probe;
        // A protected member may be used on the caller's own class, but not on the owner's.
        let held = if opcode == "invokespecial" || caller == receiver { caller } else { owner };
        let object = format!("aload_0 checkcast {held}");
        let argument = if member == "n" { "aconst_null" } else { "" };
        match opcode {
            "new" => format!("new {owner} dup invokespecial {reference}"),
            "checkcast" => format!("aload_0 checkcast {owner}"),
            "instanceof" => format!("aload_0 instanceof {caller} invokestatic java/lang/String valueOf (I){STRING}"),
            "getstatic" | "invokestatic" => format!("{argument} {opcode} {reference}"),
            "putstatic" => format!("ldc \"stored\" putstatic {reference} getstatic {reference}"),
            "putfield" => format!("{object} dup ldc \"stored\" putfield {reference} getfield {reference}"),
            "invokeinterface" => format!("aload_0 {argument} {opcode} {reference}"),
            _ => format!("{object} {argument} {opcode} {reference}"),
        }
    }
}

fn method(head: &str, code: &str) -> String {
    format!(".method {head} {{ .Code {{ {code} }} }}\n")
}
