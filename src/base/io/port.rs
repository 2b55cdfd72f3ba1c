//! The handle through which a running operation reaches its driver.

use super::{HttpRequest, HttpResponse, Reply, Request, Returned};
use crate::{Code, Error, Result, error};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::Rng;
use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;
use uuid::Uuid;

/// A boxed future that stays on its thread.
pub type Task<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

pub(super) struct Exchange {
    pub requests: Vec<Request>,
    /// The answers to the last batch, until each asker takes its own.
    pub replies: Vec<Option<Reply>>,
    pub batches_answered: u64,
    pub storage_calls: u64,
    pub now: i64,
    pub random: Xoshiro256PlusPlus,
}

#[derive(Clone)]
pub struct Io(pub(super) Rc<RefCell<Exchange>>);

impl Io {
    /// Milliseconds since 1970, as of the driver's latest step.
    pub fn now(&self) -> i64 {
        self.0.borrow().now
    }

    /// How many calls of storage adapters the operation has asked for.
    pub(crate) fn storage_calls(&self) -> u64 {
        self.0.borrow().storage_calls
    }

    /// Seeded by the driver. Good for unique names, not for secrets.
    pub fn random(&self) -> u64 {
        self.0.borrow_mut().random.next_u64()
    }

    /// A random (version 4) UUID.
    pub fn uuid(&self) -> Uuid {
        let bits = u128::from(self.random()) << 64 | u128::from(self.random());
        uuid::Builder::from_random_bytes(bits.to_le_bytes()).into_uuid()
    }

    /// Adds a request to the current batch and waits for its reply. A failure becomes the error.
    pub async fn ask(&self, request: Request) -> Result<Reply> {
        let (batch, position) = {
            let mut exchange = self.0.borrow_mut();
            let is_other = matches!(
                request,
                Request::Open { .. } | Request::Sleep { .. } | Request::Http(_) | Request::Call { .. }
            );
            exchange.storage_calls += u64::from(!is_other);
            exchange.requests.push(request);
            (exchange.batches_answered, exchange.requests.len() - 1)
        };
        poll_fn(|_| self.take_reply(batch, position)).await
    }

    fn take_reply(&self, batch: u64, position: usize) -> Poll<Result<Reply>> {
        let mut exchange = self.0.borrow_mut();
        if exchange.batches_answered == batch {
            return Poll::Pending;
        }
        Poll::Ready(match exchange.replies.get_mut(position).and_then(Option::take) {
            Some(Reply::Failed(failure)) => {
                Err(Error::new(failure.code.unwrap_or(Code::Storage), failure.message))
            }
            Some(reply) => Ok(reply),
            None => Err(wrong_reply()),
        })
    }

    pub async fn sleep(&self, ms: u32) -> Result<()> {
        self.ask(Request::Sleep { ms }).await.map(drop)
    }

    pub async fn http(&self, request: HttpRequest) -> Result<HttpResponse> {
        match self.ask(Request::Http(request)).await? {
            Reply::Http(response) => Ok(response),
            _ => Err(wrong_reply()),
        }
    }

    /// Runs the function that the caller supplied under `name`.
    pub async fn call(
        &self,
        name: &'static str,
        argument: serde_json::Value,
        bytes: Vec<u8>,
    ) -> Result<Returned> {
        match self.ask(Request::Call { name, argument, bytes }).await? {
            Reply::Returned(returned) => Ok(returned),
            _ => Err(wrong_reply()),
        }
    }
}

pub(super) fn wrong_reply() -> Error {
    error!(Internal, "the driver's reply does not fit the request")
}

/// Runs tasks side by side, so that their requests share batches. Results keep the tasks' order.
pub(crate) async fn join_all<T>(mut tasks: Vec<Task<'_, T>>) -> Vec<T> {
    let mut results: Vec<Option<T>> = tasks.iter().map(|_| None).collect();
    poll_fn(|context| {
        for (task, result) in tasks.iter_mut().zip(&mut results).filter(|(_, result)| result.is_none()) {
            if let Poll::Ready(value) = task.as_mut().poll(context) {
                *result = Some(value);
            }
        }
        if results.iter().all(Option::is_some) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    results.into_iter().flatten().collect()
}

/// How many requests about different files go into one batch.
pub(crate) const PARALLEL: usize = 64;

/// Does `work` for every item, [`PARALLEL`] at a time, and stops after the first batch with a failure.
pub(crate) async fn each<I, T>(
    items: impl IntoIterator<Item = I>,
    work: impl AsyncFn(I) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = items.into_iter().peekable();
    let mut results = Vec::new();
    while items.peek().is_some() {
        let tasks = items.by_ref().take(PARALLEL).map(|item| Box::pin(work(item)) as Task<_>);
        for result in join_all(tasks.collect()).await {
            results.push(result?);
        }
    }
    Ok(results)
}
