//! `ResolvedMethodName`s, which tie a `MemberName` to its method. A method has one at a time, held weakly.

use std::collections::HashMap;
use std::sync::LazyLock;

use cupping_vm::{Handle, JResult, Low, Method, Thread, known, vm};
use parking_lot::Mutex;

/// By the method's address. A name keeps its method loaded, so an address that is reused has a cleared entry.
static NAMES: LazyLock<Mutex<HashMap<u32, Handle>>> = LazyLock::new(Mutex::default);

pub fn name_of(t: &Thread, method: &'static Method) -> JResult<Handle> {
    let address = Low::new(method).address();
    if let Some(name) = NAMES.lock().get(&address).and_then(|weak| weak.slot().get()) {
        return Ok(t.local(name));
    }
    let name = t.new_object(known::RESOLVED_METHOD_NAME.load(t)?)?;
    name.set_ref(&known::RESOLVED_METHOD_HOLDER, method.class().mirror());
    name.set(&known::RESOLVED_METHOD_TARGET, address);

    let (mut names, weak_handles) = (NAMES.lock(), &vm().weak_handles);
    if names.len() == names.capacity() {
        names.extract_if(|_, weak| weak.slot().get().is_none()).for_each(|(_, weak)| weak_handles.remove(weak));
        // Room for as many again keeps these sweeps rare.
        let live = names.len();
        names.reserve(live);
    }
    names.entry(address).or_insert_with(|| weak_handles.add(name.object())).slot().set(Some(name.object()));
    Ok(name)
}
