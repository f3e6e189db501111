//! What a Rust user would do with the class file libraries, to each class in the folder `classes`.

use std::hint::black_box;
use std::path::Path;

use anyhow::{anyhow, bail};
use cupping_classfile::ClassFile;
use cupping_classpath::{Image, Jdk};
use cupping_conformance::Class;
use cupping_verifier::{ClassFileHierarchy, verify_class};

pub fn run(job: &str) -> anyhow::Result<()> {
    let image = Image::open(Jdk::find()?.image_path())?;
    let mut hierarchy = ClassFileHierarchy::new(|name: &[u8]| image.find_class(name).map(|found| found.1.into_owned()));
    for Class { name, bytes } in Class::read_under(Path::new("classes"))? {
        let failed = |error: &dyn std::fmt::Display| anyhow!("{name}: {error}");
        match job {
            "dump" => drop(black_box(cupping_javap::dump(&bytes)?)),
            "verify" => verify_class(&ClassFile::parse(&bytes)?, &mut hierarchy).map_err(|error| failed(&error))?,
            "assemble" => {
                let text = cupping_javap::disassemble_minimal(&bytes);
                black_box(cupping_javap::assemble(&text, &mut hierarchy).map_err(|error| failed(&error))?);
            }
            _ => bail!("the library has no job {job}"),
        }
    }
    Ok(())
}
