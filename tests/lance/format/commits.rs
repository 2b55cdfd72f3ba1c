//! Version files: finding them, reading them, and making the next one.

use crate::support::*;
use lakepath::Code;
use lakepath::internals::format::*;

const ROW: &[u8] = br#"{"object_id": "a", "n": 1}"#;

fn fragment(rows: &[u8], format: FileFormat) -> NewFragment {
    Batch::decode(rows, None).unwrap().to_data_file(format, STAMP.uuid).unwrap().0
}

fn created(format: FileFormat) -> Manifest {
    let batch = Batch::decode(ROW, None).unwrap();
    Manifest::create(batch.schema(), format, false, Some(&fragment(ROW, format)), STAMP).unwrap()
}

/// The version file with `fields` added to its manifest. In protobuf, a later field wins.
fn with_fields(manifest: &Manifest, fields: &[u8]) -> Vec<u8> {
    let mut file = manifest.encode();
    let footer = file.split_off(file.len() - 16);
    let position = u64::from_le_bytes(*footer.first_chunk().unwrap()) as usize;
    file.extend_from_slice(fields);
    let length = (file.len() - position - 4) as u32;
    file[position..position + 4].copy_from_slice(&length.to_le_bytes());
    [file, footer].concat()
}

#[test]
fn every_version_of_every_fixture_decodes_and_survives_encoding() {
    let mut count = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/lance/fixtures")).unwrap()
    {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = name.strip_suffix(".tar.gz") else { continue };
        for (key, bytes) in unpack(&format!("data/lance/fixtures/{name}")) {
            let Some((_, version)) = Naming::parse(&key) else { continue };
            let manifest = Manifest::decode(&bytes).unwrap();
            assert_eq!(manifest.version, version, "{name}/{key}");
            // Whoever encodes a version is named as its writer.
            let expected = format!("{manifest:?}").replace("writer: \"lance\"", "writer: \"lakepath\"");
            let again = Manifest::decode(&manifest.encode()).unwrap();
            assert_eq!(format!("{again:?}"), expected, "{name}/{key}");
            count += 1;
        }
    }
    assert!(count > 50);
}

#[test]
fn the_latest_version_is_found_among_other_files() {
    for (naming, requests) in [(Naming::V2, 1), (Naming::V1, 2)] {
        let others = ["_versions/.tmp1", "_versions/latest_version_hint.json", "_versions/old/99.manifest"]
            .map(String::from);
        let keys =
            (3..=12).map(|version| naming.key(version)).chain([naming.key(13) + "-staged"]).chain(others);
        let (mut memory, table) = stored(&keys.map(|key| (key, Vec::new())).collect());
        let file = memory.run(async |io| latest_version(io, &table).await).unwrap().unwrap();
        assert_eq!((file.version, file.naming, memory.log.len()), (12, naming, requests));
        let all = memory.run(async |io| list_versions(io, &table).await).unwrap();
        assert!(all.iter().map(|file| file.version).eq(3..=12));
    }
}

#[test]
fn an_append_adds_one_fragment_and_keeps_the_rest() {
    let mut first = created(FileFormat::V2_1);
    first.table_metadata.insert("owner".into(), "me".into());
    let second =
        Manifest::decode(&first.append([&fragment(ROW, FileFormat::V2_1)], STAMP).unwrap().encode()).unwrap();
    assert_eq!((second.version, second.rows(), second.timestamp), (2, 2, STAMP.now));
    assert_eq!((&second.fragments[0], second.fragments[1].id), (&first.fragments[0], 1));
    assert_eq!(second.table_metadata, first.table_metadata);
    assert_eq!(second.transaction_id(), Some(STAMP.uuid.to_string()));
}

#[test]
fn fragment_ids_are_never_reused() {
    let first = created(FileFormat::V2_2);
    let empty = first.overwrite(&first.schema, FileFormat::V2_2, None, STAMP).unwrap();
    let third =
        Manifest::decode(&empty.encode()).unwrap().append([&fragment(ROW, FileFormat::V2_2)], STAMP).unwrap();
    assert_eq!((empty.rows(), third.fragments[0].id), (0, 1));
}

#[test]
fn rows_written_for_another_schema_or_format_are_not_committed() {
    for other in [fragment(ROW, FileFormat::V2_0), fragment(br#"{"n": 1}"#, FileFormat::V2_2)] {
        assert_refused(
            created(FileFormat::V2_2).append([&other], STAMP),
            Code::ConcurrentModification,
            "changed",
        );
    }
}

#[test]
fn fields_from_a_newer_lance_reach_the_next_version() {
    let field_900 = b"\xa2\x38\x06future";
    let manifest = Manifest::decode(&with_fields(&created(FileFormat::V2_2), field_900)).unwrap();
    let next = manifest.append([&fragment(ROW, FileFormat::V2_2)], STAMP).unwrap().encode();
    assert!(next.windows(field_900.len()).any(|window| window == field_900));
}

#[test]
fn unknown_feature_flags_block_reading_or_only_writing() {
    let manifest = created(FileFormat::V2_2);
    let (reader_bit_20, writer_bit_14) = (b"\x48\x80\x80\x40", b"\x50\x80\x80\x01");
    assert_refused(
        Manifest::decode(&with_fields(&manifest, reader_bit_20)),
        Code::Unsupported,
        "feature flag 1048576",
    );
    let readable = Manifest::decode(&with_fields(&manifest, writer_bit_14)).unwrap();
    assert_refused(readable.check_appendable(), Code::Unsupported, "managed blobs");
    assert_refused(
        readable.overwrite(&manifest.schema, FileFormat::V2_2, None, STAMP),
        Code::Unsupported,
        "managed blobs",
    );
}

#[test]
fn an_overwrite_raises_the_mark_of_a_table_that_never_reuses_field_ids() {
    let (writer_bit_15, mark) = (b"\x50\x80\x80\x02", |highest: u8| [0xc0, 0x01, highest]);
    let manifest =
        Manifest::decode(&with_fields(&created(FileFormat::V2_2), &[&writer_bit_15[..], &mark(5)].concat()))
            .unwrap();
    let next = manifest.overwrite(&manifest.schema, FileFormat::V2_2, None, STAMP).unwrap();
    assert!(next.schema != manifest.schema && next.schema.same_columns(&manifest.schema));
    assert!(next.encode().windows(3).any(|window| window == mark(7)));
}

#[test]
fn a_clone_of_a_clone_points_each_file_at_the_table_that_holds_it() {
    let source = latest(&catalog("2.2-few-deleted")).unwrap();
    let clone = Manifest::decode(&source.shallow_clone("s3://a/t.lance", STAMP).unwrap().encode()).unwrap();
    assert_eq!((clone.version, clone.rows()), (source.version, source.rows()));
    assert_eq!(clone.fragments[0].deletion.as_ref().unwrap().base_id, Some(0));

    let first = created(FileFormat::V2_2).shallow_clone("/first", STAMP).unwrap();
    let second = first
        .append([&fragment(ROW, FileFormat::V2_2)], STAMP)
        .unwrap()
        .shallow_clone("/second", STAMP)
        .unwrap();
    let holder = |fragment: &Fragment| {
        second.base_paths.iter().find(|base| Some(base.id) == fragment.files[0].base_id)
    };
    assert!(
        second.fragments.iter().map(|fragment| &holder(fragment).unwrap().path).eq(["/first", "/second"])
    );
}
