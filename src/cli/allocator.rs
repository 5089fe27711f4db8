//! Keeps glibc's allocator from holding on to memory.

/// By default each thread that loads a map gets an arena of its own, which reserves 64 MB and is not
/// reused by the next, and the large buffers of a commit stay in the heap once they are freed.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
pub fn tune() {
    // SAFETY: `mallopt` takes two integers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn tune() {}
