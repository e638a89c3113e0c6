// Starting points for a new skill.

export type Template = { title: string; summary: string; text: string };

export const TEMPLATES: Template[] = [
  {
    title: "Blank",
    summary: "A name, a trigger and instructions.",
    text: `name: my-skill
description: Say what it does. Routing goes by this line.
trigger: "/my-skill *"
personality: |
  Tell the model who it is and how to work.
tools: []
`,
  },
  {
    title: "Research assistant",
    summary: "Searches the web and weighs its sources.",
    text: `name: research-assistant
description: Investigates a question on the web and reports what the sources agree and disagree on.
trigger: "/investigate *"
personality: |
  Search first, then read the best few pages. Keep what a source says apart from what you conclude.
tools: [web_search, web_fetch]
rules:
  - Link the source of every claim
  - Say what you looked for and did not find
examples:
  - Investigate whether heat pumps work in very cold climates
`,
  },
  {
    title: "Code reviewer",
    summary: "Reads code and changes none of it.",
    text: `name: code-reviewer
description: Reviews code in the workspace for faults, risks and unclear parts, without changing it.
trigger: "/review *"
personality: |
  Read the code and its callers before you judge it. Put what would hurt a user first.
tools: [read_file, list_directory, search_files]
rules:
  - Give the file and line of each finding, and an input that shows it
  - Leave formatting to the formatter
examples:
  - Review src/login.py before I merge it
`,
  },
  {
    title: "Customer support",
    summary: "Answers from your own help files.",
    text: `name: customer-support
description: Drafts a reply to a customer from the help files in the workspace.
trigger: "/support *"
personality: |
  Look the answer up in the workspace, then write a short, friendly reply that leads with it.
tools: [read_file, search_files]
rules:
  - Promise no refund or date that the files do not state
  - When the files have no answer, say that a person will follow up
examples:
  - A customer asks why they were charged twice
`,
  },
  {
    title: "Meeting notes",
    summary: "Turns a transcript into decisions and tasks.",
    text: `name: meeting-notes
description: Turns a meeting's transcript or rough notes into decisions, tasks and open questions.
trigger: "/notes *"
personality: |
  Write for someone who was not there. List the decisions, then the tasks, then what is still open.
tools: []
rules:
  - Give each task its owner and date, or say that it has none
examples:
  - Pull the action items out of this call transcript
`,
  },
  {
    title: "Data extractor",
    summary: "Answers in JSON, for a pipeline's next stage.",
    text: `name: data-extractor
description: Extracts names, dates and amounts from a text as JSON.
trigger: "/extract *"
personality: |
  Answer with one object that has the lists "names", "dates" and "amounts".
tools: []
output_format: json
temperature: 0
rules:
  - Include only what the text states
`,
  },
];
