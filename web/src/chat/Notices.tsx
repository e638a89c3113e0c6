import type { ReactNode } from "react";
import type { StepView } from "../state/step";
import { Notice, WithCode } from "../ui/basics";
import { sentence } from "../ui/errors";

/** The notices of these steps, each once. */
export function noticesOf(steps: Iterable<StepView>): string[] {
  return [...new Set([...steps].flatMap(({ notices }) => notices))].map(sentence);
}

export function Notices({ steps }: { steps: Iterable<StepView> }): ReactNode {
  return noticesOf(steps).map((text) => (
    <Notice key={text} tone="warn">
      <WithCode text={text} />
    </Notice>
  ));
}
