//! The natives of `java.lang`.

use std::time::Duration;

use cupping_vm::{Class, Handle};

use crate::abi::Ref;
use crate::jvm::{arrays, objects, stack, threads};
use crate::reflect::illegal_argument;

natives! { OBJECT;
    fn hashCode(t, this: Handle) -> i32 {
        Ok(this.object().identity_hash(t))
    }

    fn clone(t, this: Handle) -> Handle {
        objects::clone(t, this)
    }

    fn wait(t, this: Handle, millis: i64) -> () {
        let millis = u64::try_from(millis).map_err(|_| illegal_argument(t, "timeout value is negative"))?;
        t.wait(this, (millis != 0).then(|| Duration::from_millis(millis)))
    }

    fn notify(t, this: Handle) -> () {
        t.notify(this, false)
    }

    fn notifyAll(t, this: Handle) -> () {
        t.notify(this, true)
    }
}

natives! { THREAD;
    fn sleep0(t, nanos: i64) -> () {
        threads::sleep_nanos(t, nanos)
    }
}

natives! { STRING;
    fn intern(t, this: Handle) -> Handle {
        t.intern(this)
    }
}

natives! { THROWABLE;
    fn fillInStackTrace(t, this: Handle) -> Handle {
        stack::fill_in_stack_trace(t, this).map(|()| this)
    }
}

natives! { ARRAY;
    fn newArray(t, component: &'static Class, length: i32) -> Handle {
        arrays::new_array(t, component, length)
    }
}

natives! { REFLECTION;
    fn getCallerClass(t) -> Ref {
        stack::caller_class(t)
    }
}
