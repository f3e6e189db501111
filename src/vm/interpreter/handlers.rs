//! The executable memory that holds handlers and stubs, each emitted once, when first asked for.

use std::sync::atomic::Ordering;

use hashbrown::HashMap;
use parking_lot::{Mutex, MutexGuard};

use super::x64::{Adapter, Emitter, Stub, Stubs};
use crate::metadata::arena::Arena;
use crate::metadata::low::{HANDLERS, LowMemory};
use crate::metadata::op::{Form, Op};
use crate::metadata::translation::Translation;
use crate::{Method, Thread, vm};

/// Fusing is optional, so it stops here and leaves the rest for handlers that are needed.
const FUSING_LIMIT: usize = 48 << 20;
const ALIGNMENT: usize = 16;

pub(crate) struct Handlers {
    stubs: Stubs,
    /// The entry of every method that has not run yet.
    pub prepare: u32,
    /// The compiled entry of every method that compiled code has not called yet.
    pub find_adapter: u32,
    table: Mutex<Table>,
}

pub(crate) struct Table {
    stubs: Stubs,
    memory: Executable,
    single: HashMap<Form, u32>,
    fused: HashMap<Box<[Form]>, u32>,
    entries: HashMap<Stub, u32>,
    /// The form of the first instruction that a handler runs, by its address.
    forms: HashMap<u32, Form>,
}

/// The handlers that an archive's code uses. Stubs hold addresses that vary, so they are emitted on each run.
pub(crate) struct SavedHandlers {
    code: &'static [u8],
    forms: &'static [(Form, u32)],
}

struct Executable {
    used: usize,
}

impl Executable {
    fn next_address(&self) -> u32 {
        (HANDLERS.start + self.used) as u32
    }

    fn install(&mut self, code: &[u8]) -> u32 {
        if self.used + code.len() > HANDLERS.len() {
            crate::fatal("the interpreter's handlers have filled their memory");
        }
        let address = self.next_address();
        // SAFETY: the range is inside the mapping, and no thread has been given an address in it.
        unsafe { (address as usize as *mut u8).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        self.used = (self.used + code.len()).next_multiple_of(ALIGNMENT);
        address
    }
}

impl Handlers {
    pub(crate) fn new(low_memory: &LowMemory, card_table: usize) -> std::io::Result<Handlers> {
        low_memory.make_executable(HANDLERS)?;
        let mut memory = Executable { used: 0 };
        let stubs = Stubs::generate(card_table, |code| memory.install(code));
        let prepare = memory.install(&stubs.entry(&Stub::Prepare));
        let find_adapter = memory.install(&stubs.entry(&Stub::Adapter(Adapter::Find)));
        let (single, fused, entries, forms) = Default::default();
        Ok(Handlers {
            stubs,
            prepare,
            find_adapter,
            table: Mutex::new(Table { stubs, memory, single, fused, entries, forms }),
        })
    }

    pub(crate) fn save(&self, arena: &Arena) -> SavedHandlers {
        let table = self.lock();
        assert!(table.entries.is_empty() && table.fused.is_empty(), "no code has run");
        let (start, end) = (table.single.values().copied().min(), table.memory.next_address());
        let start = start.unwrap_or(end) as usize;
        // SAFETY: `install` has filled the range, and the lock keeps it still.
        let code = arena.copy(unsafe { std::slice::from_raw_parts(start as *const u8, end as usize - start) });
        SavedHandlers { code, forms: arena.collect(table.single.iter().map(|(&form, &address)| (form, address))) }
    }

    /// The same stubs come before them, so the handlers get their old addresses.
    pub(crate) fn restore(&self, saved: &SavedHandlers) {
        let mut table = self.lock();
        table.memory.install(saved.code);
        table.single.extend(saved.forms.iter().copied());
        table.forms.extend(saved.forms.iter().map(|&(form, address)| (address, form)));
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Table> {
        self.table.lock()
    }

    pub(crate) fn stub(&self, stub: Stub) -> u32 {
        let Table { stubs, memory, entries, .. } = &mut *self.lock();
        *entries.entry(stub).or_insert_with_key(|stub| memory.install(&stubs.entry(stub)))
    }

    pub(crate) fn unwind(&self) -> u32 {
        self.stubs.unwind
    }

    pub(crate) fn call_java_stub(&self) -> usize {
        self.stubs.call_java as usize
    }

    pub(crate) fn call_c_stub(&self) -> usize {
        self.stubs.call_c as usize
    }

    pub(crate) fn bytes_used(&self) -> usize {
        self.lock().memory.used
    }

    /// Runs a method. What it throws is left pending.
    pub(crate) fn call_java(&self, t: &Thread, method: &'static Method, arguments: &[u64]) -> u64 {
        type Stub = unsafe extern "C" fn(&Thread, &Method, *const u64, usize) -> u64;
        // SAFETY: the stub has this signature, and `Thread::call` has matched the arguments to the method.
        unsafe {
            std::mem::transmute::<usize, Stub>(self.stubs.call_java as usize)(
                t,
                method,
                arguments.as_ptr(),
                arguments.len(),
            )
        }
    }
}

impl Table {
    pub(crate) fn single(&mut self, form: Form) -> u32 {
        if let Some(&address) = self.single.get(&form) {
            return address;
        }
        let address = self.emit(&[form]);
        self.single.insert(form, address);
        address
    }

    /// A handler for the whole run, or for its first instruction alone if there is no room.
    pub(crate) fn fused(&mut self, forms: &[Form]) -> u32 {
        if let Some(&address) = self.fused.get(forms) {
            return address;
        }
        if forms.len() == 1 || self.memory.used > FUSING_LIMIT {
            return self.single(forms[0]);
        }
        let address = self.emit(forms);
        self.fused.insert(forms.into(), address);
        address
    }

    fn emit(&mut self, forms: &[Form]) -> u32 {
        let address = self.memory.install(&Emitter::handler(&self.stubs, forms, self.memory.next_address()));
        self.forms.insert(address, forms[0]);
        address
    }

    /// The position and form of every instruction.
    pub(crate) fn instructions(&self, translation: &Translation) -> Vec<(usize, Form)> {
        let mut instructions = Vec::new();
        let mut position = 0;
        while position < translation.words.len() {
            let form = self.form_of(translation.word(position));
            instructions.push((position, form));
            let operands = form.op.operands();
            let count = || translation.word(position + operands.first_immediate()) as usize;
            position += operands.words()
                + match form.op {
                    Op::TableSwitch => count(),
                    Op::LookupSwitch => 2 * count(),
                    _ => 0,
                };
        }
        instructions
    }

    pub(crate) fn form_of(&self, handler: u32) -> Form {
        self.forms[&handler]
    }
}

impl Method {
    /// Makes calls go to this translated code or stub.
    pub(crate) fn enter_at(&self, entry: u32) {
        self.full_entry.store(entry, Ordering::Release);
        let has_leaf = self.leaf.load(Ordering::Relaxed) != 0;
        self.entry.store(if has_leaf { vm().handlers.stub(Stub::Leaf) } else { entry }, Ordering::Release);
    }

    /// Makes the next call choose the method's entry.
    pub(crate) fn prepare_again(&self) {
        self.entry.store(vm().handlers.prepare, Ordering::Release);
    }
}
