import "@fontsource-variable/inter/wght.css";
import "@xyflow/react/base.css";
import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/text.css";
import "./styles/panel.css";
import "./styles/picker.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { catchStrayDrops } from "./files/attaching";
import { watchProcesses } from "./sandbox/processes";
import { applyTheme } from "./settings/theme";
import { App } from "./shell/App";
import { watchDrafts } from "./state/drafts";
import { connect } from "./state/store";
import { onChangedElsewhere } from "./state/stored";
import { guardAgainstRepeats } from "./ui/once";

applyTheme();
onChangedElsewhere("theme", () => applyTheme());
guardAgainstRepeats();
catchStrayDrops();
watchDrafts();
watchProcesses();
connect();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
}
