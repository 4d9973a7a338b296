import { describe, expect, test } from 'vitest';
import { prunePrices } from '../../src/postgres/prices/prune.ts';
import { seeded } from '../freshness/checker/random.ts';
import { hasServers } from '../support/servers.ts';
import { createPricedShop, day, hour, iso } from './shop.ts';

const chains = { default: ['default'], trade: ['trade', 'default'], vip: ['vip', 'trade', 'default'] };
const lists = Object.keys(chains);
const productOf = { mug: 'mug', small: 'shirt', large: 'shirt' };
const keys = Object.keys(productOf);
const lowest = (amounts) => (amounts.length > 0 ? Math.min(...amounts) : null);
const money = (minor) => (minor === null ? null : { amount: (minor / 100).toFixed(2) });

/** Keeps a copy of everything after each change, and works any price out from the copy of that moment. */
class NaiveTimeline {
  copies = [{ at: -Infinity, regular: {}, sales: {} }];

  change(at, edit) {
    const copy = { ...structuredClone(this.copies.at(-1)), at };
    edit(copy);
    this.copies.push(copy);
  }

  at(time, key, list) {
    const { regular, sales } = this.copies.findLast(({ at }) => at <= time);
    const rows = chains[list].flatMap((it) => regular[`${it} ${key}`] ?? []);
    const base = lowest(rows.map(({ amount }) => amount));
    const reduced = Object.values(sales)
      .filter((sale) => chains[list].includes(sale.list) && sale.startsAt <= time && time < sale.endsAt)
      .flatMap(({ amounts }) => amounts[key] ?? []);
    const price = lowest([...reduced, ...(base === null ? [] : [base])]);
    const compareAt = price === base ? (rows.find(({ amount }) => amount === base)?.compareAt ?? null) : base;
    return { base, price, compareAt: compareAt > price ? compareAt : null };
  }

  shown(now, key, list) {
    const { price, compareAt } = this.at(now, key, list);
    const moments = this.copies.flatMap(({ at, sales }) => [
      at,
      ...Object.values(sales).flatMap(({ startsAt, endsAt }) => [startsAt, endsAt]),
    ]);
    const past = [...new Set(moments)].filter((time) => time <= now).sort((a, b) => b - a);
    const priceAt = (time) => this.at(time, key, list).price;
    const since = past[past.findIndex((time) => priceAt(time) !== price) - 1];
    const opening = since - 30 * day;
    const earlier =
      compareAt === null ? [] : [opening, ...past.filter((time) => opening <= time && time < since)];
    const prior = lowest(earlier.map(priceAt).filter((amount) => amount !== null));
    return { price: money(price), compareAtPrice: money(compareAt), priorPrice: money(prior) };
  }
}

describe.skipIf(!hasServers)('over months', () => {
  test.for((process.env.SEEDS ?? '1').split(','))(
    'price, compareAtPrice and priorPrice follow a naive timeline, with the seed %s',
    async (seed) => {
      const shop = await createPricedShop();
      const { below, pick } = seeded(seed);
      const naive = new NaiveTimeline();
      let passedMs = 0;
      const now = () => Date.now() + passedMs;
      const pass = async (ms) => {
        await shop.letPass(ms);
        passedMs += ms;
      };
      await shop.change('update products set price_minor = null; update variants set price_minor = null');
      await pass(31 * day);

      const steps = {
        async setRegular() {
          const [key, list] = [pick(keys), pick(['default', ...lists])];
          // Regular prices of different lists never tie, so it is clear whose compare-at price counts.
          const amount = below(8) === 0 ? null : 1000 + 100 * below(6) + lists.indexOf(list);
          const compareAt = pick([null, 1200, 5000, 5000]);
          const set = `set price_minor = ${amount}, compare_at_minor = ${compareAt} where key = '${key}'`;
          naive.change(now(), ({ regular }) => {
            regular[`${list} ${key}`] = amount === null ? undefined : { amount, compareAt };
          });
          const insert = `insert into list_prices values ('acme', '${list}', '${productOf[key]}', '${key}', ${amount}, ${compareAt})`;
          await shop.change(
            list === 'default'
              ? `update products ${set}; update variants ${set}`
              : `delete from list_prices where list_id = '${list}' and variant_key = '${key}'; ${amount === null ? '' : insert}`,
          );
        },
        async schedule() {
          const [key, list, at] = [pick(['a', 'b', 'c']), pick(lists), now()];
          // Half hours keep a sale's ends apart from the moments at which the test looks.
          const startsAt = pick([undefined, at - 9 * day, at + (24 * below(20) + 0.5) * hour]);
          const endsAt =
            below(6) === 0 ? Infinity : Math.max(at, startsAt ?? at) + (24 * below(40) + 0.25) * hour;
          const percent = pick([undefined, 10, 25]);
          const amountOf = (variant) => {
            if (!percent) return pick([undefined, 700, 900, 1100, 1400]);
            const { base } = naive.at(at, variant, list);
            return base === null ? undefined : Math.round((base * (100 - percent)) / 100);
          };
          const amounts = keys.map((it) => [it, amountOf(it)]).filter(([, amount]) => amount);
          naive.change(at, ({ sales }) => {
            sales[key] = { list, startsAt: startsAt ?? at, endsAt, amounts: Object.fromEntries(amounts) };
          });
          const real = (time) => (Number.isFinite(time) ? iso(time - passedMs) : undefined);
          const prices = amounts.map(([key, amount]) => ({ key, ...money(amount) }));
          const given = percent ? { percentOff: String(percent) } : { prices };
          const { userErrors } = await shop.schedule({
            key,
            list,
            startsAt: real(startsAt),
            endsAt: real(endsAt),
            ...given,
          });
          expect(userErrors).toEqual([]);
        },
        async cancel() {
          const key = pick(['a', 'b', 'c']);
          naive.change(now(), ({ sales }) => delete sales[key]);
          await shop.cancel(key);
        },
        wait: () => pass(pick([1, 3, 10, 29, 30, 31]) * day),
        async prune() {
          await pass(pick([100, 390]) * day);
          await prunePrices(shop.parts.database);
          await pass(day);
        },
      };
      const { setRegular, schedule, cancel, wait, prune } = steps;
      const mix = [setRegular, setRegular, setRegular, schedule, schedule, cancel, wait, wait, wait];

      const priors = new Set();
      for (let step = 1; step <= 70; step++) {
        await (step % 12 === 0 ? prune : pick(mix))();
        for (const list of lists) {
          const fields = ['price', 'compareAtPrice', 'priorPrice'].map(
            (it) => `${it}(list: "${list}") { amount }`,
          );
          const expected = keys.map((key) => naive.shown(now(), key, list));
          expect(await shop.variants(keys, fields.join(' ')), `step ${step} in ${list}`).toEqual(expected);
          for (const { priorPrice } of expected) priors.add(priorPrice?.amount);
        }
      }
      expect(priors.size).toBeGreaterThan(4);
    },
  );
});
