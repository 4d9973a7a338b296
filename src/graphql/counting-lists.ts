import {
  defaultFieldResolver,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  getNullableType,
  isIntrospectionType,
  isListType,
  isObjectType,
} from 'graphql';
import { after } from './eventually.ts';
import type { Context } from './session.ts';

function valuesPerItem({ session }: Context, { fieldNodes }: GraphQLResolveInfo): number {
  let values = 1;
  for (const node of fieldNodes) values += session.operation?.sizes.sizeOf(node.selectionSet).fields ?? 0;
  return values;
}

/** Makes every list of the schema count towards its answer's size, and be empty once that is refused. */
export function countingLists(schema: GraphQLSchema): GraphQLSchema {
  for (const type of Object.values(schema.getTypeMap())) {
    if (!isObjectType(type) || isIntrospectionType(type)) continue;
    for (const field of Object.values(type.getFields())) {
      if (!isListType(getNullableType(field.type))) continue;
      const resolve = field.resolve ?? defaultFieldResolver;
      field.resolve = (source, args, context: Context, info) =>
        after(resolve(source, args, context, info), (items) =>
          !Array.isArray(items) || context.session.size.addValues(items.length * valuesPerItem(context, info))
            ? items
            : [],
        );
    }
  }
  return schema;
}
