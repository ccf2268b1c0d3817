//! Keeps `script/types.d.ts` equal to the Rust types that the page's data is written from.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::details::PageDetails;
use super::overview::PageOverview;
use super::sources::PageSourceFile;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/render/html/script/types.d.ts");
const HEADER: &str = "\
// The page's data. This file is generated from the Rust types beside this folder:
// SASSLENS_UPDATE=1 cargo test -p sasslens-cli --lib typescript
";

/// Each type's declaration, by its name.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only derived types have a path. Numbers, lists and the like need no declaration.
        if T::output_path().is_none() || self.by_name.contains_key(&T::ident(&self.config)) {
            return;
        }
        let declaration = format!("\n{}{}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        self.by_name.insert(T::ident(&self.config), declaration.replace(" \n", "\n"));
        T::visit_dependencies(self);
    }
}

#[test]
fn the_typescript_types_are_current() {
    let mut types = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    types.visit::<PageOverview>();
    types.visit::<PageDetails>();
    types.visit::<PageSourceFile>();
    let generated = HEADER.to_owned() + &types.by_name.into_values().collect::<String>();
    if std::env::var_os("SASSLENS_UPDATE").is_some() {
        std::fs::write(FILE, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(FILE).unwrap().replace("\r\n", "\n");
    assert!(committed == generated, "{FILE} is out of date; its first lines say how to renew it");
}
