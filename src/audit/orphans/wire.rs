//! The bytes in which a shard hands values to the merge. They are stored, so a change needs a new shard version.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

/// Writes the values that it is shown, or reads into them, so that one list of fields serves both ways.
pub(super) enum Wire<'a> {
    Writing(Vec<u8>),
    Reading(&'a [u8]),
    Broken,
}

pub(super) trait Carry: Default {
    fn carry(&mut self, wire: &mut Wire);
}

/// Carries a struct as these of its fields.
macro_rules! carried {
    ($name:ty: $($field:tt),+) => {
        impl super::wire::Carry for $name {
            fn carry(&mut self, wire: &mut super::wire::Wire) {
                $(super::wire::Carry::carry(&mut self.$field, wire);)+
            }
        }
    };
}
pub(super) use carried;

pub(super) fn packed(value: &mut impl Carry) -> Vec<u8> {
    let mut wire = Wire::Writing(Vec::new());
    value.carry(&mut wire);
    wire.into_bytes()
}

pub(super) fn unpacked<T: Carry>(bytes: &[u8]) -> Option<T> {
    let mut wire = Wire::Reading(bytes);
    let value = wire.read();
    matches!(wire, Wire::Reading([])).then_some(value)
}

impl Wire<'_> {
    pub(super) fn read<T: Carry>(&mut self) -> T {
        let mut value = T::default();
        value.carry(self);
        value
    }

    pub(super) fn has_more(&self) -> bool {
        matches!(self, Self::Reading([_, ..]))
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        if let Self::Writing(bytes) = self { bytes } else { Vec::new() }
    }

    fn bytes(&mut self, bytes: &mut [u8]) {
        match self {
            Self::Writing(written) => written.extend_from_slice(bytes),
            Self::Reading(rest) => match rest.split_off(..bytes.len()) {
                Some(read) => bytes.copy_from_slice(read),
                None => *self = Self::Broken,
            },
            Self::Broken => {}
        }
    }

    /// Each item takes a byte at least.
    fn length(&mut self, mut length: usize) -> usize {
        length.carry(self);
        if matches!(self, Self::Reading(rest) if rest.len() < length) {
            *self = Self::Broken;
        }
        if matches!(self, Self::Broken) { 0 } else { length }
    }

    pub(super) fn json<T: Serialize + DeserializeOwned>(&mut self, value: &mut T) {
        let mut text = serde_json::to_string(value).unwrap_or_default();
        text.carry(self);
        match serde_json::from_str(&text) {
            _ if matches!(self, Self::Writing(_)) => {}
            Ok(read) => *value = read,
            Err(_) => *self = Self::Broken,
        }
    }
}

/// Seven bits a byte, the lowest first.
impl Carry for u64 {
    fn carry(&mut self, wire: &mut Wire) {
        let given = std::mem::take(self);
        for shift in (0..64).step_by(7) {
            let rest = given >> shift;
            let mut byte = [rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7];
            wire.bytes(&mut byte);
            *self |= u64::from(byte[0] & 0x7f) << shift;
            if byte[0] < 0x80 {
                break;
            }
        }
    }
}

macro_rules! carried_as_number {
    ($($name:ty),+) => {$(
        impl Carry for $name {
            fn carry(&mut self, wire: &mut Wire) {
                let mut number = *self as u64;
                number.carry(wire);
                *self = number as Self;
            }
        }
    )+};
}
carried_as_number!(usize, i64);

impl Carry for bool {
    fn carry(&mut self, wire: &mut Wire) {
        let mut number = u64::from(*self);
        number.carry(wire);
        *self = number != 0;
    }
}

impl Carry for Vec<u8> {
    fn carry(&mut self, wire: &mut Wire) {
        self.resize(wire.length(self.len()), 0);
        wire.bytes(self);
    }
}

impl Carry for String {
    fn carry(&mut self, wire: &mut Wire) {
        let mut bytes = std::mem::take(self).into_bytes();
        bytes.carry(wire);
        match Self::from_utf8(bytes) {
            Ok(text) => *self = text,
            Err(_) => *wire = Wire::Broken,
        }
    }
}

impl<T: Carry> Carry for Option<T> {
    fn carry(&mut self, wire: &mut Wire) {
        let mut is_some = self.is_some();
        is_some.carry(wire);
        if is_some {
            self.get_or_insert_default().carry(wire);
        }
    }
}

impl<T: Carry> Carry for Vec<T> {
    fn carry(&mut self, wire: &mut Wire) {
        self.resize_with(wire.length(self.len()), T::default);
        self.iter_mut().for_each(|item| item.carry(wire));
    }
}

impl<A: Carry, B: Carry> Carry for (A, B) {
    fn carry(&mut self, wire: &mut Wire) {
        self.0.carry(wire);
        self.1.carry(wire);
    }
}

impl<T: Carry> Carry for BTreeMap<String, T> {
    fn carry(&mut self, wire: &mut Wire) {
        let mut entries = Vec::from_iter(std::mem::take(self));
        entries.carry(wire);
        self.extend(entries);
    }
}
