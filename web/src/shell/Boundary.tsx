import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../api/client";
import { Button } from "../ui/Button";
import { Empty } from "../ui/basics";

/** Catches a part that fails, as one that is loaded on demand does after the server was upgraded. */
export class Boundary extends Component<{ children: ReactNode }, { error?: string }> {
  override state: { error?: string } = {};

  static getDerivedStateFromError(error: unknown): { error: string } {
    return { error: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.error === undefined) return this.props.children;
    return (
      <Empty icon={CircleAlert} title="This part of the page could not be shown">
        <p className="verbatim">{this.state.error}</p>
        <Button onClick={() => location.reload()}>Reload</Button>
      </Empty>
    );
  }
}
