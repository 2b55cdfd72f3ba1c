//! The numbers of the fields in Lance's protobuf messages, with a module for each message.

macro_rules! messages {
    ($($(#[$doc:meta])* $message:ident { $($(#[$about:meta])* $field:ident = $number:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        pub(crate) mod $message {
            $($(#[$about])* pub(crate) const $field: u64 = $number;)*
        }
    )*};
}

// Protobuf's own.
messages! {
    map_entry { KEY = 1, VALUE = 2 }
    timestamp { SECONDS = 1, NANOSECONDS = 2 }
    any { TYPE = 1, VALUE = 2 }
}

// A version file.
messages! {
    manifest {
        FIELDS = 1,
        FRAGMENTS = 2,
        VERSION = 3,
        AUX_DATA_POSITION = 4,
        SCHEMA_METADATA = 5,
        INDEX_POSITION = 6,
        TIMESTAMP = 7,
        TAG = 8,
        READER_FLAGS = 9,
        WRITER_FLAGS = 10,
        MAX_FRAGMENT_ID = 11,
        TRANSACTION_FILE = 12,
        WRITER = 13,
        NEXT_ROW_ID = 14,
        DATA_FORMAT = 15,
        CONFIG = 16,
        BASE_PATHS = 18,
        TABLE_METADATA = 19,
        BRANCH = 20,
        OLD_TRANSACTION_POSITION = 21,
        TRANSACTION_POSITION = 23,
        MAX_FIELD_ID = 24,
    }
    writer { LIBRARY = 1, VERSION = 2 }
    data_format { NAME = 1, VERSION = 2 }
    base_path { ID = 1, IS_TABLE = 3, PATH = 4 }
    /// A manifest has these two fields under the same numbers.
    schema { FIELDS = 1, METADATA = 5 }
    field {
        NAME = 2,
        ID = 3,
        PARENT = 4,
        LOGICAL_TYPE = 5,
        NULLABLE = 6,
        LEGACY_ENCODING = 7,
        METADATA = 10,
        IS_PRIMARY_KEY = 12,
    }
    fragment {
        ID = 1,
        FILES = 2,
        DELETION_FILE = 3,
        PHYSICAL_ROWS = 4,
        ROW_IDS = 5,
        EXTERNAL_ROW_IDS = 6,
        /// For each row, the version that last updated it.
        UPDATED_AT = 7,
        EXTERNAL_UPDATED_AT = 8,
        /// For each row, the version that created it.
        CREATED_AT = 9,
        EXTERNAL_CREATED_AT = 10,
    }
    data_file { PATH = 1, FIELDS = 2, COLUMNS = 3, MAJOR_VERSION = 4, MINOR_VERSION = 5, SIZE = 6, BASE_ID = 7 }
    deletion_file { TYPE = 1, READ_VERSION = 2, ID = 3, ROWS = 4, BASE_ID = 7 }
    row_ids { SEGMENTS = 1 }
    row_versions { RUNS = 1 }
    version_run { ROWS = 1, VERSION = 2 }
    segment { RANGE = 1, RANGE_WITH_HOLES = 2, RANGE_WITH_BITMAP = 3, SORTED_ARRAY = 4, ARRAY = 5 }
    /// Each of the three segments that are ranges.
    range { START = 1, END = 2, HOLES = 3, BITMAP = 3 }
    number_array { U16 = 1, U32 = 2, U64 = 3 }
    packed_numbers { BASE = 1, OFFSETS = 2 }
    index_section { INDICES = 1 }
    vector_index { METRIC = 1 }
    index { UUID = 1, FIELDS = 2, NAME = 3, FRAGMENTS = 5, DETAILS = 6, BASE_ID = 9, FILES = 10 }
    index_uuid { BYTES = 1 }
    index_file { PATH = 1 }
}

// A transaction, which holds one operation.
messages! {
    transaction { READ_VERSION = 1, UUID = 2, APPEND = 100, DELETE = 101, OVERWRITE = 102, REWRITE = 104, RESTORE = 106, RESERVE_FRAGMENTS = 107, UPDATE = 108, CLONE = 113 }
    append { FRAGMENTS = 1 }
    delete { UPDATED_FRAGMENTS = 1, REMOVED_IDS = 2, PREDICATE = 3 }
    update { REMOVED_IDS = 1, UPDATED_FRAGMENTS = 2, NEW_FRAGMENTS = 3, REWRITTEN_FIELDS = 6 }
    /// Its fragments have the same number as an append's.
    overwrite { FIELDS = 2, SCHEMA_METADATA = 3 }
    rewrite { GROUPS = 3 }
    rewrite_group { OLD_FRAGMENTS = 1, NEW_FRAGMENTS = 2 }
    restore { VERSION = 1 }
    clone { IS_SHALLOW = 1, SOURCE_VERSION = 3, SOURCE_PATH = 4 }
}

// A data file.
messages! {
    file_descriptor { SCHEMA = 1, ROWS = 2 }
    legacy_metadata { BATCH_OFFSETS = 2 }
    column { ENCODING = 1, PAGES = 2 }
    column_encoding { PLAIN_VALUES = 1 }
    page { BUFFER_POSITIONS = 1, BUFFER_SIZES = 2, ROWS = 3, ENCODING = 4, FIRST_ROW = 5 }
    encoding { DIRECT = 2 }
    direct_encoding { CONTENT = 1 }
}

/// Format 2.0's `ArrayEncoding`: its cases, and their messages.
pub(super) mod array {
    pub(crate) use case::*;

    messages! {
        case {
            FLAT = 1,
            NULLABLE = 2,
            FIXED_SIZE_LIST = 3,
            LIST = 4,
            STRUCT = 5,
            BINARY = 6,
            DICTIONARY = 7,
            FSST = 8,
        }
        flat { BITS = 1, BUFFER = 2, COMPRESSION = 3 }
        /// A `PLACE` of zero is the page itself.
        buffer { INDEX = 1, PLACE = 2 }
        compression { SCHEME = 1 }
        nullable { NO_NULLS = 1, SOME_NULLS = 2, ALL_NULLS = 3 }
        no_nulls { VALUES = 1 }
        some_nulls { VALIDITY = 1, VALUES = 2 }
        fixed_size_list { DIMENSION = 1, ITEMS = 2 }
        list { OFFSETS = 1, NULL_ADJUSTMENT = 2, ITEM_COUNT = 3 }
        binary { OFFSETS = 1, BYTES = 2, NULL_ADJUSTMENT = 3 }
        dictionary { INDICES = 1, ITEMS = 2, ITEM_COUNT = 3 }
        fsst { VALUES = 1, SYMBOLS = 2 }
    }
}

/// `PageLayout`, from format 2.1: its cases, and their messages.
pub(super) mod layout {
    pub(crate) use case::*;
    pub(crate) use layer::*;

    messages! {
        case { MINI_BLOCK = 1, CONSTANT = 2, FULL_ZIP = 3, BLOB = 4 }
        /// What one level of nesting may hold. Each layout lists these in `LAYERS`, innermost first.
        layer {
            VALID_ITEM = 1,
            VALID_LIST = 2,
            NULLABLE_ITEM = 3,
            NULLABLE_LIST = 4,
            EMPTY_LIST = 5,
            NULL_AND_EMPTY_LIST = 6,
        }
        mini_block {
            REPETITIONS = 1,
            DEFINITIONS = 2,
            VALUES = 3,
            DICTIONARY = 4,
            DICTIONARY_SIZE = 5,
            LAYERS = 6,
            BUFFER_COUNT = 7,
            ROW_INDEX_DEPTH = 8,
            VALUE_COUNT = 9,
            HAS_LARGE_CHUNKS = 10,
        }
        constant {
            LAYERS = 5,
            INLINE_VALUE = 6,
            REPETITIONS = 7,
            DEFINITIONS = 8,
            REPETITION_COUNT = 9,
            DEFINITION_COUNT = 10,
        }
        full_zip {
            REPETITION_BITS = 1,
            DEFINITION_BITS = 2,
            VALUE_BITS = 3,
            LENGTH_BITS = 4,
            LEVEL_COUNT = 5,
            VALUE_COUNT = 6,
            VALUES = 7,
            LAYERS = 8,
        }
    }
}

/// `CompressiveEncoding`, from format 2.1: its cases, and their messages.
pub(super) mod codec {
    pub(crate) use case::*;

    messages! {
        case {
            FLAT = 1,
            VARIABLE = 2,
            CONSTANT = 3,
            OUT_OF_LINE_BITPACKING = 4,
            INLINE_BITPACKING = 5,
            FSST = 6,
            RLE = 8,
            BYTE_STREAM_SPLIT = 9,
            GENERAL = 10,
            FIXED_SIZE_LIST = 11,
            PACKED_STRUCT = 12,
            VARIABLE_PACKED_STRUCT = 13,
        }
        flat { BITS = 1, COMPRESSION = 2 }
        variable { OFFSETS = 1 }
        out_of_line { UNPACKED_BITS = 1, VALUES = 3 }
        inline { UNPACKED_BITS = 1 }
        fsst { SYMBOLS = 1, VALUES = 2 }
        rle { VALUES = 1, RUN_LENGTHS = 2 }
        byte_stream_split { VALUES = 1 }
        general { COMPRESSION = 1, VALUES = 3 }
        compression { SCHEME = 1 }
        scheme { LZ4 = 1, ZSTD = 2 }
        fixed_size_list { DIMENSION = 1, VALUES = 2, HAS_VALIDITY = 3 }
    }
}
