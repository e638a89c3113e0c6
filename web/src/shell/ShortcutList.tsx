import type { ReactNode } from "react";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/Panel";
import { MODIFIER, showOverlay } from "./shortcuts";

const SHORTCUTS: Record<string, Record<string, string[]>> = {
  Anywhere: {
    "Search, and run a command": [MODIFIER, "K"],
    "Show this list": ["?"],
    "Close a panel or dialog": ["Esc"],
  },
  Canvas: {
    "Write a message": ["/"],
    "Find skills": ["F"],
    "New skill": ["N"],
    "Go to the next node": ["Tab"],
    "Open the node": ["Enter"],
    "Move the view": ["←", "↑", "↓", "→"],
    "Zoom in and out": ["+", "−"],
    "Show everything": ["0"],
  },
  Chat: { Send: ["Enter"], "New line": ["Shift", "Enter"], "Complete a command": ["Tab"] },
};

export default function ShortcutList(): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={() => showOverlay(null)}>
      {Object.entries(SHORTCUTS).map(([place, shortcuts]) => (
        <Section key={place} title={place}>
          {Object.entries(shortcuts).map(([action, keys]) => (
            <p key={action} className="wrap">
              <span className="grow">{action}</span>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </p>
          ))}
        </Section>
      ))}
    </Dialog>
  );
}
