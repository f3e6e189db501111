//! Where the boot loader finds class files: patches, the JDK's image, and `-Xbootclasspath/a`.

use std::borrow::Cow;

use cupping_classfile::mutf8;
use cupping_classpath::{ClassPath, Image};

use crate::{package_of, vm};

pub struct BootPath {
    pub image: Image,
    /// `--patch-module`, by module name.
    pub patches: Vec<(String, ClassPath)>,
    pub appended: Option<ClassPath>,
}

pub(crate) struct Found {
    pub bytes: Cow<'static, [u8]>,
    pub source: String,
    pub in_module: bool,
    /// It comes from the image's `java.base`.
    pub in_java_base: bool,
}

impl BootPath {
    pub(crate) fn find(&'static self, name: &[u8]) -> Option<Found> {
        let named = vm().boot_loader().find_package(package_of(name)).and_then(|it| it.module.name.as_deref());
        let before_modules = vm().java_base().object().is_none();
        let on_path = |path: &ClassPath, in_module| {
            let file = path.find(&mutf8::lossy(name))?;
            let source = file.origin.container().display().to_string();
            Some(Found { source, bytes: file.bytes.into(), in_module, in_java_base: false })
        };
        let Some(module) = named.or(before_modules.then_some(crate::JAVA_BASE)) else {
            return on_path(self.appended.as_ref()?, false);
        };
        let patch = self.patches.iter().find(|(patched, _)| patched == module);
        patch.and_then(|(_, path)| on_path(path, true)).or_else(|| {
            let bytes = self.image.find(module.as_bytes(), &[name, b".class"].concat())?;
            Some(Found {
                bytes,
                source: format!("jrt:/{module}"),
                in_module: true,
                in_java_base: module == crate::JAVA_BASE,
            })
        })
    }
}
