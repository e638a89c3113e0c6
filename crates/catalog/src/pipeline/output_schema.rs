//! The JSON Schema that a stage's output must satisfy.

use std::fmt;

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use super::ValueError;
use crate::text::shortened;

const LOCATION: &str = "skillwire://stage/schema";
const MAX_CAUSES: usize = 5;

pub struct OutputSchema {
    source: Value,
    schemas: Schemas,
    index: SchemaIndex,
}

impl OutputSchema {
    pub fn compile(source: &Value) -> Result<Self, ValueError> {
        let mut compiler = Compiler::new();
        // The default loader reads files. This one knows no scheme, so `$ref` stays inside the schema.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let mut schemas = Schemas::new();
        let compiled = match compiler.add_resource(LOCATION, source.clone()) {
            Ok(()) => compiler.compile(LOCATION, &mut schemas),
            Err(error) => Err(error),
        };
        match compiled {
            Ok(index) => Ok(Self { source: source.clone(), schemas, index }),
            Err(boon::CompileError::ValidationError { src, .. }) => Err(ValueError::BadSchema(causes(&src))),
            Err(error) => Err(ValueError::BadSchema(format!("{error:#}").replace(LOCATION, ""))),
        }
    }

    pub fn check(&self, value: &Value) -> Result<(), ValueError> {
        self.schemas.validate(value, self.index).map_err(|error| ValueError::Mismatch(causes(&error)))
    }
}

/// The innermost errors, which are the ones that name a place and a rule.
fn causes(error: &ValidationError) -> String {
    let mut pending = vec![error];
    let mut found = Vec::new();
    while let Some(error) = pending.pop().filter(|_| found.len() < MAX_CAUSES) {
        pending.extend(error.causes.iter().rev());
        if error.causes.is_empty() {
            let place = error.instance_location.to_string();
            let cause = shortened(&error.kind.to_string(), 200);
            found.push(if place.is_empty() { cause } else { format!("at {place}, {cause}") });
        }
    }
    found.join("; ")
}

impl fmt::Debug for OutputSchema {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(formatter)
    }
}

impl PartialEq for OutputSchema {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}
