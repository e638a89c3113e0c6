// A person's gestures on the pipeline board, made with the real mouse and keyboard.

import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import type { PipelineInfo, Stage } from "../src/api/types.gen";
import { type App, expectAttribute, expectText, type Options, openApp } from "./harness";
import type { Recorded } from "./model";
import { clickOn, secondTab, typeInto } from "./pointer";
import type { Skillwire } from "./server";

export const FILE = "pipelines/flow.yaml";

/** Skills with no tools, whose system prompts say which of them a request is for. */
const SKILLS = Object.fromEntries(
  ["first", "second", "third"].map((name) => [`skills/${name}.yaml`, skillFile(name)]),
);

export function skillFile(name: string, more = ""): string {
  return `name: ${name}\ndescription: The ${name} step.\npersonality: You are step ${name}. ${more}\n`;
}

export const stepOf = ({ system }: Recorded): string | undefined => /You are step (\w+)/.exec(system)?.[1];

export const CHAIN = `stages:
  - { id: a, skill: first }
  - { id: b, skill: second, after: [a] }
  - { id: c, skill: third, after: [b] }
`;

export const CHAIN_WIRES = ["$input>a", "a>b", "b>c", "c>$output"];

export async function savedStages(server: Skillwire): Promise<Stage[]> {
  return (await server.api<PipelineInfo>("GET", "/pipelines/flow")).file.stages;
}

/** Opens the editor on a file. Unless there is a script, each skill answers `NAME(its input)`. */
export async function openBoard(yaml: string, options: Options = {}): Promise<App & { board: Board }> {
  const app = await openApp({
    script: (request) => ({ text: `${stepOf(request)}(${request.lastUser})` }),
    ...options,
    files: { ...SKILLS, [FILE]: yaml, ...options.files },
  });
  await app.page.goto(`${app.server.url}/pipelines/flow`);
  const board = new Board(app.page);
  await board.ready();
  return { ...app, board };
}

type Point = { x: number; y: number };

export class Board {
  readonly area: Locator;
  readonly inspector: Locator;
  readonly runBar: Locator;

  constructor(readonly page: Page) {
    this.area = page.getByRole("application", { name: "Pipeline board" });
    this.inspector = page.getByRole("complementary", { name: "Inspector" });
    this.runBar = page.getByRole("region", { name: "Run", exact: true });
  }

  ready(): Promise<void> {
    return expectAttribute(this.area, "data-opened", "true");
  }

  /** A stage, or `Input` or `Output`. */
  node(id: string): Locator {
    return this.area.getByRole("region", {
      name: /^(In|Out)put$/.test(id) ? id : `Stage ${id}`,
      exact: true,
    });
  }

  select(id: string): Promise<void> {
    return this.node(id).getByRole("heading").click();
  }

  async rename(id: string, name: string): Promise<void> {
    await this.select(id);
    await typeInto(this.field("Id"), name);
    await this.page.keyboard.press("Enter");
  }

  field(label: string): Locator {
    const named = { name: label, exact: true };
    return this.inspector.getByRole("textbox", named).or(this.inspector.getByRole("combobox", named));
  }

  /** Clicks a button of the inspector. */
  press(name: string): Promise<void> {
    return clickOn(this.inspector.getByRole("button", { name, exact: true }));
  }

  /** Clicks the empty board, after which the inspector shows the pipeline as a whole. */
  async deselect(): Promise<void> {
    const { x, y } = await this.pointIn(this.area, 0.5, 0.03);
    await this.page.mouse.click(x, y);
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.ready();
  }

  async inSecondTab(): Promise<Board> {
    const board = new Board(await secondTab(this.page));
    await board.ready();
    return board;
  }

  /** The point that far across and down the element, once the camera has come to rest. */
  async pointIn(element: Locator, across = 0.5, down = 0.5): Promise<Point> {
    await this.node("Input").hover({ trial: true });
    const box = await element.boundingBox();
    if (!box) throw new Error(`${element} is not on the page.`);
    return { x: box.x + box.width * across, y: box.y + box.height * down };
  }

  async drag(from: Point, to: Point): Promise<void> {
    const { mouse } = this.page;
    await mouse.move(from.x, from.y);
    await mouse.down();
    await mouse.move(to.x, to.y, { steps: 8 });
    // The page hears where a dragged item is only with the next move.
    await mouse.move(to.x + 1, to.y);
    await mouse.up();
  }

  async dropFromPalette(name: string, at: Point): Promise<void> {
    const palette = this.page.getByRole("complementary", { name: "Palette" });
    await palette.getByRole("combobox").fill(name);
    await this.drag(await this.pointIn(palette.getByRole("option", { name, exact: true })), at);
  }

  handle(id: string, way?: string): Locator {
    return this.node(id).locator(way ? `.source[data-way="${way}"]` : ".source:not([data-way])");
  }

  async wire(from: string, to: string, way?: string): Promise<void> {
    await this.drag(await this.pointIn(this.handle(from, way)), await this.pointIn(this.node(to), 0.4, 0.3));
  }

  /** The middle of a wire such as `a>b`. */
  onWire(id: string): Promise<Point> {
    return this.pointIn(this.area.getByTestId(`rf__edge-${id}`));
  }

  async expectWires(...ids: string[]): Promise<void> {
    const drawn = (): Promise<string[]> =>
      this.area
        .locator(".react-flow__edge")
        .evaluateAll((edges) => edges.map((edge) => edge.dataset.id ?? "").sort());
    await expect.poll(drawn).toEqual(ids.toSorted());
  }

  expectFile(state: "Saved" | "Unsaved" | "Conflict" | "File broken"): Promise<void> {
    return expectText(this.page.getByRole("status", { name: "File" }), state);
  }

  async save(): Promise<void> {
    await this.expectFile("Unsaved");
    await this.page.keyboard.press("Control+s");
    await this.expectFile("Saved");
  }

  async run(message: string): Promise<void> {
    await this.runBar.getByLabel("Message").fill(message);
    await this.runBar.getByRole("button", { name: /^(Save and run|Run)$/ }).click();
  }

  expectRun(status: string): Promise<void> {
    return expectText(this.runBar.getByRole("status"), status);
  }

  /** Waits until these stages are in these states. */
  async expectStages(states: Record<string, string | null>): Promise<void> {
    for (const [id, state] of Object.entries(states))
      await expectAttribute(this.node(id), "data-status", state);
  }
}
