//! The natives of `Continuation` and `VirtualThread`.

use cupping_vm::{Handle, known};

use crate::abi::Table;

pub static SUSPENDING: Table = &[("doYield", cupping_vm::YIELD), ("wait0", cupping_vm::WAIT)];

natives! { NATIVES;
    fn enterSpecial(t, continuation: Handle, _is_started: bool, is_virtual_thread: bool) -> () {
        t.run_continuation(continuation, is_virtual_thread)
    }

    fn pin(t) -> () {
        t.count_critical_section(1);
        Ok(())
    }

    fn unpin(t) -> () {
        if t.count_critical_section(-1) { Ok(()) } else { Err(t.throw(&known::ILLEGAL_STATE_EXCEPTION, "Not pinned")) }
    }

    fn isPinned0(t) -> i32 {
        Ok(t.pin().map_or(0, |pin| pin as i32))
    }
}
