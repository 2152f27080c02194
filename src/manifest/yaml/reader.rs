//! Builds a JSON value from YAML events, with the YAML 1.1 readings that Kubernetes keeps.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde_json::{Map, Value};

use crate::limits;
use crate::manifest::pointer_token;

pub const TOO_LARGE: &str = "the document, with its aliases expanded, is too large";

pub struct Reader<'de> {
    pub input: &'de str,
    /// Where each JSON pointer starts in the input, if the caller asked.
    pub offsets: Option<HashMap<String, usize>>,
    pointer: String,
    bytes_left: usize,
    nodes_left: usize,
}

impl<'de> Reader<'de> {
    pub fn new(input: &'de str, with_offsets: bool) -> Self {
        Self {
            input,
            offsets: with_offsets.then(HashMap::new),
            pointer: String::new(),
            bytes_left: (limits::MIB + limits::YAML_EXPANSION * input.len()).min(2 * limits::INPUT_BYTES),
            nodes_left: limits::YAML_NODES,
        }
    }

    fn charge<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        let too_large = || E::custom(TOO_LARGE);
        self.bytes_left = self.bytes_left.checked_sub(bytes + 8 + self.pointer.len() / 4).ok_or_else(too_large)?;
        self.nodes_left = self.nodes_left.checked_sub(1).ok_or_else(too_large)?;
        Ok(())
    }

    /// A borrowed scalar points into the input, which gives its position.
    fn offset_of(&self, slice: &str) -> Option<usize> {
        slice.as_ptr().addr().checked_sub(self.input.as_ptr().addr()).filter(|offset| *offset <= self.input.len())
    }

    fn note_position(&mut self, slice: &str) {
        if let (Some(offset), Some(offsets)) = (self.offset_of(slice), &mut self.offsets) {
            offsets.entry(self.pointer.clone()).or_insert(offset);
        }
    }

    fn is_plain(&self, slice: &str) -> bool {
        let before = self.offset_of(slice).and_then(|offset| self.input.get(..offset));
        before.is_some_and(|before| !before.ends_with(['"', '\'']) && !before.ends_with("!!str "))
    }

    fn within<T>(&mut self, step: impl fmt::Display, read: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.pointer.len();
        if self.offsets.is_some() {
            self.pointer.extend(["/", &pointer_token(&step.to_string())]);
        }
        let result = read(self);
        self.pointer.truncate(length);
        result
    }

    fn leaf<E: de::Error>(&mut self, value: impl Into<Value>) -> Result<Value, E> {
        self.charge(0)?;
        Ok(value.into())
    }
}

fn yaml_1_1_scalar(plain: &str) -> Option<Value> {
    match plain {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => return Some(true.into()),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => return Some(false.into()),
        _ if !plain.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+') => return None,
        _ => {}
    }
    let digits = plain.replace('_', "");
    let is_octal = digits.trim_start_matches(['-', '+']).starts_with('0');
    let octal = is_octal.then(|| i64::from_str_radix(&digits, 8).ok()).flatten();
    octal.or_else(|| digits.parse().ok()).map(Value::from)
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'de> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'de> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Value, E> {
        self.leaf(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        self.leaf(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        self.leaf(value)
    }

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<Value, E> {
        self.leaf(value as f64)
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> Result<Value, E> {
        self.leaf(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        self.leaf(value)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        self.leaf(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        self.leaf(Value::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.charge(text.len())?;
        Ok(text.into())
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Value, E> {
        self.note_position(text);
        match self.is_plain(text).then(|| yaml_1_1_scalar(text)).flatten() {
            Some(value) => self.leaf(value),
            None => self.visit_str(text),
        }
    }

    /// An unknown tag arrives as an enum, and Kubernetes ignores it.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        tagged.variant::<de::IgnoredAny>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        self.charge(0)?;
        let mut items = Vec::new();
        while let Some(item) = self.within(items.len(), |reader| sequence.next_element_seed(reader))? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Value, A::Error> {
        self.charge(0)?;
        let mut map = Map::new();
        while let Some(key) = mapping.next_key_seed(Key)? {
            self.charge(key.len())?;
            self.note_position(&key);
            let value = self.within(&key, |reader| {
                reader.note_position(&key);
                mapping.next_value_seed(reader)
            })?;
            match value {
                Value::Object(merged) if key == "<<" => map.extend(merged),
                // In a list of merges the first wins.
                Value::Array(list) if key == "<<" => {
                    map.extend(list.iter().rev().filter_map(Value::as_object).flat_map(Map::clone));
                }
                value => drop(map.insert(key.into_owned(), value)),
            }
        }
        Ok(Value::Object(map))
    }
}

/// Reads any scalar key as the text that was written.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a plain key (is this a template that has not been rendered?)")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(Cow::Owned(key.to_owned()))
    }

    fn visit_borrowed_str<E>(self, key: &'de str) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(key))
    }
}
