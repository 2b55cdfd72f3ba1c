//! What storage told a shard, kept so that the merge can ask the same questions without storage.
//!
//! A question that no shard asked fails like a read, so it can make a merge incomplete but cannot make an orphan.
//! Of a file only the paths that it names are kept: neither a table's properties nor its statistics.

use super::wire::{Carry, Wire, carried, packed, unpacked};
use crate::iceberg::files::{AvroReader, Metadata, Status, TableSnapshot};
use crate::{Code, Error, Result, error};
use std::collections::BTreeMap;

/// The numbers are stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    Metadata = 0,
    ManifestList = 1,
    Manifest = 2,
    Hint = 3,
    /// Its metadata files.
    Folder = 4,
    Size = 5,
    /// What could not be read of another warehouse.
    Sibling = 6,
    /// Whether a table still names a missing file.
    StillNamed = 7,
    /// What could not be read of an unlisted Lance table.
    UnlistedClone = 8,
}

#[derive(Default)]
pub(super) struct Answer {
    content: Vec<u8>,
    failure: Option<String>,
    /// The file arrived whole, and is not what its name says.
    is_garbage: bool,
}
carried!(Answer: content, failure, is_garbage);

/// By the question's number and its subject. A question may have been asked several times.
pub(super) type Answers = BTreeMap<String, Vec<Answer>>;

#[derive(Default)]
pub(super) enum Memo {
    #[default]
    Off,
    Recording(Answers),
    Replaying(Answers),
}

/// The outer failure is storage's, and the inner one the content's.
pub(super) type Opened<T> = Result<Result<T>>;

fn key(question: Question, subject: &str) -> String {
    format!("{} {subject}", question as u8)
}

fn not_asked() -> Error {
    error!(Storage, "no shard read it, so search without shards")
}

impl Answer {
    fn new<T>(content: Vec<u8>, outcome: &Opened<T>) -> Self {
        let failure = match outcome {
            Ok(Ok(_)) => None,
            Ok(Err(cause)) | Err(cause) => Some(cause.message().to_owned()),
        };
        Self {
            content,
            failure,
            is_garbage: matches!(outcome, Ok(Err(cause)) if cause.code() == Code::Corrupt),
        }
    }

    fn outcome(&self) -> Opened<()> {
        match &self.failure {
            None => Ok(Ok(())),
            Some(cause) if self.is_garbage => Ok(Err(error!(Corrupt, "{cause}"))),
            Some(cause) => Err(error!(Storage, "{cause}")),
        }
    }

    fn value<T: Carry>(&self) -> Opened<T> {
        Ok(self.outcome()?.and_then(|()| unpacked(&self.content).ok_or_else(not_asked)))
    }
}

impl Memo {
    pub(super) fn is_recording(&self) -> bool {
        matches!(self, Self::Recording(_))
    }

    pub(super) fn is_replaying(&self) -> bool {
        matches!(self, Self::Replaying(_))
    }

    fn answers(&self, question: Question, subject: &str) -> &[Answer] {
        let Self::Replaying(answers) = self else { return &[] };
        answers.get(&key(question, subject)).map_or(&[], Vec::as_slice)
    }

    /// What one shard could read stands, whatever another could not.
    fn best(&self, question: Question, subject: &str) -> Result<&Answer> {
        let answers = self.answers(question, subject);
        answers.iter().find(|answer| answer.failure.is_none()).or(answers.first()).ok_or_else(not_asked)
    }

    fn add(&mut self, question: Question, subject: &str, answer: Answer) {
        if let Self::Recording(answers) = self {
            answers.entry(key(question, subject)).or_default().push(answer);
        }
    }

    pub(super) fn keep<T: Carry>(
        &mut self,
        question: Question,
        subject: &str,
        mut answer: Result<T>,
    ) -> Result<T> {
        if self.is_recording() {
            let content = answer.as_mut().map(packed).unwrap_or_default();
            self.add(question, subject, Answer::new(content, &answer.as_ref().map(Ok).map_err(Error::clone)));
        }
        answer
    }

    pub(super) fn recall<T: Carry>(&self, question: Question, subject: &str) -> Result<T> {
        self.best(question, subject)?.value()?
    }

    /// The names and sizes of all that any listing of a folder showed. One that failed may have shown more.
    pub(super) fn recall_folder(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        self.best(Question::Folder, folder)?;
        let mut files = Vec::new();
        for answer in self.answers(Question::Folder, folder) {
            files.append(&mut answer.value()??);
        }
        Ok(files)
    }

    /// A merge has no `file`, and gives what a shard found in it.
    pub(super) fn metadata(&mut self, path: &str, file: Result<Vec<u8>>) -> Opened<Metadata> {
        if self.is_replaying() {
            return self.best(Question::Metadata, path)?.value();
        }
        let mut opened = file.map(Metadata::read);
        if self.is_recording() {
            let content = if let Ok(Ok(metadata)) = &mut opened { packed(metadata) } else { Vec::new() };
            self.add(Question::Metadata, path, Answer::new(content, &opened));
        }
        opened
    }

    /// The same for the manifests of a list, or the live files of a manifest.
    pub(super) fn each_path(
        &mut self,
        question: Question,
        path: &str,
        file: Result<Vec<u8>>,
        take: &mut dyn FnMut(&str),
    ) -> Opened<()> {
        if self.is_replaying() {
            let answer = self.best(question, path)?;
            unpacked::<Vec<String>>(&answer.content)
                .ok_or_else(not_asked)?
                .iter()
                .for_each(|path| take(path));
            return answer.outcome();
        }
        let mut kept = Vec::new();
        let mut take = |path: &str| {
            kept.extend(self.is_recording().then(|| path.to_owned()));
            take(path);
        };
        let opened = file.map(|file| match question {
            Question::ManifestList => {
                AvroReader::default().read_list(&file, &mut |manifest| take(manifest.path))
            }
            _ => AvroReader::default().read_manifest(&file, &mut |entry| {
                if entry.status == Status::Live {
                    take(entry.path);
                }
            }),
        });
        self.add(question, path, Answer::new(packed(&mut kept), &opened));
        opened
    }
}

carried!(TableSnapshot: id, list, manifests);

impl Carry for Metadata {
    fn carry(&mut self, wire: &mut Wire) {
        self.table_uuid.carry(wire);
        self.view_uuid.carry(wire);
        self.location.carry(wire);
        self.updated.carry(wire);
        self.may_be_cleaned.carry(wire);
        self.earlier_metadata.carry(wire);
        self.statistics.carry(wire);
        self.snapshots.carry(wire);

        let mut write_paths: Vec<_> = self.write_paths.drain(..).map(|(_, path)| path).collect();
        write_paths.carry(wire);
        self.write_paths.extend(write_paths.into_iter().map(|path| ("", path)));

        let mut obstacle = self.obstacle.as_ref().map(|cause| cause.message().to_owned());
        obstacle.carry(wire);
        self.obstacle = obstacle.map(|cause| error!(Unsupported, "{cause}"));
    }
}
