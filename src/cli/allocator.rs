//! Keeps glibc's allocator from holding on to memory. Other systems' need no help.

/// By default each thread that loads a map may get an arena of its own, which reserves 64 MB and
/// cannot use what another has freed.
pub fn tune() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: `mallopt` takes two integers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
}

/// Gives the system back the pages of maps that were dropped from memory.
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: `malloc_trim` takes an integer and the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
