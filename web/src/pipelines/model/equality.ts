// For tests that compare pipelines: stages are equal by what the file says of them, whatever their identities.

import { expect } from "vitest";
import { isRecord, same } from "./values";

const isStage = (value: unknown): boolean => isRecord(value) && typeof value.id === "string";

expect.addEqualityTesters([(a, b) => (isStage(a) && isStage(b) ? same(a, b) : undefined)]);
