//! Work in progress, resumed with each batch of replies.

use super::port::Exchange;
use super::{Io, Reply, Request, Task};
use crate::{Result, error};
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
use std::cell::RefCell;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

pub enum Step<T> {
    /// Answer all of these, then step again with the replies in the same order.
    Requests(Vec<Request>),
    Done(Result<T>),
}

pub struct Operation<'a, T> {
    io: Io,
    task: Option<Task<'a, Result<T>>>,
}

impl<'a, T> Operation<'a, T> {
    /// `seed` is the operation's only source of randomness: racing writers need different ones.
    pub fn new<F: Future<Output = Result<T>> + 'a>(seed: [u64; 4], work: impl FnOnce(Io) -> F) -> Self {
        // Small seeds are spread over the whole state, so that their first numbers differ in every bit.
        let words = seed.map(|word| SplitMix64::seed_from_u64(word).next_u64().to_le_bytes());
        let random = Xoshiro256PlusPlus::from_seed(std::array::from_fn(|at| words[at / 8][at % 8]));
        let exchange = Exchange {
            requests: Vec::new(),
            replies: Vec::new(),
            batches_answered: 0,
            storage_calls: 0,
            now: 0,
            random,
        };
        let io = Io(Rc::new(RefCell::new(exchange)));
        Self { task: Some(Box::pin(work(io.clone()))), io }
    }

    /// Resumes with the replies to the last batch (none at first) and the time in milliseconds since 1970.
    pub fn step(&mut self, replies: Vec<Reply>, now: i64) -> Step<T> {
        let Some(task) = &mut self.task else {
            return Step::Done(Err(error!(Internal, "the operation has already finished")));
        };
        {
            let mut exchange = self.io.0.borrow_mut();
            exchange.replies = replies.into_iter().map(Some).collect();
            exchange.batches_answered += 1;
            exchange.now = now;
        }
        let polled = task.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let requests = std::mem::take(&mut self.io.0.borrow_mut().requests);
        let result = match polled {
            Poll::Pending if !requests.is_empty() => return Step::Requests(requests),
            Poll::Pending => Err(error!(Internal, "the operation waits for something it did not ask for")),
            Poll::Ready(result) => result,
        };
        self.task = None;
        Step::Done(result)
    }
}
