import { revertPrices } from '../../catalog/revert-prices.ts';
import { cancelSale, requireOwnPrices, scheduleSale } from '../../catalog/sales.ts';
import { limits } from '../../domain/limits.ts';
import { listSales } from '../../postgres/prices/sales.ts';
import { requireWrite } from '../access.ts';
import type { Resolvers } from '../generated.ts';

/** What a write of unknown size is charged as. */
const manyRows = limits.mutationRows;

export const saleResolvers: Resolvers = {
  Query: {
    sales: (_, __, { session }) => {
      const { tenant, services } = session;
      requireWrite(session.grant);
      requireOwnPrices(tenant);
      session.isRepeatable = false;
      session.reads.charge(5);
      return services.database.run(tenant.id, 'scan', (query) => listSales(query, tenant.id));
    },
  },
  Mutation: {
    scheduleSale: (_, { input }, { session }, { path }) =>
      session.mutations.write(path.key, input.prices?.length ?? manyRows, async (tenant, writing) => {
        const result = await scheduleSale(tenant, writing, session.grant.subject, input);
        // Later payloads are priced at the last poll, which a sale from now follows. It is committed either way.
        if (result.changeId) await session.services.lease.catchUp().catch(() => {});
        return result;
      }),
    cancelSale: (_, { key }, { session }, { path }) =>
      session.mutations.write(path.key, manyRows, (tenant, writing) =>
        cancelSale(tenant, writing, session.grant.subject, key),
      ),
    revertPrices: (_, { changeId }, { session }, { path }) =>
      session.mutations.write(path.key, manyRows, (tenant, writing) =>
        revertPrices(tenant, writing, session.grant.subject, changeId),
      ),
  },
};
