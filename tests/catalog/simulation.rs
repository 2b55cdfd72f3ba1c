//! Writers, a reader and a vacuum, interleaved request by request, with a fault at each request in turn.

use crate::support::*;
use lakepath::io::memory::Memory;
use lakepath::io::{Failure, Operation, Reply, Request, Step};
use lakepath::namespace::dir::DirectoryNamespace;
use lakepath::namespace::{Action, Action::*, Namespace};
use lakepath::{Code, Result};
use serde_json::{Value, json};

const HOUR: i64 = 3_600_000;
const WRITERS: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// The request is never made, nor any other by its client.
    Crash,
    Error,
    LostReply,
    /// The client sees this and all its later requests fail, yet this one arrives much later.
    Outage,
}

/// A call, and what its writer's part of the tree is once it has succeeded.
struct Call {
    action: Action,
    request: Value,
    tree: Vec<String>,
}

fn call(action: Action, path: &str) -> Call {
    Call { action, request: json!({"id": id(path)}), tree: Vec::new() }
}

/// First a race for two names, then work under names of the writer's own.
fn script(name: &str) -> Vec<Call> {
    let own = |text: &str| text.replace('*', name);
    let step = |action, path: &str, tree: &[&str]| Call {
        tree: tree.iter().map(|path| own(path)).collect(),
        ..call(action, &own(path))
    };
    let mut moved = step(MoveNamespace, "*", &["*2/", "*-root", "*2/t"]);
    moved.request["new_id"] = id(&own("*2"));
    vec![
        call(DeclareTable, "a/prize"),
        call(DeclareTable, "prize"),
        step(CreateNamespace, "*", &["*/"]),
        step(DeclareTable, "*/t", &["*/", "*/t"]),
        step(DeclareTable, "*-root", &["*/", "*/t", "*-root"]),
        moved,
        step(DropTable, "*2/t", &["*2/", "*-root"]),
    ]
}

struct Actor<'a> {
    namespace: &'a DirectoryNamespace,
    script: &'a [Call],
    operation: Option<Operation<'a, Value>>,
    /// The batch in flight: each request until it is answered, and the replies so far.
    requests: Vec<Option<Request>>,
    replies: Vec<Reply>,
    results: Vec<Result<Value>>,
    is_cut_off: bool,
}

impl<'a> Actor<'a> {
    fn new(namespace: &'a DirectoryNamespace, script: &'a [Call]) -> Self {
        let (requests, replies, results) = Default::default();
        Self { namespace, script, operation: None, requests, replies, results, is_cut_off: false }
    }

    /// Runs until the next batch. A client stops at its first failure that is not a lost race.
    fn advance(&mut self, memory: &mut Memory) {
        while self.requests.iter().all(Option::is_none) {
            let has_failed = self.results.last().is_some_and(|last| {
                last.as_ref().is_err_and(|error| error.code() != Code::TableAlreadyExists)
            });
            let Some(call) = self.script.get(self.results.len()).filter(|_| !has_failed) else { return };
            let namespace = self.namespace;
            let operation = self.operation.get_or_insert_with(|| {
                memory.now += if call.action == Vacuum { 2 * HOUR } else { 1 };
                memory.start(async move |io| namespace.call(io, call.action, &call.request).await)
            });
            match operation.step(std::mem::take(&mut self.replies), memory.now) {
                Step::Requests(requests) => {
                    self.replies = vec![Reply::Done; requests.len()];
                    self.requests = requests.into_iter().map(Some).collect();
                }
                Step::Done(result) => {
                    self.operation = None;
                    self.results.push(result);
                }
            }
        }
    }
}

fn failure() -> Reply {
    Reply::Failed(Failure { message: "injected".into(), code: None })
}

/// Runs the actors in the order that `seed` gives. Returns the number of requests.
fn interleave(bucket: &Bucket, actors: &mut [Actor], mut seed: u64, fault: Option<(usize, Fault)>) -> usize {
    let mut late = None;
    for step in 0.. {
        actors.iter_mut().for_each(|actor| actor.advance(&mut bucket.memory()));
        let pending = actors.iter().enumerate().flat_map(|(who, actor)| {
            (0..actor.requests.len())
                .filter(|&slot| actor.requests[slot].is_some())
                .map(move |slot| (who, slot))
        });
        let pending: Vec<_> = pending.collect();
        if let Some((_, request)) = late.take_if(|(due, _)| *due == step || pending.is_empty()) {
            bucket.memory().answer(request);
        }
        if pending.is_empty() {
            return step;
        }
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let (who, slot) = pending[(seed >> 33) as usize % pending.len()];
        let actor = &mut actors[who];
        let request = actor.requests[slot].take().unwrap();
        let is_risky = matches!(&request, Request::Delete { .. })
            || matches!(&request, Request::Put { key, .. } if key.ends_with(".manifest"));
        actor.replies[slot] = match fault.filter(|(at, _)| *at == step).map(|(_, fault)| fault) {
            // Sleepers overlap, so their pauses must not add up on the clock.
            None if matches!(request, Request::Sleep { .. }) => Reply::Done,
            None if actor.is_cut_off => failure(),
            None => bucket.memory().answer(request),
            Some(Fault::Error) => failure(),
            Some(Fault::LostReply) => {
                bucket.memory().answer(request);
                failure()
            }
            Some(Fault::Outage) => {
                (late, actor.is_cut_off) = (Some((step + 12, request)), true);
                failure()
            }
            Some(Fault::Crash) => {
                (actor.script, actor.requests) = (&[], Vec::new());
                failure()
            }
        };
        if is_risky && fault.is_none_or(|(at, _)| step >= at) {
            bucket
                .client(&[])
                .call(NamespaceExists, "a")
                .unwrap_or_else(|error| panic!("{fault:?}: {error}"));
        }
    }
    unreachable!()
}

fn simulate(seed: u64, fault: Option<(usize, Fault)>) -> usize {
    let bucket = Bucket::default();
    bucket.client(&[]).make(&["a/", "b/"]);
    bucket.write("listed.lance/_versions/1.manifest", "x");
    let mut scripts: Vec<_> = WRITERS.map(script).into();
    scripts.push((0..3).map(|_| call(Vacuum, "")).collect());
    scripts.push((0..6).map(|_| call(ListTables, "a")).collect());
    let namespaces: Vec<_> = scripts.iter().map(|_| namespace(&[MIGRATING])).collect();
    let actors = namespaces.iter().zip(&scripts).map(|(namespace, script)| Actor::new(namespace, script));
    let mut actors: Vec<_> = actors.collect();
    let requests = interleave(&bucket, &mut actors, seed, fault);
    check(&bucket, &actors, &scripts, &format!("seed {seed}, {fault:?}"));
    let finished = actors.iter().zip(&scripts).filter(|(actor, script)| {
        actor.results.len() == script.len() && actor.results.last().unwrap().is_ok()
    });
    assert!(
        finished.count() + usize::from(fault.is_some()) >= actors.len(),
        "seed {seed}, {fault:?} stopped a bystander"
    );
    requests
}

fn check(bucket: &Bucket, actors: &[Actor], scripts: &[Vec<Call>], run: &str) {
    let rows = bucket.client(&[NO_LISTING]);
    let tree = rows.tree();
    for ((name, actor), script) in WRITERS.iter().zip(actors).zip(scripts) {
        let found: Vec<_> = tree.iter().filter(|path| path.starts_with(name)).cloned().collect();
        // The call after the last acknowledged one may or may not have happened.
        let last = actor.results.iter().rposition(Result::is_ok).unwrap_or(0).max(1);
        assert!(
            script[last..].iter().take(2).any(|call| call.tree == found),
            "{run}: {found:?} after {:?}",
            actor.results
        );
    }
    for (index, path) in ["a/prize", "prize"].into_iter().enumerate() {
        let winners: Vec<_> = actors[..WRITERS.len()]
            .iter()
            .filter_map(|actor| actor.results.get(index)?.as_ref().ok())
            .collect();
        assert!(winners.len() <= 1, "{run}: {path} was given twice");
        if let Some(winner) = winners.first() {
            assert_eq!(rows.ok(DescribeTable, path)["location"], winner["location"], "{run}");
        }
    }
    for path in tree.iter().filter(|path| !path.ends_with('/')) {
        assert!(!bucket.keys(&format!("{}/", rows.folder(path))).is_empty(), "{run}: {path} has no folder");
    }
    assert!(tree.contains(&"listed".to_owned()), "{run}");
    rows.make(&["afterwards/"]);
}

fn with_fault_at_every_request(seed: u64, fault: Fault) {
    let requests = simulate(seed, None);
    assert!(requests > 100);
    for position in 0..requests {
        simulate(seed, Some((position, fault)));
    }
}

#[test]
fn many_interleavings_lose_nothing() {
    for seed in 0..100 {
        simulate(seed, None);
    }
}

#[test]
fn a_crash_at_any_request_loses_nothing() {
    with_fault_at_every_request(1, Fault::Crash);
}

#[test]
fn an_error_at_any_request_loses_nothing() {
    with_fault_at_every_request(2, Fault::Error);
}

#[test]
fn a_lost_reply_at_any_request_loses_nothing() {
    with_fault_at_every_request(3, Fault::LostReply);
}

#[test]
fn a_request_that_arrives_after_its_client_gave_up_loses_nothing() {
    with_fault_at_every_request(4, Fault::Outage);
}

#[test]
fn writers_on_one_instance_take_turns_and_need_no_retry() {
    let (bucket, shared) = (Bucket::default(), namespace(&[("commit_retries", "0")]));
    bucket.client(&[]).make(&["a/"]);
    let scripts: Vec<_> = (0..30).map(|number| [call(DeclareTable, &format!("a/t{number}"))]).collect();
    let mut actors: Vec<_> = scripts.iter().map(|script| Actor::new(&shared, script)).collect();
    interleave(&bucket, &mut actors, 1, None);
    assert_eq!(bucket.client(&[]).tables("a").len(), 30);
}
