//! The page's script and style, joined from their files.

use std::sync::LazyLock;

use regex::Regex;

macro_rules! files {
    ($folder:literal, $extension:literal, $($name:literal),*) => {
        [$(include_str!(concat!($folder, "/", $name, ".", $extension))),*]
    };
}

/// One page cannot import modules, so they share one scope: no two may declare the same name.
pub(super) fn script() -> String {
    static LINKS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?ms)^import .*?;\n|^export ").expect("the pattern is valid"));
    let modules = files!(
        "script",
        "js",
        "dom",
        "format",
        "data",
        "links",
        "router",
        "list",
        "columns",
        "table",
        "notes",
        "findings",
        "kernel",
        "focus",
        "cells",
        "source-rows",
        "source-pane",
        "sass-pane",
        "chart-paint",
        "chart",
        "inspector",
        "flame",
        "calls",
        "headline",
        "tabs",
        "split",
        "kernel-view",
        "theme",
        "help",
        "app",
        "main"
    );
    LINKS.replace_all(&joined(&modules), "").into_owned()
}

pub(super) fn style() -> String {
    joined(&files!("style", "css", "theme", "base", "frame", "lists", "kernel", "code", "panels"))
}

/// A browser turns CRLF into LF before it checks a hash.
fn joined(files: &[&str]) -> String {
    files.join("\n").replace("\r\n", "\n")
}
