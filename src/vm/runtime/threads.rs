//! The list of threads, and how a thread starts, attaches and ends.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use parking_lot::{Condvar, Mutex};

use super::thread_state::Status;
use crate::{Handle, JResult, Object, Thread, known, vm};

/// Stack below the Java limit, for the VM's own code and native methods.
const NATIVE_STACK: usize = 320 * 1024;
/// The part of `-Xss` that HotSpot's guard and shadow zones take from Java frames.
const UNUSABLE_STACK: usize = 96 * 1024;
pub const MIN_STACK_SIZE: usize = 136 * 1024;
/// The most threads that a lock word can tell apart.
const MAX_THREADS: u32 = (1 << 22) - 1;

#[derive(Default)]
pub struct Threads {
    list: Mutex<List>,
    ended: Condvar,
}

#[derive(Default)]
struct List {
    live: Vec<&'static Thread>,
    spare: Vec<&'static Thread>,
    started: u64,
    peak: usize,
    /// The numbers that virtual threads lock under are counted from the top.
    guest_numbers: u32,
    free_guest_ids: Vec<u32>,
}

impl Threads {
    /// The live threads, oldest first.
    pub fn all(&self) -> Vec<&'static Thread> {
        self.list.lock().live.clone()
    }

    pub fn total_started(&self) -> u64 {
        self.list.lock().started
    }

    /// What all threads, ended ones too, have allocated in the heap. The world is stopped.
    pub fn allocated_bytes(&self) -> u64 {
        let list = self.list.lock();
        list.live.iter().chain(&list.spare).map(|thread| thread.tlab().allocated_bytes()).sum()
    }

    pub fn peak(&self) -> usize {
        self.list.lock().peak
    }

    pub fn reset_peak(&self) {
        let mut list = self.list.lock();
        list.peak = list.live.len();
    }

    /// Blocks until every other thread is a daemon.
    pub fn wait_for_user_threads(&self, t: &Thread) {
        let others_run = |list: &mut List| list.live.iter().any(|&other| other != t && !other.is_daemon());
        t.blocking(|| self.ended.wait_while(&mut self.list.lock(), others_run));
    }

    /// A listed thread, in the safe state.
    fn add(&self, daemon: bool) -> std::io::Result<&'static Thread> {
        let mut list = self.list.lock();
        let thread = match list.spare.pop() {
            Some(thread) => thread,
            None if list.live.len() as u32 + list.guest_numbers >= MAX_THREADS => {
                return Err(std::io::ErrorKind::OutOfMemory.into());
            }
            None => Box::leak(Box::new(Thread::new(list.live.len() as u32 + 1, vm().hooks.jni_functions())?)),
        };
        thread.daemon.store(daemon, Relaxed);
        thread.suspended.store(false, Relaxed);
        thread.os_id.store(0, Relaxed);
        thread.allocated_before.store(thread.tlab().allocated_bytes(), Relaxed);
        thread.park_event.take();
        thread.waits.reset();
        list.live.push(thread);
        list.started += 1;
        list.peak = list.peak.max(list.live.len());
        Ok(thread)
    }

    /// The caller is running, so no collection sees the thread half removed.
    fn remove(&self, thread: &'static Thread) {
        for slot in [
            &thread.object,
            &thread.current,
            &thread.scoped_value_cache,
            &thread.pending_exception,
            &thread.async_exception,
        ] {
            slot.set(None);
        }
        thread.handles.release(0);
        thread.handle_floor.set(0);
        vm().heap.retire(thread.tlab());
        let mut list = self.list.lock();
        thread.become_safe();
        list.live.retain(|&other| other != thread);
        list.spare.push(thread);
        self.ended.notify_all();
    }
}

/// Starts an OS thread with room for `java_stack` bytes of Java frames, as `-Xss` counts them.
pub fn spawn_os_thread<R: Send + 'static>(
    java_stack: usize,
    work: impl FnOnce() -> R + Send + 'static,
) -> std::io::Result<std::thread::JoinHandle<R>> {
    let size = java_stack.clamp(MIN_STACK_SIZE, 1 << 60) - UNUSABLE_STACK + NATIVE_STACK;
    std::thread::Builder::new().stack_size(size).spawn(work)
}

/// The lowest address and the size of the calling thread's stack.
fn current_stack() -> (usize, usize) {
    let (mut low, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are initialised by the first call and destroyed by the last.
    unsafe {
        let mut attributes = std::mem::zeroed();
        libc::pthread_getattr_np(libc::pthread_self(), &mut attributes);
        libc::pthread_attr_getstack(&attributes, &mut low, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
    }
    (low as usize, size)
}

impl Thread {
    /// Makes the calling OS thread a running VM thread, as yet without a `java.lang.Thread`.
    pub fn attach(daemon: bool) -> std::io::Result<&'static Thread> {
        let thread = vm().threads.add(daemon)?;
        thread.enter();
        Ok(thread)
    }

    fn enter(&'static self) {
        let (low, size) = current_stack();
        // Threads that native code made may have stacks smaller than our reserve.
        self.stack_limit.set(low + NATIVE_STACK.min(size - size / 10));
        // SAFETY: `gettid` has no preconditions.
        self.os_id.store(unsafe { libc::gettid() }, Relaxed);
        self.sound_alarm();
        Thread::set_current(Some(self));
        self.become_running();
    }

    /// Pairs this thread with a `java.lang.Thread`, which is alive from now on.
    pub fn bind(&self, java_thread: Object) {
        self.object.set(Some(java_thread));
        self.current.set(Some(java_thread));
        java_thread.set(&known::THREAD_EETOP, std::ptr::from_ref(self) as u64);
        self.set_status(Status::Runnable);
    }

    /// A lock id for a virtual thread, unless millions of them hold locks.
    pub(crate) fn borrow_lock_id(&self) -> Option<u32> {
        Some(self.spare_lock_id.take()).filter(|&id| id != 0).or_else(|| {
            let list = &mut *vm().threads.list.lock();
            list.free_guest_ids.pop().or_else(|| {
                let number = Some(MAX_THREADS - list.guest_numbers)
                    .filter(|&it| it as usize > list.live.len() + list.spare.len())?;
                list.guest_numbers += 1;
                Some(super::locks::owner_bits(number))
            })
        })
    }

    pub(crate) fn return_lock_id(&self, id: u32) {
        if let earlier @ 1.. = self.spare_lock_id.replace(id) {
            vm().threads.list.lock().free_guest_ids.push(earlier);
        }
    }

    /// The VM's side of a live `java.lang.Thread`.
    pub fn of(java_thread: Object) -> Option<&'static Thread> {
        // SAFETY: only `bind` stores a nonzero value there, and threads are never freed.
        unsafe { (java_thread.get::<u64>(&known::THREAD_EETOP) as *const Thread).as_ref() }
    }

    /// Starts a `java.lang.Thread`, which runs `body` and ends.
    pub fn start(&self, java_thread: Handle, body: fn(&Thread, Handle) -> JResult<()>) -> JResult<()> {
        let requested = known::THREAD_STACK_SIZE.get(java_thread.object());
        let stack = if requested > 0 { requested as usize } else { vm().settings.stack_size };
        let name = java_thread.get_ref(self, &known::THREAD_NAME).map(|name| name.object().to_text());
        let started = vm().threads.add(known::THREAD_DAEMON.get(java_thread.object()) != 0).and_then(|child| {
            child.bind(java_thread.object());
            let run = move || {
                child.enter();
                child.set_os_name(&name.unwrap_or_default());
                if let Some(java_thread) = child.java_thread() {
                    // What `body` throws stays pending, for `detach` to report.
                    let _ = body(child, child.local(java_thread));
                }
                child.detach();
            };
            spawn_os_thread(stack, run).inspect_err(|_| {
                java_thread.set(&known::THREAD_EETOP, 0u64);
                known::THREAD_STATUS.set(java_thread.object(), 0);
                vm().threads.remove(child);
            })
        });
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        started.map(drop).map_err(|_| self.throw(&known::OUT_OF_MEMORY_ERROR, message))
    }

    /// Names the calling OS thread, for `ps` and `top`.
    pub fn set_os_name(&self, name: &str) {
        let mut bytes = [0u8; 16];
        let length = name.floor_char_boundary(15);
        bytes[..length].copy_from_slice(&name.as_bytes()[..length]);
        // SAFETY: the name is terminated within the 16 bytes that Linux allows.
        unsafe { libc::pthread_setname_np(libc::pthread_self(), bytes.as_ptr().cast()) };
    }

    /// Ends the calling thread's life in Java: reports a pending exception, and releases those who join it.
    pub fn detach(&'static self) {
        if let Some(java_thread) = self.java_thread().map(|object| self.local(object)) {
            if let Some(exception) = self.take_exception() {
                self.report_uncaught(java_thread, exception);
            }
            // The thread ends whether or not its clean-up succeeds.
            let _ = known::THREAD_EXIT.call(self, &[java_thread.into()]);
            self.take_exception();
            self.release_locks_of(0);
            self.lock(java_thread);
            self.set_status(Status::Terminated);
            java_thread.set(&known::THREAD_EETOP, 0u64);
            std::sync::atomic::fence(SeqCst);
            let _ = self.notify(java_thread, true).and_then(|()| self.unlock(java_thread));
        }
        Thread::set_current(None);
        vm().threads.remove(self);
    }

    fn report_uncaught(&self, java_thread: Handle, exception: Handle) {
        let _ = known::THREAD_DISPATCH_UNCAUGHT.call(self, &[java_thread.into(), exception.into()]);
        if let Some(second) = self.take_exception() {
            let name = java_thread.object().get_ref(&known::THREAD_NAME).map(Object::to_text).unwrap_or_default();
            eprintln!("\nException: {} thrown from the UncaughtExceptionHandler in thread \"{name}\"", second.class());
        }
    }
}
