//! The native methods that the VM supplies itself: those that no JDK library has, and a few that are called so often
//! that the way through JNI would show.

mod checksums;
mod continuations;
mod image;
mod lang;
mod perf;
mod unsafe_access;

use cupping_classfile::flags;
use cupping_release::Member;
use cupping_vm::{JResult, Method, NativeFunction, Thread, known, polymorphic_declaration, release};

use crate::abi::Table;
use crate::foreign::{downcall, upcall};
use crate::jvm::{stack, stack_walker};
use crate::member_names;

natives! { NOTHING_TO_REGISTER;
    fn registerNatives(_t) -> () {
        Ok(())
    }
}

natives! { VECTOR_SUPPORT;
    fn registerNatives(_t) -> i32 {
        Ok(0)
    }

    /// -1 says that nothing compiles vectors, so the Java versions are used.
    fn getMaxLaneCount(_t) -> i32 {
        Ok(-1)
    }

    fn getCPUFeatures(t) -> cupping_vm::Handle {
        t.new_string("")
    }
}

pub fn find(t: &Thread, method: &Method) -> JResult<Option<NativeFunction>> {
    let class = method.class();
    if polymorphic_declaration(class, method.name).is_some() {
        if method.name == b"linkToNative" && !method.has_flag(flags::VARARGS) {
            return Ok(Some(downcall::link_to_native));
        }
        let name = String::from_utf8_lossy(method.name);
        let message = format!(
            "{}.{name} cannot be invoked reflectively",
            class.to_string().rsplit('.').next().unwrap_or_default()
        );
        return Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, message));
    }
    let tables: &[Table] = match if class.loader.is_boot() { class.name } else { b"" } {
        b"java/lang/Object" => &[lang::OBJECT, continuations::SUSPENDING],
        b"java/lang/Thread" => &[lang::THREAD],
        b"java/lang/StackTraceElement" => &[stack::NATIVES],
        b"java/lang/StackStreamFactory$AbstractStackWalker" => &[stack_walker::NATIVES],
        b"jdk/internal/vm/Continuation" => &[continuations::NATIVES, continuations::SUSPENDING],
        b"jdk/internal/foreign/abi/NativeEntryPoint" => &[downcall::NATIVES, NOTHING_TO_REGISTER],
        b"jdk/internal/foreign/abi/UpcallLinker" | b"jdk/internal/foreign/abi/UpcallStubs" => {
            &[upcall::NATIVES, NOTHING_TO_REGISTER]
        }
        b"java/lang/String" => &[lang::STRING],
        b"java/lang/Throwable" => &[lang::THROWABLE],
        b"java/lang/reflect/Array" => &[lang::ARRAY],
        b"java/util/zip/CRC32" => &[checksums::CRC32],
        b"java/util/zip/Adler32" => &[checksums::ADLER32],
        b"jdk/internal/reflect/Reflection" => &[lang::REFLECTION],
        b"java/lang/invoke/MethodHandleNatives" => &[member_names::NATIVES, NOTHING_TO_REGISTER],
        b"jdk/internal/misc/Unsafe" => &[unsafe_access::NATIVES, unsafe_access::ACCESSORS, NOTHING_TO_REGISTER],
        b"jdk/internal/misc/ScopedMemoryAccess" => &[unsafe_access::SCOPED, NOTHING_TO_REGISTER],
        b"jdk/internal/jimage/NativeImageBuffer" => &[image::NATIVES],
        b"jdk/internal/perf/Perf" => &[perf::NATIVES, NOTHING_TO_REGISTER],
        b"jdk/internal/invoke/NativeEntryPoint" => &[NOTHING_TO_REGISTER],
        b"jdk/internal/vm/vector/VectorSupport" => &[VECTOR_SUPPORT],
        name => &[crate::management::natives_of(name).unwrap_or_default()],
    };
    let is_it = |(owner, name): Member| owner.as_bytes() == class.name && name.as_bytes() == method.name;
    let wanted = release().changed_natives.iter().find(|it| is_it(it.0)).map_or(method.name, |it| it.1.as_bytes());
    Ok(tables.iter().copied().flatten().find(|(name, _)| name.as_bytes() == wanted).map(|&(_, function)| function))
}
