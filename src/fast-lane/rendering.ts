import {
  type DocumentNode,
  type FieldNode,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  type GraphQLType,
  getNamedType,
  isObjectType,
  Kind,
  OperationTypeNode,
  type SelectionSetNode,
  TypeInfo,
  type VariableDefinitionNode,
  visit,
  visitWithTypeInfo,
} from 'graphql';
import { type CompiledQuery, compileQuery, isCompiledQuery } from 'graphql-jit';
import type { Product } from '../domain/product.ts';
import { type Bytes, toJsonBytes } from '../graphql/bytes.ts';
import { after, all, type Eventually } from '../graphql/eventually.ts';
import type { Operation } from '../graphql/operation.ts';
import type { Rendition, Renditions } from './renditions.ts';
import { extendedSchema, publicSchema } from '../graphql/schema.ts';
import type { Context, Session } from '../graphql/session.ts';

// Carts and pages seldom repeat whole, but their products do. So where a query selects products, its plan
// selects a twin of that field, whose values are scalars. The twin runs the selection once for each product,
// on the ordinary resolvers, and the serializer splices the bytes in.

/** Stands in a rewritten query for a field that gives products. */
interface Placeholder extends FieldNode {
  readonly replaces: SelectionSetNode;
  readonly renderer: Renderer;
}

/** Marks bytes in a result as already serialized. They are already counted too, and so are not enumerable. */
class Rendered {
  readonly #bytes: Rendition;

  constructor(bytes: Rendition) {
    this.#bytes = bytes;
  }

  get bytes(): Rendition {
    return this.#bytes;
  }
}

type Products = Product | null | (Product | null)[];

const twinOf = (field: string) => `${field}Rendered`;
const givesProducts = (type: GraphQLType | undefined | null) => getNamedType(type)?.name === 'Product';

/** The public schema with fields that no client can name, since Yoga validates against the public one. */
function schemaWithTwins(): GraphQLSchema {
  const definitions = ['scalar Rendition', 'extend type Query { given: Product }'];
  const resolvers: Record<string, Record<string, GraphQLFieldResolver<never, Context>>> = {
    Query: { given: (product: Product) => product },
  };
  for (const type of Object.values(publicSchema.getTypeMap()).filter(isObjectType)) {
    for (const { name, args, type: result, resolve } of Object.values(type.getFields())) {
      if (!givesProducts(result)) continue;
      const parameters = args.length > 0 ? `(${args.map((arg) => `${arg.name}: ${arg.type}`)})` : '';
      definitions.push(
        `extend type ${type} { ${twinOf(name)}${parameters}: ${String(result).replace('Product', 'Rendition')} }`,
      );
      resolvers[type.name] = {
        ...resolvers[type.name],
        [twinOf(name)]: (source, values, context, info) =>
          after(
            (resolve ? resolve(source, values, context, info) : source[name]) as Eventually<Products>,
            (products) => (info.fieldNodes[0] as Placeholder).renderer.render(products, context, info),
          ),
      };
    }
  }
  return extendedSchema(definitions.join('\n'), resolvers);
}

const laneSchema = schemaWithTwins();

/** Undefined if graphql-jit cannot compile it. */
export function compile(document: DocumentNode, operationName?: string): CompiledQuery | undefined {
  const compiled = compileQuery(laneSchema, document, operationName, { disablingCapturingStackErrors: true });
  return isCompiledQuery(compiled) ? compiled : undefined;
}

const named = (value: string) => ({ kind: Kind.NAME, value }) as const;
const selecting = (...selections: SelectionSetNode['selections']) =>
  ({ kind: Kind.SELECTION_SET, selections }) as const;

interface Selection {
  readonly id: number;
  readonly query: CompiledQuery | undefined;
  /** The last request's view, since a request's products all have the same one. */
  last?: { readonly requestId: number; readonly view: string };
}

let selections = 0;

/** Renders the products of one query. */
class Renderer {
  /** The variables that are used below the root fields, and so may shape a product. */
  readonly variables = new Set<VariableDefinitionNode>();
  readonly #document: DocumentNode;
  readonly #renditions: Renditions;
  /** By the placeholders that were merged at one place in the answer. */
  readonly #selections = new Map<readonly FieldNode[], Selection>();

  constructor(document: DocumentNode, renditions: Renditions) {
    this.#document = document;
    this.#renditions = renditions;
  }

  render(products: Products, context: Context, info: GraphQLResolveInfo): unknown {
    const { session } = context;
    // graphql-jit gives the coerced values themselves.
    const variables = info.variableValues as unknown as Record<string, unknown>;
    const selection = this.#selections.get(info.fieldNodes) ?? this.#compile(info.fieldNodes);
    if (selection.last?.requestId !== session.id) {
      selection.last = { requestId: session.id, view: this.#view(selection, session, variables) };
    }
    const kept = this.#renditions.of(selection.last.view);

    const renderOne = (product: Product | null): Eventually<Rendered | null> => {
      if (!product) return null;
      const known = kept.get(product);
      if (!session.size.addBytes(known?.length ?? 0)) return null;
      if (known) return new Rendered(known);
      const { reads } = session;
      const outcome = selection.query?.query(product, context, variables);
      // A field that reads something else, such as `views`, can change while the product does not.
      const isOfProductAlone = session.reads === reads;
      return after(outcome, (result) => {
        if (!result?.data || result.errors) throw new Error('A product could not be rendered.');
        if (!session.size.addJson(result.data.given)) return null;
        const rendition = toJsonBytes(result.data.given);
        // A product that came from beyond memory may never be seen again. One that is hot gets other chances.
        const isWorthKeeping = !session.hasMissedMemory || Math.random() < 1 / 16;
        if (isOfProductAlone && isWorthKeeping) this.#renditions.keep(kept, product, rendition);
        return new Rendered(rendition);
      });
    };
    return Array.isArray(products) ? all(products.map(renderOne)) : renderOne(products);
  }

  #view({ id }: Selection, { tenant }: Session, variables: Record<string, unknown>): string {
    let view = `${id} ${tenant.currency} ${tenant.digits}`;
    for (const { variable } of this.variables) view += ` ${JSON.stringify(variables[variable.name.value])}`;
    return view;
  }

  #compile(placeholders: readonly FieldNode[]): Selection {
    const fields = (placeholders as Placeholder[]).flatMap(({ replaces }) => replaces.selections);
    const query = compile({
      kind: Kind.DOCUMENT,
      definitions: [
        {
          kind: Kind.OPERATION_DEFINITION,
          operation: OperationTypeNode.QUERY,
          variableDefinitions: [...this.variables],
          selectionSet: selecting({
            kind: Kind.FIELD,
            name: named('given'),
            selectionSet: selecting(...fields),
          }),
        },
        ...this.#document.definitions.filter(({ kind }) => kind === Kind.FRAGMENT_DEFINITION),
      ],
    });
    const selection = { id: selections++, query };
    this.#selections.set(placeholders, selection);
    return selection;
  }
}

/** The document must have no conditions left. */
export function withPlaceholders(
  document: DocumentNode,
  operation: Operation,
  renditions: Renditions,
): DocumentNode {
  const renderer = new Renderer(document, renditions);
  const types = new TypeInfo(laneSchema);
  const isBelowRoot = () => !['Query', undefined].includes(types.getParentType()?.name);
  return visit(
    document,
    visitWithTypeInfo(types, {
      Variable: ({ name }) => {
        const definition = operation.node.variableDefinitions?.find(
          (it) => it.variable.name.value === name.value,
        );
        if (definition && isBelowRoot()) renderer.variables.add(definition);
      },
      Field: {
        leave: (field) => {
          if (!field.selectionSet || !givesProducts(types.getType())) return undefined;
          return {
            ...field,
            alias: field.alias ?? field.name,
            name: named(twinOf(field.name.value)),
            selectionSet: undefined,
            replaces: field.selectionSet,
            renderer,
          } satisfies Placeholder;
        },
      },
    }),
  );
}

/** As `JSON.stringify`, for the result of a query with placeholders. Response keys need no escaping. */
export function spliceRenditions(value: unknown): Bytes {
  if (typeof value !== 'object' || value === null) return toJsonBytes(value);
  if (value instanceof Rendered) return value.bytes;
  if (Array.isArray(value)) return `[${value.map(spliceRenditions).join(',')}]`;
  let members = '';
  for (const [key, member] of Object.entries(value)) {
    if (member !== undefined) members += `${members && ','}"${key}":${spliceRenditions(member)}`;
  }
  return `{${members}}`;
}
