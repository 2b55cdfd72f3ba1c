//! Conditions joined by AND or OR.

use super::condition::{Condition, Set, truth};
use super::keys::Key;
use crate::base::order;

/// Joins them. Equalities of one column that follow each other under OR become one set, which one pass answers.
pub(super) fn join(is_or: bool, given: Vec<Condition>) -> Condition {
    let mut operands = Vec::new();
    for operand in given {
        match (operand, operands.last_mut()) {
            (Condition::Constant(constant), _) if constant == truth(!is_or) => {}
            (Condition::In(set), Some(Condition::In(last))) if is_or && last.path == set.path => {
                last.keys.extend(set.keys);
                last.has_null |= set.has_null;
                last.is_list = true;
            }
            (operand, _) => operands.push(operand),
        }
    }
    for operand in &mut operands {
        if let Condition::In(set) = operand {
            sort(&mut set.keys);
        }
    }
    if operands.len() == 1 { operands.remove(0) } else { Condition::Chain { is_or, operands } }
}

pub(super) fn sort(keys: &mut Vec<Key>) {
    order::sort_by(keys, Key::cmp);
}

/// Which of a condition's answers decide the filter's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decisive {
    True,
    False,
    Both,
}

/// A set that LanceDB would answer against SQL's rules for nulls.
///
/// Its planner merges two lists of one column as if NULL were a plain value, and replaces them with a constant
/// if no value is left. So `a NOT IN (1) OR a NOT IN (2)` matches rows in which `a` is null.
pub(super) fn misjudged(condition: &Condition, decisive: Decisive) -> Option<&Set> {
    match condition {
        Condition::Not(inner) => misjudged(
            inner,
            match decisive {
                Decisive::True => Decisive::False,
                Decisive::False => Decisive::True,
                Decisive::Both => Decisive::Both,
            },
        ),
        Condition::Is(inner, _) => misjudged(inner, Decisive::Both),
        &Condition::Chain { is_or, ref operands } => {
            let mut lists = Vec::new();
            gather(condition, !is_or, &mut lists);
            order::sort_by(&mut lists, |one, other| one.set.path.cmp(&other.set.path));
            let constant_matters = decisive != if is_or { Decisive::False } else { Decisive::True };
            let mut columns = lists.chunk_by(|one, next| one.set.path == next.set.path);
            let wrong =
                columns.find(|lists| merge_wrongly(lists, constant_matters)).map(|lists| lists[0].set);
            wrong.or_else(|| operands.iter().find_map(|operand| misjudged(operand, decisive)))
        }
        _ => None,
    }
}

struct List<'a> {
    set: &'a Set,
    is_negated: bool,
}

/// The lists among the alternatives of a condition, or of its negation.
fn gather<'a>(condition: &'a Condition, is_negated: bool, lists: &mut Vec<List<'a>>) {
    match condition {
        Condition::Not(inner) => gather(inner, !is_negated, lists),
        Condition::In(set) if set.is_list => lists.push(List { set, is_negated }),
        Condition::Chain { is_or, operands } if *is_or != is_negated => {
            operands.iter().for_each(|operand| gather(operand, is_negated, lists));
        }
        _ => {}
    }
}

/// For alternatives on one column.
fn merge_wrongly(lists: &[List], constant_matters: bool) -> bool {
    let negated = lists.iter().filter(|list| list.is_negated);
    let Some(shortest) = negated.min_by_key(|list| list.set.keys.len()).filter(|_| lists.len() > 1) else {
        return false;
    };
    let is_matched =
        |key| lists.iter().any(|list| list.set.keys.binary_search(key).is_ok() != list.is_negated);
    lists.iter().any(|list| list.set.has_null) || constant_matters && shortest.set.keys.iter().all(is_matched)
}
