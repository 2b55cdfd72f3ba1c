//! The standard allocator, with two changes.
//!
//! It grows the module's memory in proportion to its size. Left alone it grows 64 KiB at a time, and
//! V8 may collect garbage at every growth, so a first run of hundreds of megabytes takes minutes.
//! And it keeps a few freed blocks of each small size at hand, which most loops take straight back.
#![expect(unsafe_code, reason = "a global allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;
use std::cell::Cell;
use std::ptr::null_mut;

const PAGE_BYTES: usize = 1 << 16;
/// Each growth is followed by one of this fraction of the memory.
const HEADROOM_DIVISOR: usize = 16;
/// Every block is aligned to this, and small sizes are rounded up to it.
const STEP: usize = 8;
const SMALL_SIZES: usize = 64;
const SPARES_PER_SIZE: usize = 8;

/// Freed blocks of one size, each of which holds the address of the next.
struct Spares {
    first: Cell<*mut u8>,
    count: Cell<usize>,
}

struct Allocator([Spares; SMALL_SIZES + 1]);

#[cfg(target_feature = "atomics")]
compile_error!("the allocator takes no lock");

// SAFETY: without atomics, a module's memory belongs to one thread.
unsafe impl Sync for Allocator {}

#[global_allocator]
static ALLOCATOR: Allocator =
    Allocator([const { Spares { first: Cell::new(null_mut()), count: Cell::new(0) } }; _]);

impl Allocator {
    /// The layout that `System` knows the block by, and where spares of it are kept.
    #[inline(always)]
    fn classify(&self, size: usize, align: usize) -> (Layout, Option<&Spares>) {
        let steps = size.div_ceil(STEP);
        let spares = if align <= STEP { self.0.get(steps) } else { None };
        let size = if spares.is_some() { steps * STEP } else { size };
        // SAFETY: the alignment is a power of two, and no block within `STEP` of 2 GiB can be had.
        (unsafe { Layout::from_size_align_unchecked(size, align.max(STEP)) }, spares)
    }
}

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

// SAFETY: every block comes from `System`, and goes back to it, under the layout that `classify` gives.
// A spare is a block that its user has freed, with room and alignment for an address.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.classify(layout.size(), layout.align()) {
            (_, Some(spares)) if spares.count.get() > 0 => {
                spares.count.set(spares.count.get() - 1);
                spares.first.replace(unsafe { spares.first.get().cast::<*mut u8>().read() })
            }
            (layout, _) => with_headroom(|| unsafe { System.alloc(layout) }),
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let [old, new] = [layout.size(), size].map(|size| self.classify(size, layout.align()).0);
        with_headroom(|| unsafe { System.realloc(block, old, new.size()) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.classify(layout.size(), layout.align()) {
            (_, Some(spares)) if spares.count.get() < SPARES_PER_SIZE => {
                spares.count.set(spares.count.get() + 1);
                unsafe { block.cast::<*mut u8>().write(spares.first.replace(block)) }
            }
            (layout, _) => unsafe { System.dealloc(block, layout) },
        }
    }
}
