import type { ReactNode } from "react";
import type { Spending } from "../api/types.gen";
import { totalTokens } from "../state/usage";
import { count, dollars, tokens } from "../ui/format";

/** A bar for each day. The table of days has the same figures. */
export function DayChart({ days, inDollars }: { days: Spending[]; inDollars: boolean }): ReactNode {
  const amountOf = (day: Spending): number => (inDollars ? day.known_cost_usd : totalTokens(day.usage));
  const most = Math.max(...days.map(amountOf));
  const top = inDollars ? dollars(most) : count(most, "token");
  return (
    <div className="day-chart small muted" role="img" aria-label={`A bar for each day, of at most ${top}`}>
      <span>{top}</span>
      <div className="day-bars">
        {days.map((day) => (
          <div key={day.name} title={`${day.name}: ${tokens(day.usage, day.known_cost_usd)}`}>
            {amountOf(day) > 0 && <span style={{ height: `${(100 * amountOf(day)) / most}%` }} />}
          </div>
        ))}
      </div>
      <div className="row">
        <span className="grow">{days[0]?.name}</span>
        {days.at(-1)?.name}
      </div>
    </div>
  );
}
