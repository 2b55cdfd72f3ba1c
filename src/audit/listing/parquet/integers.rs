//! The ways in which Parquet packs integers. A decoder holds only its place, and is handed its page each time.

/// Seven bits to a byte, the lowest first.
pub(super) fn unsigned(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let mut number = 0;
    for group in 0..10 {
        let byte = *bytes.get(*at)?;
        *at += 1;
        number |= u64::from(byte & 0x7f) << (7 * group);
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// The same, with the sign in the lowest bit.
pub(super) fn signed(bytes: &[u8], at: &mut usize) -> Option<i64> {
    unsigned(bytes, at).map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
}

/// Numbers of `width` bits each, one after another.
#[derive(Clone, Copy, Default)]
pub(super) struct Bits {
    bit: u64,
    width: u8,
}

impl Bits {
    pub(super) fn new(at: usize, width: u8) -> Self {
        Self { bit: at as u64 * 8, width }
    }

    pub(super) fn next(&mut self, page: &[u8]) -> Option<u64> {
        let start = self.bit;
        self.bit += u64::from(self.width);
        if self.width <= 56
            && let Some(word) = page.get((start / 8) as usize..).and_then(<[u8]>::first_chunk)
        {
            return Some(u64::from_le_bytes(*word) >> (start % 8) & ((1 << self.width) - 1));
        }
        let mut number = 0;
        for bit in start..self.bit {
            number |= u64::from(page.get((bit / 8) as usize)? >> (bit % 8) & 1) << (bit - start);
        }
        Some(number)
    }

    /// Where `count` more numbers end, in bytes.
    fn end_of(self, count: u32) -> Option<usize> {
        (self.bit + u64::from(count) * u64::from(self.width)).div_ceil(8).try_into().ok()
    }
}

/// The encoding `RLE`: runs that repeat one number, and runs of packed ones.
#[derive(Default)]
pub(super) struct Runs {
    /// Where the next run starts, and where the last one ends.
    at: usize,
    end: usize,
    left: u32,
    repeated: Option<u64>,
    packed: Bits,
}

impl Runs {
    pub(super) fn new(at: usize, end: usize, width: u8) -> Option<Self> {
        (width <= 32).then(|| Self { at, end, packed: Bits::new(at, width), ..Self::default() })
    }

    #[inline(always)]
    pub(super) fn next(&mut self, page: &[u8]) -> Option<u64> {
        while self.left == 0 {
            self.start_run(page.get(..self.end)?)?;
        }
        self.left -= 1;
        if self.repeated.is_some() { self.repeated } else { self.packed.next(page.get(..self.end)?) }
    }

    fn start_run(&mut self, page: &[u8]) -> Option<()> {
        let header = u32::try_from(unsigned(page, &mut self.at)?).ok()?;
        let is_packed = header & 1 == 1;
        self.packed = Bits::new(self.at, self.packed.width);
        self.left = (header >> 1).checked_mul(if is_packed { 8 } else { 1 })?;
        self.at = self.packed.end_of(if is_packed { self.left } else { 1 })?;
        self.repeated = if is_packed { None } else { Some(self.packed.next(page)?) };
        Some(())
    }
}

/// The encoding `DELTA_BINARY_PACKED`: a first number, then blocks of differences, each block in several groups.
#[derive(Clone, Default)]
pub(super) struct Deltas {
    /// Where the next group or block starts.
    at: usize,
    groups_per_block: usize,
    group_length: u32,
    /// Where the widths of the block's further groups lie.
    widths: std::ops::Range<usize>,
    least_delta: i64,
    group: Bits,
    left_in_group: u32,
    left: u32,
    last: i64,
}

impl Deltas {
    /// `most` is how many numbers the page can hold.
    pub(super) fn new(page: &[u8], mut at: usize, most: u32) -> Option<Self> {
        let mut count = || u32::try_from(unsigned(page, &mut at)?).ok();
        let block_length = count()?;
        let groups_per_block = count()?;
        let left = count().filter(|&all| all <= most)?;
        let last = signed(page, &mut at)?;
        Some(Self {
            at,
            groups_per_block: groups_per_block as usize,
            group_length: block_length.checked_div(groups_per_block).filter(|&length| length > 0)?,
            // The first number is read as a group of one that adds nothing.
            left_in_group: 1,
            left,
            last,
            ..Self::default()
        })
    }

    pub(super) fn next(&mut self, page: &[u8]) -> Option<i64> {
        self.left = self.left.checked_sub(1)?;
        if self.left_in_group == 0 {
            self.start_group(page)?;
        }
        self.left_in_group -= 1;
        self.last = self.last.wrapping_add(self.least_delta).wrapping_add(self.group.next(page)? as i64);
        Some(self.last)
    }

    fn start_group(&mut self, page: &[u8]) -> Option<()> {
        if self.widths.is_empty() {
            self.least_delta = signed(page, &mut self.at)?;
            self.widths = self.at..self.at.checked_add(self.groups_per_block)?;
            self.at = self.widths.end;
        }
        self.group = Bits::new(self.at, *page.get(self.widths.next()?).filter(|&&width| width <= 64)?);
        self.left_in_group = self.group_length;
        self.at = self.group.end_of(self.group_length)?;
        Some(())
    }

    /// Where whatever follows the numbers starts.
    pub(super) fn end(&self, page: &[u8]) -> Option<usize> {
        let mut rest = self.clone();
        while rest.left > 0 {
            rest.next(page)?;
        }
        Some(rest.at)
    }
}
