//! The tree of inlined and called functions.

use sasslens::demangle::shorten_apart;
use sasslens::inlining::{Node, NodeKind};

use super::names::{self, Named};
use super::page::{Line, Page, style};
use super::table::Align::*;
use super::table::{Table, cell, count};
use super::words::{self, percent};

/// `samples` is the whole that shares are taken of.
pub fn inlines(page: &mut Page, roots: &[Node], samples: u64, is_top_down: bool) {
    let own = ("self", Right);
    let columns = [
        ("instr", Right),
        own,
        ("copies", Right),
        ("peak", Right),
        own,
        ("at peak", Right),
        own,
        ("spills", Right),
        own,
        ("calls", Right),
        own,
        ("samples", Right),
        own,
        ("top stall", Left),
        (
            if is_top_down { "function, and what is inlined into it" } else { "function, and its callers" },
            Left,
        ),
    ];
    let table = Table::titled(&columns).sparing(&["self", "copies", "top stall"]);
    let mut writer = TreeWriter { table, samples, is_top_down };
    let is_kernel = |node: &&Node| node.kind == NodeKind::Root;
    let mut kernels = titles(&roots.iter().filter(is_kernel).collect::<Vec<_>>()).into_iter();
    let has_one_arch = roots.iter().all(|root| root.arch == roots[0].arch);
    for (position, root) in roots.iter().enumerate() {
        if position > 0 && is_top_down {
            writer.table.across(Line::default());
        }
        let name = is_kernel(&root).then(|| kernels.next()).flatten();
        let arch = root.arch.filter(|_| !has_one_arch).map_or(String::new(), |arch| format!(" ({arch})"));
        writer.node(root, &(name.unwrap_or_else(|| root.name.short.clone()) + &arch), "", "");
    }
    writer.table.write(page);
}

fn titles(kernels: &[&Node]) -> Vec<String> {
    let named = kernels.iter().map(|kernel| {
        let (file, cubin) = kernel.origin.as_ref()?;
        Some(Named {
            label: &kernel.name.qualified,
            arch: kernel.arch?,
            file,
            cubin: cubin.to_string(),
            triton: kernel.triton,
        })
    });
    match named.collect::<Option<Vec<_>>>() {
        Some(named) => names::apart(named),
        None => shorten_apart(&kernels.iter().map(|kernel| &*kernel.name.qualified).collect::<Vec<_>>()),
    }
}

struct TreeWriter {
    table: Table,
    samples: u64,
    is_top_down: bool,
}

impl TreeWriter {
    /// `branch` stands before the node, and `trunk` before everything below it.
    fn node(&mut self, node: &Node, name: &str, branch: &str, trunk: &str) {
        let weight = match node.kind {
            _ if branch.is_empty() => style::STRONG,
            NodeKind::NoLine | NodeKind::Others | NodeKind::Loop => style::FAINT,
            _ => style::PLAIN,
        };
        let place = node.site.as_ref().or(node
            .at
            .as_ref()
            .filter(|_| !self.is_top_down && !node.name.is_lambda() && node.kind != NodeKind::Loop));
        let called = if node.kind == NodeKind::Called { "call: " } else { "" };
        let label = Line::styled(branch, style::FAINT).with(called, style::NOTABLE).with(name, weight);
        let label = label.with(place.map_or(String::new(), |place| format!("  {place}")), style::PLACE);

        let share = |samples: u64| (samples > 0).then(|| percent(samples, self.samples));
        let pair = |text: &dyn Fn(&sasslens::model::Figures) -> Option<String>| {
            [
                cell(text(&node.total)),
                text(&node.own).map_or_else(Line::default, |own| Line::styled(own, style::FAINT)),
            ]
        };
        let number = |value: u32| (value > 0).then(|| value.to_string());
        let cells =
            [pair(&|figures| number(figures.instructions))].into_iter().flatten().chain([count(node.copies)]);
        let pairs = [
            pair(&|figures| figures.peak.map(|peak| peak.to_string())),
            pair(&|figures| number(figures.at_peak.into())),
            pair(&|figures| number(figures.spills())),
            pair(&|figures| number(figures.calls)),
            pair(&|figures| share(figures.stalls.total())),
        ];
        let stalls = words::top_stalls(&node.total.stalls, 1, |reason| reason.plain_words().into());
        self.table.row(cells.chain(pairs.into_iter().flatten()).chain([Line::plain(stalls), label]));

        for (position, child) in node.children.iter().enumerate() {
            let (branch, below) =
                if position + 1 < node.children.len() { ("├ ", "│ ") } else { ("└ ", "  ") };
            let is_brief = child.kind == NodeKind::Root && child.name.qualified.len() <= 60;
            let name = if is_brief { &child.name.qualified } else { &child.name.short };
            self.node(child, name, &format!("{trunk}{branch}"), &format!("{trunk}{below}"));
        }
    }
}
