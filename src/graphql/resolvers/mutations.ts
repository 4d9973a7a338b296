import { countVariants, deleteProducts, upsertProducts } from '../../catalog/edit-products.ts';
import { lookupKey } from '../../catalog/input-check.ts';
import { setPrices } from '../../catalog/set-prices.ts';
import type { Resolvers } from '../generated.ts';
import { readProduct } from './lookups.ts';
import { productId } from './product.ts';

// Each goes through `session.once`: when the fast lane meets an error, Yoga runs the request again to word it.
export const mutationResolvers: Resolvers = {
  Mutation: {
    setPrices: (_, { input }, { session }, { path }) =>
      session.once(path.key, () =>
        session.write(input.prices.length, (tenant, writing) =>
          setPrices(tenant, writing, input, session.grant.subject),
        ),
      ),
    upsertProducts: (_, { products }, { session }, { path }) =>
      session.once(path.key, () =>
        session.write(products.length + countVariants(products), (tenant, writing) =>
          upsertProducts(tenant, writing, products, session.grant.subject),
        ),
      ),
    deleteProducts: (_, { keys }, { session }, { path }) =>
      session.once(path.key, () =>
        session.write(keys.length, async (tenant, writing) => {
          const { deletedKeys, userErrors } = await deleteProducts(
            tenant,
            writing,
            keys,
            session.grant.subject,
          );
          return {
            deletedKeys,
            deletedIds: deletedKeys.map((key) => productId(tenant.id, key)),
            userErrors,
          };
        }),
      ),
    recordView: (_, { key }, { session }, { path }) =>
      session.once(path.key, async () => {
        session.reading.charge(1);
        const product = await readProduct(session, lookupKey(session.tenant, key));
        if (product) session.services.views.record(session.tenant.id, product.key);
        return product !== null;
      }),
  },
};
