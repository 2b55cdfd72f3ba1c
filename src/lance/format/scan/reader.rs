//! The rows of a version's fragments.

use crate::base::io::{Io, Task};
use crate::lance::format::{Array, Filter, Fragment, Schema};
use crate::{Result, error};
use roaring::RoaringBitmap;
use std::ops::Range;
use std::rc::Rc;

pub(crate) struct Reader;

fn unread<'a, T>() -> Task<'a, Result<T>> {
    Box::pin(async { Err(error!(Unsupported, "reading rows")) })
}

impl Reader {
    pub(crate) fn deleted<'a>(
        &'a self,
        _io: &'a Io,
        _fragment: &'a Fragment,
    ) -> Task<'a, Result<Rc<RoaringBitmap>>> {
        unread()
    }

    pub(crate) fn blocks<'a>(
        &'a self,
        _io: &'a Io,
        _fragment: &'a Fragment,
        _columns: &'a Schema,
    ) -> Task<'a, Result<Vec<Range<u64>>>> {
        unread()
    }

    pub(crate) fn read<'a>(
        &'a self,
        _io: &'a Io,
        _fragment: &'a Fragment,
        _columns: &'a Schema,
        _rows: &'a [Range<u64>],
    ) -> Task<'a, Result<Array>> {
        unread()
    }

    pub(crate) fn matching<'a>(
        &'a self,
        _io: &'a Io,
        _fragment: &'a Fragment,
        _filter: &'a Filter,
    ) -> Task<'a, Result<RoaringBitmap>> {
        unread()
    }
}
