//! Loading a class by name (JVMS 5.3.1 to 5.3.3).

use cupping_classfile::descriptor::FieldType;
use cupping_classfile::mutf8;

use super::define::Definition;
use crate::{Class, JResult, Loader, Thread, known, vm};

impl Loader {
    /// The class or array class of that internal name, or `NoClassDefFoundError`.
    pub fn load(&'static self, t: &Thread, name: &[u8]) -> JResult<&'static Class> {
        if let Some(class) = self.find_loaded(name) {
            return Ok(class);
        }
        t.scope(|| {
            let cause = match self.try_load(t, name) {
                Ok(Some(class)) => return Ok(class),
                Ok(None) => None,
                Err(_) if t.pending_is(&known::CLASS_NOT_FOUND_EXCEPTION) => t.take_exception(),
                Err(thrown) => return Err(thrown),
            };
            Err(t.throw_caused(&known::NO_CLASS_DEF_FOUND_ERROR, mutf8::lossy(name), cause))
        })
    }

    /// `None` if there is no such class. What a Java loader throws, `ClassNotFoundException` included, stays pending.
    pub fn try_load(&'static self, t: &Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        if name.first() == Some(&b'[') {
            let Some(component) = FieldType::parse(name).ok().and_then(FieldType::component) else { return Ok(None) };
            let component = match component.class_name() {
                Some(name) => self.try_load(t, name)?,
                None => Some(vm().primitive(component.as_bytes()[0])),
            };
            return component.map(|component| component.array_class(t)).transpose();
        }
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        if let Some(circular) = self.find_cycle(t, name) {
            return Err(t.throw(&known::CLASS_CIRCULARITY_ERROR, mutf8::lossy(&circular)));
        }
        t.scope(|| if self.is_boot() { self.load_from_boot_path(t, name) } else { self.ask_java_loader(t, name) })
    }

    /// A class that is its own supertype, if loading `name` would show one. Through loaders that delegate to each other,
    /// the sign is that a class is being defined a second time.
    fn find_cycle(&self, t: &Thread, name: &[u8]) -> Option<Box<[u8]>> {
        let defining = t.defining.borrow();
        let (newest, earlier) = defining.split_last()?;
        let asked_for = defining.iter().find(|(loader, pending)| *loader == self.holder.id && **pending == *name);
        asked_for
            .or_else(|| (!self.is_boot() && !newest.1.is_empty() && earlier.contains(newest)).then_some(newest))
            .map(|it| it.1.clone())
    }

    /// The type that a field descriptor names, or `void` for `None`.
    pub fn load_type(&'static self, t: &Thread, descriptor: Option<FieldType>) -> JResult<&'static Class> {
        match descriptor.and_then(FieldType::class_name) {
            Some(name) => self.load(t, name),
            None => Ok(vm().primitive(descriptor.map_or(b'V', |primitive| primitive.as_bytes()[0]))),
        }
    }

    fn load_from_boot_path(&'static self, t: &Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        if let Some(class) = vm().archive.and_then(|archive| archive.find(name)) {
            // Another thread may have loaded it, and not yet recorded it.
            return self.record(t, class.loaded(t)?).map(Some);
        }
        let Some(found) = vm().boot_path.find(name) else { return Ok(None) };
        let definition = Definition { name: Some(name), source: &found.source, ..Definition::new(self) };
        let class = definition.define_from_boot_path(t, &found)?;
        if !found.in_module {
            class.package.origin.get_or_init(|| found.source.clone());
        }
        Ok(Some(class))
    }

    fn ask_java_loader(&'static self, t: &Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        let loader = t.local(self.object().expect("only the boot loader has no object").object());
        let ask = || {
            if let Some(class) = self.find_loaded(name) {
                return Ok(Some(class));
            }
            let binary_name: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
            if binary_name != name {
                // HotSpot makes the internal name a string first, and threads allocate the same bytes here.
                t.new_string_mutf8(name)?;
            }
            let answer = known::LOAD_CLASS.call(t, &[loader.into(), t.new_string_mutf8(&binary_name)?.into()])?;
            let class = answer.reference().map(|mirror| Class::of_mirror(mirror.object()));
            class.filter(|class| class.name == name && !class.is_primitive()).map(|it| self.record(t, it)).transpose()
        };
        let is_parallel = loader.object().get_ref(&known::CLASS_LOADER_LOCK_MAP).is_some();
        if is_parallel { ask() } else { t.synchronized(loader, ask) }
    }

    /// Notes this loader as an initiating loader of `class`, and returns the class that it has under that name.
    pub(crate) fn record(&'static self, t: &Thread, class: &'static Class) -> JResult<&'static Class> {
        let recorded = vm().constraints.record(t, self, class)?;
        self.holder.depend_on(recorded);
        Ok(recorded)
    }
}
