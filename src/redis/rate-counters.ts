import { maxSharedDebtMs, type SharedDebts, type Spending } from '../guard/rate-limits.ts';
import type { Router } from './router.ts';
import { script } from './script.ts';

/** A member's score is when its debt is paid off, by the clock of Redis. Those past it are removed. */
const addDebts = script<number[]>(`
  local time = redis.call('time')
  local now = time[1] * 1000 + time[2] / 1000
  local debts = {}
  redis.call('zremrangebyscore', KEYS[1], '-inf', now)
  for i = 1, #ARGV, 2 do
    local paidAt = tonumber(redis.call('zscore', KEYS[1], ARGV[i])) or now
    local debt = math.min(paidAt - now + ARGV[i + 1], ${maxSharedDebtMs})
    redis.call('zadd', KEYS[1], now + debt, ARGV[i])
    debts[#debts + 1] = math.floor(debt)
  end
  local last = redis.call('zrange', KEYS[1], -1, -1, 'withscores')[2] or now
  redis.call('pexpire', KEYS[1], math.ceil(math.min(last - now, ${maxSharedDebtMs})) + 1000)
  return debts`);

/** Every tenant's and client's use of its rate limit, in one sorted set. */
export class RateCounters implements SharedDebts {
  readonly #router: Router;
  readonly #key: string;

  constructor(router: Router, prefix: string) {
    this.#router = router;
    this.#key = `${prefix}shelfgate:rate-limits`;
  }

  add(spendings: readonly Spending[]): Promise<number[] | undefined> {
    const args = spendings.flatMap(({ account, ms }) => [account, ms]);
    return this.#router.one(this.#key, ({ commands }) => addDebts(commands, [this.#key], args));
  }
}
