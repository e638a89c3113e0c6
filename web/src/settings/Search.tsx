// The service behind `web_search`. It is tested with one search before it is saved.

import type { ReactNode } from "react";
import { api } from "../api/client";
import { useLive } from "../state/store";
import { Failure, Notice } from "../ui/basics";
import { Sentence } from "../ui/Diagnostics";
import { Section } from "../ui/Panel";
import { submitting } from "../ui/requests";
import { SelectField } from "../ui/SelectField";
import { toast } from "../ui/toasts";
import { changeConfig, type Table, tableAt, useConfig, valuesOf, withoutEntry } from "./config";
import { KEY_KEPT_HINT, KEY_NOT_SENT_HINT, TestButtons, useConnectionTest } from "./connectionTest";
import { FormContext, TextField, useForm, type Values } from "./EntryForm";
import { Remove } from "./ListItem";

const SERVICES: Values = { brave: "Brave", tavily: "Tavily", serper: "Serper", searxng: "SearXNG" };

export function Search(): ReactNode {
  const { value: config, error } = useConfig();
  const unavailable = useLive((state) => state.tools.find(({ name }) => name === "web_search")?.unavailable);
  const saved = tableAt(tableAt(config, "web"), "search");
  const label = SERVICES[String(saved.provider)];
  return (
    <Section title="Web search">
      <p className="muted">
        Skills search the web with <code>web_search</code>, which needs a search service. Brave, Tavily and
        Serper take a key from their websites. SearXNG is one that you run yourself.
      </p>
      <Failure error={error} />
      {label && (
        <Notice tone={unavailable ? "warn" : "ok"}>
          <div className="row">
            <span className="grow">
              {unavailable ? <Sentence text={unavailable} /> : `${label} is in use.`}
            </span>
            <Remove
              name={label}
              onConfirm={() => changeConfig((config) => withoutEntry(config, "web", "search"))}
            >
              Skills can no longer search the web, and its key leaves config.yaml.
            </Remove>
          </div>
        </Notice>
      )}
      {config && <ServiceForm saved={saved} />}
    </Section>
  );
}

function ServiceForm({ saved }: { saved: Table }): ReactNode {
  const choice = useForm("search", { provider: String(saved.provider ?? "brave") });
  const { provider = "" } = choice.values;
  const isSaved = provider === saved.provider;
  // Each service has its own draft, so that a key typed for one is never sent to another.
  const form = useForm(`search.${provider}`, isSaved ? valuesOf(saved, ["url"]) : {});
  const test = useConnectionTest();
  const ownInstance = provider === "searxng";
  const hasKey = isSaved && Boolean(saved.api_key ?? saved.api_key_env);
  const keptKey = form.changes.url === undefined ? KEY_KEPT_HINT : KEY_NOT_SENT_HINT;

  async function choose(signal: AbortSignal): Promise<void> {
    await api.chooseSearch({ provider, url: form.changes.url, api_key: form.changes.api_key }, signal);
    form.end();
    choice.end();
    toast(`${SERVICES[provider]} works, and skills can search from now on.`);
  }

  return (
    <form className="adder" aria-label="Search service" onSubmit={submitting(() => test.run(choose))}>
      <SelectField
        label="Service"
        value={provider}
        choices={SERVICES}
        onChange={(name) => choice.set("provider", name)}
      />
      <FormContext value={form}>
        <TextField
          label="Address"
          name="url"
          required={ownInstance}
          placeholder={ownInstance ? "http://localhost:8888" : "The service's usual one"}
        />
        {!ownInstance && (
          <div className="whole-width">
            <TextField
              label="API key"
              name="api_key"
              type="password"
              hint={hasKey ? keptKey : "It is saved in config.yaml on the server."}
            />
          </div>
        )}
      </FormContext>
      <Failure error={test.error} />
      <div className="actions">
        <TestButtons test={test} label="Test and use" />
      </div>
    </form>
  );
}
