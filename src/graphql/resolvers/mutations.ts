import { countVariants, deleteProducts, upsertProducts } from '../../catalog/edit-products.ts';
import { lookupKey } from '../../catalog/input-check.ts';
import { setPrices } from '../../catalog/set-prices.ts';
import type { Resolvers } from '../generated.ts';
import { nodeId } from '../node-ids.ts';
import { readProduct } from './lookups.ts';

export const mutationResolvers: Resolvers = {
  Mutation: {
    setPrices: (_, { input }, { session }, { path }) =>
      session.mutations.write(path.key, input.prices.length, (tenant, writing) =>
        setPrices(tenant, writing, input, session.grant.subject),
      ),
    upsertProducts: (_, { products }, { session }, { path }) =>
      session.mutations.write(path.key, products.length + countVariants(products), (tenant, writing) =>
        upsertProducts(tenant, writing, products, session.grant.subject),
      ),
    deleteProducts: (_, { keys }, { session }, { path }) =>
      session.mutations.write(path.key, keys.length, async (tenant, writing) => {
        const { deletedKeys, userErrors } = await deleteProducts(
          tenant,
          writing,
          keys,
          session.grant.subject,
        );
        return {
          deletedKeys,
          deletedIds: deletedKeys.map((key) => nodeId('Product', tenant.id, key)),
          userErrors,
        };
      }),
    recordView: (_, { key }, { session }, { path }) =>
      session.mutations.once(path.key, async () => {
        session.reads.charge(1);
        const product = await readProduct(session, lookupKey(session.tenant, key));
        if (product) session.services.views.record(session.tenant.id, product.key);
        return product !== null;
      }),
  },
};
