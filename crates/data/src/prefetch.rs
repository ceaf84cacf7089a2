//! Asks the processor to start loading a value that will soon be read. Unlike a read, this holds nothing up, so many
//! cache misses can be under way at once. Unsafe because the instruction takes a pointer.
#![allow(unsafe_code)]

/// How far ahead of a tight loop to ask, so that memory has answered in time.
pub const ROWS_AHEAD: usize = 48;

/// Only a hint, which does nothing for a place past the end.
#[inline(always)]
pub fn prefetch<T>(values: &[T], place: usize) {
    let address = values.as_ptr().wrapping_add(place);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads and changes nothing that the program can see, and never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    _ = address;
}
