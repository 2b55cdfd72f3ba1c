//! Shallow clones, which read their source's files.
//!
//! Only a clone's own versions say so, and LanceDB leaves no trace in the source. So whoever is about to delete a
//! table's files surveys the database first.

use super::DirectoryNamespace;
use super::catalog::Catalog;
use super::path::{confine, folded};
use super::storage::Contents;
use crate::base::address::Address;
use crate::base::io::{Io, Object, PARALLEL, Store, Task, each};
use crate::lance::format::{BasePath, Manifest, VERSIONS, latest_version};
use crate::lance::namespace::id::Id;
use crate::lance::side_files::clone_record;
use crate::{Error, Result, error};
use std::collections::{BTreeMap, BTreeSet};

/// How far a survey goes into folders that are no tables. Past the first level, it takes on only so many at each.
const MAX_LEVELS: usize = 4;
const MAX_FOLDERS: usize = 100;

/// Which tables may read the files of others.
#[derive(Default)]
pub(crate) struct Survey {
    /// The folders in which a version was found.
    tables: BTreeSet<String>,
    /// Those that have base paths.
    clones: BTreeMap<String, OutsideFiles>,
}

/// What a version reads outside its own folder.
enum OutsideFiles {
    Bases(Vec<Base>),
    /// It cannot be decoded. These are its bytes as text in lower case, where any base path still shows.
    Unknown(String),
}

struct Base {
    /// Folded.
    path: String,
    keys: Vec<String>,
    /// On a disk, a path outside the root can lead to one of its tables under any name.
    may_be_link: bool,
}

/// The files, and the folders of indices, that a version reads under one of its base paths.
pub(super) fn keys_read_from(manifest: &Manifest, base: &BasePath) -> Vec<String> {
    match manifest.needs() {
        Ok(needs) => {
            needs.into_iter().filter(|need| need.base == Some(&base.path)).map(|need| need.key).collect()
        }
        Err(_) => manifest.keys_under(Some(base.id)).into_iter().map(|key| base.place(key)).collect(),
    }
}

impl OutsideFiles {
    async fn of(io: &Io, root: &DirectoryNamespace, table: &Store, key: &str) -> Result<Option<Self>> {
        let Some(bytes) = table.get(io, key, None).await? else { return Ok(None) };
        let manifest = Manifest::decode(&bytes).ok();
        let Some(manifest) = manifest.filter(|read| read.base_paths.is_empty() || read.needs().is_ok())
        else {
            return Ok(Some(Self::Unknown(String::from_utf8_lossy(&bytes).to_lowercase())));
        };
        let bases = manifest.base_paths.iter().map(|base| {
            let path = Address::parse(&base.path)
                .map_or(base.path.replace('\\', "/"), |address| address.key().into());
            let is_on_disk = !base.path.contains("://") || base.path.starts_with("file");
            Base {
                path: format!("/{}", folded(&path)),
                keys: keys_read_from(&manifest, base),
                may_be_link: is_on_disk && root.key_of(&base.path).is_none(),
            }
        });
        Ok(Some(Self::Bases(bases.collect())))
    }

    /// A base path is matched by the folder's name, since the root may have been reached by another path or scheme.
    fn mentions(&self, folder: &str) -> bool {
        match self {
            Self::Bases(bases) => {
                let folder = format!("/{}", folded(folder));
                bases.iter().any(|base| base.path.contains(&folder))
            }
            Self::Unknown(text) => {
                let url = Address::parse("s3://bucket").map(|top| top.join(folder).url()).unwrap_or_default();
                let spellings = [&format!("/{folder}"), url.trim_start_matches("s3://bucket")];
                spellings.iter().any(|name| text.contains(&name.to_lowercase()))
            }
        }
    }

    fn may_follow_link(&self) -> bool {
        matches!(self, Self::Bases(bases) if bases.iter().any(|base| base.may_be_link))
    }

    /// `files` are the keys in `folder`, in lower case. Their random names tell it from a namesake elsewhere.
    fn needs_any(&self, folder: &str, files: &BTreeSet<String>) -> bool {
        let Self::Bases(bases) = self else { return self.mentions(folder) };
        let folder = format!("/{}", folded(folder));
        let is_there =
            |key: String| files.range(key.clone()..).next().is_some_and(|file| file.starts_with(&key));
        bases.iter().any(|Base { path, keys, may_be_link }| {
            let named = path.match_indices(&folder).map(|(at, _)| &path[at + folder.len()..]);
            let mut insides = named.chain(["", "data/"].into_iter().filter(|_| *may_be_link));
            insides.any(|inside| keys.iter().any(|key| is_there(format!("{inside}{}", key.to_lowercase()))))
        })
    }
}

impl Survey {
    pub(super) fn add(&mut self, new: Self) -> &mut Self {
        self.tables.extend(new.tables);
        self.clones.extend(new.clones);
        self
    }

    fn naming(&self, source: &str) -> impl Iterator<Item = &String> {
        self.clones
            .iter()
            .filter(move |(clone, reads)| *clone != source && reads.mentions(source))
            .map(|(clone, _)| clone)
    }
}

impl DirectoryNamespace {
    /// Notes in `source` that `clone` is about to depend on it, for a drop or a cleanup that is past its survey.
    /// Both are folders within [`Self::store`].
    pub async fn record_clone(&self, io: &Io, source: &str, clone: &str) -> Result<()> {
        self.check_may_write()?;
        let key = clone_record::key(io.uuid());
        self.store.folder(&confine(source)?).put_with_retries(io, &key, confine(clone)?.as_bytes()).await
    }

    /// The folders in this root from which a version reads files. A clone of a clone has several.
    pub(crate) fn sources_of(&self, manifest: &Manifest) -> Vec<String> {
        let used = manifest.base_paths.iter().filter(|base| !keys_read_from(manifest, base).is_empty());
        used.filter_map(|base| confine(&self.key_of(&base.path)?).ok()).collect()
    }

    /// The sources that a version knows by another path to this root, such as a link. Its files give them away.
    pub(crate) async fn sources_by_other_paths(&self, io: &Io, manifest: &Manifest) -> Result<Vec<String>> {
        let mut sources = Vec::new();
        for base in manifest.base_paths.iter().filter(|base| self.key_of(&base.path).is_none()) {
            let (Ok(address), Some(file)) =
                (Address::parse(&base.path), manifest.keys_under(Some(base.id)).pop())
            else {
                continue;
            };
            for folder in address.tails().filter_map(|tail| confine(tail).ok()) {
                if self.store.folder(&folder).head(io, &file).await?.is_some() {
                    sources.push(folder);
                    break;
                }
            }
        }
        Ok(sources)
    }

    async fn recorded_clones(&self, io: &Io, source: &str) -> Result<BTreeSet<String>> {
        let table = self.store.folder(source);
        let read = async |record: Object| {
            let text =
                table.get(io, &record.key, Some((0, clone_record::MAX_BYTES))).await?.unwrap_or_default();
            Ok(confine(&String::from_utf8_lossy(&text)).ok())
        };
        Ok(each(table.list_all(io, clone_record::FOLDER, false).await?.objects, read)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    /// Reads the latest version in each folder, which has the base paths of all earlier ones. Gives the folders
    /// that have none.
    async fn look_at(&self, io: &Io, survey: &mut Survey, folders: Vec<String>) -> Result<Vec<String>> {
        let look = async |folder: String| {
            let table = self.store.folder(&folder);
            let mut gone = None;
            while let Some(file) =
                latest_version(io, &table).await?.filter(|file| Some(file) != gone.as_ref())
            {
                if let Some(reads) = OutsideFiles::of(io, self, &table, &file.object.key).await? {
                    return Ok((folder, Some(reads)));
                }
                gone = Some(file);
            }
            Ok((folder, None))
        };
        let mut unwritten = Vec::new();
        for (folder, reads) in each(folders, look).await? {
            let Some(reads) = reads else {
                unwritten.push(folder);
                continue;
            };
            survey.tables.insert(folder.clone());
            if !matches!(&reads, OutsideFiles::Bases(bases) if bases.is_empty()) {
                survey.clones.insert(folder, reads);
            }
        }
        Ok(unwritten)
    }

    /// Looks at every row's folder, every folder beside those, and the folders in any that is no table.
    pub(super) fn survey<'a>(&'a self, io: &'a Io, catalog: &'a Catalog) -> Task<'a, Result<Survey>> {
        Box::pin(async move {
            let mut survey = Survey::default();
            let rows = catalog.located(|_| true).filter(|row| row.is_table());
            let rows = rows.filter_map(|row| confine(super::path::relative(&self.url, row.folder())).ok());
            self.look_at(io, &mut survey, rows.collect()).await?;
            let unclaimed = self.unclaimed(io, catalog, Vec::new()).await?.folders;
            let unclaimed = unclaimed.into_iter().filter(|folder| confine(folder).is_ok()).collect();
            let mut others = self.look_at(io, &mut survey, unclaimed).await?;
            for level in 0..MAX_LEVELS {
                let inner = self.folders_in(io, &others).await?;
                if level > 0 && inner.len() > MAX_FOLDERS {
                    break;
                }
                others = self.look_at(io, &mut survey, inner).await?;
                if others.len() > MAX_FOLDERS {
                    break;
                }
            }
            Ok(survey)
        })
    }

    /// Surveys the root tables that are new since `survey`, which is where `cloneTable` puts a clone.
    pub(super) async fn look_again(&self, io: &Io, survey: &Survey) -> Result<Survey> {
        let root = Contents::of(io, &self.store, "").await?;
        let new =
            root.table_folders().filter(|folder| !survey.tables.contains(*folder) && confine(folder).is_ok());
        let mut found = Survey::default();
        self.look_at(io, &mut found, new.map(str::to_owned).collect()).await?;
        Ok(found)
    }

    /// The tables that name `source` or read it through a link, and those that lakepath has cloned from it, even since the survey.
    async fn suspects(&self, io: &Io, surveys: &[&Survey], source: &str) -> Result<BTreeSet<String>> {
        let mut suspects = self.recorded_clones(io, source).await?;
        suspects.extend(surveys.iter().flat_map(|survey| survey.naming(source)).cloned());
        let linked = surveys
            .iter()
            .flat_map(|survey| &survey.clones)
            .filter(|(clone, reads)| reads.may_follow_link() && !suspects.contains(*clone));
        let linked = linked.map(|(clone, _)| clone.clone()).filter(|clone| clone != source).collect();
        suspects.extend(self.readers_among(io, linked, source).await?);
        suspects.remove(source);
        Ok(suspects)
    }

    /// The folders of the tables that read a file of `source` in any of their versions, or their branches'.
    pub(super) async fn clones_of(&self, io: &Io, survey: &Survey, source: &str) -> Result<Vec<String>> {
        self.readers_among(io, self.suspects(io, &[survey], source).await?, source).await
    }

    async fn readers_among(&self, io: &Io, suspects: BTreeSet<String>, source: &str) -> Result<Vec<String>> {
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        let files = self.store.folder(source).list_all(io, "", false).await?.objects;
        let files = files.iter().map(|file| file.key.to_lowercase()).collect();
        let mut clones = Vec::new();
        for clone in suspects {
            let table = self.store.folder(&clone);
            let reads_source = async |file: &Object| {
                let reads = OutsideFiles::of(io, self, &table, &file.key).await?;
                Ok(reads.is_some_and(|reads| reads.needs_any(source, &files)))
            };
            let mut versions = table.list_all(io, VERSIONS, false).await?.objects;
            versions.extend(table.list_all(io, "tree/", false).await?.objects);
            versions.retain(|file| file.key.ends_with(".manifest"));
            for versions in versions.chunks(PARALLEL) {
                if each(versions, reads_source).await?.contains(&true) {
                    clones.push(clone);
                    break;
                }
            }
        }
        Ok(clones)
    }

    /// The tables that may read files of `source`. The first call fills `survey`, and later ones add to it.
    pub(crate) async fn possible_clones(
        &self,
        io: &Io,
        survey: &mut Option<Survey>,
        source: &str,
    ) -> Result<BTreeSet<String>> {
        let survey = match survey {
            Some(survey) => self.look_again(io, survey).await.map(|new| survey.add(new))?,
            None => survey.insert(self.new_survey(io).await?),
        };
        self.suspects(io, &[survey], source).await
    }

    pub(crate) async fn new_survey(&self, io: &Io) -> Result<Survey> {
        self.survey(io, &*self.latest_catalog(io).await?).await
    }

    /// [`Self::possible_clones`] with a survey that several tables share.
    pub(crate) async fn possible_clones_by(
        &self,
        io: &Io,
        survey: &Survey,
        source: &str,
    ) -> Result<BTreeSet<String>> {
        self.suspects(io, &[survey, &self.look_again(io, survey).await?], source).await
    }

    fn name_of_clone(&self, clone: &str) -> String {
        match self.names_others {
            true => format!("its shallow clone at {clone}"),
            false => "a shallow clone, which doctor names".into(),
        }
    }

    pub(super) fn has_clone(&self, source: &Id, clone: &str) -> Error {
        let clone = self.name_of_clone(clone);
        error!(
            InvalidTableState,
            "table {source} holds the files of {clone}: drop the clone first, or force the drop and break it"
        )
    }

    /// The failure of a drop that is done, if LanceDB cloned the table meanwhile. lakepath's own clones withdraw.
    pub(super) fn broken_by_drop(&self, latecomers: &Survey, source: &Id, folder: &str) -> Option<Error> {
        let clone = self.name_of_clone(latecomers.naming(folder).next()?);
        Some(error!(
            InvalidTableState,
            "table {source} was dropped while it was being cloned, and that may have broken {clone}: run doctor"
        ))
    }
}
