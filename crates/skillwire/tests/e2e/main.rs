//! The real binary, through its command line, HTTP, socket and files. Only outside services are scripted.

mod access;
mod agents;
mod approvals;
mod architecture;
mod attachments;
#[cfg(target_os = "linux")]
mod background;
mod backup;
#[cfg(feature = "local-models")]
mod builtin_model;
mod chat;
mod cli;
mod cluster;
mod configuration;
mod context;
mod conversations;
mod costs;
mod cut_replies;
mod dependents;
mod discord;
mod documents;
mod durability;
mod edited_turns;
#[cfg(target_os = "linux")]
mod environments;
mod erasing;
mod explaining;
#[cfg(target_os = "linux")]
mod faults;
mod file_store;
mod files_by_api;
mod files_in_chats;
mod history;
mod in_process;
mod installing;
mod keys;
#[cfg(target_os = "linux")]
mod long_results;
mod managing;
mod manual;
#[cfg(unix)]
mod many_tools;
#[cfg(unix)]
mod mcp_client;
mod mcp_server;
mod memory;
mod model_faults;
#[cfg(target_os = "linux")]
mod needs;
mod non_answers;
mod old_homes;
mod openai_api;
mod operating;
mod outside_paths;
mod people;
#[cfg(target_os = "linux")]
mod pipeline_files;
mod pipelines;
mod providers;
#[cfg(unix)]
mod proxy;
mod ranking;
#[cfg(target_os = "linux")]
mod real_programs;
mod reconnect;
mod reload;
mod renaming;
#[cfg(unix)]
mod restarts;
mod restoring;
mod reuse;
mod roots;
#[cfg(target_os = "linux")]
mod sandbox_absent;
#[cfg(target_os = "linux")]
mod sandbox_git;
#[cfg(target_os = "linux")]
mod sandbox_network;
#[cfg(target_os = "linux")]
mod sandbox_programs;
#[cfg(target_os = "linux")]
mod sandboxed_code;
mod saving;
mod schedules;
mod search;
mod security;
#[cfg(target_os = "linux")]
mod shell;
#[cfg(target_os = "linux")]
mod skill_files;
mod skill_keys;
mod skill_tests;
mod slips;
mod socket;
mod step_loop;
mod stopped_replies;
mod support;
mod telegram;
#[cfg(target_os = "linux")]
mod tool_grants;
#[cfg(target_os = "linux")]
mod tool_stages;
#[cfg(target_os = "linux")]
mod undo;
mod webhooks;
mod workers;
