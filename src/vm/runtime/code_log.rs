//! `-XX:+PrintCompilation`.

use std::sync::atomic::Ordering::Relaxed;

use crate::{Method, vm};

pub(crate) fn print(number: u64, method: &Method, loop_position: Option<u32>, remark: &str) {
    let Some(translation) = method.translation.get() else { return };
    if !vm().settings.compilation.as_ref().is_some_and(|compilation| compilation.prints) || !vm().started.load(Relaxed)
    {
        return;
    }
    let bci = loop_position.map(|position| translation.site_at(translation.address_of(position as usize) as usize).bci);
    let (mark, place) = bci.map_or((' ', String::new()), |bci| ('%', format!(" @ {bci}")));
    let (class, name) = (method.class(), cupping_classfile::mutf8::lossy(method.name));
    let (millis, size) = (vm().created.elapsed().as_millis(), translation.bytecode.len());
    println!("{millis:>7} {number:>4} {mark}     4       {class}::{name}{place} ({size} bytes){remark}");
}
