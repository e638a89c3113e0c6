import type { ReactNode } from "react";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Providers, StarterWarning } from "./Providers";

export default function FirstVisit({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Dialog title="Choose a model" onClose={onClose}>
      <p className="muted" tabIndex={-1} data-autofocus>
        Skills need a language model to run on. Your choice is tested, then saved, and you can change it in
        Settings.
      </p>
      <Providers onChosen={onClose} />
      <div className="small">
        <StarterWarning />
      </div>
      <div className="actions">
        <Button onClick={onClose}>Continue with the starter</Button>
      </div>
    </Dialog>
  );
}
