//! The carrier of what a format stores: values that are small, shared and cheap to clone.
//!
//! A map repeats the same few keys and colours in every node, so strings and dictionaries are shared.
//! Only formats look inside slots. The model copies, compares and merges them.

use std::sync::Arc;
use std::time::SystemTime;

use super::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Bool(bool),
    Int(i64),
    HugeInt(u64),
    /// The bits of an `f64`, so that a NaN equals itself.
    Real(u64),
    Text(Arc<str>),
    Data(Arc<[u8]>),
    Date(SystemTime),
    Uid(u64),
    List(Arc<[Value]>),
    Dict(Dict),
}

/// A dictionary, sorted by key: the app's own order is arbitrary.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dict(Arc<Vec<(Arc<str>, Value)>>);

/// Builds a [`Dict`] from `"key" => value` pairs.
macro_rules! dict {
    () => {
        $crate::document::slots::Dict::default()
    };
    ($($key:expr => $value:expr),* $(,)?) => {{
        let mut dict = $crate::document::slots::Dict::default();
        $(dict.set($key, $value);)*
        dict
    }};
}
pub(crate) use dict;

impl Dict {
    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| (**other).cmp(key))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        // Most have a few keys, whose lengths alone tell them apart.
        if self.0.len() <= 16 {
            return self.0.iter().find(|(other, _)| **other == *key).map(|(_, value)| value);
        }
        self.position(key).ok().map(|index| &self.0[index].1)
    }

    /// The value at the end of a path through nested dictionaries.
    pub fn at(&self, path: &[&str]) -> Option<&Value> {
        let (last, parents) = path.split_last()?;
        parents.iter().try_fold(self, |dict, key| dict.dict(key))?.get(last)
    }

    pub fn dict(&self, key: &str) -> Option<&Dict> {
        self.get(key)?.as_dict()
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let position = self.position(key);
        let entries = Arc::make_mut(&mut self.0);
        match position {
            Ok(index) => entries[index].1 = value.into(),
            Err(index) => entries.insert(index, (key.into(), value.into())),
        }
    }

    /// Sets a value in nested dictionaries, making those that are missing.
    pub fn set_at(&mut self, path: &[&str], value: impl Into<Value>) {
        match path {
            [] => {}
            [key] => self.set(key, value),
            [key, rest @ ..] => {
                let mut inner = self.dict(key).cloned().unwrap_or_default();
                inner.set_at(rest, value);
                self.set(key, inner);
            }
        }
    }

    pub fn set_or_remove(&mut self, key: &str, value: Option<Value>) {
        match value {
            Some(value) => self.set(key, value),
            None => drop(self.remove(key)),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let index = self.position(key).ok()?;
        Some(Arc::make_mut(&mut self.0).remove(index).1)
    }

    /// Adds, at any depth, the keys of `defaults` that are missing.
    pub fn fill_from(&mut self, defaults: &Dict) {
        for (key, default) in defaults.iter() {
            match (self.get(key), default) {
                (None, _) => self.set(key, default.clone()),
                (Some(Value::Dict(inner)), Value::Dict(default)) => {
                    let mut inner = inner.clone();
                    inner.fill_from(default);
                    self.set(key, inner);
                }
                _ => {}
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (&**key, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(key, _)| key)
    }

    /// From keys and values that take turns.
    pub fn from_alternating(items: impl ExactSizeIterator<Item = Value>) -> Result<Self> {
        let mut entries = Vec::with_capacity(items.len() / 2);
        let mut items = items;
        while let Some(key) = items.next() {
            let (Value::Text(key), Some(value)) = (key, items.next()) else {
                return Err(Error::damaged("a dictionary has a key that is not a string"));
            };
            entries.push((key, value));
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(Error::damaged(format!("the key {:?} is there twice", pair[0].0))),
            None => Ok(Self(Arc::new(entries))),
        }
    }
}

impl Value {
    pub fn as_dict(&self) -> Option<&Dict> {
        if let Self::Dict(dict) = self { Some(dict) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The text, shared.
    pub fn to_text(&self) -> Option<Arc<str>> {
        if let Self::Text(text) = self { Some(text.clone()) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(int) = self { Some(*int) } else { None }
    }

    pub fn as_real(&self) -> Option<f64> {
        match *self {
            Self::Real(bits) => Some(f64::from_bits(bits)).filter(|real| real.is_finite()),
            Self::Int(int) => Some(int as f64),
            _ => None,
        }
    }

    /// The numbers of a point, size or colour, which the app writes as `{1, 2}`.
    pub fn as_numbers<const N: usize>(&self) -> Option<[f64; N]> {
        let mut parts = self.as_text()?.trim_matches(['{', '}']).split(',');
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = parts.next()?.trim().parse().ok().filter(|n: &f64| n.abs() < 1e9)?;
        }
        Some(numbers)
    }

    pub fn pair(x: f64, y: f64) -> Self {
        format!("{{{x}, {y}}}").as_str().into()
    }
}

macro_rules! value_from {
    ($($type:ty => $make:expr),* $(,)?) => {
        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $make(value)
            }
        })*
    };
}

value_from! {
    bool => Value::Bool,
    i64 => Value::Int,
    f64 => |real: f64| Value::Real(real.to_bits()),
    &str => |text: &str| Value::Text(text.into()),
    Dict => Value::Dict,
    Vec<Value> => |items: Vec<Value>| Value::List(items.into()),
}
