// The choice of a model. Each is tested with one short request before it is saved.

import "./settings.css";
import { Cloud, HardDrive } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { api } from "../api/client";
import type { ProviderOffer } from "../api/types.gen";
import { Button } from "../ui/Button";
import { Failure, Field, Spinner } from "../ui/basics";
import { KindIcon } from "../ui/kinds";
import { submitting, useLoaded, useTask } from "../ui/requests";
import { toast } from "../ui/toasts";

const isReady = (offer: ProviderOffer): boolean =>
  offer.models.length > 0 && (offer.local ? offer.running : offer.key_env_set);

function situation({ local, running, models, key_env, key_env_set }: ProviderOffer): string {
  if (!local) return key_env_set ? `${key_env} is set` : "Needs an API key";
  if (!running) return "Not found on this machine";
  return models.length > 0 ? "Running on this machine" : "Running, but it has no model yet";
}

export function Providers({ onChosen }: { onChosen?: () => void }): ReactNode {
  const { value, error } = useLoaded("offers", api.setupOffers);
  const [expanded, setExpanded] = useState<string>();
  if (!value)
    return error ? (
      <Failure error={error} />
    ) : (
      <p className="row muted">
        <Spinner /> Looking for models on this machine…
      </p>
    );
  const offers = value.providers.toSorted((a, b) => Number(isReady(b)) - Number(isReady(a)));
  return (
    <div className="providers">
      {offers.map((offer) => (
        <Provider
          key={offer.id}
          offer={offer}
          expanded={expanded === offer.id}
          onExpand={() => setExpanded(offer.id)}
          onChosen={onChosen}
        />
      ))}
    </div>
  );
}

type Props = {
  offer: ProviderOffer;
  expanded: boolean;
  onExpand: () => void;
  onChosen: (() => void) | undefined;
};

function Provider({ offer, expanded, onExpand, onChosen }: Props): ReactNode {
  const [model, setModel] = useState(offer.models[0] ?? "");
  const [key, setKey] = useState("");
  const [address, setAddress] = useState("");
  const suggestions = useId();
  const task = useTask();
  const ready = isReady(offer);
  const options = offer.models.map((name) => <option key={name}>{name}</option>);

  async function choose(): Promise<void> {
    const status = await api.chooseProvider({
      provider: offer.id,
      model: model.trim(),
      api_key: key.trim() || undefined,
      base_url: address.trim() || undefined,
    });
    toast(`${status.model} works, and answers from now on.`);
    onChosen?.();
  }

  const submit = (label: string): ReactNode => (
    <Button variant="primary" type="submit" disabled={task.busy}>
      {task.busy && <Spinner />}
      {task.busy ? "Testing" : label}
    </Button>
  );
  return (
    <form className="stack" aria-label={offer.label} onSubmit={submitting(() => task.run(choose))}>
      <div className="row provider-head">
        <KindIcon kind="brain" icon={offer.local ? HardDrive : Cloud} tone={ready ? "ok" : "neutral"} />
        <div className="provider-name">
          <h3>{offer.label}</h3>
          <p className="small muted">{situation(offer)}</p>
        </div>
        {ready && !expanded && (
          <select
            className="input"
            aria-label="Model"
            value={model}
            onChange={(event) => setModel(event.target.value)}
          >
            {options}
          </select>
        )}
        {!expanded && (
          <Button variant={ready ? "ghost" : "plain"} onClick={onExpand}>
            {ready ? "More" : "Set up"}
          </Button>
        )}
        {ready && !expanded && submit("Use")}
      </div>
      {expanded && (
        <div className="provider-fields">
          {!offer.local && (
            <Field
              label="API key"
              hint={
                offer.key_env_set
                  ? `Leave it empty to use ${offer.key_env}.`
                  : "It is saved in config.yaml on the server."
              }
            >
              <input
                className="input"
                type="password"
                autoComplete="off"
                required={!offer.key_env_set}
                value={key}
                onChange={(event) => setKey(event.target.value)}
              />
            </Field>
          )}
          <Field label="Model">
            <input
              className="input"
              required
              list={suggestions}
              value={model}
              onChange={(event) => setModel(event.target.value)}
            />
          </Field>
          <datalist id={suggestions}>{options}</datalist>
          <Field label="Address">
            <input
              className="input"
              type="url"
              placeholder="The provider's usual one"
              value={address}
              onChange={(event) => setAddress(event.target.value)}
            />
          </Field>
          <div className="actions">{submit("Test and use")}</div>
        </div>
      )}
      <Failure error={task.error} />
    </form>
  );
}

export function StarterWarning(): ReactNode {
  return (
    <p className="muted">
      The built-in starter model needs no key and is downloaded with your first message. It is tiny and often
      wrong, and it cannot use tools or choose skills. A skill runs only when you type its trigger, or when
      the local ranker is sure.
    </p>
  );
}
