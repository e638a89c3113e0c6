// The board's own model edits a pipeline and the real server writes it. With no browser, hundreds of saves are quick.

import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import type { PipelineInfo } from "../src/api/types.gen";
import {
  type Draft,
  edited,
  openDraft,
  restore,
  saved,
  saveRequest,
  snapshot,
  synced,
  withBoth,
} from "../src/pipelines/model/draft";
import { gesture, perform } from "../src/pipelines/model/gestures";
import { redo, undo } from "../src/pipelines/model/history";
import { identityOf } from "../src/pipelines/model/identity";
import { Skillwire } from "./server";

/** Each comment of a stage ends with the id that the stage has at first. */
const STARTS = [
  `# The top.
description: First
stages:
  # above a
  - { id: a, skill: planner } # beside a

  # above b
  - id: b # beside b
    skill: coder
    after: [a] # wire of b
    # inside b
    tools: [read_file] # tools of b
    # below b
  # above c
  - id: c
    after:
      - b # wire of c
    approval: Go on? # question of c
# The end.
`,
  `# The top.
description: First
stages: [
  # above a
  { id: a, skill: planner }, # beside a
  # above b
  { id: b, skill: coder, after: [a] }, # beside b
  # above c
  { id: c, approval: "Go on?", after: [b] } # beside c
]
# The end.
`,
];

const OTHER_STEPS = ["save", "undo", "redo", "reload", "edit outside", "lose the file"] as const;
type Step = number[] | (typeof OTHER_STEPS)[number];

const step: fc.Arbitrary<Step> = fc.oneof(
  { weight: 4, arbitrary: gesture },
  { weight: 4, arbitrary: fc.constantFrom<Step>("save", "undo") },
  { weight: 2, arbitrary: fc.constantFrom(...OTHER_STEPS) },
);

/** Each comment, with the id of the stage that it stands above, beside or inside. */
function commentsIn(text: string): [comment: string, stage: string | undefined][] {
  const lines = text.split("\n");
  const ids = lines.map((line) => /^ {2}(?:- )?(?:\{ )?id: "?([\w-]+)/.exec(line)?.[1]);
  return lines.flatMap((line, index): [string, string | undefined][] => {
    const near = line.startsWith("  #") ? ids.slice(index) : ids.slice(0, index + 1).reverse();
    return [...line.matchAll(/#[^#]*/g)].map(([comment]) => [comment.trim(), near.find(Boolean)]);
  });
}

/** One pipeline, open on a board. */
class Session {
  draft: Draft = openDraft(null);

  constructor(
    private readonly server: Skillwire,
    private readonly id: string,
  ) {}

  private get path(): string {
    return `pipelines/${this.id}.yaml`;
  }

  get text(): string {
    return this.server.read(this.path);
  }

  /** Writes or deletes the file, and waits until the server has seen that. */
  async changeOutside(text: string | null): Promise<PipelineInfo | null> {
    const loaded = (): Promise<PipelineInfo | null> =>
      this.server.api<PipelineInfo>("GET", `/pipelines/${this.id}`).catch(() => null);
    if (text === null) this.server.remove(this.path);
    else this.server.write(this.path, text);
    await expect.poll(async () => (await loaded())?.hash, { interval: 10 }).not.toBe(this.draft.disk?.hash);
    return loaded();
  }

  /** Says whether it wrote the file. A draft with no stages cannot be saved. */
  async take(step: Step): Promise<boolean> {
    const { draft } = this;
    const { history, disk } = draft;
    if (Array.isArray(step)) this.draft = edited(draft, perform(history.present, step));
    else if (step === "undo") this.draft = { ...draft, history: undo(history) };
    else if (step === "redo") this.draft = { ...draft, history: redo(history) };
    else if (step === "reload")
      this.draft = synced(restore(JSON.parse(JSON.stringify(snapshot(draft)))) ?? openDraft(null), disk);
    else if (step === "lose the file" && disk) this.draft = synced(draft, await this.changeOutside(null));
    else if (step === "edit outside" && disk) {
      const changed = synced(draft, await this.changeOutside(this.text.replace("First", "First!")));
      this.draft = withBoth(changed) ?? changed;
    } else if (step === "save" && history.present.stages.length > 0) {
      const version = await this.server.api<PipelineInfo>("PUT", `/pipelines/${this.id}`, saveRequest(draft));
      this.draft = saved(draft, history.present, version);
      return true;
    }
    return false;
  }
}

test("any sequence of edits and saves keeps each surviving stage's comments with it", async () => {
  const server = new Skillwire({});
  onTestFinished(() => server.dispose());
  server.write("config.yaml", "offline: true\n");
  await server.start();
  let opened = 0;
  let checked = 0;

  const steps = fc.array(step, { maxLength: 16, size: "max" });
  const property = fc.asyncProperty(fc.constantFrom(...STARTS), steps, async (start, script) => {
    const session = new Session(server, `flow-${opened++}`);
    session.draft = openDraft(await session.changeOutside(start));
    const firstIds = new Map(
      session.draft.history.present.stages.map((stage) => [identityOf(stage), stage.id]),
    );
    for (const next of [...script, "save" as const]) {
      if (!(await session.take(next))) continue;
      const found = commentsIn(session.text);
      for (const stage of session.draft.history.present.stages) {
        const isOwn = ([comment]: [string, unknown]): boolean =>
          comment.endsWith(` ${firstIds.get(identityOf(stage))}`);
        const wanted = commentsIn(start)
          .filter(isOwn)
          .map(([comment]) => [comment, stage.id]);
        expect(found.filter(isOwn).sort(), session.text).toEqual(wanted.sort());
        checked += wanted.length;
      }
      expect(session.text).toMatch(/^# The top\.\n.*\n# The end\.\n$/s);
    }
  });
  await fc.assert(property, { seed: 20270104, numRuns: 40 });
  expect(checked).toBeGreaterThan(400);
});
