//! Memory order: the one table of what each access mode and fence promises, for the interpreter and the compiler.

/// The order of a load, a store or a fence, named after the access modes of `VarHandle`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Order {
    Plain,
    Opaque,
    Acquire,
    Release,
    Volatile,
}

/// What generated code must do for an order.
pub struct Duties {
    /// The compiler performs the access as often as the program does, and moves or merges no other across it. That is
    /// more than `Opaque`, `Acquire` and `Release` need, and what programs that were tested on HotSpot rely on.
    pub is_compiler_barrier: bool,
    /// No later load may pass the store or the fence. It is the only duty that takes an instruction on x86-64, where
    /// every load acquires and every store releases.
    pub drains_stores: bool,
}

impl Order {
    pub fn duties(self) -> Duties {
        let (is_compiler_barrier, drains_stores) = match self {
            Order::Plain => (false, false),
            Order::Opaque | Order::Acquire | Order::Release => (true, false),
            Order::Volatile => (true, true),
        };
        Duties { is_compiler_barrier, drains_stores }
    }

    /// From what follows the type in the name of one of `Unsafe`'s accessors.
    pub(crate) fn of_suffix(suffix: &str) -> Option<Order> {
        Some(match suffix {
            "" | "Unaligned" => Order::Plain,
            "Opaque" => Order::Opaque,
            "Acquire" => Order::Acquire,
            "Release" => Order::Release,
            "Volatile" => Order::Volatile,
            _ => return None,
        })
    }

    /// From the name of one of `Unsafe`'s fences.
    pub(crate) fn of_fence(name: &[u8]) -> Option<Order> {
        Some(match name {
            b"loadFence" => Order::Acquire,
            b"storeFence" | b"storeStoreFence" => Order::Release,
            b"fullFence" => Order::Volatile,
            _ => return None,
        })
    }
}
