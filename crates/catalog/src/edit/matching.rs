//! Decides which old entry each wanted one continues, so that comments travel with what they describe.

use std::collections::{HashMap, VecDeque};

use serde_json::{Number, Value};

use super::outline::Entry;
use super::render::{entries, flow};
use crate::document::{Kind, Node, Style};

/// One entry of the new collection.
pub(super) struct Slot<'a> {
    /// Its index among the old entries.
    pub old: Option<usize>,
    pub key: Option<&'a str>,
    pub value: &'a Value,
}

/// Whatever the order of keys, and the spelling of numbers.
pub(super) fn same(node: &Node, wanted: &Value) -> bool {
    match (&node.kind, wanted) {
        (Kind::List(items), Value::Array(wanted)) => {
            items.len() == wanted.len() && items.iter().zip(wanted).all(|(item, wanted)| same(item, wanted))
        }
        (Kind::Map(pairs), Value::Object(wanted)) => {
            pairs.len() == wanted.len()
                && pairs
                    .iter()
                    .all(|pair| wanted.get(pair.name()).is_some_and(|wanted| same(&pair.value, wanted)))
        }
        (Kind::Scalar(text), Value::Number(wanted)) => node.style == Style::Plain && spells(text, wanted),
        (Kind::Scalar(_), _) => node.to_json() == *wanted,
        _ => false,
    }
}

/// Reads the text as a pipeline is read, so `0x1F` and `.5` are numbers too. A browser sends `2.0` back as `2`.
fn spells(text: &str, wanted: &Number) -> bool {
    let written = text.parse::<Number>().or_else(|_| serde_yaml::from_str(text));
    written.is_ok_and(|written| match written.is_f64() || wanted.is_f64() {
        true => written.as_f64() == wanted.as_f64(),
        false => written == *wanted,
    })
}

pub(super) fn slots<'a>(old: &[Entry], wanted: &'a Value) -> Vec<Slot<'a>> {
    let mut unused: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (index, entry) in old.iter().enumerate() {
        let name = entry.key.map_or_else(|| identity(&entry.node.to_json()), String::from);
        unused.entry(name).or_default().push_back(index);
    }
    let slot = |(key, value): (Option<&'a str>, &'a Value)| {
        let name = key.map_or_else(|| identity(value), String::from);
        Slot { old: unused.get_mut(&name).and_then(VecDeque::pop_front), key, value }
    };
    let mut slots: Vec<Slot> = entries(wanted).map(slot).collect();
    if wanted.is_object() {
        return in_old_order(slots);
    }
    // An item that stands where a vanished one stood is that one, edited.
    let mut is_free = vec![false; old.len()];
    unused.into_values().flatten().for_each(|index| is_free[index] = true);
    let mut next = 0;
    for slot in &mut slots {
        if slot.old.is_none() && is_free.get_mut(next).is_some_and(std::mem::take) {
            slot.old = Some(next);
        }
        next = slot.old.map_or(next, |index| index + 1);
    }
    slots
}

fn identity(item: &Value) -> String {
    flow(item.get("id").or(item.get("label")).unwrap_or(item))
}

/// Old keys keep their order, and a new one follows the key that it follows in the wanted value.
fn in_old_order(slots: Vec<Slot>) -> Vec<Slot> {
    let mut anchor = None;
    let ranked = slots.into_iter().map(|slot| {
        anchor = slot.old.or(anchor);
        (anchor, slot)
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(anchor, _)| *anchor);
    ranked.into_iter().map(|(_, slot)| slot).collect()
}
