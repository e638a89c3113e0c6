// The choice of a model. Each is tested with one short request before it is saved.

import "./settings.css";
import { Cloud, HardDrive } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { api } from "../api/client";
import type { ProviderOffer } from "../api/types.gen";
import { useResource } from "../state/cache";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Badge, Failure, Spinner } from "../ui/basics";
import { KindIcon } from "../ui/kinds";
import { submitting } from "../ui/requests";
import { toast } from "../ui/toasts";
import { KEY_KEPT_HINT, KEY_NOT_SENT_HINT, TestButtons, useConnectionTest } from "./connectionTest";
import { type Form, FormContext, focusFirstField, TextField, useForm, useOpener } from "./EntryForm";

function isReady({ local, running, models, key_env, key_env_set, saved }: ProviderOffer): boolean {
  if (local) return running && models.length > 0;
  return key_env_set || key_env === null || Boolean(saved?.has_key || saved?.base_url);
}

function describeOffer({ local, running, models, key_env, key_env_set, saved }: ProviderOffer): string {
  if (saved?.base_url) return `${local && !running ? "Not found at" : "At"} ${saved.base_url}`;
  if (!local && saved?.has_key) return "Has a key";
  if (!local) return key_env_set ? `${key_env} is set` : "Needs an API key";
  if (!running) return "Not found on this machine";
  return models.length > 0 ? "Running on this machine" : "Running, but it has no model yet";
}

/** `onChosen` closes the list. Without it, the list stays and shows what was saved. */
export function Providers({ onChosen }: { onChosen?: () => void }): ReactNode {
  const { value, error, reload } = useResource("setupOffers");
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
          onExpand={(open) => setExpanded(open ? offer.id : undefined)}
          onChosen={onChosen ?? reload}
        />
      ))}
    </div>
  );
}

type Props = {
  offer: ProviderOffer;
  expanded: boolean;
  onExpand: (open: boolean) => void;
  onChosen: () => void;
};

function Provider({ offer, expanded: chosen, onExpand, onChosen }: Props): ReactNode {
  const inUse = useLive((state) => modelInUse(state.status?.model, offer));
  const models = [...new Set([inUse ?? [], offer.models].flat())];
  const form = useForm(`provider.${offer.id}`, {
    model: models[0] ?? "",
    base_url: offer.saved?.base_url ?? "",
  });
  const { model = "" } = form.values;
  const { api_key, base_url } = form.changes;
  const suggestions = useId();
  const test = useConnectionTest();
  const opener = useOpener();
  const ready = isReady(offer) && models.length > 0;
  // It stays open while it holds a typed key or address, so that none is sent unseen.
  const expanded = chosen || Object.keys(form.typed).some((name) => name !== "model");
  const options = models.map((name) => <option key={name}>{name}</option>);

  function close(): void {
    form.end();
    if (chosen) onExpand(false);
    opener.focus();
  }

  async function choose(signal: AbortSignal): Promise<void> {
    const status = await api.chooseProvider(
      { provider: offer.id, model: model.trim(), api_key, base_url },
      signal,
    );
    close();
    toast(`${status.model} works, and answers from now on.`);
    onChosen();
  }

  return (
    <form className="stack" aria-label={offer.label} onSubmit={submitting(() => test.run(choose))}>
      <div className="row provider-head">
        <KindIcon kind="brain" icon={offer.local ? HardDrive : Cloud} tone={ready ? "ok" : "neutral"} />
        <div className="provider-name">
          <h3 className="row">
            {offer.label}
            {inUse && <Badge tone="ok">In use</Badge>}
          </h3>
          <p className="small muted">{describeOffer(offer)}</p>
        </div>
        {ready && !expanded && (
          <select
            className="input"
            aria-label="Model"
            value={model}
            onChange={(event) => form.set("model", event.target.value)}
          >
            {options}
            {!models.includes(model) && <option>{model}</option>}
          </select>
        )}
        {!expanded && !test.busy && (
          <Button variant={ready ? "ghost" : "plain"} ref={opener.ref} onClick={() => onExpand(true)}>
            {ready || offer.saved ? "More" : "Set up"}
          </Button>
        )}
        {ready && !expanded && <TestButtons test={test} label="Use" />}
      </div>
      {expanded && (
        <div className="provider-fields" ref={focusFirstField}>
          <FormContext value={form}>
            {(!offer.local || offer.saved?.has_key) && (
              <TextField label="API key" name="api_key" type="password" {...keyAdvice(offer, form)} />
            )}
            <TextField label="Model" name="model" required list={suggestions} />
            <datalist id={suggestions}>{options}</datalist>
            <TextField
              label="Address"
              name="base_url"
              inputMode="url"
              placeholder="The provider's usual one"
            />
          </FormContext>
          <div className="actions">
            {!test.busy && (
              <Button variant="ghost" onClick={close}>
                Cancel
              </Button>
            )}
            <TestButtons test={test} label="Test and use" />
          </div>
        </div>
      )}
      <Failure error={test.error} />
    </form>
  );
}

function modelInUse(model: string | undefined, { id }: ProviderOffer): string | undefined {
  return model?.startsWith(`${id}:`) ? model.slice(id.length + 1) : undefined;
}

/** Says which key an empty field stands for. */
function keyAdvice(
  { saved, key_env, key_env_set }: ProviderOffer,
  form: Form,
): { hint: string; required: boolean } {
  if (saved?.has_key && form.changes.base_url === undefined) return { hint: KEY_KEPT_HINT, required: false };
  const atUsualAddress = key_env !== null && !form.values.base_url?.trim();
  if (atUsualAddress && key_env_set) return { hint: `Leave it empty to use ${key_env}.`, required: false };
  const hint = saved?.has_key ? KEY_NOT_SENT_HINT : "It is saved in config.yaml on the server.";
  return { hint, required: atUsualAddress };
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
