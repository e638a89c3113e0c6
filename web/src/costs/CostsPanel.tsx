// What model calls have cost, by day, skill, model and schedule.

import "./costs.css";
import { Coins } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Spending, SpendingReport } from "../api/types.gen";
import { useResource } from "../state/cache";
import { addUsage, totalTokens } from "../state/usage";
import { Empty, Failure, Notice, WithCode } from "../ui/basics";
import { cachedShare, cost, dollars, tokens } from "../ui/format";
import { Facts, Panel, Section } from "../ui/Panel";
import { DayChart } from "./DayChart";

const PERIODS = [7, 30, 90];

export default function CostsPanel(): ReactNode {
  const [days, setDays] = useState(30);
  const { value: report, error } = useResource("spending", days);
  return (
    <Panel title="Costs">
      <fieldset className="segmented fill" aria-label="Period">
        {PERIODS.map((period) => (
          <button key={period} type="button" aria-pressed={period === days} onClick={() => setDays(period)}>
            {period} days
          </button>
        ))}
      </fieldset>
      <Failure error={error} />
      {report && <Report {...report} />}
    </Panel>
  );
}

function Report({ days, skills, models, schedules, usd_per_day }: SpendingReport): ReactNode {
  const today = days.at(-1);
  if (!today || models.length === 0) {
    return (
      <Empty icon={Coins} title="Nothing spent">
        <p>The tokens and the cost of every model call add up here.</p>
      </Empty>
    );
  }
  const total = days.map(({ usage }) => usage).reduce(addUsage);
  const known = days.reduce((sum, day) => sum + day.known_cost_usd, 0);
  const unpriced = models.filter(({ name, usage }) => name !== "" && typeof usage.cost_usd !== "number");
  return (
    <>
      <Facts
        facts={{
          Today: tokens(today.usage, today.known_cost_usd),
          Budget: usd_per_day !== null && `${dollars(usd_per_day)} a day`,
          [`${days.length} days`]: tokens(total, known),
        }}
      />
      {unpriced.length > 0 && (
        <Notice tone="neutral">
          No price is known for {unpriced.map(({ name }) => name).join(", ")}.{" "}
          <WithCode text="Give it as the provider's `prices` in the configuration." />
        </Notice>
      )}
      <Section title={known > 0 ? "Cost by day, in UTC" : "Tokens by day, in UTC"}>
        <DayChart days={days} inDollars={known > 0} />
      </Section>
      <Breakdown by="Skill" rows={skills} unnamed="No skill" />
      <Breakdown by="Model" rows={models} unnamed="Not recorded" />
      <Breakdown by="Schedule" rows={schedules} />
      <Breakdown by="Day" rows={days.filter(({ usage }) => totalTokens(usage) > 0).reverse()} />
    </>
  );
}

function Breakdown({ by, rows, unnamed }: { by: string; rows: Spending[]; unnamed?: string }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <table className="costs" aria-label={`By ${by.toLowerCase()}`}>
      <thead>
        <tr>
          {[by, "Tokens", "Cached", "Cost"].map((heading) => (
            <th key={heading} scope="col" className="section-title">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ name, usage, known_cost_usd }) => (
          <tr key={name}>
            <th scope="row">{name || unnamed}</th>
            <td>{totalTokens(usage).toLocaleString("en")}</td>
            <td>{cachedShare(usage)}</td>
            <td>{cost(usage, known_cost_usd).replace("cost ", "")}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
