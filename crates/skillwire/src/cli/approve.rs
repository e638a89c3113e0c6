//! Asking for an approval at the terminal.

use std::io;

use skillwire_protocol::{Approval, ApprovalKind, ApprovalScope, Decision, Verdict};

use crate::terminal::harmless;

/// The person's answer, or `None` if the input ends first.
pub fn ask(approval: &Approval) -> io::Result<Option<Decision>> {
    let Approval { kind, preview, options, skill, stage, .. } = approval;
    eprintln!("\n{}\n{}", harmless(&preview.title), harmless(&preview.text));
    options.iter().for_each(|option| eprintln!("  - {}", harmless(option)));
    let yes = Decision { decision: Verdict::Approve, scope: None, reason: None, text: None };
    if *kind == ApprovalKind::Question {
        return Ok(line("Your answer: ")?.map(|text| Decision { text: Some(text), ..yes }));
    }
    let can_stand = *kind == ApprovalKind::Call;
    let has_owner = skill.is_some() || stage.is_some();
    let prompt = match kind {
        ApprovalKind::Call if stage.is_some() => {
            "Approve? [y]es, [n]o, for this [c]onversation, [a]lways for this stage: "
        }
        ApprovalKind::Call if has_owner => {
            "Approve? [y]es, [n]o, for this [c]onversation, [a]lways for this skill: "
        }
        ApprovalKind::Call => "Approve? [y]es, [n]o, for this [c]onversation: ",
        ApprovalKind::Review => "Approve? [y]es, [n]o, [r]eplace the text: ",
        _ => "Approve? [y]es, [n]o: ",
    };
    while let Some(answer) = line(prompt)? {
        return Ok(match answer.to_lowercase().as_str() {
            "y" | "yes" => Some(yes),
            "c" if can_stand => Some(Decision { scope: Some(ApprovalScope::Conversation), ..yes }),
            "a" | "always" if can_stand && has_owner => {
                Some(Decision { scope: Some(ApprovalScope::Always), ..yes })
            }
            "r" if *kind == ApprovalKind::Review => {
                line("New text: ")?.map(|text| Decision { text: Some(text), ..yes })
            }
            "n" | "no" => {
                let reason = line("Why not? (optional) ")?.filter(|reason| !reason.is_empty());
                Some(Decision { decision: Verdict::Deny, reason, ..yes })
            }
            _ => continue,
        });
    }
    Ok(None)
}

fn line(prompt: &str) -> io::Result<Option<String>> {
    eprint!("{prompt}");
    Ok(io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}
