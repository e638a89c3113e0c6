// Skills and a script that show the page at work, for the screenshots and for tests at scale.

import type { Answer, Script } from "./model";

const TOPICS =
  "billing calendar design docker email finance hiring legal marketing mobile python react sales security support testing travel video writing analytics".split(
    " ",
  );
const JOBS = "audit draft explain migrate monitor outline report review tidy translate".split(" ");

/** Files for `count` skills, which share topics as real collections do. */
export function manySkills(count: number): Record<string, string> {
  const files = Array.from({ length: count }, (_, index) => {
    const topic = TOPICS[index % Math.min(TOPICS.length, Math.ceil(count / 10))];
    const job = JOBS[Math.floor(index / TOPICS.length) % JOBS.length];
    const name = `${topic}-${job}-${index}`;
    const text = `---\nname: ${name}\ndescription: Helps to ${job} anything about ${topic}.\ntags: [${topic}]\nallowed-tools: Read\n---\nWork carefully.\n`;
    return [`skills/${name}/SKILL.md`, text];
  });
  return Object.fromEntries(files);
}

/** The model's choice of skills, in order. */
export function chain(name: string, ...then: string[]): Answer {
  return { calls: [{ name: "activate_skill", arguments: { name, then } }] };
}

export const DEMO_REQUEST = "Plan a rate limiter for our API, then write the code";

const PLAN = `1. Keep a **token bucket** for each API key
2. Refill it from the clock, with no timer
3. Answer \`429\` when the bucket is empty`;

const LIMITER = `class Bucket:
    def take(self, now):
        gained = (now - self.at) * RATE
        self.n = min(BURST, self.n + gained)
        self.at = now
        allowed = self.n >= 1
        self.n -= allowed
        return allowed
`;

export const DEMO_FILES = { "workspace/api/server.py": "def handle(request):\n    return route(request)\n" };

/** Chains the planner and the coder, which reads a file and asks to write another. */
export const demoScript: Script = ({ tools, toolResults }) => {
  if (tools.includes("activate_skill")) return chain("planner", "coder");
  if (!tools.includes("write_file")) return { text: PLAN };
  if (toolResults.length === 0)
    return { calls: [{ name: "read_file", arguments: { path: "api/server.py" } }] };
  if (toolResults.length === 1)
    return { calls: [{ name: "write_file", arguments: { path: "api/limiter.py", content: LIMITER } }] };
  return {
    text: "The limiter is in `api/limiter.py`. Call it first:\n\n```python\nif not bucket.take(time.monotonic()):\n    return Response(status=429)\n```",
  };
};

/** A skill's file, in a version that its description tells. */
export const digest = (description: string): string =>
  `name: Daily digest\ndescription: ${description}\ntrigger: "/digest *"\npersonality: You are ${description}\ntools: [read_file, mcp:mail]\n`;
