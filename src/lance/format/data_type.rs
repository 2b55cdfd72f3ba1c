//! The column types that lakepath reads and writes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimeUnit {
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

impl TimeUnit {
    /// In the order of Arrow's numbering.
    pub(crate) const ALL: [Self; 4] = [Self::Second, Self::Millisecond, Self::Microsecond, Self::Nanosecond];

    pub(crate) fn nanoseconds(self) -> i128 {
        [1_000_000_000, 1_000_000, 1000, 1][self as usize]
    }

    pub(crate) fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|unit| unit.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        ["s", "ms", "us", "ns"][self as usize]
    }
}

/// Widths are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum DataType {
    Bool,
    Int {
        width: usize,
        signed: bool,
    },
    Float {
        width: usize,
    },
    /// `large` means 64-bit offsets.
    Text {
        large: bool,
    },
    Binary {
        large: bool,
    },
    /// Days since 1970.
    Date32,
    /// Milliseconds since 1970.
    Date64,
    Timestamp {
        unit: TimeUnit,
        zone: Option<String>,
    },
    /// Since midnight. Seconds and milliseconds take four bytes, and finer units eight.
    Time {
        unit: TimeUnit,
    },
    Duration {
        unit: TimeUnit,
    },
    /// A signed integer that counts steps of ten to the power of minus `scale`.
    Decimal {
        width: usize,
        precision: u8,
        scale: i8,
    },
    FixedBinary {
        width: usize,
    },
    /// A document in Lance's binary form: see [`super::jsonb`].
    Json,
    /// A fixed number of floats, each `width` wide.
    Vector {
        width: usize,
        dimension: usize,
    },
}

/// Far above the output of any embedding model.
pub(crate) const MAX_DIMENSION: usize = 1 << 20;

const NAMED: [(&str, DataType); 27] = [
    ("bool", DataType::Bool),
    ("int8", DataType::Int { width: 1, signed: true }),
    ("int16", DataType::Int { width: 2, signed: true }),
    ("int32", DataType::Int { width: 4, signed: true }),
    ("int64", DataType::Int { width: 8, signed: true }),
    ("uint8", DataType::Int { width: 1, signed: false }),
    ("uint16", DataType::Int { width: 2, signed: false }),
    ("uint32", DataType::Int { width: 4, signed: false }),
    ("uint64", DataType::Int { width: 8, signed: false }),
    ("halffloat", DataType::Float { width: 2 }),
    ("float", DataType::Float { width: 4 }),
    ("double", DataType::Float { width: 8 }),
    ("string", DataType::Text { large: false }),
    ("large_string", DataType::Text { large: true }),
    ("binary", DataType::Binary { large: false }),
    ("large_binary", DataType::Binary { large: true }),
    ("date32:day", DataType::Date32),
    ("date64:ms", DataType::Date64),
    ("time32:s", DataType::Time { unit: TimeUnit::Second }),
    ("time32:ms", DataType::Time { unit: TimeUnit::Millisecond }),
    ("time64:us", DataType::Time { unit: TimeUnit::Microsecond }),
    ("time64:ns", DataType::Time { unit: TimeUnit::Nanosecond }),
    ("duration:s", DataType::Duration { unit: TimeUnit::Second }),
    ("duration:ms", DataType::Duration { unit: TimeUnit::Millisecond }),
    ("duration:us", DataType::Duration { unit: TimeUnit::Microsecond }),
    ("duration:ns", DataType::Duration { unit: TimeUnit::Nanosecond }),
    ("json", DataType::Json),
];

impl DataType {
    /// Reads Lance's name for a type. `None` is a type that lakepath does not write.
    pub(crate) fn parse(logical_type: &str) -> Option<Self> {
        if let Some(rest) = logical_type.strip_prefix("timestamp:") {
            let (unit, zone) = rest.split_once(':')?;
            let unit = TimeUnit::parse(unit)?;
            return Some(Self::Timestamp { unit, zone: (zone != "-").then(|| zone.to_owned()) });
        }
        if let Some(rest) = logical_type.strip_prefix("decimal:") {
            let (bits, rest) = rest.split_once(':')?;
            let (precision, scale) = rest.split_once(':')?;
            return Self::decimal(bits.parse().ok()?, precision.parse().ok()?, scale.parse().ok()?);
        }
        if let Some(width) = logical_type.strip_prefix("fixed_size_binary:") {
            return Self::fixed_binary(width.parse().ok()?);
        }
        let named = |name: &str| NAMED.iter().find(|(known, _)| *known == name).map(|(_, kind)| kind.clone());
        let Some(rest) = logical_type.strip_prefix("fixed_size_list:") else { return named(logical_type) };
        let (item, dimension) = rest.split_once(':')?;
        match (named(item)?, dimension.parse().ok()?) {
            (Self::Float { width }, dimension @ 1..=MAX_DIMENSION) => Some(Self::Vector { width, dimension }),
            _ => None,
        }
    }

    pub(crate) fn decimal(bits: i64, precision: i64, scale: i64) -> Option<Self> {
        let most_digits = match bits {
            128 => 38,
            256 => 76,
            _ => return None,
        };
        let is_valid = (1..=most_digits).contains(&precision) && (-most_digits..=precision).contains(&scale);
        is_valid.then_some(Self::Decimal {
            width: bits as usize / 8,
            precision: precision as u8,
            scale: scale as i8,
        })
    }

    pub(crate) fn fixed_binary(width: usize) -> Option<Self> {
        (1..=MAX_DIMENSION).contains(&width).then_some(Self::FixedBinary { width })
    }

    /// Lance's name for the type.
    pub(crate) fn logical_type(&self) -> String {
        match self {
            Self::Timestamp { unit, zone } => {
                ["timestamp", unit.name(), zone.as_deref().unwrap_or("-")].join(":")
            }
            &Self::Vector { width, dimension } => {
                format!("fixed_size_list:{}:{dimension}", Self::Float { width }.logical_type())
            }
            Self::Decimal { width, precision, scale } => format!("decimal:{}:{precision}:{scale}", width * 8),
            Self::FixedBinary { width } => format!("fixed_size_binary:{width}"),
            _ => NAMED.iter().find(|(_, kind)| kind == self).map_or("", |(name, _)| name).to_owned(),
        }
    }

    /// The nanoseconds in one step of a date or timestamp.
    pub(crate) fn tick(&self) -> Option<i128> {
        match self {
            Self::Date32 => Some(86_400 * TimeUnit::Second.nanoseconds()),
            Self::Date64 => Some(TimeUnit::Millisecond.nanoseconds()),
            Self::Timestamp { unit, .. } => Some(unit.nanoseconds()),
            _ => None,
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        match *self {
            Self::Bool => Shape::Bit,
            Self::Int { width, .. } | Self::Float { width } => Shape::Scalar { width },
            Self::Decimal { width, .. } | Self::FixedBinary { width } => Shape::Scalar { width },
            Self::Date32 | Self::Time { unit: TimeUnit::Second | TimeUnit::Millisecond } => {
                Shape::Scalar { width: 4 }
            }
            Self::Date64 | Self::Timestamp { .. } | Self::Time { .. } | Self::Duration { .. } => {
                Shape::Scalar { width: 8 }
            }
            Self::Json => Shape::Variable { offset_width: 8 },
            Self::Text { large } | Self::Binary { large } => {
                Shape::Variable { offset_width: if large { 8 } else { 4 } }
            }
            Self::Vector { width, dimension } => Shape::Vector { width, dimension },
        }
    }
}

/// How a type's values lie in memory, which is all that an encoder needs to know of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// One byte a value in a [`super::column::Column`], one bit in a file.
    Bit,
    Scalar {
        width: usize,
    },
    Vector {
        width: usize,
        dimension: usize,
    },
    Variable {
        offset_width: usize,
    },
}

impl Shape {
    /// The bytes that every row takes in a column, null or not.
    pub(crate) fn stride(self) -> usize {
        match self {
            Self::Bit => 1,
            Self::Scalar { width } => width,
            Self::Vector { width, dimension } => width * dimension,
            Self::Variable { .. } => 0,
        }
    }
}
