// Loaded with the first block of code that names its language.

import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { createElement, Fragment, memo, type ReactNode } from "react";

const lowlight = createLowlight(common);

function render(node: RootContent): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  const { className } = node.properties;
  return createElement(
    "span",
    { className: Array.isArray(className) ? className.join(" ") : undefined },
    ...node.children.map(render),
  );
}

export default memo(function Highlighted({ text, language }: { text: string; language: string }): ReactNode {
  if (!lowlight.registered(language)) return text;
  return createElement(Fragment, null, ...lowlight.highlight(language, text).children.map(render));
});
