//! Prompts, the step loop, plans, pipelines and approvals.
