//! Keeps the page's types equal to the Rust ones. `UPDATE=1 cargo test -p skillwire-protocol` rewrites them.

use std::collections::BTreeMap;
use std::path::Path;

use skillwire_protocol::*;
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() || self.by_name.contains_key(&T::ident(&self.config)) {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        self.by_name.insert(T::ident(&self.config), declaration);
        T::visit_dependencies(self);
    }
}

macro_rules! declarations {
    ($($root:ty),* $(,)?) => {{
        let mut all = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
        $(all.visit::<$root>();)*
        all.by_name.into_values().collect::<Vec<_>>().join("\n")
    }};
}

#[test]
fn the_page_has_the_current_types() {
    let types = declarations![
        ApiError,
        ApprovalList,
        Comparison,
        ConfigFile,
        CreatedToken,
        NewToken,
        SentRequest,
        SkillUsage,
        SpendingReport,
        StayingSkill,
        TokenList,
        ConversationChange,
        ConversationDetail,
        ConversationList,
        DependentList,
        EnvironmentList,
        Event,
        Explanation,
        FileContent,
        FileDiff,
        FilePreview,
        Frame,
        InstallPreview,
        InstallRequest,
        JournalDetail,
        JournalList,
        MemoryList,
        NewExample,
        PersonList,
        PipelineList,
        PipelineReport,
        PipelineRename,
        PipelineSave,
        ProcessList,
        RelinkRequest,
        RestoreRequest,
        ResumeRequest,
        RevertRequest,
        RouteAnswer,
        RouteRequest,
        RunChanges,
        RunEvent,
        RunExport,
        RunList,
        RunRequest,
        ScheduleList,
        SearchChoice,
        SetupChoice,
        SetupOffers,
        SkillDetail,
        SkillDraft,
        SkillKeyList,
        SkillKeyValue,
        SkillList,
        SkillNeeds,
        SkillPatch,
        SkillProvenance,
        SkillRename,
        SkillReport,
        StandingApprovalList,
        ToolList,
        UndoRequest,
        WebhookList,
    ];
    let expected = format!("// Generated from crates/protocol. Do not edit.\n\n{types}");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../web/src/api/types.gen.ts");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    let current = std::fs::read_to_string(&path).unwrap();
    assert!(current == expected, "run `UPDATE=1 cargo test -p skillwire-protocol`");
}
