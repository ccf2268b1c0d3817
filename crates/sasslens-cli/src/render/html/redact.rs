//! Takes the folders out of absolute paths, for a page that is to leave the machine.
//!
//! Folders name users, projects and file systems. They turn up in warnings and findings as well as in fields of their
//! own, so every string of the page's overview passes through here.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::Value;

/// Shortens each absolute path in a text to its file's name.
pub struct Redactor {
    /// The folders around the paths that are known. They tell where a path that has spaces in it goes on.
    folders: FxHashSet<String>,
}

impl Redactor {
    pub fn new(known_paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut folders = FxHashSet::default();
        for path in known_paths {
            folders.extend(path.as_ref().ancestors().skip(1).map(|folder| folder.display().to_string()));
        }
        Self { folders }
    }

    /// Shortens the paths in every string of a JSON value.
    pub fn redact_all(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains('/') => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_all(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_all(field)),
            _ => {}
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let (mut kept, mut rest) = (String::new(), text);
        while let Some(slash) = rest.find('/') {
            kept.push_str(&rest[..slash]);
            rest = &rest[slash..];
            let starts_path = kept.chars().next_back().is_none_or(|last| " \t\n([`'\"=,".contains(last));
            let folders = if starts_path { self.length_of_folders(rest) } else { 0 };
            if folders == 0 {
                kept.push('/');
            }
            rest = &rest[folders + 1..];
        }
        kept + rest
    }

    /// Where the last slash is of the path that `text` starts with.
    fn length_of_folders(&self, text: &str) -> usize {
        let mut slashes = text.rmatch_indices('/').map(|(slash, _)| slash);
        let known = slashes.find(|&slash| self.folders.contains(&text[..slash])).unwrap_or(0);
        let word = text[known..].split(char::is_whitespace).next().unwrap_or_default();
        known + word.trim_end_matches('/').rfind('/').unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absolute_paths_lose_their_folders_and_other_slashes_stay() {
        let redactor = Redactor::new(["/home/Ann Lee/new chip/app"]);
        for (text, expected) in [
            ("not found: /a/b/x.cu, /a/y.cuh; say where", "not found: x.cu, y.cuh; say where"),
            ("/home/Ann Lee/new chip/src/x.cu:18", "x.cu:18"),
            ("blur [/a/b/libk.a(k.o)]", "blur [libk.a(k.o)]"),
            ("/a/build/", "build/"),
            ("operator/ has 8 / 4 in src/x.cu", "operator/ has 8 / 4 in src/x.cu"),
        ] {
            assert_eq!(redactor.redact(text), expected);
        }
    }
}
