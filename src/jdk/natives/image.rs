//! The runtime image, as the class library reads resources from it.

use std::path::Path;

use cupping_vm::{Handle, vm};

use crate::abi::Ref;
use crate::jni::new_direct_buffer;

natives! { NATIVES;
    /// Lends the VM's own mapping. Without one the library maps the file again, through channels and reflection, which
    /// is a third of the time that a short program takes.
    fn getNativeMap(t, path: Handle) -> Ref {
        let image = &vm().boot_path.image;
        let length = i32::try_from(image.bytes().len()).ok();
        let length = length.filter(|_| image.path() == Path::new(&path.object().to_text()));
        length.map(|length| new_direct_buffer(t, image.bytes().as_ptr() as usize, length.into())).transpose()
    }
}
