//! RepositoryOverview and ModuleGraph, in each language.

use skillwire_catalog::ContextStrategy::{ModuleGraph, RepositoryOverview};

use crate::support::*;

#[test]
fn rust() {
    let project = Project::new(&[
        (
            "app/src/main.rs",
            "mod ui;\nuse my_core::{store::{self, Row as R}, Error};\nuse std::io;\nfn main() {}",
        ),
        ("app/src/ui/mod.rs", "mod list;\nuse serde::Serialize;"),
        (
            "app/src/ui/list.rs",
            "use super::Theme;\nuse crate::main;\n// use my_core::x;\nmod tests { use super::*; }",
        ),
        ("app/tests/all.rs", "mod common;"),
        ("app/tests/common/mod.rs", ""),
        ("core/Cargo.toml", "[package]\nname = \"my-core\""),
        ("core/src/lib.rs", "pub mod store;\npub enum Error {}"),
        (
            "core/src/store.rs",
            "const N: u8 = 1;\npub struct Row;\nimpl Row { fn save() { fn local() {} } }\ntrait Keep {}",
        ),
    ]);
    assert_has(
        &project.load(ModuleGraph, "?"),
        &[
            "- app/src/main.rs -> app/src/ui/mod.rs, core/src/lib.rs, core/src/store.rs\n",
            "- app/src/ui/mod.rs -> app/src/ui/list.rs | external: serde\n",
            "- app/src/ui/list.rs -> app/src/main.rs, app/src/ui/mod.rs\n",
            "- app/tests/all.rs -> app/tests/common/mod.rs\n",
        ],
    );
    assert_has(
        &project.load(ModuleGraph, "change Keep"),
        &["- core/src/store.rs | imported by: app/src/main.rs, core/src/lib.rs\n"],
    );
    assert_has(
        &project.load(RepositoryOverview, "?"),
        &[
            "Top level:\n- app/ (5 files)\n- core/ (3 files)\n",
            "- core/src/store.rs: struct Row, trait Keep, const N, fn save\n- app/src/main.rs: fn main\n",
        ],
    );
}

#[test]
fn typescript_and_javascript() {
    let project = Project::new(&[
        (
            "src/App.tsx",
            "import a from './api.js'; import '@/ui'; import R from '@scope/pkg/deep'; import './a.css';\n\
            export const App = () => { const local = 1; return <p>import x from './no'</p> }",
        ),
        (
            "src/api.ts",
            "export * from '../lib/old.cjs'; const n = <number>1;\nexport interface Api {}\nexport class Client { get() {} }",
        ),
        ("src/ui/index.jsx", "const later = import('../api'); export default function Ui() {}"),
        ("src/no.ts", ""),
        ("lib/old.cjs", "const fs = require('node:fs'); function old() {}"),
    ]);
    assert_has(
        &project.load(ModuleGraph, "?"),
        &[
            "- src/App.tsx -> src/api.ts, src/ui/index.jsx | external: @scope/pkg\n",
            "- src/api.ts -> lib/old.cjs\n",
            "- src/ui/index.jsx -> src/api.ts\n",
            "- lib/old.cjs | external: node:fs\n",
        ],
    );
    assert_has(
        &project.load(RepositoryOverview, "?"),
        &[
            "- src/App.tsx: function App\n",
            "- src/api.ts: interface Api, class Client, const n, function get\n",
            "- lib/old.cjs: function old\n",
        ],
    );
}

#[test]
fn python() {
    let project = Project::new(&[
        ("src/shop/__init__.py", ""),
        ("src/shop/json.py", "class Cart:\n    @property\n    def total(self):\n        def local(): pass\n"),
        ("src/shop/web/__init__.py", "from . import views"),
        ("src/shop/web/views.py", "from ..json import Cart as C\ndef index():\n    import json, os.path\n"),
        ("tests/test_shop.py", "import shop.web.views as v\nfrom shop import *"),
    ]);
    assert_has(
        &project.load(ModuleGraph, "?"),
        &[
            "- src/shop/web/__init__.py -> src/shop/web/views.py\n",
            "- src/shop/web/views.py -> src/shop/json.py | external: json, os\n",
            "- tests/test_shop.py -> src/shop/__init__.py, src/shop/web/views.py\n",
        ],
    );
    assert_has(
        &project.load(RepositoryOverview, "?"),
        &["first:\n- src/shop/json.py: class Cart, def total\n"],
    );
}

#[test]
fn go() {
    let project = Project::new(&[
        ("go.mod", "// The shop\nmodule example.com/shop\n"),
        (
            "cmd/main.go",
            "package main\nimport (\n\"fmt\"\ns \"example.com/shop/store\"\n\"example.com/shop\"\n)\nfunc main() {}",
        ),
        ("shop.go", "package shop"),
        ("store/db.go", "package store\ntype DB struct{}\nfunc (d DB) Open() { var local int }"),
    ]);
    assert_has(&project.load(ModuleGraph, "?"), &["- cmd/main.go -> ./, store/ | external: fmt\n"]);
    assert_has(&project.load(RepositoryOverview, "?"), &["first:\n- store/db.go: type DB, func Open\n"]);
}

#[test]
fn broken_and_deeply_nested_code_spoils_nothing_else() {
    let nested = format!(
        "use {}b{};\nfn deep() {{ {}",
        "a::{\n".repeat(10_000),
        "}\n".repeat(10_000),
        "(\n".repeat(30_000)
    );
    let project = Project::new(&[("a.rs", &nested), ("b.py", "def fine(): pass\ndef broken(:\n")]);
    assert_has(&project.load(RepositoryOverview, "?"), &["- b.py: def fine"]);
}
