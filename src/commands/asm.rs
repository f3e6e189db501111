//! `cupping asm`: turns assembly text into class files.
//!
//! Computing a frame can need the superclass of a class that is itself still text. So every text is first assembled as
//! if all classes extended `Object`. That is already right for most, and gives the supertypes that the rest need.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cupping_classfile::{ClassFile, MemberRef, mutf8};
use cupping_classpath::{Jdk, is_plain_path, read_file};
use cupping_javap::{AssemblyError, assemble};
use cupping_verifier::{ClassFileHierarchy, Hierarchy, Unloadable};
use serde_json::{Value, json};

use super::bundle::{self, Bundle, Entry};
use super::classes;
use super::surroundings::{Surroundings, class_path};
use super::verdict::printable;

/// Turn assembly text into class files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cupping asm Hello.jasm -d classes
  cupping asm text -o app.jar")]
pub struct Asm {
    /// Files of assembly text, as disasm writes it, and folders and jars of .jasm files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The class file or jar to write; for many classes, also a folder [default: a class file beside each text]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the class files under this folder, in the folders of their packages
    #[arg(short, long, value_name = "DIR", conflicts_with = "output")]
    dir: Option<PathBuf>,
    /// Classes that computed frames need to know about (also -cp)
    #[arg(long, value_name = "PATH")]
    class_path: Option<OsString>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

type Assembled = Result<Vec<u8>, AssemblyError>;

impl Asm {
    pub fn run(self) -> Result<bool> {
        let (mut texts, mut others) = (Vec::new(), Vec::new());
        for path in &self.paths {
            if is_text_file(path) {
                texts.push(Entry { name: String::new(), origin: path.display().to_string(), bytes: read_file(path)? });
                continue;
            }
            let has_place = path.is_dir() || self.output.is_some() || self.dir.is_some();
            ensure!(has_place, "say where the classes of {} go, with --output or --dir", path.display());
            for entry in bundle::read(path, ".jasm", self.output.as_deref())? {
                if entry.name.ends_with(".jasm") { texts.push(entry) } else { others.push(entry) }
            }
        }
        let assembled = self.assemble_all(&texts)?;
        let is_sound = assembled.iter().all(Result::is_ok);
        let mut outputs = Vec::new();
        if is_sound {
            outputs = self.write(&texts, &Vec::from_iter(assembled.iter().flatten()), &others)?;
        }

        let mut results = Vec::new();
        for (position, (Entry { origin, .. }, assembled)) in texts.iter().zip(&assembled).enumerate() {
            let mut error = Value::Null;
            if let Err(AssemblyError { line, column, message }) = assembled {
                error = json!({ "line": line, "column": column, "message": message });
                if !self.json {
                    eprintln!("{}:{line}:{column}: {message}", printable(origin));
                }
            }
            results.push(json!({ "file": origin, "output": outputs.get(position), "error": error }));
        }
        if self.json && self.has_one_text() {
            classes::print_json(
                &json!({ "version": 1, "output": results[0]["output"], "error": results[0]["error"] }),
            )?;
        } else if self.json {
            classes::print_json(&json!({ "version": 1, "classes": results }))?;
        }
        Ok(is_sound)
    }

    fn has_one_text(&self) -> bool {
        matches!(&self.paths[..], [path] if is_text_file(path))
    }

    fn assemble_all(&self, entries: &[Entry]) -> Result<Vec<Assembled>> {
        let mut texts = Vec::new();
        for Entry { origin, bytes, .. } in entries {
            texts.push(str::from_utf8(bytes).with_context(|| format!("{origin} is not UTF-8 text"))?);
        }
        let draft = |text: &&str| {
            let mut flat = FlatHierarchy { was_asked: false };
            (assemble(text, &mut flat), flat.was_asked)
        };
        let drafts: Vec<(Assembled, bool)> = classes::in_parallel(&texts, || draft, |drafts| drafts.collect());
        // Most code needs no other class, and then no JDK either.
        if drafts.iter().all(|(_, needs_others)| !needs_others) {
            return Ok(drafts.into_iter().map(|(assembled, _)| assembled).collect());
        }
        let jdk = Jdk::find().context("computing the frames needs a JDK")?;
        let (class_path, _) = class_path(self.class_path.as_deref(), jdk.feature());
        let surroundings = Surroundings::new(&jdk, &[], &class_path, jdk.feature())?;
        let own = drafts.iter().filter_map(|(assembled, _)| assembled.as_ref().ok());
        let own: HashMap<_, _> = own.filter_map(|bytes| Some((name_of(bytes)?, bytes))).collect();
        let find = |name: &[u8]| own.get(name).map(|bytes| bytes.to_vec()).or_else(|| surroundings.view().find(name));
        let mut hierarchy = ClassFileHierarchy::new(find);
        let finish = |(text, (draft, needs_others)): (&&str, &(Assembled, bool))| match needs_others {
            true => assemble(text, &mut hierarchy),
            false => draft.clone(),
        };
        Ok(texts.iter().zip(&drafts).map(finish).collect())
    }

    /// Returns where each class is.
    fn write(&self, texts: &[Entry], classes: &[&Vec<u8>], others: &[Entry]) -> Result<Vec<String>> {
        let write_file = |path: PathBuf, bytes: &[u8]| {
            bundle::check_apart(&path, &self.paths)?;
            bundle::write_file(&path, bytes).map(|()| path.display().to_string())
        };
        let mut bundle = match (&self.output, &self.dir) {
            (Some(output), _) if self.has_one_text() && !bundle::is_jar(output) => {
                return Ok(vec![write_file(output.clone(), classes[0])?]);
            }
            (Some(output), _) => bundle::check_apart(output, &self.paths).and_then(|()| Bundle::by_name(output))?,
            (None, Some(dir)) => Bundle::folder(dir),
            (None, None) => {
                let beside = |(text, bytes): (&Entry, &&Vec<u8>)| {
                    let path = PathBuf::from(path_for(text, bytes)?);
                    write_file(Path::new(&text.origin).with_file_name(path.file_name().unwrap_or_default()), bytes)
                };
                return texts.iter().zip(classes).map(beside).collect();
            }
        };
        let names = texts.iter().zip(classes).map(|(text, bytes)| path_for(text, bytes)).collect::<Result<Vec<_>>>()?;
        // A stream of a jar is read from its start, where the manifest has to be. A class takes the place of an old one.
        let mut others: Vec<_> =
            others.iter().filter(|other| !other.name.ends_with(".class") || !names.contains(&other.name)).collect();
        others.sort_by_key(|other| other.name != "META-INF/MANIFEST.MF");
        for other in others {
            bundle.carry_over(other)?;
        }
        let outputs =
            names.iter().zip(classes).map(|(name, bytes)| bundle.write(name, bytes)).collect::<Result<_>>()?;
        bundle.finish().map(|()| outputs)
    }
}

fn is_text_file(path: &Path) -> bool {
    !path.is_dir() && !bundle::is_jar(path)
}

fn name_of(class: &[u8]) -> Option<&[u8]> {
    ClassFile::parse_prefix(class).and_then(|(class, _)| class.name()).ok()
}

/// Where a class belongs among others. Folders above its package, such as `META-INF/versions/21`, stay.
fn path_for(text: &Entry, class: &[u8]) -> Result<String> {
    let path = match name_of(class).map(mutf8::lossy) {
        Some(name) => {
            let (package, simple_name) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
            let folder = &text.name[..text.name.rfind('/').map_or(0, |slash| slash + 1)];
            let is_in_place = match package {
                "" => ["META-INF/", "WEB-INF/", "BOOT-INF/"].iter().any(|root| folder.starts_with(root)),
                _ => format!("/{folder}").ends_with(&format!("/{package}")),
            };
            Some(format!("{}{simple_name}.class", if is_in_place { folder } else { package }))
        }
        None => text.name.strip_suffix(".jasm").map(|stem| format!("{stem}.class")),
    };
    let cannot = || format!("{}: the class's name cannot be a file's name; give one with --output", text.origin);
    path.filter(|path| is_plain_path(path)).with_context(cannot)
}

/// Says that every class extends `Object`.
struct FlatHierarchy {
    was_asked: bool,
}

impl Hierarchy for FlatHierarchy {
    fn is_interface(&mut self, _: &[u8]) -> Result<bool, Unloadable> {
        self.was_asked = true;
        Ok(false)
    }

    fn superclasses(&mut self, _: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable> {
        self.was_asked = true;
        Ok(vec![b"java/lang/Object".to_vec()])
    }

    fn is_protected_elsewhere(&mut self, _: &MemberRef<'_>, _: &[u8]) -> Result<bool, Unloadable> {
        self.was_asked = true;
        Ok(false)
    }
}
