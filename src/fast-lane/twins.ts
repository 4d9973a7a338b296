import {
  type DocumentNode,
  defaultFieldResolver,
  type FieldNode,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  type GraphQLType,
  getNamedType,
  isObjectType,
} from 'graphql';
import { type CompiledQuery, compileQuery, isCompiledQuery } from 'graphql-jit';
import type { Product, ProductVariant } from '../domain/product.ts';
import type { ListFacets } from '../graphql/connection.ts';
import { extendedSchema, publicSchema } from '../graphql/schema.ts';
import type { Context } from '../graphql/session.ts';

// Carts and pages seldom repeat whole, but their products, variants and facets do. So where a query selects
// those, its plan selects a twin of that field, whose values are scalars. The twin runs the selection once for
// each value, on the ordinary resolvers, and the serializer splices the bytes in.

const renderedTypes = ['Product', 'Variant', 'Node', '_Entity', 'Facets'];

/** What resolvers give for those types. */
export type Renderable = Product | ProductVariant | ListFacets;

/** The object in the cache that decides all of it, and so lives as long as its renditions should. */
export function cachedPartOf(value: Renderable): object {
  if ('variant' in value) return value.variant;
  return 'facets' in value ? value.facets : value;
}

/** Stands in a rewritten query for a field that has a twin. */
export interface Placeholder extends FieldNode {
  readonly replaces: FieldNode;
  /** Calls `resolve` for the fields that were replaced, and renders what that gives. */
  readonly render: (
    resolve: (info: GraphQLResolveInfo) => unknown,
    context: Context,
    info: GraphQLResolveInfo,
  ) => unknown;
}

export const twinOf = (field: string) => `${field}Rendered`;
/** A root field of this type, which gives the root value. */
export const givenField = (type: string) => `given${type}`;

const isRendered = (type: GraphQLType | undefined | null) =>
  renderedTypes.includes(getNamedType(type)?.name ?? '');

/** Only the outermost is rendered by itself: a product within a variant is part of the variant's bytes. */
export function hasTwin(
  parent: GraphQLType | undefined | null,
  result: GraphQLType | undefined | null,
): boolean {
  return isRendered(result) && !isRendered(parent);
}

/** The public schema with fields that no client can name, since Yoga validates against the public one. */
function schemaWithTwins(): GraphQLSchema {
  const definitions = [
    'scalar Rendition',
    ...renderedTypes.map((type) => `extend type Query { ${givenField(type)}: ${type} }`),
  ];
  const resolvers: Record<string, Record<string, GraphQLFieldResolver<unknown, Context>>> = {
    Query: Object.fromEntries(renderedTypes.map((type) => [givenField(type), (value: unknown) => value])),
  };
  for (const type of Object.values(publicSchema.getTypeMap()).filter(isObjectType)) {
    for (const { name, args, type: result, resolve = defaultFieldResolver } of Object.values(
      type.getFields(),
    )) {
      if (!hasTwin(type, result)) continue;
      const parameters = args.length > 0 ? `(${args.map((arg) => `${arg.name}: ${arg.type}`)})` : '';
      definitions.push(
        `extend type ${type} { ${twinOf(name)}${parameters}: ${String(result).replace(/\w+/, 'Rendition')} }`,
      );
      resolvers[type.name] = {
        ...resolvers[type.name],
        [twinOf(name)]: (source, values, context, info) =>
          (info.fieldNodes[0] as Placeholder).render(
            (replaced) => resolve(source, values, context, replaced),
            context,
            info,
          ),
      };
    }
  }
  return extendedSchema(definitions.join('\n'), resolvers);
}

export const laneSchema = schemaWithTwins();

/** Undefined if graphql-jit cannot compile it. */
export function compile(document: DocumentNode, operationName?: string): CompiledQuery | undefined {
  const compiled = compileQuery(laneSchema, document, operationName, { disablingCapturingStackErrors: true });
  return isCompiledQuery(compiled) ? compiled : undefined;
}
