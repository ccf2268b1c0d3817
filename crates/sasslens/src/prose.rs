//! Wording that warnings and answers share.

/// Such as `a, b and 3 more`.
pub fn some_of(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().into()).collect();
    match items.count() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}
