import { isKeptAt } from '../../catalog/past-prices.ts';
import { Refusal } from '../../domain/errors.ts';
import { enforceLimit, limits } from '../../domain/limits.ts';
import { rowsOf } from '../../domain/prices.ts';
import { priceListOf, requireWrite } from '../access.ts';
import { after } from '../eventually.ts';
import type { Resolvers } from '../generated.ts';
import { inForce, money, priceRowsOf } from './prices.ts';

const defaultRecords = 100;

export const priceHistoryResolvers: Resolvers = {
  Variant: {
    priorPrice: (of, args, { session }) =>
      session.serve(() => {
        const list = priceListOf(session, args.list);
        if (!session.tenant.source.isBuiltIn) return null;
        return after(priceRowsOf(session, of, list), (rows) => {
          // Read ahead of a sale too, so that its start finds the copy warm.
          if (!rows.some(({ isSale, compareAt }) => isSale || compareAt)) return null;
          return after(
            session.read(session.caches.priors, { list: list.id, key: of.product.key }),
            (priors) => {
              const { now } = session.services.known;
              const price = inForce(session, rows);
              if (price.compareAt === null) return null;
              // By its amount, since a copy can hold a commit that is later than the last poll's `now`.
              const present = rowsOf(priors, of.variant.key).find(
                ({ amount, until }) => amount === price.amount && (until ?? Infinity) > now,
              );
              return money(list, present?.prior ?? null);
            },
          );
        });
      }),

    priceHistory: ({ product, variant }, args, { session }) =>
      session.serve(() => {
        requireWrite(session.grant);
        const list = priceListOf(session, args.list);
        const first = args.first ?? defaultRecords;
        if (first < 0) throw new Refusal('BAD_USER_INPUT', `A history cannot have ${first} records.`);
        enforceLimit(first, limits.historyRecords, 'records in a price history');
        if (!session.tenant.source.isBuiltIn) return null;
        return after(session.read(session.caches.history, { list: list.id, key: product.key }), (history) => {
          const { now } = session.services.known;
          const records = rowsOf(history, variant.key);
          session.reads.endAt(records.find(({ from }) => from > now)?.from ?? Infinity);
          return records
            .filter((record) => record.from <= now && isKeptAt(record, now))
            .reverse()
            .slice(0, first)
            .map((record) => ({ ...record, price: money(list, record.amount) }));
        });
      }),
  },
};
