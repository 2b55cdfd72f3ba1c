//! The standard allocator, made to grow the module's memory in proportion to its size. Left alone it grows 64 KiB
//! at a time, and V8 may collect garbage at every growth, so a first run of hundreds of megabytes takes minutes.
#![expect(unsafe_code, reason = "a global allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;

const PAGE_BYTES: usize = 1 << 16;
/// Each growth is followed by one of this fraction of the memory.
const HEADROOM_DIVISOR: usize = 16;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline(always)]
fn with_headroom(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let pages = memory_size::<0>();
    let block = allocate();
    if memory_size::<0>() != pages {
        grow_ahead();
    }
    block
}

/// WebAssembly memory never shrinks, so a block that is taken and returned stays as free space.
#[cold]
fn grow_ahead() {
    let bytes = (memory_size::<0>() / HEADROOM_DIVISOR + 1) * PAGE_BYTES;
    let Ok(layout) = Layout::from_size_align(bytes, 1) else { return };
    // SAFETY: the layout is not empty, and the block goes back unused to the allocator it came from.
    unsafe {
        let block = std::hint::black_box(System.alloc(layout));
        if !block.is_null() {
            System.dealloc(block, layout);
        }
    }
}

// SAFETY: every call is passed on to `System` as it is.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_headroom(|| unsafe { System.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        with_headroom(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
