//! What a source file defines and imports, read with tree-sitter.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point};

const MAX_SYMBOLS: usize = 500;
const MAX_IMPORTS: usize = 300;
const MAX_NAME_BYTES: usize = 200;
/// The parser reports progress after each hundred steps, and ordinary code takes about one step a byte.
const BYTES_PER_REPORT: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Rust,
    TypeScript,
    /// JavaScript too, which this grammar includes.
    Tsx,
    Python,
    Go,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "rs" => Self::Rust,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" | "js" | "jsx" | "mjs" | "cjs" => Self::Tsx,
            "py" | "pyi" => Self::Python,
            "go" => Self::Go,
            _ => return None,
        })
    }

    fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Rust => tree_sitter_rust::LANGUAGE.into(),
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX.into(),
            Self::Python => tree_sitter_python::LANGUAGE.into(),
            Self::Go => tree_sitter_go::LANGUAGE.into(),
        }
    }
}

pub struct Symbol {
    pub name: Box<str>,
    pub keyword: &'static str,
    /// From 0.
    pub line: u32,
    /// It stands inside a class, a trait, an `impl` or a module.
    pub is_member: bool,
}

#[derive(Default)]
pub struct Outline {
    pub symbols: Vec<Symbol>,
    /// As the language writes them, one name each: `crate::a::B`, `./a`, `..a.b`, `example.com/a`.
    pub imports: Vec<Box<str>>,
}

impl Outline {
    /// Code with errors gives what can be made out. Text that the parser makes no headway with gives nothing.
    pub fn read(language: Language, text: &str) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&language.grammar()).ok()?;
        let mut reports_left = 100 + text.len() / BYTES_PER_REPORT;
        let mut go_on = |_: &ParseState| {
            reports_left = reports_left.saturating_sub(1);
            if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut rest = |at: usize, _: Point| text.as_bytes().get(at..).unwrap_or_default();
        let tree = parser.parse_with_options(
            &mut rest,
            None,
            Some(ParseOptions::new().progress_callback(&mut go_on)),
        )?;

        let mut reader =
            Reader { language, text, outline: Self::default(), body_end: 0, group_end: 0, module_end: 0 };
        let mut cursor = tree.walk();
        let mut depth = 0;
        loop {
            reader.visit(cursor.node(), depth);
            if cursor.goto_first_child() {
                depth += 1;
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Some(reader.outline);
                }
                depth -= 1;
            }
        }
    }
}

struct Reader<'a> {
    language: Language,
    text: &'a str,
    outline: Outline,
    /// Where the function ends that the walk is in. What it defines is local.
    body_end: usize,
    /// The same for a class, a trait, an `impl` or a module.
    group_end: usize,
    /// The same for a Rust module that is written inside its parent's file.
    module_end: usize,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field(&self, node: Node<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    fn visit(&mut self, node: Node<'_>, depth: usize) {
        use Language::{Go, Python, Rust, Tsx, TypeScript};
        if !node.is_named() {
            return;
        }
        match (self.language, node.kind()) {
            (Rust, "function_item" | "function_signature_item") => self.define(node, "fn"),
            (Rust, "struct_item" | "union_item") => self.define(node, "struct"),
            (Rust, "const_item" | "static_item") | (Go, "const_spec") => self.define(node, "const"),
            (Rust, "macro_definition") => self.define(node, "macro"),
            (Rust, "trait_item") => self.define_group(node, "trait"),
            (Rust, "impl_item") => self.group_end = self.group_end.max(node.end_byte()),
            (Rust, "mod_item") if node.child_by_field_name("body").is_some() => {
                self.define_group(node, "mod");
                self.module_end = self.module_end.max(node.end_byte());
            }
            (Rust, "mod_item") => self.import(&format!("self::{}", self.field(node, "name"))),
            (Rust, "use_declaration") => self.rust_use(node),

            (Python, "function_definition") => self.define(node, "def"),
            (Python, "import_statement" | "import_from_statement") => self.python_import(node),

            (Go, "function_declaration" | "method_declaration") => self.define(node, "func"),
            (Go, "var_spec") => self.define(node, "var"),
            (Go, "import_spec") => self.import(self.field(node, "path")),

            (_, "function_declaration" | "generator_function_declaration" | "method_definition") => {
                self.define(node, "function");
            }
            (_, "class_definition" | "class_declaration" | "abstract_class_declaration") => {
                self.define_group(node, "class")
            }
            (_, "interface_declaration") => self.define(node, "interface"),
            (_, "enum_item" | "enum_declaration") => self.define(node, "enum"),
            (_, "type_item" | "type_spec" | "type_alias" | "type_alias_declaration") => {
                self.define(node, "type")
            }
            (_, "variable_declarator") => {
                let kind = |field| node.child_by_field_name(field).map(|child| child.kind());
                if matches!(kind("value"), Some("arrow_function" | "function_expression")) {
                    self.define(node, "function");
                } else if depth <= 3
                    && kind("name") == Some("identifier")
                    && !self.field(node, "value").starts_with("require(")
                {
                    self.define(node, "const");
                }
            }
            (_, "import_statement" | "export_statement" | "import_require_clause") => {
                self.import(self.field(node, "source"))
            }
            (TypeScript | Tsx, "call_expression")
                if matches!(self.field(node, "function"), "require" | "import") =>
            {
                let first =
                    node.child_by_field_name("arguments").and_then(|arguments| arguments.named_child(0));
                self.import(
                    first.filter(|first| first.kind() == "string").map_or("", |first| self.text(first)),
                );
            }
            _ => {}
        }
    }

    fn add_symbol(&mut self, node: Node<'_>, keyword: &'static str) {
        let name = self.field(node, "name");
        let start = node.start_byte();
        if start >= self.body_end
            && (1..=MAX_NAME_BYTES).contains(&name.len())
            && self.outline.symbols.len() < MAX_SYMBOLS
        {
            let line = node.start_position().row as u32;
            self.outline.symbols.push(Symbol {
                name: name.into(),
                keyword,
                line,
                is_member: start < self.group_end,
            });
        }
    }

    fn define(&mut self, node: Node<'_>, keyword: &'static str) {
        self.add_symbol(node, keyword);
        self.body_end = self.body_end.max(node.end_byte());
    }

    fn define_group(&mut self, node: Node<'_>, keyword: &'static str) {
        self.add_symbol(node, keyword);
        self.group_end = self.group_end.max(node.end_byte());
    }

    fn import(&mut self, written: &str) {
        let name = written.trim_matches(['"', '\'', '`']);
        let imports = &mut self.outline.imports;
        if (1..=MAX_NAME_BYTES).contains(&name.len())
            && imports.len() < MAX_IMPORTS
            && !imports.iter().any(|known| **known == *name)
        {
            imports.push(name.into());
        }
    }

    /// `use a::{b, c::d}` gives `a::b` and `a::c::d`.
    fn rust_use(&mut self, declaration: Node<'_>) {
        let in_module = declaration.start_byte() < self.module_end;
        let mut open =
            Vec::from_iter(declaration.child_by_field_name("argument").map(|node| (String::new(), node)));
        while let Some((prefix, node)) = open.pop() {
            match node.kind() {
                _ if prefix.len() > MAX_NAME_BYTES => {}
                "use_list" => {
                    open.extend(node.named_children(&mut node.walk()).map(|item| (prefix.clone(), item)))
                }
                "scoped_use_list" => {
                    let prefix = format!("{prefix}{}::", self.field(node, "path"));
                    open.extend(node.child_by_field_name("list").map(|list| (prefix, list)));
                }
                "use_as_clause" => open.extend(node.child_by_field_name("path").map(|path| (prefix, path))),
                "line_comment" | "block_comment" => {}
                _ => {
                    let path = format!("{prefix}{}", self.text(node));
                    match path.strip_prefix("super::").filter(|_| in_module) {
                        Some(rest) => self.import(&format!("self::{rest}")),
                        None => self.import(path.trim_start_matches("::")),
                    }
                }
            }
        }
    }

    /// `from a import b` gives `a.b`, since `b` may be a module.
    fn python_import(&mut self, statement: Node<'_>) {
        let module = self.field(statement, "module_name");
        let dot = if module.is_empty() || module.ends_with('.') { "" } else { "." };
        let mut cursor = statement.walk();
        let mut names = statement.children_by_field_name("name", &mut cursor).peekable();
        if names.peek().is_none() {
            self.import(module);
        }
        for name in names.take(MAX_IMPORTS) {
            self.import(&format!(
                "{module}{dot}{}",
                self.text(name.child_by_field_name("name").unwrap_or(name))
            ));
        }
    }
}
