//! The thread dump, in the format of `jstack`.

use cupping_vm::{Class, Handle, Status, Thread, known, release};

use super::threads::{ThreadSnapshot, cpu_time, deadlocks, id_of};
use crate::properties::{VM_NAME, vm_info};
use crate::traces::frame_line;

/// `with_locks` adds the `java.util.concurrent` locks, and `extended` the bytes that each thread has allocated.
pub fn dump(t: &Thread, with_locks: bool, extended: bool) -> String {
    let now = chrono::Local::now().format("%F %T");
    let version = crate::launch().jdk.runtime_version();
    let mut text = format!("{now}\nFull thread dump {VM_NAME} ({version} {}):\n\n", vm_info());
    t.scope(|| {
        t.stop_the_world(|stopped| {
            let mut threads = ThreadSnapshot::take_all(t, stopped, usize::MAX);
            if with_locks {
                ThreadSnapshot::add_synchronizers(t, stopped, threads.iter_mut());
            }
            for thread in &threads {
                text += &heading(thread, extended);
                text += &match thread.thread.mounted_thread() {
                    Some(mounted) => {
                        let (id, mounted) =
                            (id_of(mounted), ThreadSnapshot::take(t, (thread.thread, mounted), usize::MAX));
                        let own: String = thread.frames.iter().map(|it| frame_line(it.method, it.bci)).collect();
                        format!(
                            "   Carrying virtual thread #{id}\n{own}   Mounted virtual thread #{id}\n{}\n",
                            stack(&mounted)
                        )
                    }
                    None => format!("   java.lang.Thread.State: {}\n{}\n", words_for(thread.status).1, stack(thread)),
                };
                if with_locks {
                    let owned: String = thread.synchronizers.iter().map(|&it| format!("\t- {}\n", lock(it))).collect();
                    let owned = if owned.is_empty() { "\t- None\n" } else { &owned };
                    text += &format!("   Locked ownable synchronizers:\n{owned}\n");
                }
            }
            text + &deadlock_report(&threads)
        })
    })
}

/// The activity and the state.
fn words_for(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Terminated => ("zombie", "TERMINATED"),
        Status::Runnable => ("runnable", "RUNNABLE"),
        Status::Sleeping => ("waiting on condition", "TIMED_WAITING (sleeping)"),
        Status::Waiting => ("in Object.wait()", "WAITING (on object monitor)"),
        Status::TimedWaiting => ("in Object.wait()", "TIMED_WAITING (on object monitor)"),
        Status::Parked => ("waiting on condition", "WAITING (parking)"),
        Status::TimedParked => ("waiting on condition", "TIMED_WAITING (parking)"),
        Status::Blocked => ("waiting for monitor entry", "BLOCKED (on object monitor)"),
    }
}

fn heading(snapshot: &ThreadSnapshot, extended: bool) -> String {
    let ThreadSnapshot { thread, object, status, .. } = snapshot;
    let (again, nid) = match release().decimal_thread_ids {
        true => (format!("[{}] ", thread.os_id()), thread.os_id().to_string()),
        false => (String::new(), format!("{:#x}", thread.os_id())),
    };
    let activity = if thread.mounted_thread().is_some() { "" } else { words_for(*status).0 };
    format!(
        "\"{}\" #{} {again}{}prio={} os_prio=0 cpu={:.2}ms elapsed={:.2}s {}tid={:#018x} nid={nid} {activity}  [{:#018x}]\n",
        snapshot.name(),
        id_of(object.object()),
        if thread.is_daemon() { "daemon " } else { "" },
        cupping_vm::known::THREAD_PRIORITY.get(object.object()),
        cpu_time(thread, false).unwrap_or_default().as_secs_f64() * 1000.0,
        thread.age().as_secs_f64(),
        if extended { format!("allocated={}B ", thread.allocated_bytes()) } else { String::new() },
        std::ptr::from_ref(*thread) as usize,
        thread.frames().next().map_or(0, |frame| frame.id() & !0xfff),
    )
}

fn lock(object: Handle) -> String {
    let (address, class) = (object.object().address(), object.class());
    match class == known::CLASS.loaded() {
        true => format!("<{address:#018x}> (a {class} for {})", Class::of_mirror(object.object())),
        false => format!("<{address:#018x}> (a {class})"),
    }
}

fn stack(thread: &ThreadSnapshot) -> String {
    let mut text = String::new();
    let mut monitors = thread.monitors.iter().filter_map(|&(object, depth)| Some((object, depth?))).peekable();
    for (depth, frame) in thread.frames.iter().enumerate() {
        text += &frame_line(frame.method, frame.bci);
        if let Some(blocker) = thread.blocker.filter(|_| depth == 0) {
            let verb = match thread.status {
                Status::Parked | Status::TimedParked => "parking to wait for ",
                Status::Blocked if frame.method.is_native() => "waiting to re-lock in wait()",
                Status::Blocked => "waiting to lock",
                _ => "waiting on",
            };
            text += &format!("\t- {verb} {}\n", lock(blocker));
        }
        if let Some(class) = thread.thread.waits.initialization.get().filter(|_| depth == 0) {
            text += &format!("\t- waiting on the Class initialization monitor for {class}\n");
        }
        while let Some((object, _)) = monitors.next_if(|&(_, locked_at)| locked_at == depth) {
            text += &format!("\t- locked {}\n", lock(object));
        }
    }
    text
}

fn deadlock_report(threads: &[ThreadSnapshot]) -> String {
    let cycles = deadlocks(threads, true);
    let mut text = String::new();
    for cycle in &cycles {
        text += &format!("\nFound one Java-level deadlock:\n{}\n", "=".repeat(29));
        let members = || cycle.iter().map(|&index| &threads[index]);
        for (thread, holder) in members().zip(members().cycle().skip(1)) {
            let Some(blocker) = thread.blocker else { continue };
            let (address, class) = (format!("{:#018x}", blocker.object().address()), blocker.class());
            let wait = match thread.status.is_parked() {
                true => format!("waiting for ownable synchronizer {address}, (a {class})"),
                false => format!("waiting to lock monitor {address} (object {address}, a {class})"),
            };
            text += &format!("\"{}\":\n  {wait},\n  which is held by \"{}\"\n\n", thread.name(), holder.name());
        }
        text += &format!("Java stack information for the threads listed above:\n{}\n", "=".repeat(51));
        text.extend(members().map(|thread| format!("\"{}\":\n{}", thread.name(), stack(thread))));
    }
    match cycles.len() {
        0 => text,
        1 => text + "\nFound 1 deadlock.\n\n",
        count => format!("{text}\nFound {count} deadlocks.\n\n"),
    }
}
