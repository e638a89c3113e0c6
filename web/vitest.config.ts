import { defineConfig } from "vitest/config";

const inBrowser = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000 } } };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["src/**/*.test.{ts,tsx}"] } },
      { test: { name: "e2e", include: ["e2e/**/*.test.ts"], fileParallelism: false, ...inBrowser } },
      { test: { name: "bench", include: ["e2e/bench.ts"], ...inBrowser } },
      { test: { name: "screenshots", include: ["e2e/screenshots.ts"], ...inBrowser } },
    ],
  },
});
